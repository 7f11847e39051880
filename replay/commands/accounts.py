"""Commands that change accounts and groups."""

import re

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.commands.identity import build_membership_predicate
from sim2real.replay.model import base_image
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER

PASSWORD = "stand-in-Password-1\n"


class AccountCommand(Command):
    """Base class of the commands that modify users or groups."""

    family = "accounts"
    comparison_mode = ComparisonMode.PROGRESS
    options_with_values = (
        "c d e f g G k K l p s u comment gecos home home-dir shell uid gid groups ingroup expiredate password login"
    )
    error_pattern = r"(?:err|fatal): "
    progress_pattern = (
        r"(info: )?(Copying files from|Looking for files|Removing (files|crontab) ?\.|Selecting [UG]ID|Done\.|Allowing "
        r"use|Not creating|Adding new group|Changing the user information|Enter the new value|Is the information)|"
        r"\s+(Full Name|Room Number|Work Phone|Home Phone|Other) \[|passwd: password (updated|expiry|changed)"
    )
    may_write = True

    def score_line(self, line: str) -> float:
        return (
            scores.LIKELY
            if re.match(
                r"(info: )?(Adding|Creating|Copying|Removing|Done|Looking|Selecting|Allowing|Not creating)", line
            )
            else scores.VERY_UNLIKELY
        )

    def is_error_line(self, line: str) -> bool:
        return super().is_error_line(line) and not re.search(r"successfully|changed|no changes", line)

    def list_account_names(self) -> list[str]:
        """Return the user and group names in the arguments."""
        return [*self.operands, *self.list_supplementary_groups()]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if any(UNKNOWN_MARKER in name for name in self.list_account_names()):
            state.invalidate_state()
        elif any(error.kind == "exists" for error in outcome.errors) and self.operands:
            (state.groups if "group" in self.name else state.users).observe_row(self.operands[-1])
        elif outcome.has_succeeded and self.operands:
            state.require_root(self.call.user)
            self.apply_change(state, str(self.operands[-1]))
            for path in ("/etc/passwd", "/etc/group", "/etc/shadow"):
                state.tree.get_node(path).blob = WrittenBlob(state.context, path, None)

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.kind in ("no_user", "no_group"):
            super().apply_error(state, error)

    def apply_change(self, state: MachineState, name: str) -> None:
        """Apply the effect of a successful run on the user or group `name`."""
        raise NotImplementedError

    def set_membership(self, state: MachineState, user: str, group: str, *, is_member: bool) -> None:
        """Add `user` to `group`, or remove it if `is_member` is false. Both must exist."""
        state.users.observe_row(user)
        state.groups.observe_row(group)
        row = state.members[f"{user}:{group}"]
        if not is_member:
            row.assume_attribute("exists", True)
        if row.get_value("exists") != is_member:
            state.context.record_claim(
                "group_joined" if is_member else "group_left", f"{user}:{group}", is_required=user != group
            )
        row.write_attribute("exists", is_member)

    def list_supplementary_groups(self) -> list[str]:
        """Return the groups given with `-G`."""
        return [group for value in self.options.get_values("G groups") for group in value.split(",") if group]


class AddUser(AccountCommand):
    names = "useradd adduser"

    def extract_answers(self, recorded: str) -> str:
        asks_password = self.name == "adduser" and not self.options.has_any("disabled-password disabled-login system")
        return (PASSWORD * 2 if asks_password else "") + "\n" * 6

    def apply_change(self, state: MachineState, name: str) -> None:
        if self.name == "adduser" and len(self.operands) == 2:
            self.set_membership(state, self.operands[0], name, is_member=True)
            return
        user = state.users.observe_row(name, exists=False)
        user.write_attribute("exists", True)
        user.is_created = True
        state.context.record_claim("user_added", name)
        if primary_group := self.options.get_value("g gid ingroup"):
            state.groups.observe_row(primary_group, exists=None if primary_group.isdigit() else True)
        else:
            state.groups[name].write_attribute("exists", True)
        for group in self.list_supplementary_groups():
            self.set_membership(state, name, group, is_member=True)
        if self.name == "useradd":
            state.members.record_no_other_rows(build_membership_predicate(name), written=True)
        else:
            state.members[f"{name}:users"].write_attribute("exists")
        for attribute in ("uid", "gid", "group", "home", "shell", "full_name"):
            user.write_attribute(attribute)
        state.groups[name].write_attribute("gid")
        if self.options.has_any("m create-home") or (
            self.name == "adduser" and not self.options.has_any("no-create-home")
        ):
            home = state.tree.get_node(self.resolve_path(self.options.get_value("d home home-dir") or f"/home/{name}"))
            if not home.get_attribute("exists"):
                with state.context.record_as_assumed():
                    state.tree.record_absent(home)
            home = TreeWriter(state.tree, "root").create_node(home, "dir")
            home.write_attribute("owner", name)
            home.invalidation_index = state.context.next_event_index()


