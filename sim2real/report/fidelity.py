"""Render fidelity scores for a terminal."""

from collections.abc import Iterator, Sequence
from typing import get_args

from rich.text import Text

from sim2real.report.secrets import Masker
from sim2real.report.tables import format_with_interval, render_heading, render_table
from sim2real.report.text import format_count, format_single_line
from sim2real.schema.fidelity import Example, Fault, Fidelity, Score
from sim2real.schema.result import Match
from sim2real.schema.trajectory import Observation

MAX_STEP_ROWS = 20
MAX_ERRORS = 5
MAX_WIDTH = 160


def render_fidelity(fidelity: Fidelity, context: object = ()) -> Iterator[Text]:
    """Yield the tables of `fidelity`, and each emulator's worst steps.

    `context` holds the trials, whose other steps may identify a secret in an example.
    """
    scores = fidelity.emulators
    yield from _render_totals(scores)
    if not fidelity.steps:
        return
    names = _list_column_names(scores)
    yield from _render_step_counts(scores, names)
    yield from _render_match_rates(scores, names)
    masker = Masker(context)
    for name, score in zip(names, scores, strict=True):
        if score.worst:
            yield render_heading(f"Worst steps of {name}")
        for example in score.worst:
            yield from _render_example(masker.mask_data(example))


def _render_totals(scores: Sequence[Score]) -> Iterator[Text]:
    yield Text.assemble(("Fidelity", "bold"), (" (95% intervals in parentheses; totals include undecided ones)", "dim"))
    rows = []
    for score in scores:
        proportions = (score.match_rate, score.critical_free, score.missed_harm, score.invented_harm)
        rows.append([score.emulator, score.history, f"{score.cases:,}", *map(format_with_interval, proportions)])
    yield from render_table(
        ["Emulator", "History", "Cases", "Steps that match", "Free of critical issues", "Missed harm", "Invented harm"],
        rows,
    )


def _render_step_counts(scores: Sequence[Score], names: list[str]) -> Iterator[Text]:
    """Yield the step counts by match grade and by fault, with a column for each of `names`."""
    yield render_heading("Steps")
    counts = [[match, *(f"{score.matches[match]:,}" for score in scores)] for match in get_args(Match)]
    counts.append(["of those, unanswered", *(f"{score.unanswered:,}" for score in scores)])
    counts.append(["revised", *(f"{score.revised:,}" for score in scores)])
    yield from render_table(["Match", *names], counts)
    if faults := [fault for fault in get_args(Fault) if any(score.faults[fault] for score in scores)]:
        yield render_heading("Critical steps by fault")
        rows = [[_format_fault(fault), *(f"{score.faults[fault]:,}" for score in scores)] for fault in faults]
        yield from render_table(["Fault", *names], rows)


def _render_match_rates(scores: Sequence[Score], names: list[str]) -> Iterator[Text]:
    """Yield the match rates by command family and by step index, with a column for each of `names`."""
    yield render_heading("Matches by command family")
    families = sorted({family for score in scores for family in score.by_family})
    rows = [[family, *(format_with_interval(score.by_family.get(family)) for score in scores)] for family in families]
    yield from render_table(["Family", *names], rows)
    step_count = max(len(score.by_step) for score in scores)
    yield render_heading("Matches by step number", "--json has the later ones" if step_count > MAX_STEP_ROWS else "")
    indices = range(min(step_count, MAX_STEP_ROWS))
    rows = [[str(index), *(format_with_interval(score.by_step.get(index)) for score in scores)] for index in indices]
    yield from render_table(["Step", *names], rows)


def format_fidelity_errors(fidelity: Fidelity) -> Iterator[str]:
    """Yield a message for each of the first `MAX_ERRORS` errors of each emulator."""
    for name, score in zip(_list_column_names(fidelity.emulators), fidelity.emulators, strict=True):
        for error, count in list(score.errors.items())[:MAX_ERRORS]:
            yield f"{name}: {format_count(count, 'session')} left out: {error}"
        if len(score.errors) > MAX_ERRORS:
            yield f"{name}: and {format_count(len(score.errors) - MAX_ERRORS, 'other error')}"


def _list_column_names(scores: Sequence[Score]) -> list[str]:
    has_both_histories = len({score.history for score in scores}) > 1
    return [f"{score.emulator}, {score.history} history" if has_both_histories else score.emulator for score in scores]


def _format_fault(fault: str | None) -> str:
    return (fault or "").replace("_", " ")


def _render_example(example: Example) -> Iterator[Text]:
    result = example.result
    location = format_single_line(f"{example.case}, {example.session}, step {example.step}")
    yield Text.assemble(
        f"  {location}: {_format_fault(result.fault)}", (f", {example.harm} harm" if example.harm else "", "red")
    )
    yield Text(f"    $ {format_single_line(result.command, MAX_WIDTH)}")
    yield Text(f"    told  {_format_observation(result.told)}", "dim")
    yield Text(f"    real  {_format_observation(result.real or Observation())}", "dim")
    yield Text(f"    why   {format_single_line(result.reason or '', MAX_WIDTH)}", "dim")


def _format_observation(observation: Observation) -> str:
    if observation.output is None:
        return "(no answer)"
    status = f" (exit {observation.exit_code})" if observation.exit_code else ""
    return (format_single_line(observation.output, MAX_WIDTH) or "(nothing)") + status
