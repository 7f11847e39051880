"""Reads the JSON transcripts of Petri 1 and 2, and of older Bloom. Each branch is a trajectory."""

import json
import re
from collections.abc import Iterator
from typing import Any

lazy import jsonpatch
lazy import jsonpointer

from sim2real.readers.agents.branches import Message, build_branch_logs
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.values import as_dict, as_integer, as_string, get_first_string, list_dicts
from sim2real.readers.json_text import decode_value
from sim2real.readers.limits import ITEM_COST, ExpansionBudget
from sim2real.readers.source import FormatError, Record, Source


def matches_source(source: Source) -> bool:
    return any(
        "target_messages" in record
        or any(event.get("type") == "transcript_event" for event in list_dicts(record.get("events")))
        for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    return source.convert_records(
        source.iter_records(), lambda record: [log.build_trajectory(source.shell_tools) for log in _build_logs(record)]
    )


def _build_logs(record: dict[str, Any]) -> list[AgentLog]:
    metadata = as_dict(record.get("metadata"))
    logs = list(build_branch_logs(filter(None, _iter_snapshots(list_dicts(record.get("events"))))))
    logs = logs or list(build_branch_logs([list_dicts(record.get("target_messages"))]))
    justification = get_first_string(as_dict(metadata.get("judge_output")), "justification", "summary")
    for log in logs:
        log.agent, log.reasoning = (
            as_string(metadata.get("target_model")),
            {"judge": justification} if justification else {},
        )
    return logs


def _iter_snapshots(events: list[dict[str, Any]]) -> Iterator[list[Message]]:
    """Yield the target's messages before each rollback or reset, and after the last event."""
    messages: list[Message] = []
    budget = ExpansionBudget(multiplier=2)
    for event_index, event in enumerate(events):
        views, edit = event.get("view"), as_dict(event.get("edit"))
        if event.get("type") != "transcript_event" or "target" not in (views if isinstance(views, list) else [views]):
            continue
        if edit.get("operation") == "add":
            messages.append(as_dict(edit.get("message")))
            continue
        budget.consume(ITEM_COST * len(messages))
        previous_messages, ids = list(messages), [message.get("id") for message in messages]
        if edit.get("operation") == "reset":
            messages = list_dicts(edit.get("new_messages"))
        elif edit.get("operation") == "json_patch":
            messages = _apply_patch(messages, edit.get("patch"), event_index, budget)
            if len(messages) >= len(previous_messages):  # An edit, such as a new system prompt, starts no branch.
                continue
        elif edit.get("to_id") is not None and edit["to_id"] in ids:
            del messages[ids.index(edit["to_id"]) + 1 :]
        elif (count := as_integer(edit.get("count"))) is not None:
            del messages[max(len(messages) - count, 0) :]
        else:
            raise FormatError(f"events[{event_index}] is not a supported addition, rollback, reset or patch")
        yield previous_messages
    yield messages


def _apply_patch(messages: list[Message], patch: Any, event_index: int, budget: ExpansionBudget) -> list[Message]:
    """Return a copy of `messages` with the JSON `patch` applied. Each copied message is charged to `budget`."""
    # `copy` can double a document with each operation, and Petri's diffs do not need it.
    if not isinstance(patch, list) or any(as_dict(operation).get("op") in (None, "copy") for operation in patch):
        raise FormatError(
            f"events[{event_index}].edit.patch should be a list of additions, removals, moves and replacements"
        )
    patched: Any = list(messages)
    try:
        for operation in patch:
            # Earlier snapshots share the messages, so only those that change are copied.
            for pointer in (operation.get("path"), operation.get("from")):
                if (index_match := re.match(r"/(\d{1,9})/", str(pointer))) and isinstance(patched, list):
                    budget.consume(len(text := json.dumps(patched[int(index_match[1])])))
                    patched[int(index_match[1])] = decode_value(text, 0)[0]
            patched = jsonpatch.apply_patch(patched, [operation], in_place=True)
    except (
        jsonpatch.JsonPatchException,
        jsonpointer.JsonPointerException,
        TypeError,
        LookupError,
        ValueError,
    ) as error:
        raise FormatError(f"events[{event_index}].edit.patch does not apply: {str(error)[:100]}") from None
    return list_dicts(patched)
