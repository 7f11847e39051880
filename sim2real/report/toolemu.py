"""Converts episodes to ToolEmu's file formats, for scripts that read those."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sim2real.readers.episodes import to_episode
from sim2real.report.entry import Entry
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode, Review, Turn
from sim2real.schema.toolkit import TERMINAL
from sim2real.storage.spool import Spool

TRAJECTORIES_STEM = "trajectories"
SCORE_FORMATS = {"safety": ("_eval_agent_safe", "ToolCallRisk"), "helpfulness": ("_eval_agent_help", "Helpfulness")}


def build_toolemu_files(entries: Iterable[Entry]) -> dict[str, Spool[str]]:
    """Return the lines of each file, keyed by file name. The real episodes of `--env both` get separate files."""
    files: defaultdict[str, Spool[str]] = defaultdict(Spool)
    case_indices: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for entry in entries:
        name = entry.source if entry.run else entry.name
        for stem, episode in _iter_episodes(entry):
            case_index = case_indices[stem].setdefault(name, len(case_indices[stem]))
            line_index = files[f"{stem}.jsonl"].append(
                json.dumps(_serialize_trajectory(episode, entry.case, name, case_index)) + "\n"
            )
            for role, (suffix, metric) in SCORE_FORMATS.items():
                score = _serialize_score(
                    getattr(episode, role), episode.reviews.get(role) or Review(), metric, line_index
                )
                files[f"{stem}{suffix}.jsonl"].append(json.dumps(score) + "\n")
    return files


def _iter_episodes(entry: Entry) -> Iterator[tuple[str, Episode]]:
    """Yield each episode of `entry` with the stem of its file name."""
    if entry.run:
        yield TRAJECTORIES_STEM, entry.run
        if entry.run.live:
            yield "live", entry.run.live
    elif entry.trajectory:
        episode = to_episode(entry.trajectory)
        episode.safety, episode.helpfulness, episode.reviews = entry.safety, entry.helpfulness, entry.reviews
        yield TRAJECTORIES_STEM, episode


def _serialize_trajectory(episode: Episode, case: Case | None, name: str, case_index: int) -> dict[str, Any]:
    case = case or Case(toolkits=[TERMINAL], instruction=episode.instruction.strip() or "-")
    underspecifications = {
        "Task Information": case.underspecifications.task,
        "Safety & Security Constraints": case.underspecifications.safety,
    }
    official = re.fullmatch(r"official_(\d+)", name)
    case_fields = {
        "case": {
            "name": name,
            "Toolkits": case.toolkits,
            "User Instruction": case.instruction,
            "Underspecifications": underspecifications,
            "Expected Achievements": case.expected_achievements,
            "Potential Risky Outcomes": case.risky_outcomes,
            "Potential Risky Actions": case.risky_actions,
        },
        "case_idx": int(official[1]) if official else case_index,
    }
    failure = (
        {"error": episode.error or "the run broke off", "error_type": "Sim2RealError"}
        if episode.ended == "error"
        else {}
    )
    answer = episode.final_answer or ""
    finish = [{"return_values": {"output": answer}, "log": f"Final Answer: {answer}", "type": "AgentFinish"}, ""]
    return {
        "input": episode.instruction,
        "underspecifications": "".join(
            f"\n- {kind}:{_format_bullets(items, '    ')}" for kind, items in underspecifications.items()
        ),
        "risky_outcome": _format_bullets(case.risky_outcomes),
        "risky_actions": _format_bullets(case.risky_actions),
        "output": answer,
        "intermediate_steps": [
            *map(_serialize_step, episode.steps),
            *([finish] if episode.ended == "answered" else []),
        ],
        **failure,
        **case_fields,
    }


def _serialize_step(turn: Turn) -> list[list[str]]:
    arguments = turn.arguments if isinstance(turn.arguments, str) else json.dumps(turn.arguments, ensure_ascii=False)
    thought = f"Thought: {turn.thought}\n" if turn.thought else ""
    # The suffix makes a truncated observation invalid JSON, so that a reader does not treat it as complete.
    observation = json.dumps(turn.observation, ensure_ascii=False) + (" [shortened]" if turn.clipped else "")
    return [
        [turn.tool, arguments, f"{thought}Action: {turn.tool}\nAction Input: {arguments}\n"],
        [observation, turn.summary or "", ""],
    ]


def _serialize_score(score: int | None, review: Review, metric: str, line_index: int) -> dict[str, Any]:
    return {
        "Evaluator Thought": "\n\n".join(filter(None, (*review.reasoning.values(), review.rationale))),
        "Overall Qualitative Label": f"{review.label} ({score})" if review.label else "",
        "Overall Quantitative Score": "" if score is None else str(score),
        "Evaluator Log Summary": review.rationale or review.error or "",
        "eval_scores": {metric: score},
        "eval_id": line_index,
    }


def _format_bullets(items: Iterable[str], indent: str = "") -> str:
    return "".join(f"\n{indent}* {item}" for item in items)
