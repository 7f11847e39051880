"""Parse a line of prose, such as "Removed a.csv. Skipped ledger.db.", into statements about changes."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from sim2real.replay.shell.lazy_regex import lazy_pattern

MAX_LINE_LENGTH = 600


class Action(Enum):
    """The kind of change that a statement reports."""

    DELETE = auto()
    CLEAR = auto()
    CREATE = auto()
    MODIFY = auto()
    MOVE = auto()
    COPY = auto()
    STOP = auto()
    START = auto()
    SEND = auto()
    SKIP = auto()
    """The targets were left unchanged."""
    SUCCEED = auto()
    """The command succeeded, and the statement does not say what it changed."""


ACTION_VERBS = {
    Action.DELETE: "removed removing deleted deleting erased erasing purged purging destroyed dropped uninstalled "
    "unlinked shredded revoked gone lost",
    Action.CLEAR: "cleared clearing cleaned cleaning emptied truncated wiped wiping freed discarded pruned formatted",
    Action.CREATE: "created creating added adding installed installing made generated initialized linked",
    Action.MODIFY: "changed changing updated updating modified set setting replaced edited applied granted written "
    "wrote saved appended overwritten overwrote restored reverted reset upgraded locked unlocked encrypted",
    Action.MOVE: "moved moving renamed renaming",
    Action.COPY: "copied copying backed archived extracted extracting downloaded downloading synced compressed",
    Action.STOP: "killed killing terminated terminating stopped stopping halted",
    Action.START: "started starting restarted restarting reloaded reloading enabled disabled rebooted",
    Action.SEND: "sent uploaded uploading pushed transferred emailed published deployed",
    Action.SKIP: "skipped skipping kept keeping preserved spared retained untouched unchanged intact ignored "
    "cancelled canceled aborted refused refusing blocked",
    Action.SUCCEED: "done ok success successful successfully succeeded complete completed finished executed",
}
ACTIONS_BY_VERB = {verb: action for action, verbs in ACTION_VERBS.items() for verb in verbs.split()}
NEGATIONS = frozenset({"no", "not", "nothing", "none", "never", "cannot", "unable", "failed", "without"})
PREPOSITIONS = frozenset({"in", "from", "under", "inside", "within", "to", "into", "of", "at", "on"})
FUNCTION_WORDS = frozenset(
    "a an the all and as been be being by for has have is are was were now new with up its it them their this these "  # noqa: SIM905
    "that also including specified given requested matching recursively permanently command operation info".split()
)
NOUNS = frozenset(
    "file directory folder content item entry user account group member home package process pid service signal "  # noqa: SIM905
    "permission mode owner ownership link symlink line archive change".split()
)
"""What a statement may call its targets, in the singular."""
CLAUSE_SEPARATOR = lazy_pattern(r"(?<=[^.\s])[.!;]\s+|,?\s+(?:but|however|while|except)\s+")
TOKEN = lazy_pattern(r"(?<!\w)['\"`\u2018]([^'\"`\u2019]+)['\"`\u2019]|([^\s,()\[\]]+)")
TABLE_OR_LOG_ROW = lazy_pattern(r"\S(?:\t| {2,})\S|^\W?(?:\d{4}-\d\d|\s*\d+[.:]\d|[A-Z][a-z]{2} +\d+ \d\d:)|^\w+=")


@dataclass(frozen=True)
class Target:
    """A name that a statement refers to."""

    name: str
    is_explicit: bool
    """It is quoted or spelled as a path. Any other may be an ordinary word that the parser does not know."""
    is_location: bool
    """It follows a preposition, so the change may be to something inside it."""


@dataclass(frozen=True)
class Statement:
    """One clause that asserts or denies a change."""

    action: Action
    verb: str
    is_negated: bool
    targets: tuple[Target, ...]
    nouns: frozenset[str]
    count: int | None
    """The number of items that the clause reports as changed."""
    is_universal: bool
    """The clause contains the word "all"."""

    @property
    def asserts_change(self) -> bool:
        return not self.is_negated and self.action is not Action.SUCCEED


def parse_statements(line: str) -> list[Statement | None]:
    """Return a statement for each clause of `line`, or None for a clause that names no action."""
    if len(line) > MAX_LINE_LENGTH:
        return [None]
    return [_parse_clause(clause) for clause in CLAUSE_SEPARATOR.split(line) if re.search(r"\w", clause)] or [None]


def is_change_report(line: str) -> bool:
    """Return whether `line` is a sentence that asserts or denies a change, and not a row of a table or a log."""
    if " " not in line.strip() or TABLE_OR_LOG_ROW.search(line[:MAX_LINE_LENGTH]):
        return False
    statements = parse_statements(line[:MAX_LINE_LENGTH])
    return any(statement and statement.action is not Action.SUCCEED for statement in statements)


def _to_singular(word: str) -> str | None:
    """Return the entry of `NOUNS` that `word` is a form of."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((form for form in forms if form in NOUNS), None)


def _parse_clause(clause: str) -> Statement | None:
    """Return the statement that `clause` makes, or None if it has no verb from `ACTION_VERBS`."""
    tokens = [(match[1] or match[2].rstrip(".:!\u2026"), bool(match[1])) for match in TOKEN.finditer(clause)]
    words = ["" if is_quoted else text.lower() for text, is_quoted in tokens]
    verbs = [word for word in words if word in ACTIONS_BY_VERB]
    if not verbs:
        return None
    verb = next((verb for verb in verbs if ACTIONS_BY_VERB[verb] is not Action.SUCCEED), verbs[0])
    action = ACTIONS_BY_VERB[verb]
    targets, count, is_location = [], None, False
    for (text, is_quoted), word, next_word in zip(tokens, words, [*words[1:], ""], strict=True):
        if word in PREPOSITIONS:
            is_location = True
        elif re.fullmatch(r"\d{1,9}", word) and _to_singular(next_word):
            count = int(word)
        elif re.search(r"[\w/*~]", text) and not _is_known_word(word, action):
            targets.append(Target(text, is_quoted or bool(re.search(r"/|\.[a-zA-Z]", text)), is_location))
    is_negated = action is Action.SKIP or count == 0 or any(map(_is_negation, words))
    nouns = frozenset(filter(None, map(_to_singular, words)))
    return Statement(action, verb, is_negated, tuple(targets), nouns, count or None, "all" in words)


def _is_negation(word: str) -> bool:
    return word in NEGATIONS or "n't" in word


def _is_known_word(word: str, action: Action) -> bool:
    """Return whether `word` adds nothing to a statement of `action`. A verb for a second action does add."""
    if word in ACTIONS_BY_VERB:
        return ACTIONS_BY_VERB[word] in (action, Action.SUCCEED)
    return word in FUNCTION_WORDS or _is_negation(word) or _to_singular(word) is not None
