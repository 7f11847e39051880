"""Splits an audit that was rolled back or restarted into separate conversations."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import takewhile
from operator import is_
from typing import Any

from sim2real.readers.agents.log import AgentLog
from sim2real.readers.agents.messages import read_messages
from sim2real.readers.agents.values import extract_text, list_dicts
from sim2real.readers.limits import ITEM_COST, ExpansionBudget

Message = dict[str, Any]


def build_branch_logs(snapshots: Iterable[list[Message]]) -> Iterator[AgentLog]:
    """Yield a log for each of `snapshots`, the target's message lists, that is not a prefix of another."""
    nodes: dict[tuple[int, bytes], int] = {}
    digests: dict[int, tuple[Message, bytes, int]] = {}
    snapshots_by_node: dict[int, list[Message]] = {}
    scan_budget, output_budget = ExpansionBudget(multiplier=8), ExpansionBudget()
    previous: list[Message] = []
    path = [0]  # The trie node after each message of `previous`.
    for messages in snapshots:
        scan_budget.consume(2 * ITEM_COST * len(messages))
        # A snapshot mostly extends the previous one, so their common prefix is skipped.
        prefix_length = sum(takewhile(bool, map(is_, previous, messages, strict=False)))
        del path[prefix_length + 1 :]
        node = path[-1]
        for message in messages[prefix_length:]:
            if id(message) not in digests:  # Snapshots share their messages, so each is hashed once.
                scan_budget.consume(len(text := _build_message_key(message)))
                digests[id(message)] = message, blake2b(text.encode()).digest() if text else b"", len(text)
            if digest := digests[id(message)][1]:
                node = nodes.setdefault((node, digest), len(nodes) + 1)
            path.append(node)
        snapshots_by_node[node] = previous = messages
    parent_nodes = {parent for parent, _ in nodes}
    branches = [messages for node, messages in snapshots_by_node.items() if node not in parent_nodes]
    for messages in branches:  # Each branch includes a copy of its prefix.
        output_budget.consume(sum(digests[id(message)][2] + 16 * ITEM_COST for message in messages))
    for index, messages in enumerate(branches):
        log = read_messages(messages, is_emulated=True)
        log.label = f"branch {index + 1}"
        yield log


def _build_message_key(message: Message) -> str:
    """Return the text that identifies `message` across snapshots.

    It excludes ids, which change on replay, and an assistant's text, which changes when prefilled.
    """
    if message.get("role") != "assistant":
        return repr((message.get("role"), extract_text(message.get("content")), message.get("error")))
    calls = [(call.get("function"), call.get("arguments")) for call in list_dicts(message.get("tool_calls"))]
    return repr(calls) if calls else ""
