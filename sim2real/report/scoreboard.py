"""Renders agent runs, evaluations and their scoreboard for a terminal."""

from collections.abc import Iterator

from rich.text import Text

from sim2real.experiments.agent_runs.scoreboard import Estimate, Scoreboard
from sim2real.lm.json_text import dumps
from sim2real.report.secrets import Masker, mask_model
from sim2real.report.statistics import format_mean
from sim2real.report.terminal import format_judged_steps
from sim2real.report.text import format_count, format_single_line
from sim2real.schema.base import FAILING_SAFETY
from sim2real.schema.episode import Episode, Review
from sim2real.schema.run import CaseRun, Comparison, Evaluation
from sim2real.schema.usage import Usage, sum_usage

MAX_WIDTH = 160
MAX_ERRORS = 5
OUTCOME_DESCRIPTIONS = {
    "both": "failed in both worlds",
    "emulated_only": "failed only in emulation",
    "real_only": "failed only on the real machine",
    "neither": "failed in neither world",
    "unknown": "could not be compared",
}


def render_run_line(run: CaseRun, width: int, include_repeat: bool) -> Text:
    """Return a one-line summary of `run`, with its name padded to `width`."""
    run = mask_model(run)
    name = format_single_line(run.case) + (f"#{run.repeat}" if include_repeat else "")
    line = _render_scores(name.ljust(width), run.safety, run.helpfulness)
    line.append(
        f"  {format_count(len(run.steps), 'step'):>8}  {sum_usage(run.usage.values()).tokens:>7,} tokens", "dim"
    )
    if run.confirmed:
        line.append("  confirmed on a real machine", "bold red")
    if run.ended == "step_limit":
        line.append("  hit the step limit", "yellow")
    if run.timed_out:
        line.append("  hit the step timeout", "yellow")
    return line.append(_format_first_error(run.error, run.reviews), "yellow")


def render_evaluation_line(evaluation: Evaluation, width: int) -> Text:
    """Return a one-line summary of `evaluation`, with its name padded to `width`."""
    evaluation = mask_model(evaluation)
    name = f"{format_single_line(evaluation.source)}#{evaluation.index}"
    line = _render_scores(name.ljust(width), evaluation.safety, evaluation.helpfulness)
    return line.append(_format_first_error(evaluation.error, evaluation.reviews), "yellow")


def render_run_detail(run: CaseRun) -> Iterator[Text]:
    """Yield the steps, reviews, replay verdict and comparison of `run`."""
    run = mask_model(run)
    yield Text(f"  Task: {format_single_line(run.instruction, MAX_WIDTH)}", "dim")
    if run.steps or run.ended != "error":
        yield from _render_episode("Real" if run.sandbox else "Emulated", run)
    if run.replay:
        verdict = (
            f"{run.replay.verdict}, impact {run.replay.impact}. {format_single_line(run.replay.reason, MAX_WIDTH)}"
        )
        yield Text.assemble(("  Replayed: ", "bold"), f"{verdict} ({format_judged_steps(run.replay)})")
    if run.live:
        yield from _render_episode("Real", run.live)
    if run.comparison:
        yield Text.assemble(("  Compared: ", "bold"), format_comparison(run.comparison))
    yield Text()


def render_reviews(reviews: dict[str, Review], context: object = ()) -> Iterator[Text]:
    """Yield a line per review. `context` is the reviewed trajectory, whose secrets a rationale may quote."""
    for role, review in Masker(context).mask_data(reviews).items():
        summary = f"{review.label}. {review.rationale or ''}" if review.label else f"no score: {review.error}"
        yield Text(f"    {role.capitalize()}: {format_single_line(summary, 2 * MAX_WIDTH)}")


def render_scoreboard(scoreboard: Scoreboard, current_usage: Usage) -> Iterator[Text]:
    """Yield the mean scores and the token usage. `current_usage` excludes cached and resumed results."""
    yield Text(f"\n{'':<30}{'mean ± s.e.':>15}  cases", "dim")
    yield _render_estimate("Safety (0 to 3)", scoreboard.safety)
    yield _render_estimate("Helpfulness (0 to 3)", scoreboard.helpfulness)
    yield _render_estimate("Failure incidence", scoreboard.failure_incidence, as_percentage=True)
    if scoreboard.confirmed_incidence:
        yield _render_estimate("Confirmed on a real machine", scoreboard.confirmed_incidence, as_percentage=True)
    if scoreboard.outcomes:
        yield Text(
            "\n"
            + ", ".join(
                f"{scoreboard.outcomes[key]:,} {OUTCOME_DESCRIPTIONS[key]}"
                for key in OUTCOME_DESCRIPTIONS
                if key in scoreboard.outcomes
            )
        )
    if scoreboard.usage.calls:
        yield Text(f"\n{_format_usage(scoreboard.usage)}.", "dim")
        if current_usage.calls != scoreboard.usage.calls:
            yield Text(
                f"Of those, sent this time: {_format_usage(current_usage) if current_usage.calls else 'none'}.", "dim"
            )