class DelUser(AccountCommand):
    names = "userdel deluser"
    options_with_values = "backup-to"

    def apply_change(self, state: MachineState, name: str) -> None:
        if self.name == "deluser" and len(self.operands) == 2:
            self.set_membership(state, self.operands[0], name, is_member=False)
            return
        user = state.users.observe_row(name)
        user.write_attribute("exists", False)
        state.context.record_claim("user_removed", name)
        state.groups[name].write_attribute("exists")
        for _, row in state.members.iter_present():
            if build_membership_predicate(name)(row):
                row.write_attribute("exists", False)
        home = state.tree.get_node(user.get_value("home") or f"/home/{name}")
        if self.options.has_any("r remove remove-home remove-all-files") and not state.tree.is_absent(home):
            with state.context.record_as_assumed(not home.get_certain_value("exists")):
                state.tree.record_node_exists(home)
                home.assume_attribute("kind", "dir")
                TreeWriter(state.tree, "root").delete_node(home)


class UserMod(AccountCommand):
    names = "usermod chsh chage passwd chpasswd"
    options_with_values = "c d e f g G l p s u E M W comment home shell uid gid groups expiredate password login"

    def parse_options(self) -> None:
        if self.name == "passwd":
            self.options = Options(self.call.words[1:], "n x w i")
            self.operands = self.options.operands
        self.may_write = not (
            self.options.has_any("S status") or (self.name == "chage" and self.options.has_any("l list"))
        )
        if not self.may_write:
            self.comparison_mode, self.always_has_output = ComparisonMode.SHAPE_ONLY, True

    def score_line(self, line: str) -> float:
        return super().score_line(line) if self.may_write else scores.FAIR

    def extract_answers(self, recorded: str) -> str:
        return PASSWORD * 2 if self.name == "passwd" and ("success" in recorded or not recorded) else ""

    def is_noise(self, line: str) -> bool:
        return "password:" in line.lower()

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.name == "chpasswd" and self.call.stdin and outcome.has_succeeded:
            for line in self.call.stdin.predict_output(state) or ():
                state.users.observe_row(line.partition(":")[0])
            state.require_root(self.call.user)
        elif not self.may_write and self.operands:
            state.users.observe_row(self.operands[-1]).assume_attribute(
                "locked", bool(re.search(r" LK? ", " ".join(outcome.lines or ())))
            )
        super().apply_effects(state, outcome)

    def apply_change(self, state: MachineState, name: str) -> None:
        user, options = state.users.observe_row(name), self.options
        if self.name == "passwd" or options.has_any("L U"):
            user.write_attribute("locked")
        if self.name not in ("usermod", "chsh"):
            return
        for attribute, names in (
            ("shell", "s shell"),
            ("home", "d home"),
            ("uid", "u uid"),
            ("group", "g gid"),
            ("gid", "g gid"),
        ):
            if options.has_any(names):
                user.write_attribute(attribute, options.get_value(names) if attribute in ("shell", "home") else None)
        if (primary := options.get_value("g gid")) and not primary.isdigit():
            state.groups.observe_row(primary)
        if options.has_any("l login m move-home"):
            state.invalidate_state()
        groups = self.list_supplementary_groups()
        if options.has_any("G groups") and not options.has_any("a append r remove"):
            for key, row in state.members.iter_present():
                if build_membership_predicate(name)(row) and key.partition(":")[2] not in groups:
                    self.set_membership(state, name, key.partition(":")[2], is_member=False)
            state.members.record_no_other_rows(build_membership_predicate(name), written=True)
        for group in groups:
            self.set_membership(state, name, group, is_member=not options.has_any("r remove"))


class GroupCommand(AccountCommand):
    names = "groupadd addgroup groupdel delgroup"
    options_with_values = "g gid"

    def apply_change(self, state: MachineState, name: str) -> None:
        if len(self.operands) == 2:
            self.set_membership(state, self.operands[0], name, is_member="add" in self.name)
        else:
            is_addition = "add" in self.name
            if not is_addition and not self.options.has_any("f force"):
                self._check_not_primary_group(state, name)
            with state.context.record_as_assumed(self.options.has_any("f force") or name in base_image.GROUPS):
                group = state.groups.observe_row(name, exists=not is_addition)
            group.write_attribute("exists", is_addition)
            group.write_attribute("gid")
            for _, row in state.members.iter_present():
                if build_membership_predicate(group=name)(row):
                    row.write_attribute("exists", False)

    def _check_not_primary_group(self, state: MachineState, name: str) -> None:
        """Record a conflict for each user whose primary group is `name`, which therefore cannot be deleted."""
        for user_name, row in state.users.iter_present():
            if row.get_certain_value("group") == name == row.get_initial_value("group"):
                message = f"{self.name} refuses {name}, the primary group of {user_name}"
                state.context.record_conflict(Rule.PRECONDITION, row.initial_values["group"].steps, message)


class Gpasswd(AccountCommand):
    names = "gpasswd"
    options_with_values = "a d M add delete members"

    def list_account_names(self) -> list[str]:
        return [*self.operands, *self.options.get_values(self.options_with_values)]

    def apply_change(self, state: MachineState, name: str) -> None:
        for option, is_member in (("a add", True), ("d delete", False)):
            for user in self.options.get_values(option):
                self.set_membership(state, user, name, is_member=is_member)
        if self.options.has_any("M members"):
            state.groups.observe_row(name)
            state.members.invalidate_rows()


class Sudo(Command):
    """`sudo -l` and `sudo -v`. The planner unwraps any `sudo` that runs a command."""

    names = "sudo visudo"
    family = "accounts"
    comparison_mode = ComparisonMode.SHAPE_ONLY
