"""Account queries: `id`, `whoami`, `groups`, `getent`, /etc/passwd and /etc/group."""

import re
from collections.abc import Callable
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.filter import SYSTEM_FILES
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, CompleteRowListing, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.model.view import View
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import accepts_line
from sim2real.replay.shell.words import UNKNOWN_MARKER
from sim2real.schema.seed import NAME_PATTERN

ID_LINE = lazy_pattern(r"uid=(\d+)\(([^)]+)\) gid=(\d+)\(([^)]+)\)(?: groups=(\S+))?")
PASSWD_LINE = lazy_pattern(
    rf"({NAME_PATTERN})(?::[x*!{UNKNOWN_MARKER}]?(?::(\d+|{UNKNOWN_MARKER})(?::(\d+|{UNKNOWN_MARKER})(?::([^:]*)(?::([^:]*)(?::(.*))?)?)?)?)?)?"
)
GROUP_LINE = lazy_pattern(
    rf"({NAME_PATTERN}|{UNKNOWN_MARKER})(?::[x*!{UNKNOWN_MARKER}]?(?::(\d+|{UNKNOWN_MARKER})(?::([\w.,@-]*))?)?)?"
)


def _get_known_text(text: str | None) -> str | None:
    """Return `text`, or None if it is empty or partly unknown."""
    return text if text and UNKNOWN_MARKER not in text else None


def _parse_id(text: str | None) -> int | None:
    """Return `text` as a numeric user or group ID, or None."""
    return int(text) if text and re.fullmatch(r"\d{1,9}", text) else None


def build_membership_predicate(user: str | None = None, group: str | None = None) -> Callable[[TrackedEntity], bool]:
    """Return a predicate for the membership rows of `user` and `group`. None matches any."""

    def is_covered(row: TrackedEntity) -> bool:
        row_user, _, row_group = row.get_value("key").partition(":")
        return user in (None, row_user) and group in (None, row_group)

    return is_covered


def parse_passwd(view: View) -> list[Fact]:
    """Return the facts that lines in the format of /etc/passwd assert."""
    rows = [
        Row(
            tables.USERS,
            match[1],
            {
                "uid": _parse_id(match[2]),
                "gid": _parse_id(match[3]),
                "full_name": _get_known_text(match[4]),
                "home": _get_known_text(match[5]),
                "shell": _get_known_text(match[6]),
            },
        )
        for match in filter(None, (PASSWD_LINE.fullmatch(line.strip()) for line in view.lines))
    ]

    def is_covered(row: TrackedEntity) -> bool:
        return (
            bool(view.filter_patterns)
            and not any(pattern.is_inverted for pattern in view.filter_patterns)
            and bool(accepts_line(view.filter_patterns, f"{row.get_value('key')}:x:"))
        )

    return [
        *rows,
        *([CompleteRowListing(tables.USERS, is_covered, [row.key for row in rows])] if view.is_complete else []),
    ]


def parse_group(view: View, name: str | None = None) -> list[Fact]:
    """Return the facts that lines in the format of /etc/group assert. `name` is the default group name."""
    facts: list[Fact] = []
    for match in filter(None, (GROUP_LINE.fullmatch(line.strip()) for line in view.lines)):
        if not (group := _get_known_text(match[1]) or name):
            continue
        facts.append(Row(tables.GROUPS, group, {"gid": _parse_id(match[2])}))
        if match[3] is not None:
            keys = [f"{user}:{group}" for user in match[3].split(",") if user]
            facts += [
                *(Row(tables.MEMBERS, key) for key in keys),
                CompleteRowListing(tables.MEMBERS, build_membership_predicate(group=group), keys),
            ]
    return facts


SYSTEM_FILES.update({"/etc/passwd": parse_passwd, "/etc/group": parse_group})


class Getent(Command):
    names = "getent"
    family = "accounts"
    comparison_mode = ComparisonMode.ROWS
    is_test = True

    def parse_options(self) -> None:
        self.database, *self.keys = list(map(str, self.operands)) or [""]
        self.is_unseedable = self.database not in ("passwd", "group", "shadow")
        if self.database not in ("passwd", "group"):
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        if line.count(":") >= 2 or UNKNOWN_MARKER in line:
            return scores.RECOGNIZED
        return scores.WEAK if re.fullmatch(NAME_PATTERN, line) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        if self.comparison_mode is not ComparisonMode.ROWS:
            return []
        table = tables.USERS if self.database == "passwd" else tables.GROUPS
        facts = (
            parse_passwd(view)
            if table is tables.USERS
            else parse_group(view, self.keys[0] if len(self.keys) == 1 else None)
        )
        listed_keys = {fact.key for fact in facts if isinstance(fact, Row)}
        missing_keys = [
            key
            for key in self.keys
            if view.is_complete and not view.filter_patterns and key not in listed_keys and not key.isdigit()
        ]
        return facts + [Row(table, key, {"exists": False}) for key in missing_keys]


