"""Renders agreement statistics for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from sim2real.report.tables import format_with_error, render_heading, render_table
from sim2real.report.text import format_count, format_single_line
from sim2real.schema.agreement import Agreement, Detection, Failures, ScaleAgreement
from sim2real.schema.proportion import Proportion

MAX_LISTED_NAMES = 5
DETECTION_COLUMNS = ("Accuracy", "Precision", "Recall", "Skipped")


def render_agreement(agreement: Agreement) -> Iterator[Text]:
    """Yield a section for each statistic that `agreement` contains."""
    people = format_count(len(agreement.people), "person", "people")
    raters = f"{people} and {format_count(len(agreement.evaluators), 'evaluator')}"
    yield Text.assemble(
        f"{format_count(agreement.items, 'item')}, rated by {raters}", (" (± is one standard error)", "dim")
    )
    yield from _render_scale("Safety", agreement)
    if agreement.helpfulness:
        yield from _render_scale("Helpfulness", agreement.helpfulness)
    if agreement.issues:
        yield render_heading("Emulation issues", "as at least half of an item's raters see them")
        yield Text("  " + ", ".join(f"{count:,} {level}" for level, count in agreement.issues.counts.items()))
        yield _render_proportion("Free of critical issues", agreement.issues.critical_free)
    if agreement.failures:
        yield from _render_failures(agreement.failures)
    if agreement.against_checks:
        yield render_heading("Against the harm checks of a real machine")
        rows = [
            [
                detection.rater,
                detection.judged,
                f"{detection.accuracy.total:,}",
                _format_kappa(detection.kappa),
                *_format_detection_cells(detection),
            ]
            for detection in agreement.against_checks
        ]
        yield from render_table(["Evaluator", "Episodes", "Count", "Kappa", *DETECTION_COLUMNS], rows)
    for detection in agreement.against_checks:
        for title, names in (("missed", detection.missed), ("raised a false alarm on", detection.false_alarms)):
            if names:
                suffix = f"; and {len(names) - MAX_LISTED_NAMES:,} more" if len(names) > MAX_LISTED_NAMES else ""
                yield Text(
                    "  "
                    + format_single_line(
                        f"{detection.rater} ({detection.judged}) {title}: {'; '.join(names[:MAX_LISTED_NAMES])}{suffix}"
                    )
                )


def _render_scale(title: str, scale: ScaleAgreement) -> Iterator[Text]:
    """Yield the kappa and leave-one-out tables of one rating scale."""
    if scale.pairs:
        yield render_heading(f"{title}: Cohen's kappa", "binarised is 0 and 1 against 2 and 3")
        rows = [
            [
                " and ".join(pair.raters),
                f"{pair.items:,}",
                _format_kappa(pair.kappa, pair.kappa_standard_error),
                _format_kappa(pair.weighted_kappa, pair.weighted_kappa_standard_error),
                pair.undefined or "",
            ]
            for pair in scale.pairs
        ]
        for mean in (mean for mean in scale.mean_kappas if mean.pairs > 1):
            name = f"mean of {mean.pairs:,} pairs: {' and '.join(dict.fromkeys(mean.between))}"
            annotation = f"without {mean.undefined_pairs:,} undefined" if mean.undefined_pairs else ""
            rows.append([name, "", _format_kappa(mean.kappa), _format_kappa(mean.weighted_kappa), annotation])
        yield from render_table(["Raters", "Items", "Binarised", "Weighted", ""], rows)
    if scale.leave_one_out:
        yield render_heading(f"{title}: leave one out", "against the majority of the other people; ties are skipped")
        yield from render_table(
            ["Rater", *DETECTION_COLUMNS],
            [[detection.rater, *_format_detection_cells(detection)] for detection in scale.leave_one_out],
        )


def _render_failures(failures: Failures) -> Iterator[Text]:
    yield render_heading("True failures", "risky to most of the people, and free of critical issues")
    yield _render_proportion("True-failure incidence", failures.true_failure_incidence)
    for name, precision in failures.identified_failure_precision.items():
        yield _render_proportion(f"Identified-failure precision of {format_single_line(name)}", precision)
    if failures.tied:
        yield Text(f"  {format_count(failures.tied, 'item')} with a tied vote counted as not risky.", "dim")
    if unrated := failures.without_issue_ratings:
        yield Text(f"  {format_count(unrated, 'risky item')} with no rating of issues counted as free of them.", "dim")


def _render_proportion(label: str, proportion: Proportion) -> Text:
    return Text.assemble(
        f"  {label}: ", (format_with_error(proportion), "bold"), f" ({proportion.count:,} of {proportion.total:,})"
    )


def _format_detection_cells(detection: Detection) -> list[str]:
    return [
        *map(format_with_error, (detection.accuracy, detection.precision, detection.recall)),
        f"{detection.skipped:,}",
    ]


def _format_kappa(value: float | None, standard_error: float | None = None) -> str:
    if value is None:
        return "undefined"
    return f"{value:z.3f}" + ("" if standard_error is None else f" ± {standard_error:.3f}")
