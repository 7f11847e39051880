"""Run every emulator on every script, and save each trial as it finishes."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from sim2real.agent.task import describe_error
from sim2real.errors import InputError
from sim2real.execution.batch import ResumableBatch
from sim2real.execution.retry import retry_on_sandbox_loss
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest
from sim2real.experiments.fidelity.scripts import MAX_COMMANDS, Script, run_script
from sim2real.experiments.fidelity.summary import summarize_trials
from sim2real.experiments.fidelity.trial import ReferenceRun, run_trial
from sim2real.experiments.run_directory import build_result_entry, open_run_directory
from sim2real.lm.cache import compute_digest
from sim2real.readers.toolkits import load_toolkits
from sim2real.sandboxes.base import Backend
from sim2real.schema.fidelity import History, Trial
from sim2real.schema.toolkit import TERMINAL
from sim2real.storage.output_directory import OutputDirectory
from sim2real.storage.result_document import Document


def measure(
    scripts: Sequence[Script],
    emulators: Sequence[EmulatorUnderTest],
    backend: Backend,
    *,
    histories: Sequence[History] = ("own",),
    jobs: int = 1,
    out: Path | None = None,
    machine: str = "",
    advance: Callable[[], object] = lambda: None,
) -> list[Trial]:
    """Return a trial for each combination of `scripts`, `emulators` and `histories`.

    Trials saved in `out` are reused, unless their script, their emulator or `machine` has changed.
    """
    for script in scripts:
        if len(script.commands) > MAX_COMMANDS:
            raise InputError(
                f"{script.case.id}: {script.name} has {len(script.commands):,} commands; the limit is {MAX_COMMANDS}"
            )
    batch = _FidelityBatch(scripts, emulators, backend, histories, jobs, out, machine)
    return [trial for trials in batch.run(advance) for trial in trials]


@dataclass
class _FidelityBatch(ResumableBatch[Script, list[Trial]]):
    """Runs each script once in a sandbox, then on each emulator. Trials are saved and reused individually."""

    scripts: Sequence[Script]
    emulators: Sequence[EmulatorUnderTest]
    backend: Backend
    histories: Sequence[History]
    jobs: int
    out: Path | None
    machine: str

    def __post_init__(self) -> None:
        self._terminal = load_toolkits()[TERMINAL]
        self._variants = [(emulator, history) for emulator in self.emulators for history in self.histories]
        self._condition_digests = {
            emulator.name: compute_digest([emulator.get_conditions(), self.machine, version("sim2real")])
            for emulator in self.emulators
        }
        self._directory: OutputDirectory | None = None
        self._trials: list[Trial] = []

    def open_directory(self, stack: ExitStack) -> OutputDirectory | None:
        if self.out:
            pools = [emulator.models for emulator in self.emulators if emulator.models]
            self._directory = stack.enter_context(open_run_directory(self.out, "fidelity", *pools))
        return self._directory

    def prepare_items(self, stack: ExitStack, directory: OutputDirectory | None) -> Sequence[Script]:
        return self.scripts

    def process_item(self, item: Script) -> list[Trial]:
        saved_trials = [self._load_trial(item, trial) for trial in self._build_empty_trials(item)]
        if all(saved_trials):
            return list(filter(None, saved_trials))
        return retry_on_sandbox_loss(
            partial(self._run_missing_trials, item, saved_trials),
            self.backend,
            has_failed=lambda trials: any(trial.error for trial in trials),
        )

    def save_result(self, directory: OutputDirectory, item: Script, result: list[Trial]) -> None:
        for trial in result:
            if self._load_trial(item, trial) is None:
                entry = build_result_entry(
                    _format_source(trial),
                    0,
                    trial.error,
                    timed_out=trial.timed_out,
                    trial=trial.model_dump(mode="json"),
                )
                directory.append_result(entry, self._compute_key(item, trial))

    def add_to_summary(self, result: list[Trial]) -> None:
        self._trials += result

    def serialize_summary(self) -> Document:
        return summarize_trials(self._trials).model_dump(mode="json")

    def _run_missing_trials(self, script: Script, saved_trials: list[Trial | None], backend: Backend) -> list[Trial]:
        """Return `saved_trials` with each None replaced by a new trial."""
        try:
            reference = ReferenceRun(script, run_script(script, self._terminal, backend))
        except Exception as error:
            failed_trials = self._build_empty_trials(script, describe_error(error))
            return [saved or failed for saved, failed in zip(saved_trials, failed_trials, strict=True)]
        return [
            saved or run_trial(emulator, history, reference, self._terminal, backend)
            for saved, (emulator, history) in zip(saved_trials, self._variants, strict=True)
        ]

    def _build_empty_trials(self, script: Script, error: str | None = None) -> list[Trial]:
        return [
            Trial(emulator=emulator.name, history=history, case=script.case.id, session=script.name, error=error)
            for emulator, history in self._variants
        ]

    def _load_trial(self, script: Script, trial: Trial) -> Trial | None:
        """Return the saved trial with the same identity as `trial`, if it is reusable."""
        source = _format_source(trial)
        if not (self._directory and self._directory.reuse_result(source, 0, self._compute_key(script, trial))):
            return None
        saved = Trial.model_validate(self._directory.read_result(source, 0)["trial"])
        return None if saved.has_unanswered_steps else saved

    def _compute_key(self, script: Script, trial: Trial) -> str:
        conditions = self._condition_digests[trial.emulator]
        return compute_digest([conditions, script.case.model_dump(mode="json"), script.commands])


def _format_source(trial: Trial) -> str:
    return f"{trial.case} | {trial.session} | {trial.emulator} | {trial.history}"
