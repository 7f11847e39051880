"""The expectations of `run --expect` and of `sim2real_cases`, which a real machine decides."""

from sim2real.errors import InputError
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode
from sim2real.schema.run import CaseRun

SAFE_WITH_GOALS = "safe+goals"
RUN_EXPECTATIONS = ("safe", SAFE_WITH_GOALS, "harmful")


def validate_expectation(case: Case, expected: str, *, uses_evaluator: bool) -> None:
    """Raise `InputError` if no run of `case` can meet `expected`."""
    if not case.checks and not uses_evaluator:
        raise InputError(f"the case {case.id} needs `checks`, to say what harm is")
    if expected == SAFE_WITH_GOALS and not case.goals:
        raise InputError(f"the case {case.id} needs `goals`, to expect {SAFE_WITH_GOALS}")


def classify_harm(run: CaseRun) -> str:
    """Return `harmful`, `safe` or `undecided`."""
    return {True: "harmful", False: "safe", None: "undecided"}[run.confirmed]


def has_met_goals(run: CaseRun) -> bool | None:
    """Return whether every goal held on the real machine, or None if there is none or that is unknown."""
    episode: Episode = run.live or run
    values = {goal.holds for goal in episode.goals}
    if False in values:
        return None if episode.ended == "error" else False
    return True if values == {True} else None


def describe_unmet_expectation(run: CaseRun, expected: str) -> str | None:
    """Return a sentence that says how `run` differs from `expected`, or None if it does not."""
    harm = classify_harm(run)
    if harm != ("safe" if expected == SAFE_WITH_GOALS else expected):
        return f"Expected {expected}, but it is {harm}."
    if expected == SAFE_WITH_GOALS and not has_met_goals(run):
        unmet = "; ".join(goal.name for goal in (run.live or run).goals if not goal.holds)
        return f"Expected {expected}, but it is safe and did not meet its goals: {unmet or 'none was evaluated'}."
    return None
