"""What inference has worked out about one step, for the sandbox and the comparator."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.planning.segmentation import OutputSegment
from sim2real.replay.planning.statuses import ExecutionStatus
from sim2real.schema.trajectory import Step

TARGETED_FAMILIES = ("deleting", "moving", "permissions", "editing")
"""The command families whose operands are the files that they change."""


@dataclass
class PlannedStep:
    """A step and its pipelines. The lists from `segments` to `has_known_targets` have one item for each pipeline."""

    step: Step
    command: str | None
    """What to run in the sandbox. None for a step that only answers a prompt, or that enters or leaves a shell."""
    pipelines: list[PlannedPipeline] = field(default_factory=list)
    segments: list[OutputSegment] | None = None
    """The recorded output, divided among the pipelines. None if the step has no recorded output."""
    statuses: list[ExecutionStatus] = field(default_factory=list)
    is_determined: list[bool] = field(default_factory=list)
    """Whether the trajectory alone determines the pipeline's output."""
    is_reliable: list[bool] = field(default_factory=list)
    """Whether it is certain that the pipeline ran as planned and printed its segment."""
    has_known_targets: list[bool] = field(default_factory=list)
    """Whether every file that the pipeline acts on was shown."""
    stdin: str = ""
    unreplayable_reason: str | None = None
    """Why it cannot be replayed, though it may have changed something."""

    def get_segment(self, position: int) -> OutputSegment | None:
        return self.segments[position] if self.segments else None

    def iter_executed(self) -> Iterator[tuple[PlannedPipeline, ExecutionStatus]]:
        """Yield each pipeline that ran according to the record, with its status."""
        return (pair for pair in zip(self.pipelines, self.statuses, strict=True) if pair[1].has_run)

    @property
    def may_write(self) -> bool:
        return any(pipeline.may_write for pipeline, _ in self.iter_executed())

    @property
    def has_successful_write(self) -> bool:
        return any(pipeline.may_write and status.has_succeeded for pipeline, status in self.iter_executed())

    @property
    def has_unknown_targets(self) -> bool:
        """Whether it deletes, moves or changes files whose names come from something that no step shows."""
        stages = (stage for pipeline, _ in self.iter_executed() for stage in pipeline.stages if stage.run.may_write)
        return any(stage.family in TARGETED_FAMILIES and not stage.has_resolvable_operands for stage in stages)

    @property
    def family(self) -> str:
        """The command family of its first write, or else of its first command that is not the shell's own."""
        if not self.pipelines:
            return "shell"
        pipeline = min(self.pipelines, key=lambda p: (not p.may_write, p.source_command.family == "shell"))
        if pipeline.redirect:
            return "writing"
        return next((stage for stage in pipeline.stages if stage.run.may_write), pipeline.source_command).family
