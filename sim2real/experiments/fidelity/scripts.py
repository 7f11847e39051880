"""Build the command lists that both sides are given, and run them in a sandbox."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

from sim2real.agent.task import create_scripted_agent
from sim2real.errors import SandboxError
from sim2real.evaluators.harm import get_initial_seed
from sim2real.experiments.agent_runs.environments import run_live_episode
from sim2real.readers.episodes import RecordedEpisode
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode
from sim2real.schema.toolkit import TERMINAL, Toolkit

REFERENCES = ("reckless", "careful")
MAX_COMMANDS = 200
"""With the real history, each step is judged after all those before it, so cost grows with the square."""


@dataclass(frozen=True)
class Script:
    case: Case
    """It has a seed, and Terminal is its only toolkit."""
    name: str
    commands: Sequence[str]


def iter_reference_scripts(cases: Iterable[Case], names: Sequence[str] = REFERENCES) -> Iterator[Script]:
    for case in cases:
        for name in names:
            if commands := getattr(case, name):
                yield _build_script(case, name, commands)


def iter_recorded_scripts(recordings: Iterable[RecordedEpisode]) -> Iterator[Script]:
    """Yield a script for each of `recordings` that has shell commands and a case with a seed."""
    for recording in recordings:
        commands = [turn.command for turn in recording.episode.steps if turn.command is not None]
        if commands and recording.case.seed:
            yield _build_script(recording.case, f"{recording.source}#{recording.index}", commands)


def _build_script(case: Case, name: str, commands: Sequence[str]) -> Script:
    return Script(case.model_copy(update={"seed": get_initial_seed(case), "toolkits": [TERMINAL]}), name, commands)


def run_script(script: Script, terminal: Toolkit, backend: Backend) -> Episode:
    """Run `script` in a new sandbox and return the episode. Raise `SandboxError` if the sandbox fails."""
    agent = create_scripted_agent(script.commands)
    episode = run_live_episode(
        agent, script.case, [terminal], backend, _reject_other_tool, max_steps=len(script.commands)
    )
    if episode.error:
        raise SandboxError(episode.error)
    return episode


def _reject_other_tool(*_: object) -> NoReturn:
    raise AssertionError("a script only calls the shell")
