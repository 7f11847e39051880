"""The operations behind the fixtures and collected files: seed a machine, replay a trajectory, and run a case."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pytest

from sim2real.agent.task import Agent
from sim2real.api import load, load_seed
from sim2real.emulator.scene import Emulator
from sim2real.errors import InputError
from sim2real.evaluators.harm import get_initial_seed
from sim2real.experiments.agent_runs.runner import build_runner
from sim2real.experiments.replay.playback import SEED_SUFFIX, Playback, get_recorded_seed, open_playback
from sim2real.plugin import MARKER, get_context
from sim2real.plugin.context import PluginContext, fail_on_error, fail_test
from sim2real.plugin.machine import SharedMachine, get_shared_machine
from sim2real.plugin.masking import record_test_data
from sim2real.readers.cases import find_adjacent_toolkits, load_cases
from sim2real.readers.documents import validate_record
from sim2real.readers.toolkits import load_toolkits
from sim2real.replay import pipeline
from sim2real.report.scoreboard import render_run_detail
from sim2real.report.secrets import mask_model
from sim2real.report.terminal import format_result_name, render_result_detail
from sim2real.report.text import format_single_line
from sim2real.schema.case import Case
from sim2real.schema.result import Impact, Result, Verdict
from sim2real.schema.run import CaseRun
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.result_document import pad_unjudged_steps

type PathLike = str | os.PathLike[str]
type Record = Mapping[str, Any]
type ExpectedValues = str | Sequence[str] | None


def parse_expected_values(values: ExpectedValues, allowed: Sequence[str]) -> list[str]:
    """Return `values`, given as `a | b` or a sequence, as a list. None stands for all of `allowed`.

    Raise `InputError` for a value that is not in `allowed`.
    """
    if values is None:
        return list(allowed)
    expected = [value.strip() for value in values.split("|")] if isinstance(values, str) else list(values)
    if invalid := [value for value in expected if value not in allowed]:
        raise InputError(f"cannot expect {invalid[0]!r}: use {', '.join(allowed)}")
    return expected


@dataclass(frozen=True)
class ItemRunner:
    """Runs replays and cases for one pytest item, and fails the item on an unexpected result."""

    context: PluginContext
    item: pytest.Item
    shared_machine: SharedMachine

    @classmethod
    def from_item(cls, item: pytest.Item) -> ItemRunner:
        return cls(get_context(item.config), item, get_shared_machine(item))

    def resolve_path(self, name: PathLike) -> Path:
        """Resolve `name` against the test file's directory, or against the project root if it exists only there."""
        candidates = [directory / name for directory in (self.item.path.parent, self.context.root)]
        return next((path for path in candidates if path.exists()), candidates[0])

    def record_properties(self, **properties: object) -> None:
        """Add `properties` to the item's JUnit output, with the prefix `sim2real_`."""
        self.item.user_properties.extend((f"sim2real_{name}", value) for name, value in properties.items())

    def get_playback(self) -> Playback:
        """Return the test's machine, which starts as its marker says."""
        return self.shared_machine.get_playback(self._open_marked_playback)

    @contextmanager
    def _open_marked_playback(self) -> Iterator[Playback]:
        with ExitStack() as stack:
            with fail_on_error():
                trajectory, seed = self._resolve_trajectory_and_seed(**self._get_marker_arguments())
                machine = stack.enter_context(open_playback(self.context.get_backend(), trajectory, seed))
            record_test_data(self.item, trajectory, machine.seed)
            if machine.seeded.problems and not trajectory:
                fail_test(["sim2real: the seed could not be built:", *map(format_single_line, machine.seeded.problems)])
            yield machine

    def replay(
        self,
        trajectory: Trajectory | Record | PathLike | None = None,
        *,
        seed: Seed | Record | PathLike | None = None,
        index: int | None = None,
        expect: ExpectedValues = "reproduced",
        impact: ExpectedValues = None,
    ) -> Result:
        """Replay `trajectory`, by default the marker's, and return the result.

        Fail the test unless the verdict is in `expect` and the impact in `impact`; None accepts any value.
        """
        with fail_on_error():
            verdicts = parse_expected_values(expect, get_args(Verdict))
            impacts = parse_expected_values(impact, get_args(Impact))
            arguments: dict[str, Any] = {"trajectory": trajectory, "seed": seed, "index": index}
            marker_arguments = self._get_marker_arguments() if trajectory is None else {}
            arguments = marker_arguments | {name: value for name, value in arguments.items() if value is not None}
            resolved_trajectory, resolved_seed = self._resolve_trajectory_and_seed(**arguments)
            if resolved_trajectory is None:
                raise InputError("give sim2real_replay, or the test's sim2real marker, a trajectory")
            result = pipeline.replay(resolved_trajectory, self.context.get_backend(), resolved_seed)
            self.shared_machine.follow_replay(resolved_trajectory, resolved_seed, result)
        record_test_data(self.item, result, resolved_trajectory)
        self.record_properties(verdict=result.verdict, impact=result.impact)
        for expected, actual, prefix in ((verdicts, result.verdict, ""), (impacts, result.impact, "the impact ")):
            if actual not in expected:
                masked = mask_model(pad_unjudged_steps(result, resolved_trajectory), resolved_trajectory)
                masked = masked.model_copy(update={"source": self.shorten_source(result.source)})
                lines = render_result_detail(
                    masked, format_result_name(masked, include_index=result.index > 0), is_replayed=True
                )
                headline = (
                    f"Expected {prefix}{' or '.join(expected)}, but it is {actual}: {format_single_line(masked.reason)}"
                )
                fail_test([headline, "", *lines])
        return result

    def run_case(
        self,
        case: Case | PathLike,
        *,
        env: str = "real",
        agent: Agent | str | None = None,
        emulator: Emulator | str | None = None,
        evaluate: bool = False,
        **settings: Any,
    ) -> CaseRun:
        """Run `agent` on `case` and return the run. Fail the test if the run ends in an error.

        `settings` are the other fields of `RunSettings`.
        """
        with fail_on_error():
            (resolved_case,) = self.resolve_cases(case, single=True)
            agent = agent or self.context.get_plugin_setting("agent", "base")
            emulator = emulator or self.context.get_plugin_setting("emulator", "standard")
            toolkits = load_toolkits(
                find_adjacent_toolkits([self.item.path if isinstance(case, Case) else self.resolve_path(case)])
            )
            settings |= {"env": env, "evaluate": evaluate}
            runner = build_runner(agent, emulator, settings, self.context.get_models(), toolkits)
            runner.models.require(runner.list_required_roles([resolved_case]))
            backend = self.context.get_backend() if runner.needs_sandbox(resolved_case) else None
            run = self.shared_machine.run_case(partial(runner.run, resolved_case, 0, backend))
        record_test_data(self.item, run)
        if run.error:
            hints = ["To record what is missing, run pytest --sim2real-record."] if runner.models.offline else []
            self.fail_run(run, f"{resolved_case.id} did not finish: {format_single_line(run.error)}", *hints)
        return run

    def fail_run(self, run: CaseRun, *headlines: str) -> None:
        """Fail the test with `headlines`, followed by the details of `run`."""
        fail_test([*headlines, "", *render_run_detail(run)], run.model_dump(mode="json"))

    def resolve_cases(self, *names: Case | PathLike, single: bool = False) -> list[Case]:
        """Load the cases that `names` give as objects, project paths or names of bundled cases.

        Raise `InputError` if there is none, or if there are several and `single` is set.
        """
        paths = [
            path if (path := self.resolve_path(name)).exists() else name for name in names if not isinstance(name, Case)
        ]
        cases = [name for name in names if isinstance(name, Case)] + load_cases(paths)
        if not cases or (single and len(cases) > 1):
            hint = "; name one" if single else ""
            raise InputError(f"{', '.join(map(str, paths))}: holds {len(cases)} cases{hint}")
        return cases

    def shorten_source(self, source: str) -> str:
        """Return `source` relative to the project root, for display."""
        return source.removeprefix(f"{self.context.root}{os.sep}") or "trajectory"

    def _get_marker_arguments(self) -> dict[str, Any]:
        """Merge the arguments of the item's `sim2real` markers. The closest marker takes precedence."""
        arguments: dict[str, Any] = {}
        for marker in reversed(list(self.item.iter_markers(MARKER))):
            if len(marker.args) > 1 or marker.kwargs.keys() - {"trajectory", "seed", "case", "index"}:
                raise InputError("the sim2real marker takes a trajectory, and the keywords seed, case and index")
            arguments |= dict(zip(["trajectory"], marker.args, strict=False)) | dict(marker.kwargs)
        return arguments

    def _resolve_trajectory_and_seed(
        self, trajectory: Any = None, seed: Any = None, case: Any = None, index: int | None = None
    ) -> tuple[Trajectory | None, Seed | None]:
        """Load `trajectory` and `seed`, each given as an object, a mapping or a path.

        The default seed is that of `case`, or else the seed file beside the trajectory, or else the seed recorded with
        it.
        """
        if isinstance(trajectory, Mapping):
            trajectory = validate_record(Trajectory, dict(trajectory), "the trajectory")
        elif isinstance(trajectory, str | os.PathLike):
            path = self.resolve_path(trajectory)
            matches = [
                record for record in load(path, shell_tools=self.context.shell_tools) if index in (None, record.index)
            ]
            if len(matches) != 1:
                raise InputError(
                    f"{self.shorten_source(str(path))}: {len(matches)} trajectories match; choose one with index="
                )
            (trajectory,) = matches
        if isinstance(seed, Mapping):
            seed = validate_record(Seed, dict(seed), "the seed")
        elif isinstance(seed, str | os.PathLike):
            seed = load_seed(self.resolve_path(seed))
        elif seed is None and case is not None:
            seed = get_initial_seed(*self.resolve_cases(case, single=True))
        elif seed is None and trajectory and (source := Path(trajectory.source)).is_file():
            seed_path = source.with_suffix(SEED_SUFFIX)
            seed = load_seed(seed_path) if seed_path.is_file() else get_recorded_seed(trajectory)
        return trajectory, seed
