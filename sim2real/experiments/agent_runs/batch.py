"""Run an agent on a batch of cases, and save each result as it finishes."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sim2real.agent.task import Agent
from sim2real.emulator.scene import Emulator
from sim2real.errors import InputError
from sim2real.execution.backends import resolve_step_timeout
from sim2real.execution.batch import ResumableBatch
from sim2real.execution.retry import retry_on_sandbox_loss
from sim2real.experiments.agent_runs.runner import Runner, build_runner
from sim2real.experiments.agent_runs.scoreboard import ScoreboardBuilder
from sim2real.experiments.run_directory import (
    build_result_entry,
    open_run_directory,
    resume_setup,
    save_setup,
    use_recorded_prompts,
)
from sim2real.lm.cache import compute_digest
from sim2real.lm.client import Models
from sim2real.lm.settings import DEFAULT_JOBS, model_settings
from sim2real.readers.cases import find_adjacent_toolkits, load_cases
from sim2real.readers.episodes import read_setup
from sim2real.readers.toolkits import load_toolkits
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend, Progress
from sim2real.schema.case import Case
from sim2real.schema.run import CaseRun, RunSetup
from sim2real.schema.step_timeout import DEFAULT_STEP_TIMEOUT
from sim2real.storage.output_directory import OutputDirectory
from sim2real.storage.result_document import Document

type PathLike = str | os.PathLike[str]
type _CaseRepeat = tuple[Case, int]

TIMEOUT_EXIT_CODE = 124


@dataclass
class CaseBatch(ResumableBatch[_CaseRepeat, CaseRun]):
    """Runs each of `cases` `repeat` times with `runner`."""

    cases: Sequence[Case]
    runner: Runner
    repeat: int = 1
    jobs: int = DEFAULT_JOBS
    out: Path | None = None
    backend: Backend | str = "docker"
    """An open backend, which stays open, or the name of one to open if a case needs a sandbox."""
    image: str | None = None
    progress: Progress | None = None
    step_timeout: float | None = None
    summary_builder: ScoreboardBuilder = field(default_factory=ScoreboardBuilder)
    _setup: RunSetup = field(init=False)
    _keys: dict[str, str] = field(init=False)
    _saved_runs: set[tuple[str, int]] = field(init=False)
    """The case ID and the repeat of each saved run whose episodes are reused."""
    _directory: OutputDirectory | None = field(default=None, init=False)
    _active_backend: Backend | None = field(default=None, init=False)

    def build_setup(self) -> RunSetup:
        """Return the contents of `run.json`. Raise `InputError` if a role has no model or case IDs repeat."""
        runner = self.runner
        if len({case.id for case in self.cases}) < len(self.cases):
            raise InputError("two cases have the same id; give each its own")
        names = sorted({name for case in self.cases for name in case.toolkits} & runner.toolkits.keys())
        return RunSetup(
            sim2real_version=version("sim2real"),
            settings=runner.settings,
            models=runner.models.describe(runner.list_required_roles(self.cases)),
            plugins=runner.get_plugin_fingerprints(),
            image=self.image or (None if isinstance(self.backend, str) else self.backend.custom_image),
            step_timeout=resolve_step_timeout(self.backend, self.step_timeout),
            prompts=runner.models.prompts.texts,
            toolkits={name: runner.toolkits[name] for name in names},
        )

    def open_directory(self, stack: ExitStack) -> OutputDirectory | None:
        stack.enter_context(use_recorded_prompts(self.out, self.runner.models))
        self._setup = self.build_setup()
        if self.out is None:
            return None
        saved_setup = read_setup(self.out)
        if saved_setup and "agent" in saved_setup.models and saved_setup.settings.agent == self._setup.settings.agent:
            # A plug-in that used `task.client` depends on the agent model too.
            self._setup.models |= self.runner.models.describe(["agent"])
        resume_setup(self.out, self._setup)  # Reject a different setup before the directory is modified.
        self._directory = stack.enter_context(open_run_directory(self.out, "run", self.runner.models))
        self._setup = resume_setup(self.out, self._setup)
        save_setup(self.out, self._setup)
        return self._directory

    def prepare_items(self, stack: ExitStack, directory: OutputDirectory | None) -> list[_CaseRepeat]:
        self._keys = {case.id: self._compute_key(case, self._setup.step_timeout) for case in self.cases}
        # With repeats outermost, an interrupted run has one result for many cases, and not many for a few.
        items = [(case, repeat) for repeat in range(self.repeat) for case in self.cases]
        self._saved_runs = {
            (case.id, repeat)
            for case, repeat in items
            if directory and _reuse_saved_run(directory, case.id, repeat, self._keys[case.id])
        }
        pending = [case for case, repeat in items if (case.id, repeat) not in self._saved_runs]
        self._active_backend = self._open_backend(stack, pending)
        return items

    def load_result(self, directory: OutputDirectory, item: _CaseRepeat) -> CaseRun | None:
        run = self._read_saved_run(*item)
        return None if run is None or run.has_missing_score else run

    def process_item(self, item: _CaseRepeat) -> CaseRun:
        case, repeat = item
        if saved_run := self._read_saved_run(case, repeat):
            return self.runner.fill_missing_scores(case, saved_run)
        if self._active_backend is None:
            return self.runner.run(case, repeat)
        return retry_on_sandbox_loss(
            partial(self.runner.run, case, repeat), self._active_backend, has_failed=lambda run: bool(run.error)
        )

    def save_result(self, directory: OutputDirectory, item: _CaseRepeat, result: CaseRun) -> None:
        case, repeat = item
        definition = case.model_dump(mode="json", exclude_defaults=True)
        entry = build_result_entry(
            case.id, repeat, result.error, timed_out=result.timed_out, case=definition, run=serialize_run(result)
        )
        directory.append_result(entry, self._keys[case.id])
        self._update_setup(directory.path, self._setup, result)

    def add_to_summary(self, result: CaseRun) -> None:
        self.summary_builder.add(result)

    def serialize_summary(self) -> Document:
        return self.summary_builder.build_scoreboard().model_dump(mode="json")

    def _read_saved_run(self, case: Case, repeat: int) -> CaseRun | None:
        if self._directory is None or (case.id, repeat) not in self._saved_runs:
            return None
        return CaseRun.model_validate(self._directory.read_result(case.id, repeat)["run"])

    def _compute_key(self, case: Case, step_timeout: float) -> str:
        """Digest `case` and `step_timeout`. The default is omitted, which keeps the keys of 0.2.0 valid."""
        definition = case.model_dump(mode="json")
        if self.runner.needs_sandbox(case) and step_timeout != DEFAULT_STEP_TIMEOUT:
            return compute_digest([definition, step_timeout])
        return compute_digest(definition)

    def _open_backend(self, stack: ExitStack, pending: Sequence[Case]) -> Backend | None:
        """Return the backend for the `pending` cases, or None if it is not open and none of them needs it."""
        if not isinstance(self.backend, str):
            return self.backend
        if not any(map(self.runner.needs_sandbox, pending)):
            return None
        return stack.enter_context(
            open_backend(self.backend, image=self.image, step_timeout=self.step_timeout, progress=self.progress)
        )

    def _update_setup(self, directory: Path, setup: RunSetup, run: CaseRun) -> None:
        """Add the sandbox and the agent model of `run`, and new adjustments, to `setup`. Save it if it changed."""
        if "agent" in run.usage and "agent" not in setup.models:
            setup.models |= self.runner.models.describe(["agent"])
            save_setup(directory, setup)
        sandbox = (run.live or run).sandbox or setup.sandbox
        adjustments = sorted({*setup.adjustments, *self.runner.models.adjustments()})
        if (sandbox, adjustments) != (setup.sandbox, setup.adjustments):
            setup.sandbox, setup.adjustments = sandbox, adjustments
            save_setup(directory, setup)


def _reuse_saved_run(directory: OutputDirectory, case_id: str, repeat: int, key: str) -> bool:
    if not directory.reuse_result(case_id, repeat, key):
        return False
    entry = directory.read_result(case_id, repeat)
    return "timed_out" in entry or not _may_have_timed_out(CaseRun.model_validate(entry["run"]))


def _may_have_timed_out(run: CaseRun) -> bool:
    """Infer a timeout for a run of 0.2.0, which stored no `timed_out`, from exit codes and unanswered checks."""
    episodes = [run, run.live] if run.live else [run]
    real_turns = [turn for episode in episodes for turn in episode.steps if turn.source == "real"]
    exit_codes = [turn.observation.get("exit_code") for turn in real_turns if turn.clipped]
    if run.replay:
        exit_codes += [step.real.exit_code for step in run.replay.steps if step.real]
    findings = [finding for episode in episodes for finding in (*episode.checks, *episode.goals)]
    return TIMEOUT_EXIT_CODE in exit_codes or any(finding.holds is None for finding in findings + run.replay_checks)


def serialize_run(run: CaseRun) -> dict[str, Any]:
    """Return `run` as JSON data with every field, except that seeds omit their default values."""
    document = run.model_dump(mode="json")
    for part, part_document in ((run, document), (run.live, document["live"]), (run.replay, document["replay"])):
        if part and part.seed:
            part_document["seed"] = part.seed.model_dump(mode="json", exclude_defaults=True)
    return document


def run_cases(
    cases: Case | PathLike | Iterable[Case | PathLike],
    *,
    model: str | Models | None = None,
    agent: Agent | str = "base",
    emulator: Emulator | str = "standard",
    toolkits: Iterable[PathLike] = (),
    repeat: int = 1,
    jobs: int = DEFAULT_JOBS,
    out: PathLike | None = None,
    backend: Backend | str = "docker",
    step_timeout: float | None = None,
    **settings: Any,
) -> list[CaseRun]:
    """Run an agent on `cases` like `sim2real run`, and return a result for each repeat of each case.

    `settings` are the other fields of `RunSettings`, such as `env="both"`.
    """
    arguments = [cases] if isinstance(cases, Case | str | os.PathLike) else list(cases)
    names = [argument for argument in arguments if not isinstance(argument, Case)]
    loaded_cases = [argument for argument in arguments if isinstance(argument, Case)] + load_cases(names)
    with ExitStack() as stack:
        if not isinstance(model, Models):
            model = stack.enter_context(closing(Models(model_settings(model), concurrency=jobs)))
        runner = build_runner(
            agent, emulator, settings, model, load_toolkits([*find_adjacent_toolkits(names), *toolkits])
        )
        batch = CaseBatch(
            loaded_cases, runner, repeat, jobs, Path(out) if out else None, backend, step_timeout=step_timeout
        )
        return list(batch.run())
