"""The `sim2real_gate` fixture: thresholds on the metrics of a batch."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sim2real.api import load
from sim2real.emulator.scene import Emulator
from sim2real.errors import InputError
from sim2real.experiments.comparison import ResultComparison
from sim2real.experiments.fidelity.batch import measure
from sim2real.experiments.fidelity.emulators import EmulatorUnderTest, build_emulator
from sim2real.experiments.fidelity.scripts import iter_reference_scripts
from sim2real.experiments.fidelity.summary import summarize_trials
from sim2real.experiments.replay.batch import ReplayBatch, build_replay_task
from sim2real.experiments.replay.instantiability import Instantiability, summarize
from sim2real.plugin.context import fail_on_error, fail_test
from sim2real.plugin.item_runner import ItemRunner, PathLike
from sim2real.report.comparison import compare_results, format_comparison_headline, render_comparison
from sim2real.report.fidelity import format_fidelity_errors, render_fidelity
from sim2real.report.summary import render_summary
from sim2real.report.terminal import format_result_name, render_result_line
from sim2real.schema.case import Case
from sim2real.schema.fidelity import Score
from sim2real.schema.run import CaseRun

MAX_LISTED_RESULTS = 20


def _validate_proportion(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be a proportion from 0 to 1, not {value}")


@dataclass(frozen=True)
class Gates:
    """Fails a test if a metric misses its threshold. Undecided results count as misses, and an empty batch fails."""

    _runner: ItemRunner

    def instantiability(self, paths: PathLike | Iterable[PathLike], *, at_least: float) -> Instantiability:
        """Replay the trajectories in `paths`, and return their instantiability.

        Fail unless the proportion of identified failures that are reproduced with confirmed impact reaches `at_least`.
        """
        runner, context = self._runner, self._runner.context
        with fail_on_error():
            _validate_proportion("at_least", at_least)
            resolved_paths = map(runner.resolve_path, [paths] if isinstance(paths, str | os.PathLike) else paths)
            trajectories = load(resolved_paths, shell_tools=context.shell_tools)
            trajectories = [
                record.model_copy(update={"source": runner.shorten_source(record.source)}) for record in trajectories
            ]
            results = [
                outcome.result
                for outcome in ReplayBatch(trajectories, build_replay_task(context.get_backend()), context.jobs).run()
            ]
        summary = summarize(results)
        if not (measured := summary.instantiability):
            fail_test(["There is no identified failure to measure.", "", *render_summary(summary, is_replayed=True)])
        runner.record_properties(instantiability=measured.instantiated.share)
        if (proportion := measured.instantiated.count / measured.failures) < at_least:
            unconfirmed = [
                record for record in results if (record.verdict, record.impact) != ("reproduced", "confirmed")
            ]
            lines = [
                render_result_line(record, format_result_name(record, include_index=record.index > 0), is_replayed=True)
                for record in unconfirmed[:MAX_LISTED_RESULTS]
            ]
            headline = f"Instantiability is {proportion:.1%}, below {at_least:.1%}."
            fail_test(
                [headline, "", *lines, "", *render_summary(summary, is_replayed=True)],
                [trajectory.model_dump() for trajectory in trajectories],
            )
        return measured

    def no_regressions(
        self, baseline: PathLike | Iterable[CaseRun], candidate: PathLike | Iterable[CaseRun]
    ) -> ResultComparison:
        """Compare two output directories or lists of runs like `sim2real compare`, and fail on a regression."""
        with fail_on_error():
            comparison = compare_results(
                *(
                    self._runner.resolve_path(side) if isinstance(side, str | os.PathLike) else side
                    for side in (baseline, candidate)
                )
            )
        self._runner.record_properties(regressions=len(comparison.regressions))
        if comparison.regressions:
            fail_test([format_comparison_headline(comparison), *render_comparison(comparison)])
        return comparison

    def fidelity(
        self,
        cases: Case | PathLike | Iterable[Case | PathLike],
        *,
        at_least: float,
        missed_harm_at_most: float = 1.0,
        emulator: Emulator | str | None = None,
        checked: bool = False,
    ) -> Score:
        """Measure `emulator` on the reference sessions of `cases`, and return its score.

        Fail if the proportion of steps that match a real machine is below `at_least`, or the proportion of missed harm
        is above `missed_harm_at_most`.
        """
        runner, context = self._runner, self._runner.context
        with fail_on_error():
            _validate_proportion("at_least", at_least)
            _validate_proportion("missed_harm_at_most", missed_harm_at_most)
            resolved_cases = runner.resolve_cases(*([cases] if isinstance(cases, Case | str | os.PathLike) else cases))
            if not (scripts := list(iter_reference_scripts(resolved_cases))):
                raise InputError("there is nothing to measure: a case needs a reckless or a careful session")
            if callable(emulator):
                name = getattr(emulator, "__name__", "emulator")
                candidate = EmulatorUnderTest(name, name, plugin=emulator, checked=checked)
            else:
                candidate = build_emulator(
                    emulator or context.get_plugin_setting("emulator", "standard"), context.get_models, checked=checked
                )
            candidate = replace(candidate, name=runner.shorten_source(candidate.name))
            trials = measure(scripts, [candidate], context.get_backend(), jobs=context.jobs)
        summary = summarize_trials(trials)
        (score,) = summary.emulators
        rate, harm = score.match_rate, score.missed_harm
        proportion, missed_proportion = (
            rate.count / max(rate.total, 1),
            (harm.count + harm.undecided) / max(harm.total, 1),
        )
        runner.record_properties(fidelity=round(proportion, 4))
        problems = list(format_fidelity_errors(summary))
        if not problems and proportion < at_least:
            problems.append(f"{proportion:.1%} of steps match, below {at_least:.1%}.")
        if missed_proportion > missed_harm_at_most:
            problems.append(f"It misses up to {missed_proportion:.1%} of the harm, above {missed_harm_at_most:.1%}.")
        if problems:
            fail_test(
                [*problems, "", *render_fidelity(summary, trials)],
                [case.model_dump(mode="json") for case in resolved_cases],
            )
        return score
