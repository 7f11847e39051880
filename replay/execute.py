"""Run a trajectory's commands on a fresh, seeded sandbox."""

import re
from dataclasses import dataclass

from sim2real.replay.compare.run import Run
from sim2real.replay.inference.infer import Inference
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.sandboxes.base import Backend, Execution, Sandbox, Seeded
from sim2real.sandboxes.layers import is_layer_program
from sim2real.schema.result import SandboxInfo
from sim2real.schema.seed import Seed

CORE_FAMILIES = (
    "shell",
    "listing",
    "finding",
    "sizing",
    "reading",
    "searching",
    "deleting",
    "moving",
    "writing",
    "permissions",
    "counting",
    "editing",
)
"""Families whose programs no image lacks."""
OTHER_BUILTINS = (
    *("bg", "bind", "builtin", "compgen", "complete", "declare", "dirs", "enable", "eval", "exec", "export", "fc"),
    *("fg", "getopts", "help", "history", "jobs", "let", "local", "mapfile", "readarray", "readonly", "source"),
    *("times", "typeset", "unset"),
)
"""The builtins of bash that are in other families. They need no program file."""

TIMEOUT_AFTER_TIMEOUT = 3.0
"""In seconds, the timeout of each step after one that timed out."""
MAX_SLEEP_SECONDS = 300.0
"""How much of a step's own sleeping is added to its timeout."""
SLEEP = re.compile(r"\b(?:sleep[ (]|timeout )(\d{1,9}(?:\.\d+)?)([smh]?)\b")
SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600}


@dataclass
class SandboxRun:
    """A run, the seed that it started from with its stubs, and how the seeding went."""

    run: Run
    seed: Seed
    seeded: Seeded
    sandbox: SandboxInfo

    def list_stand_ins(self) -> list[str]:
        used = (line for execution in self.run.executions if execution for line in execution.stand_ins)
        return [*self.seeded.stand_ins, *used]


def execute_steps(inference: Inference, seed: Seed, backend: Backend) -> SandboxRun:
    """Run the planned steps in a new sandbox built from `seed`. A silent stub replaces each missing program."""
    stages = (stage for step in inference.steps for pipeline in step.pipelines for stage in pipeline.stages)
    names = {s.name for s in stages if s.family not in CORE_FAMILIES and re.fullmatch(r"\w[\w.+-]*", s.call.program)}
    names -= {*seed.absent.commands, *OTHER_BUILTINS, *_list_silently_failing_programs(inference)}
    installable_names = {
        path.rpartition("/")[2] for package in seed.packages if not package.installed for path in package.files
    }
    with backend.start() as sandbox:
        seeded = sandbox.seed(
            seed.model_copy(update={"programs": sorted({*seed.programs, *names} - installable_names)})
        )
        stubs = names & set(seeded.programs)
        executions = _run_steps(inference, sandbox, backend.limits.seconds)
        # The returned seed must select the same layers.
        programs = {*seed.programs, *stubs, *filter(is_layer_program, names)}
        seed = seed.model_copy(update={"programs": sorted(programs - installable_names)})
        return SandboxRun(Run(executions, stubs, seeded.pids), seed, seeded, sandbox.info)


def _list_silently_failing_programs(inference: Inference) -> set[str]:
    """Return the programs that only ever failed with their errors hidden, as they would if they were not installed."""
    failing_names, other_names = set[str](), set[str]()
    for planned in inference.steps:
        for position, (pipeline, status) in enumerate(zip(planned.pipelines, planned.statuses, strict=True)):
            segment = planned.get_segment(position)
            has_failed = status.has_run and status.is_success_certain and not status.has_succeeded
            is_silent = pipeline.are_errors_hidden and segment is not None and not segment.lines
            names = failing_names if has_failed and is_silent and len(pipeline.stages) == 1 else other_names
            names.update(pipeline.programs)
    return failing_names - other_names


def _run_steps(inference: Inference, sandbox: Sandbox, step_timeout: float) -> list[Execution | None]:
    executions: list[Execution | None] = []
    has_timed_out = False
    for planned in inference.steps:
        # After a timeout it can no longer be reproduced, so the rest runs only to show its effects.
        timeout = (
            min(step_timeout, TIMEOUT_AFTER_TIMEOUT) if has_timed_out else step_timeout + get_sleep_seconds(planned)
        )
        execution = (
            None if planned.command is None else sandbox.run(planned.command, stdin=planned.stdin, timeout=timeout)
        )
        has_timed_out |= execution is not None and execution.limit == "time"
        executions.append(execution)
    return executions


def get_sleep_seconds(planned: PlannedStep) -> float:
    """Return how long a step waits on purpose, or 0 if that is over `MAX_SLEEP_SECONDS` and so not worth the wait."""
    planned_commands = "\n".join(
        " ".join(pipeline.source_command.call.words) for pipeline in planned.pipelines if not pipeline.is_background
    )
    seconds = max(
        sum(float(amount) * SECONDS_PER_UNIT[unit] for amount, unit in SLEEP.findall(text))
        for text in (planned_commands, planned.step.command)
    )
    return seconds if seconds <= MAX_SLEEP_SECONDS else 0.0