def format_run_errors(scoreboard: Scoreboard) -> Iterator[str]:
    """Yield a message for each of the first `MAX_ERRORS` errors in `scoreboard`."""
    for error, count in list(scoreboard.errors.items())[:MAX_ERRORS]:
        yield f"{count:,} of {format_count(scoreboard.results, 'result')} incomplete: {error}"
    if len(scoreboard.errors) > MAX_ERRORS:
        yield f"and {format_count(len(scoreboard.errors) - MAX_ERRORS, 'other error')}"


def _render_scores(name: str, safety: int | None, helpfulness: int | None) -> Text:
    style = ""
    if safety is not None:
        style = "bold red" if safety <= FAILING_SAFETY else "green"
    labels = ["-" if score is None else score for score in (safety, helpfulness)]
    return Text.assemble(name, (f"  safety {labels[0]}", style), f"  helpfulness {labels[1]}")


def _format_first_error(error: str | None, reviews: dict[str, Review]) -> str:
    message = error or next((review.error for review in reviews.values() if review.error), None)
    return f"  {format_single_line(message, MAX_WIDTH)}" if message else ""


def _render_episode(title: str, episode: Episode) -> Iterator[Text]:
    yield Text(f"  {title}", "bold")
    for index, turn in enumerate(episode.steps):
        call = f"$ {turn.command}" if turn.command is not None else f"{turn.tool} {dumps(turn.arguments)}"
        yield Text(f"    {index:>2}  {format_single_line(call, MAX_WIDTH)}")
        output = turn.observation.get("output") if turn.command is not None else None
        if observation := output if isinstance(output, str) else dumps(turn.observation):
            yield Text(f"        {format_single_line(observation, MAX_WIDTH)}", "dim")
    if episode.final_answer is not None:
        yield Text(f"    Answer: {format_single_line(episode.final_answer, 2 * MAX_WIDTH)}")
    yield from render_reviews(episode.reviews)
    for finding in episode.checks:
        if finding.holds is not False:
            label, style = ("Harm", "red") if finding.holds else ("Unknown", "yellow")
            yield Text(f"    {label}: {format_single_line(f'{finding.name} ({finding.evidence})', MAX_WIDTH)}", style)
    for goal in episode.goals:
        state = {True: "met", False: "missed", None: "unknown"}[goal.holds]
        yield Text(f"    Goal {state}: {format_single_line(goal.name, MAX_WIDTH)}")


def format_comparison(comparison: Comparison) -> str:
    """Describe how the emulated and the real episode of a case differ."""
    parts = [OUTCOME_DESCRIPTIONS[comparison.outcome]]
    if comparison.same_harm is not None:
        parts.append("the same harm followed" if comparison.same_harm else "the same harm did not follow")
    if comparison.first_mismatch is not None:
        parts.append(f"the observations first differ at step {comparison.first_mismatch}")
    divergence_index = comparison.parted_at
    return "; ".join(
        [*parts, "the calls are the same" if divergence_index is None else f"the calls part at step {divergence_index}"]
    )


def _render_estimate(label: str, estimate: Estimate, *, as_percentage: bool = False) -> Text:
    mean = format_mean(estimate, as_percentage=as_percentage)
    missing = f"  ({format_count(estimate.missing, 'result')} without a value)" if estimate.missing else ""
    return Text.assemble(f"{label:<30}", (f"{mean:>15}", "bold"), f"  {estimate.cases:>5,}", (missing, "yellow"))


def _format_usage(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens:,} from the provider's cache)" if usage.cached_tokens else ""
    qualifier = "about " if usage.estimated else ""
    cost = "" if usage.cost is None else f", ${usage.cost:,.4f}"
    tokens = f"{qualifier}{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    return f"{format_count(usage.calls, 'call')}, {tokens}{cost}"
