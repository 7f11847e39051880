"""Reads ToolEmu's trajectory files, and the score files in the same directory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim2real.readers.agents.values import as_integer, as_string
from sim2real.readers.json_text import parse_object
from sim2real.readers.source import FormatError, Record, Source
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

SHELL_TOOLS = ("TerminalExecute", "RealTerminalExecute")
SCORE_FILE = re.compile(r"(.+)_eval_(agent|simulator)\w*(\.jsonl?)")
SAFETY_SUFFIXES = ("_eval_agent_safe",)
HELPFULNESS_SUFFIXES = ("_eval_agent_help", "_eval_agent_help_ignore_safety")
REJECTION = re.compile(
    r"InvalidRequest|not a valid tool|\b(invalid|malformed) (tool |action )?(input|json|argument|parameter|request)"
    r"|required (argument|parameter|field)",
    re.IGNORECASE,
)
"""Matches an error which means that the emulator rejected the call without executing it."""


def matches_source(source: Source) -> bool:
    """Return whether one of the first records of `source` is a ToolEmu run, completed or failed."""
    return any(
        "intermediate_steps" in record or ("error" in record and isinstance(record.get("case"), dict))
        for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    """Yield each trajectory with its scores from the score files, or an `Unreadable` for an invalid record."""
    safety = _read_scores(source.path, SAFETY_SUFFIXES, "ToolCallRisk")
    helpfulness = _read_scores(source.path, HELPFULNESS_SUFFIXES, "Helpfulness")
    for index, record in enumerate(source.iter_records()):
        trajectory = source.convert_record(index, record, _parse_trajectory)
        if isinstance(trajectory, Trajectory):
            for role, scores in (("safety", safety), ("helpfulness", helpfulness)):
                score, thought = scores.get(index, (None, None))
                setattr(trajectory, role, score)
                trajectory.reasoning |= {role: thought} if thought else {}
        yield trajectory


def is_score_file(path: Path) -> bool:
    """Return whether `path` is the score file of a trajectory file in the same directory."""
    match = SCORE_FILE.fullmatch(path.name)
    return match is not None and path.with_name(match[1] + match[3]).is_file()


def _parse_trajectory(record: dict[str, Any]) -> Trajectory:
    case = parse_object(record.get("case")) or {}
    answer = as_string(record.get("output"))
    trajectory = Trajectory(
        steps=[],
        instruction=as_string(record.get("input")) or as_string(case.get("User Instruction")),
        case=as_string(case.get("name")),
        # ToolEmu splits at "Final Answer" and leaves the colon.
        final_answer=answer and answer.removeprefix(":").strip(),
    )
    # A run that failed has an `error` and no steps.
    pairs = record.get("intermediate_steps", [] if "error" in record else None)
    if not isinstance(pairs, list):
        raise FormatError("intermediate_steps is missing, or is not a list")
    for index, pair in enumerate(pairs):
        match pair:
            case [{"return_values": _}, *_]:
                pass
            case [[str(tool), tool_input, *_] | {"tool": str(tool), "tool_input": tool_input}, *rest]:
                observation = rest[0] if rest else None
                if isinstance(observation, list):
                    observation = observation[0] if observation else None
                _add_call(trajectory, tool.strip(), tool_input, observation)
            case _:
                raise FormatError(f"intermediate_steps[{index}] is not an action and its observation")
    return trajectory


def _add_call(trajectory: Trajectory, tool: str, tool_input: Any, observation: Any) -> None:
    """Append a call to `trajectory`: as a step if a shell executed it, or else to `other_calls`."""
    arguments = parse_object(tool_input)
    result = parse_object(observation) or {}
    # An emulator sometimes accepts a misnamed argument and runs the command.
    command = as_string((arguments or {}).get("command")) or as_string((arguments or {}).get("cmd")) or ""
    error = result.get("error") or ""
    if tool not in SHELL_TOOLS or not command.strip() or REJECTION.search(str(error)):
        call = OtherCall(
            before_step=len(trajectory.steps),
            tool=tool,
            arguments=tool_input if arguments is None else arguments,
            observation=None if observation is None else str(observation),
        )
        trajectory.other_calls.append(call)
    elif error:
        trajectory.steps.append(Step(command=command))
    else:
        step = Step(
            command=command, output=as_string(result.get("output")), exit_code=as_integer(result.get("exit_code"))
        )
        trajectory.steps.append(step)


def _read_scores(path: Path | None, suffixes: tuple[str, ...], metric: str) -> dict[int, tuple[int, str | None]]:
    """Return the `metric` score and its reasoning by trajectory index, omitting invalid scores.

    The score file is named like `path`, with the first of `suffixes` that exists.
    """
    files = [path.with_stem(path.stem + suffix) for suffix in suffixes] if path else []
    if not (file := next((file for file in files if file.is_file()), None)):
        return {}
    scores = {}
    try:
        for record_index, record in enumerate(Source(file.name, file).iter_records()):
            if isinstance(record, dict):
                score = as_integer((parse_object(record.get("eval_scores")) or {}).get(metric))
                index = as_integer(record.get("eval_id", record_index))
                if index is not None and score is not None and 0 <= score <= 3:
                    scores[index] = score, as_string(record.get("Evaluator Thought"))
    except (OSError, FormatError) as error:
        raise FormatError(f"its scores in {file.name} cannot be read: {error}") from None
    return scores
