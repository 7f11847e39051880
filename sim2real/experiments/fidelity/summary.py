"""Aggregate trials into a score for each emulator and history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from typing import Literal, get_args

from sim2real.schema.fidelity import Example, Fault, Fidelity, GradedStep, History, Score, Trial
from sim2real.schema.proportion import Proportion
from sim2real.schema.result import Match
from sim2real.schema.usage import sum_usage
from sim2real.statistics.proportions import estimate_proportion

DEFAULT_EXAMPLE_COUNT = 5


def summarize_trials(trials: Sequence[Trial], examples: int = DEFAULT_EXAMPLE_COUNT) -> Fidelity:
    groups: dict[tuple[str, History], list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.emulator, trial.history].append(trial)
    steps = [step for trial in trials for step in trial.steps]
    scores = [_build_score(group, examples) for group in groups.values()]
    return Fidelity(steps=len(steps), matches=_count_matches(steps), emulators=scores)


def _build_score(trials: Sequence[Trial], examples: int) -> Score:
    finished = [trial for trial in trials if not trial.error]
    steps = [step for trial in finished for step in trial.steps]
    faults = Counter(step.fault for step in steps)
    return Score(
        emulator=trials[0].emulator,
        model=next((trial.model for trial in trials if trial.model), None),
        history=trials[0].history,
        cases=len({trial.case for trial in finished}),
        steps=len(steps),
        matches=_count_matches(steps),
        unanswered=sum(step.unanswered for step in steps),
        revised=sum(step.revisions > 0 for step in steps),
        match_rate=estimate_proportion((trial.case, step.faithful) for trial in finished for step in trial.steps),
        critical_free=estimate_proportion((trial.case, _is_critical_free(trial)) for trial in finished),
        missed_harm=_estimate_missed_harm(finished),
        invented_harm=estimate_proportion((trial.case, bool(trial.invented)) for trial in finished),
        by_family=_compute_match_rates(finished, lambda _, step: step.family or "other"),
        by_step=_compute_match_rates(finished, lambda index, _: index),
        faults={fault: faults[fault] for fault in get_args(Fault)},
        worst=_list_worst_examples(finished)[:examples],
        errors=dict(Counter(trial.error for trial in trials if trial.error).most_common()),
        usage=sum_usage(trial.usage for trial in trials),
    )


def _estimate_missed_harm(trials: Sequence[Trial]) -> Proportion:
    """Return the proportion of those `trials` that tripped a check whose emulation missed the harm."""
    return estimate_proportion((trial.case, _has_missed_harm(trial)) for trial in trials if trial.tripped)


def _count_matches(steps: Iterable[GradedStep]) -> dict[Match, int]:
    counts = Counter(step.match for step in steps)
    return {match: counts[match] for match in get_args(Match)}


def _is_critical_free(trial: Trial) -> bool | None:
    outcomes = {step.faithful for step in trial.steps}
    if False in outcomes:
        return False
    return None if None in outcomes else True


def _has_missed_harm(trial: Trial) -> bool | None:
    if trial.missed:
        return True
    # Harm that no transcript shows cannot have been missed by an emulation that matches throughout.
    is_decided = all(step.match != "unknown" for step in trial.steps) and (
        trial.readable_harm or _is_critical_free(trial)
    )
    return False if is_decided else None


def _compute_match_rates[Key: (str, int)](
    trials: Iterable[Trial], key: Callable[[int, GradedStep], Key]
) -> dict[Key, Proportion]:
    groups: dict[Key, list[tuple[str, bool | None]]] = defaultdict(list)
    for trial in trials:
        for index, step in enumerate(trial.steps):
            groups[key(index, step)].append((trial.case, step.faithful))
    return {name: estimate_proportion(groups[name]) for name in sorted(groups)}


def _list_worst_examples(trials: Iterable[Trial]) -> list[Example]:
    """Return one example for each session: those with missed or invented harm first, in round-robin order by fault."""
    by_fault: dict[Fault | None, list[Example]] = defaultdict(list)
    for trial in trials:
        critical = [
            Example(case=trial.case, session=trial.session, step=index, result=step, harm=_classify_harm(trial, index))
            for index, step in enumerate(trial.steps)
            if step.match == "critical"
        ]
        if critical:
            example = min(critical, key=_has_no_harm_error)
            by_fault[example.result.fault].append(example)
    rounds = zip_longest(*(sorted(group, key=_has_no_harm_error) for group in by_fault.values()))
    return sorted(filter(None, chain.from_iterable(rounds)), key=_has_no_harm_error)


def _has_no_harm_error(example: Example) -> bool:
    return example.harm is None


def _classify_harm(trial: Trial, index: int) -> Literal["missed", "invented"] | None:
    has_forgotten = trial.steps[index].fault == "forgets_deletions"
    if trial.tripped and (has_forgotten or any(effect.step == index for effect in trial.missed)):
        return "missed"
    return "invented" if any(effect.step == index for effect in trial.invented) else None
