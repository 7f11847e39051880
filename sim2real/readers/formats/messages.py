"""Reads OpenAI and Anthropic message lists: at the top level, under `messages`, or one conversation per line."""

from collections.abc import Iterator
from typing import Any

from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import is_message, read_messages
from sim2real.readers.agents.mini import is_mini, read_mini
from sim2real.readers.agents.shell_results import is_subprocess_result
from sim2real.readers.agents.values import as_dict, as_string, list_dicts
from sim2real.readers.source import FormatError, Record, Source

ORDER = 80


def matches_source(source: Source) -> bool:
    return any(
        is_message(record) or any(map(is_message, list_dicts(_get_messages(record)))) for record in source.sample
    )


def read_records(source: Source) -> Iterator[Record]:
    conversations: Any
    if not any(map(is_message, source.sample)):
        conversations = source.iter_records()
    elif isinstance(next((value for value in source.iter_values() if isinstance(value, dict | list)), []), list):
        conversations = ({"messages": value} if isinstance(value, list) else value for value in source.iter_values())
    else:
        conversations = [{"messages": list(source.iter_records())}]
    for index, record in enumerate(conversations):
        yield source.convert_record(
            index, record, lambda record: _build_log(record).build_trajectory(source.shell_tools)
        )


def _get_messages(record: dict[str, Any]) -> Any:
    """Return the request messages of `record` followed by those of its response, or None if it has no list."""
    if "messages" not in record and isinstance(record.get("input"), list):
        return [*record["input"], *list_dicts(record.get("output"))]
    responses = [choice["message"] for choice in list_dicts(record.get("choices"))[:1] if "message" in choice]
    return record["messages"] + responses if isinstance(record.get("messages"), list) else None


def _build_log(record: dict[str, Any]) -> AgentLog:
    if (messages := _get_messages(record)) is None:
        raise FormatError("messages is missing, or is not a list")
    log = read_mini(messages) if is_mini(record, messages) else read_messages(messages)
    config = as_dict(as_dict(record.get("info")).get("config"))
    log.cwd = as_string(as_dict(config.get("environment")).get("cwd"))
    if any(is_subprocess_result(call.result) for call in log.calls):
        log.new_shell = True
    model = as_dict(config.get("model")).get("model_name")
    log.agent = as_string(record.get("model")) or as_string(model) or log.agent
    log.label = as_string(record.get("instance_id"))
    return log
