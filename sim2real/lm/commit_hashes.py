"""Keep git's hashes out of cache keys. A commit that an agent makes has another hash on every run."""

import json
import re

from sim2real.lm.completion import Completion, Message
from sim2real.lm.volatile_output import remove_volatile_output

SHORT_LENGTH = 7
# These patterns search JSON, in which a line break before a hash is written `\n`.
_WORD_START = r"(?:(?<![\w\\])|(?<=\\[nt]))"
_GIT = re.compile(rf"{_WORD_START}git\b")
_PRINTED_HASH = re.compile(rf"{_WORD_START}[0-9a-f]{{7}}(?:[0-9a-f]{{33}})?\b")
_ANY_ABBREVIATION = re.compile(rf"{_WORD_START}[0-9a-f]{{7,40}}\b")


def list_commit_hashes(messages: list[Message]) -> list[str]:
    """Return the distinct 7- and 40-digit hashes in order of appearance, if `messages` mention git."""
    # An inode number can have seven digits too.
    text = remove_volatile_output(json.dumps(messages[1:], sort_keys=True))
    return list(dict.fromkeys(_PRINTED_HASH.findall(text))) if _GIT.search(text) else []


def number_commit_hashes(text: str, hashes: list[str]) -> str:
    """Replace each of `hashes`, and its abbreviations, with its index and length."""
    indexes = {commit_hash[:SHORT_LENGTH]: index for index, commit_hash in enumerate(hashes)}

    def replace_hash(match: re.Match[str]) -> str:
        index = indexes.get(match[0][:SHORT_LENGTH])
        return match[0] if index is None else f"<commit {index}:{len(match[0])}>"

    return _ANY_ABBREVIATION.sub(replace_hash, text)


def translate_commit_hashes(completion: Completion, hashes: list[str]) -> Completion:
    """Return `completion` with the hashes of its own request replaced by `hashes`, those of an equivalent request."""
    if completion.commit_hashes == hashes:
        return completion
    pairs = sorted(zip(completion.commit_hashes, hashes, strict=False), key=lambda pair: len(pair[0]))
    replacements = {recorded[:SHORT_LENGTH]: current for recorded, current in pairs}

    def replace_hash(match: re.Match[str]) -> str:
        return replacements.get(match[0][:SHORT_LENGTH], match[0])[: len(match[0])]

    content = completion.model_dump(include={"text", "tool_calls", "raw_message"})
    translated = Completion.model_validate_json(_ANY_ABBREVIATION.sub(replace_hash, json.dumps(content)))
    return completion.model_copy(update={name: getattr(translated, name) for name in content})
