"""A pseudo-command for the merged output of a group, a loop or a command substitution."""

from collections.abc import Sequence

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, OutputPart
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import AssumedFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import DerivedBlob, WrittenBlob
from sim2real.replay.planning.planned_pipeline import PlannedPipeline


class CombinedOutput(Command):
    """The interleaved output of `pipelines`. With `pipelines=None` it is a statement's redirected standard error."""

    def __init__(self, call: Call, pipelines: Sequence[PlannedPipeline] | None) -> None:
        super().__init__(call)
        self.pipelines = pipelines or []
        self.is_stderr = pipelines is None
        self.is_silent = not self.pipelines
        self.is_modeled = all(pipeline.is_modeled for pipeline in self.pipelines)
        self.prints_free_text = any(
            pipeline.source_command.prints_free_text or pipeline.may_write for pipeline in self.pipelines
        )
        families = (pipeline.source_command.family for pipeline in self.pipelines)
        self.family = next((family for family in families if family != "shell"), "shell")
        modes = {pipeline.source_command.comparison_mode for pipeline in self.pipelines if not pipeline.is_literal}
        if modes in ({ComparisonMode.SHAPE_ONLY}, {ComparisonMode.PROGRESS}):
            self.comparison_mode = modes.pop()

    def score_line(self, line: str) -> float:
        best_score = max((_score_for_pipeline(pipeline, line) for pipeline in self.pipelines), default=scores.NO_MATCH)
        return min(best_score, scores.RECOGNIZED)

    def _assign_lines(self, lines: Sequence[str]) -> dict[PlannedPipeline, list[str]]:
        """Return `lines` grouped by the pipeline that scores each highest."""
        assigned_lines: dict[PlannedPipeline, list[str]] = {pipeline: [] for pipeline in self.pipelines}
        if self.pipelines:
            for line in lines:
                owner = max(self.pipelines, key=lambda pipeline: _score_for_pipeline(pipeline, line))
                assigned_lines[owner].append(line)
        return assigned_lines

    def split_output(
        self, recorded: Sequence[str], real: Sequence[str], filters: Sequence[Command], *, is_determined: bool
    ) -> list[OutputPart] | None:
        if not self.pipelines or any(stage.always_has_output for stage in filters):
            return None
        recorded_lines, real_lines = self._assign_lines(recorded), self._assign_lines(real)
        return [OutputPart(pipeline, recorded_lines[pipeline], real_lines[pipeline]) for pipeline in self.pipelines]

    def parse_output(self, view: View) -> list[Fact]:
        # The ellipsis marks each part as incomplete, since its other lines may have been assigned elsewhere.
        return [
            AssumedFact(fact)
            for pipeline, lines in self._assign_lines(view.lines).items()
            if lines
            for fact in pipeline.parse_output([*lines, "..."])
        ]

    def is_progress(self, line: str) -> bool:
        return any(pipeline.is_progress(line) for pipeline in self.pipelines)

    def build_output_blob(self, state: MachineState) -> Blob:
        if self.is_stderr or any(pipeline.source_command.call.is_repeated for pipeline in self.pipelines):
            return super().build_output_blob(state)
        if not self.pipelines:
            return WrittenBlob(state.context, "the output", None)
        parts = [pipeline.build_output_blob(state) for pipeline in self.pipelines]
        return DerivedBlob(state.context, "the output", parts)


def _score_for_pipeline(pipeline: PlannedPipeline, line: str) -> float:
    return scores.POSSIBLE if pipeline.filters else pipeline.source_command.score_line(line)