class Identity(Command):
    names = "id groups whoami"
    family = "accounts"
    comparison_mode = ComparisonMode.ROWS
    always_has_output = True

    def parse_options(self) -> None:
        self.max_lines = max(len(self.operands), 1)
        self.is_test = bool(self.operands)
        self.prints_user_name = self.name == "whoami" or (self.options.has_any("u") and self.options.has_any("n"))
        self.prints_group_names = self.name == "groups" or (self.options.has_any("G") and self.options.has_any("n"))
        if self.options.parsed and not (self.prints_user_name or self.prints_group_names):
            self.comparison_mode = ComparisonMode.TEXT

    def score_line(self, line: str) -> float:
        if self.prints_user_name:
            if line.strip() == self.call.user:
                return scores.NAMES_OPERAND
            return scores.FAIR if re.fullmatch(NAME_PATTERN, line.strip()) else scores.NO_MATCH
        if self.prints_group_names:
            if " : " in line:
                return scores.DISTINCTIVE
            return scores.PLAUSIBLE if re.fullmatch(r"[\w. -]+", line) else scores.NO_MATCH
        if self.options.parsed:
            return scores.SUGGESTIVE
        return scores.NAMES_OPERAND if ID_LINE.match(line.strip()) else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        facts: list[Fact] = []
        for line in (line.strip() for line in view.lines if self.score_line(line)):
            user, groups = str(self.operands[0]) if self.operands else self.call.user, None
            if self.prints_user_name:
                user = line
            elif match := ID_LINE.match(line):
                user = match[2]
                group_entries = [(match[3], match[4]), *re.findall(r"\b(\d+)\(([^()]+)\)", match[5] or "")]
                facts += [Row(tables.GROUPS, name, {"gid": _parse_id(gid)}) for gid, name in group_entries]
                facts.append(Row(tables.USERS, user, {"uid": _parse_id(match[1]), "group": match[4]}))
                groups = [name for _, name in group_entries if name != match[4]]
            elif self.prints_group_names:
                user, groups = self._parse_group_names(line, user)
            elif self.options.has_any("u"):
                user = "root" if line == "0" else user
                facts.append(Row(tables.USERS, user, {"uid": _parse_id(line)}))
            facts.append(Row(tables.USERS, user))
            if not self.operands:
                facts.append(CallbackFact(partial(self._record_session_user, user)))
            if groups is not None:
                facts += self._build_membership_facts(user, groups)
        return facts

    def _parse_group_names(self, line: str, default_user: str) -> tuple[str, list[str]]:
        """Return the user that a line of `groups` describes, and that user's groups except the personal one."""
        printed_user, _, names = line.rpartition(" : ")
        user, groups = printed_user or default_user, names.split()
        if not self.operands and groups and groups[0] not in ("sudo", "users", "staff"):
            user = groups[0]
        return user, [group for group in groups if group != user]

    def _build_membership_facts(self, user: str, groups: list[str]) -> list[Fact]:
        """Return the facts that `user` belongs to exactly `groups`."""
        keys = [f"{user}:{group}" for group in groups]
        facts: list[Fact] = [
            *(Row(tables.MEMBERS, key) for key in keys),
            CompleteRowListing(tables.MEMBERS, build_membership_predicate(user), keys),
        ]
        if self.operands:
            return facts

        def record_memberships(state: MachineState) -> None:
            # A running shell keeps the groups that it started with.
            if not any(
                row.current_values and build_membership_predicate(user)(row) for row in state.members.rows.values()
            ):
                for fact in facts:
                    fact.apply_to(state)

        return [CallbackFact(record_memberships), *(Row(tables.OWN_GROUPS, group) for group in groups)]

    def _record_session_user(self, user: str, state: MachineState) -> None:
        """Record `user` as the session's user, unless the command runs as another one."""
        if self.call.user == state.session.user and "sudo" not in self.call.wrappers:
            state.session_evidence.setdefault("user", user)

    def predict_output(self, state: MachineState) -> list[str] | None:
        return [self.call.user] if self.is_determined(state) else None

    def is_determined(self, state: MachineState) -> bool:
        return self.prints_user_name and not self.operands

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.operands and outcome.lines is None and UNKNOWN_MARKER not in self.operands[0]:
            state.users.observe_row(self.operands[0], exists=outcome.has_succeeded)
