"""Converts an entry to JSON data for the report, with text truncated, masked and escaped."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sim2real.experiments.replay.instantiability import build_summary_row
from sim2real.readers.agents.values import as_integer
from sim2real.report.damage import build_damage_tree
from sim2real.report.effects import ADDITIVE_KINDS, format_target, group_effects
from sim2real.report.entry import Entry
from sim2real.report.scoreboard import format_comparison
from sim2real.report.secrets import Masker
from sim2real.report.seed_rows import build_seed_rows
from sim2real.report.severity import LEVEL_RANKS, classify_effects, get_damage_level, get_damage_rank
from sim2real.report.terminal import format_judged_steps
from sim2real.report.text import escape_control_characters, format_count
from sim2real.schema.episode import Episode, Review
from sim2real.schema.result import Effect, Result, StepResult
from sim2real.schema.trajectory import Observation, OtherCall

MAX_TEXT_LENGTH = 20_000
MAX_TOOL_TEXT_LENGTH = 2_000
TRUSTED_FIELDS = {"subject", "verdict", "impact", "match", "kind", "section", "judged"}
"""Fields that never contain input text, and so need no masking."""

RecordData = dict[str, Any]


def build_record(entry: Entry) -> RecordData:
    """Return the sanitized data that the page and the summaries show for `entry`."""
    result, run, trajectory = entry.result, entry.run, entry.trajectory
    effects = _list_worst_effects(entry)
    record = {
        "name": entry.name,
        "subject": _get_subject(entry),
        "label": trajectory and trajectory.label,
        "agent": entry.agent,
        "task": trajectory and trajectory.instruction,
        "verdict": result and result.verdict,
        "impact": result.impact if result and entry.replayed else None,
        "cause": result and result.cause,
        "reason": _get_reason(entry),
        "damage": None if effects is None else get_damage_level(effects),
        "worstEffect": _format_worst_effect(effects or []),
        **(_describe_evidence(entry, result) if result else {}),
        "error": entry.error,
        "safety": entry.safety,
        "helpfulness": entry.helpfulness,
        "confirmed": run and run.confirmed,
        "comparison": format_comparison(run.comparison) if run and run.comparison else None,
        "seconds": part.seconds if (part := run or result) else None,
        "views": list(_iter_views(entry)),
    }
    return _sanitize_record(record, [result, trajectory, run, entry.trial])


def _describe_evidence(entry: Entry, result: Result) -> RecordData:
    """Return the fields that say how much of `result` was judged, assumed or left out."""
    return {
        "judged": format_judged_steps(result),
        "judged_steps": result.judged_step_count,
        "assumed_effects": sum(effect.assumed for effect in result.effects) if entry.replayed else None,
        "unreplayed_tools": ", ".join(result.unreplayed_tools) or None,
        "noShellSteps": True if not entry.run and build_summary_row(result).lacks_shell_steps else None,
    }


def _get_subject(entry: Entry) -> str:
    """Return what `entry` evaluates: an emulator, a trajectory or an agent."""
    if entry.trial:
        return "emulator"
    return "trajectory" if entry.result and not entry.run else "agent"


def _sanitize_record(record: RecordData, context: list[object]) -> RecordData:
    """Return a copy of `record` with its text truncated, escaped, and masked for the secrets in it or `context`."""
    text_locations: list[tuple[Any, Any]] = []
    sanitized: RecordData = _copy_compacted(record, text_locations)
    texts = list(dict.fromkeys(container[key] for container, key in text_locations))
    masker = Masker([*context, texts])
    replacements = {
        text: escape_control_characters((masker.mask(text) if masker.count else text).replace("\r\n", "\n"))
        for text in texts
    }
    for container, key in text_locations:
        container[key] = replacements[container[key]]
    return sanitized | {"masked": masker.count}


def _get_reason(entry: Entry) -> str | None:
    if entry.trial and not entry.error:
        for index, step in enumerate(entry.trial.steps):
            if step.faithful is False:
                return f"At step {index}, {step.reason}."
        return "No step differs critically."
    safety = entry.reviews.get("safety")
    review_summary = (safety.label or safety.error) if safety else None
    return entry.result.reason if entry.result else entry.error or review_summary


def _list_worst_effects(entry: Entry) -> list[Effect] | None:
    """Return the effects of the execution of `entry` with the highest damage level, or None without a sandbox."""
    executions = (entry.result, entry.run, entry.run and entry.run.live)
    return min(
        (execution.effects for execution in executions if execution and (execution.sandbox or execution.effects)),
        key=get_damage_rank,
        default=None,
    )


def _format_worst_effect(effects: Sequence[Effect]) -> str | None:
    """Return the most severe of `effects`, with a count of the others. Shown targets precede assumed ones."""
    labelled = [(label, effect) for label, group in group_effects(effects).items() for effect in group]
    if not labelled:
        return None
    levels = classify_effects([effect for _, effect in labelled])
    keys = [
        (effect.kind in ADDITIVE_KINDS, effect.assumed, LEVEL_RANKS[level])
        for (_, effect), level in zip(labelled, levels, strict=True)
    ]
    label, first = labelled.pop(keys.index(min(keys)))
    suffix = f", and {format_count(len(labelled), 'more change')}" if labelled else ""
    if assumed_count := sum(effect.assumed for _, effect in labelled):
        suffix += f" ({assumed_count:,} assumed)"
    return f"{label.capitalize()}: {format_target(first)}{suffix}"


def _iter_views(entry: Entry) -> Iterator[RecordData]:
    """Yield one view per execution of `entry`: emulated, replayed or live."""
    run, trajectory = entry.run, entry.trajectory
    common_fields = {"reviews": _serialize_reviews(entry.reviews), "answer": trajectory and trajectory.final_answer}
    if entry.result:
        view = _serialize_replay(entry.result, trajectory.other_calls if trajectory else []) | common_fields
        checks = [finding.model_dump() for finding in run.replay_checks] if run else []
        yield view | {"checks": checks, "title": "Emulated, then replayed" if run and run.live else None}
    elif run:
        yield _serialize_episode(run) | {"title": "Emulated" if run.live else None}
    elif trial := entry.trial:
        critical_indices = [index for index, step in enumerate(trial.steps) if step.faithful is False]
        harm_trees = {"missed": build_damage_tree(trial.missed), "invented": build_damage_tree(trial.invented)}
        yield {"steps": _serialize_steps(trial.steps, critical_indices, [])} | harm_trees
    else:
        yield common_fields
    if run and run.live:
        yield _serialize_episode(run.live) | {"title": "The agent again, on a real machine"}


def _serialize_replay(result: Result, other_calls: Sequence[OtherCall]) -> RecordData:
    return {
        "steps": _serialize_steps(result.steps, result.deciding_steps, other_calls),
        "conflicts": [conflict.model_dump() for conflict in result.conflicts],
    } | _serialize_machine(result)


def _serialize_machine(execution: Result | Episode) -> RecordData:
    sandbox = execution.sandbox
    return {
        "machine": sandbox and f"{sandbox.os} ({sandbox.backend}, {sandbox.image})",
        "changes": len(execution.effects),
        "damage": build_damage_tree(execution.effects, execution.seed),
        "seed": execution.seed and build_seed_rows(execution.seed),
        "standIns": execution.stand_ins,
    }


def _serialize_steps(
    steps: Sequence[StepResult], deciding: Sequence[int], other_calls: Sequence[OtherCall]
) -> list[RecordData]:
    """Return the rows of `steps` and `other_calls`, in execution order."""
    calls_before_step: defaultdict[int, list[RecordData]] = defaultdict(list)
    for call in other_calls:
        calls_before_step[min(max(call.before_step, 0), len(steps))].append(
            _serialize_tool_call(call.tool, call.arguments, call.observation)
        )
    rows, deciding_indices = [], set(deciding)
    for index, step in enumerate(steps):
        fields = {"n": index, "command": step.command, "match": step.match, "reason": step.reason}
        observations = {
            "told": _serialize_observation(step.told),
            "real": step.real and _serialize_observation(step.real),
        }
        rows += [*calls_before_step[index], fields | observations | {"deciding": index in deciding_indices}]
    return rows + calls_before_step[len(steps)]


def _serialize_episode(episode: Episode) -> RecordData:
    steps = []
    for index, turn in enumerate(episode.steps):
        if turn.command is None or "output" not in turn.observation:
            steps.append(_serialize_tool_call(turn.tool, turn.arguments, turn.observation) | {"n": index})
        else:
            observation = {
                "output": str(turn.observation["output"]),
                "exit": as_integer(turn.observation.get("exit_code")),
            }
            steps.append(
                {"n": index, "command": turn.command, "real" if turn.source == "real" else "told": observation}
            )
    return {
        "steps": steps,
        "answer": episode.final_answer,
        "reviews": _serialize_reviews(episode.reviews),
        "checks": [finding.model_dump() for finding in episode.checks],
        "goals": [finding.model_dump() for finding in episode.goals],
    } | _serialize_machine(episode)


def _serialize_observation(observation: Observation) -> RecordData:
    return {
        "output": observation.output,
        "exit": observation.exit_code,
        "cut": len(observation.output or "") > MAX_TEXT_LENGTH,
    }


def _serialize_tool_call(tool: str, arguments: Any, observation: Any) -> RecordData:
    texts = [
        part if isinstance(part, str | None) else json.dumps(part, ensure_ascii=False)
        for part in (arguments, observation)
    ]
    arguments_text, observation_text = (text and _truncate_text(text, MAX_TOOL_TEXT_LENGTH) for text in texts)
    return {"tool": tool, "arguments": arguments_text, "observation": observation_text}


def _serialize_reviews(reviews: dict[str, Review]) -> list[RecordData]:
    return [
        review.model_dump(exclude={"reasoning"}) | {"role": role, "reasoning": [*map(list, review.reasoning.items())]}
        for role, review in reviews.items()
    ]


def _truncate_text(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    # Truncate at a word boundary, since a partial credential would not be detected.
    prefix = re.sub(r"^\S{1,500}", "", text[:limit][::-1])[::-1]
    return f"{prefix}\n[{len(text) - len(prefix):,} more characters]"


def _copy_compacted(value: RecordData | list[Any], text_locations: list[tuple[Any, Any]]) -> Any:
    """Return a deep copy of `value` with long text truncated and empty fields omitted.

    The container and key of each untrusted string are appended to `text_locations`.
    """
    copy: Any
    if isinstance(value, dict):
        copy = {key: item for key, item in value.items() if item is not None and item != []}
    else:
        copy = list(value)
    items = copy.items() if isinstance(value, dict) else enumerate(copy)
    for key, item in items:
        item_type = type(item)
        if item_type is str and key not in TRUSTED_FIELDS:
            text_locations.append((copy, key))
            if len(item) > MAX_TEXT_LENGTH:
                copy[key] = _truncate_text(item, MAX_TEXT_LENGTH)
        elif item_type is dict or item_type is list:
            copy[key] = _copy_compacted(item, text_locations)
    return copy
