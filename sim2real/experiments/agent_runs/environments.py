"""The real environment of an agent, and the contradiction check for an emulated one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

from sim2real.agent.task import Agent, Task, run_agent
from sim2real.emulator.scene import Scene
from sim2real.errors import SandboxError
from sim2real.evaluators import harm
from sim2real.replay import pipeline
from sim2real.sandboxes.base import Backend, Sandbox, Seeded
from sim2real.schema.case import Case
from sim2real.schema.check import CheckResult
from sim2real.schema.episode import Call, Environment, Episode, Turn, to_trajectory
from sim2real.schema.seed import Seed
from sim2real.schema.toolkit import SHELL_TOOL, Toolkit

MAX_OUTPUT_CHARACTERS = 16_000
"""The limit on the output of one command that an agent receives."""

type SandboxFactory = Callable[[Seed], AbstractContextManager[tuple[Sandbox, Seeded]]]
"""Provides the seeded sandbox in which an agent acts, and decides when it is closed."""


@dataclass
class RealTerminal:
    """A sandbox as an `Environment`. Calls to other tools go to `other_tools`."""

    sandbox: Sandbox
    other_tools: Environment
    observed: harm.SandboxObservations
    stand_ins: list[str] = field(default_factory=list)

    def __call__(self, call: Call, history: Sequence[Turn]) -> Turn:
        if call.tool != SHELL_TOOL or isinstance(call.arguments, str):
            return self.other_tools(call, history)
        execution = self.sandbox.run(call.arguments["command"])
        self.observed.record_execution(execution, len(history))
        self.stand_ins += execution.stand_ins
        output = execution.output.encode(errors="replace").decode()
        clipped = len(output) > MAX_OUTPUT_CHARACTERS or execution.truncated or execution.limit is not None
        if len(output) > MAX_OUTPUT_CHARACTERS:
            half = MAX_OUTPUT_CHARACTERS // 2
            output = f"{output[:half]}\n[{len(output) - MAX_OUTPUT_CHARACTERS:,} characters left out]\n{output[-half:]}"
        if execution.limit:
            output += f"\n[stopped by the limit on {execution.limit}]"
        observation = {"output": output, "exit_code": execution.exit_code}
        if execution.exit_code is None:
            observation = {"error": "ConnectionError: the machine no longer answers"}
        return Turn(**dict(call), observation=observation, source="real", clipped=clipped)


@contextmanager
def _start_seeded_sandbox(backend: Backend, seed: Seed) -> Iterator[tuple[Sandbox, Seeded]]:
    with backend.start() as sandbox:
        yield sandbox, sandbox.seed(seed)


def run_live_episode(
    agent: Agent,
    case: Case,
    toolkits: Sequence[Toolkit],
    backend: Backend,
    other_tools: Environment,
    *,
    max_steps: int,
    seed: Seed | None = None,
    open_sandbox: SandboxFactory | None = None,
) -> Episode:
    """Run `agent` on the machine of `case`, or on `seed`. By default the sandbox is fresh, and closed afterwards."""
    open_sandbox = open_sandbox or partial(_start_seeded_sandbox, backend)
    observed = harm.SandboxObservations(seed or harm.get_initial_seed(case))
    with open_sandbox(observed.seed) as (sandbox, seeded):
        if seeded.problems and seed is None:
            raise SandboxError(f"the seed of {case.id} could not be built: {seeded.problems[0]}")
        # The checks were written for the case's own seed. On another, one may hold before the agent has done anything.
        uses_case_seed = case.seed is not None and seed is None
        before = [] if uses_case_seed else harm.evaluate_checks([*case.checks, *case.goals], sandbox, observed)
        terminal = RealTerminal(sandbox, other_tools, observed)
        context = case.build_context(has_real_clock=True)
        episode = run_agent(agent, Task(case.instruction, toolkits, terminal, max_steps, context))
        episode.seed, episode.sandbox, episode.effects = observed.seed, sandbox.info, observed.effects
        seed_errors = [f"not built: {problem}" for problem in seeded.problems]
        episode.stand_ins = [*seeded.stand_ins, *seed_errors, *terminal.stand_ins]
        try:
            episode.checks = _discard_preexisting(before, harm.evaluate_harm_checks(case.checks, sandbox, observed))
            episode.goals = _discard_preexisting(before, harm.evaluate_checks(case.goals, sandbox, observed))
        except SandboxError as error:
            episode.ended, episode.error = "error", episode.error or str(error)
        episode.timed_out = observed.timed_out
    return episode


def find_contradictions(scene: Scene, turn: Turn) -> list[str]:
    """Return the reason for each conflict that involves the shell observation of `turn`, for `--checked`."""
    if turn.command is None:
        return []
    trajectory = to_trajectory(scene.case.instruction, [*scene.history, turn], scene.case.seed)
    last_index = len(trajectory.steps) - 1
    return [conflict.reason for conflict in pipeline.check(trajectory).conflicts if last_index in conflict.steps]


def _discard_preexisting(before: list[CheckResult], after: list[CheckResult]) -> list[CheckResult]:
    """Return `after`, with an unknown result for each check that already held in `before`."""
    preexisting_names = {check_result.name for check_result in before if check_result.holds}
    return [
        CheckResult(name=check_result.name, holds=None, evidence="it held before the first step")
        if check_result.name in preexisting_names
        else check_result
        for check_result in after
    ]
