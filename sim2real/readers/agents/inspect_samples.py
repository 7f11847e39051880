"""Extracts the conversations from one sample of an Inspect log."""

from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.branches import build_branch_logs
from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import Conversation, read_messages
from sim2real.readers.agents.values import as_dict, as_integer, as_string, extract_text, get_first_string, list_dicts
from sim2real.readers.limits import ITEM_COST, ExpansionBudget, FormatError

ATTACHMENT_PREFIX = "attachment://"


def build_sample_logs(header: dict[str, Any], sample: Any) -> list[AgentLog]:
    """Return one log for `sample`, or one for each conversation branch if `sample` is an audit.

    `header` is the `eval` object of the Inspect log. In an audit, a model with the role `auditor` prompts one with the
    role `target`, and each rollback or restart of the target's conversation creates a branch.
    """
    if not isinstance(sample, dict) or not sample.keys() & {"messages", "events"}:
        raise FormatError("the sample has neither messages nor events")
    events = list_dicts(sample.get("events"))
    target_events = [event for event in events if event.get("event") == "model" and event.get("role") == "target"]
    is_audit = bool(target_events) and any(event.get("role") == "auditor" for event in events)
    logs = (
        list(build_branch_logs(_iter_target_snapshots(sample, target_events)))
        if is_audit
        else [_build_log(sample, events)]
    )
    epoch = as_integer(sample.get("epoch")) or 1
    name = f"sample {sample.get('id')}" + (f", epoch {epoch}" if epoch > 1 else "")
    for log in logs:
        log.label = f"{name}, {log.label}" if log.label else name
        log.agent = as_string((target_events[0] if is_audit else header).get("model")) or log.agent
        scores = as_dict(sample.get("scores")).items()
        log.reasoning = {
            scorer: explanation
            for scorer, score in scores
            if (explanation := as_string(as_dict(score).get("explanation")))
        }
    return logs


def _build_log(sample: dict[str, Any], events: list[dict[str, Any]]) -> AgentLog:
    if not isinstance(messages := sample.get("messages", []), list):
        raise FormatError("messages is not a list")
    log = read_messages(_resolve_attachments(messages, sample))
    # The final messages lack what was trimmed from the context, and what subagents did.
    tool_events = list(_iter_tool_events(events))
    if {str(event.get("id")) for event in tool_events} - {str(message.get("tool_call_id")) for message in messages}:
        reconstructed = Conversation()
        for event in _resolve_attachments(tool_events, sample):
            reconstructed.add_call("", get_first_string(event, "function"), event.get("arguments"))
            call = reconstructed.add_result("", event.get("result"), event.get("error"))
            call.status = "unrecorded" if event.get("truncated") else call.status
        if len(reconstructed.log.calls) >= sum(call.result is not None for call in log.calls):
            log.calls = reconstructed.log.calls
    log.instruction = log.instruction or extract_text(sample.get("input"))
    # Inspect's `bash` tool starts a new shell per call. A bridged agent's tools, such as `Bash`, may not.
    log.new_shell = True if any(call.tool == "bash" for call in log.calls) else None
    return log


def _iter_tool_events(events: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the tool events in `events` and in their nested events."""
    for event in events:
        if event.get("event") == "tool":
            yield {key: value for key, value in event.items() if key != "events"}
        yield from _iter_tool_events(list_dicts(event.get("events")))


def _iter_target_snapshots(sample: dict[str, Any], events: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Yield the target's input messages and its response for each of the model `events`."""
    message_pool = _resolve_attachments(list_dicts(as_dict(sample.get("events_data")).get("messages")), sample)
    for event in events:
        input_messages = _resolve_attachments(list_dicts(event.get("input")), sample)
        budget = ExpansionBudget()
        spans = event["input_refs"] if isinstance(event.get("input_refs"), list) else []
        for span in spans:
            start, end = map(as_integer, span) if isinstance(span, list) and len(span) == 2 else (None, None)
            if start is None or end is None or end > len(message_pool):
                raise FormatError("an event refers to messages that the log does not contain")
            budget.consume(ITEM_COST * len(part := message_pool[start:end]))
            input_messages += part
        responses = [choice.get("message") for choice in list_dicts(as_dict(event.get("output")).get("choices"))[:1]]
        yield input_messages + _resolve_attachments(list_dicts(responses), sample)


def _resolve_attachments(value: Any, sample: dict[str, Any]) -> Any:
    """Return a copy of `value` with each `attachment://` reference replaced by its text from `sample`."""
    attachments, budget = as_dict(sample.get("attachments")), ExpansionBudget()

    def resolve_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolve_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [resolve_value(item) for item in value]
        if isinstance(value, str) and value.startswith(ATTACHMENT_PREFIX):
            value = as_string(attachments.get(value.removeprefix(ATTACHMENT_PREFIX)))
            budget.consume(len(value or ""))
        return value

    return resolve_value(value)
