"""`apt`, `apt-get` and `dpkg`: installing, upgrading and removing packages."""

import re
from functools import partial

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command, ComparisonMode, Outcome
from sim2real.replay.commands.packages import PackageList
from sim2real.replay.model import tables
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.facts import CallbackFact, Fact, ImpossibleOutput, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import glob_matches, is_glob
from sim2real.replay.shell.words import UNKNOWN_MARKER
from sim2real.schema.seed import PACKAGE_PATTERN

ACTIONS_BY_SUBCOMMAND = {
    "install": "install",
    "reinstall": "other",
    "remove": "remove",
    "purge": "remove",
    "autoremove": "autoremove",
    "autopurge": "autoremove",
    "upgrade": "upgrade",
    "full-upgrade": "upgrade",
    "dist-upgrade": "upgrade",
    "update": "other",
    "clean": "other",
    "autoclean": "other",
}
ACTIONS_BY_HEADING = {
    "will be removed": "remove",
    "new packages": "install",
    "will be upgraded": "upgrade",
    "no longer required": "unneeded",
}
PACKAGE_PROGRESS_LINE = lazy_pattern(
    rf"(Removing|Purg|Remv|Setting up|Unpacking|Inst) ({PACKAGE_PATTERN})(?::\w+)?"
    r" [(\[]([^) \]]+)[)\] ](?: ?over \(([^)]+)\))?"
)
STATUS_LINE = lazy_pattern(
    r"\(?Reading|Building|The following|\d+ upgraded|After this|Get:|Hit:|Fetched|Processing|Need to|Preparing|"
    r"Selecting|  ?\S"
)
PLAN_COUNTS = lazy_pattern(r"\d+ newly installed, \d+ to remove")
ESSENTIAL_PACKAGES = frozenset({"bash", "coreutils", "dpkg", "findutils", "grep", "gzip", "sed", "tar", "libc6"})
ESSENTIAL_DEPENDENCY = lazy_pattern(
    r"lib.*|.*awk|base-.*|coreutils.*|.*-coreutils|debconf|debianutils|dpkg|gcc-.*|install-info|multiarch-support|"
    r"openssl.*|perl-base|tar|.*usrmerge|usr-is-merged|zlib.*"
)
"""Every package that one of `ESSENTIAL_PACKAGES` depends on, directly or not, in a release of Debian or Ubuntu."""
UNMET_DEPENDENCY = lazy_pattern(rf"(?m)^ ({PACKAGE_PATTERN}) : Depends: ({PACKAGE_PATTERN}) .*but it is not")
APT_DIRECTORIES = ("/usr", "/var/lib/apt", "/var/cache/apt", "/var/log")
PACKAGE_DIRECTORIES = ("/bin", "/boot", "/etc", "/lib", "/opt", "/run", "/sbin", "/var")
"""Where packages and their maintainer scripts create and delete files."""
Plan = dict[str, dict[str, str | None]]


def parse_plan(lines: tuple[str, ...]) -> Plan:
    """Return the packages and versions that `lines` list for each of remove, install, upgrade and unneeded."""
    plan: Plan = {action: {} for action in ACTIONS_BY_HEADING.values()}
    section = None
    for line in lines:
        if section and line.startswith(" "):
            names = (word.rstrip("*").partition(":")[0] for word in line.split())
            plan[section].update({name: None for name in names if re.fullmatch(PACKAGE_PATTERN, name)})
            continue
        section = next((action for phrase, action in ACTIONS_BY_HEADING.items() if phrase in line.lower()), None)
        if match := PACKAGE_PROGRESS_LINE.match(line):
            is_upgrade = match[4] or match[2] in plan["upgrade"]
            if match[1] in ("Removing", "Purg", "Remv"):
                action = "remove"
            elif is_upgrade:
                action = "upgrade"
            else:
                action = "install"
            plan[action][match[2]] = match[3]
    return plan


def _assume_dependency(name: str, dependency: str, state: MachineState) -> None:
    state.packages[name].assume_attribute(f"depends {dependency}", True)


class Apt(Command):
    names = "apt apt-get aptitude dpkg"
    family = "packages"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "o t"
    error_pattern = r"[EWN]: |WARNING: apt does not"
    progress_pattern = (
        r"\(?Reading |Building |Calculating |Solving |After this operation|(Get|Hit|Ign):|Fetched |Processing triggers|"
        r"Need to get|Preparing to|Selecting previously|Purging configuration|Do you want to continue|Use '|debconf: |"
        r"update-alternatives: |(Suggested|Recommended) packages|Note, selecting|All packages are up|\d+ packages? can|"
        r"Created symlink|Scanning |Running kernel|No \w+ (\w+ )?(need|are running)|Del \S+ \S+ \[|Abort\.|Conf "
    )
    may_write = True
    lists_all_rows = False

    @classmethod
    def from_call(cls, call: Call) -> Command:
        command = cls(call)
        return command if command.action else PackageList(call)

    def parse_options(self) -> None:
        self.action: str | None
        if self.name == "dpkg":
            if self.options.has_any("r P remove purge"):
                self.action = "remove"
            elif self.options.has_any("i install"):
                self.action = "file"
            else:
                self.action = None
            self.requested_packages = list(map(str, self.operands))
        else:
            self.action = ACTIONS_BY_SUBCOMMAND.get(self.operands[0]) if self.operands else None
            self.requested_packages = [word.partition("=")[0].partition(":")[0] for word in self.operands[1:]]
        self.may_write = not self.options.has_any("s simulate dry-run just-print assume-no")
        self.prints_free_text = True

    def score_line(self, line: str) -> float:
        return scores.LIKELY if STATUS_LINE.match(line) or PACKAGE_PROGRESS_LINE.match(line) else scores.WEAK

    def extract_answers(self, recorded: str) -> str:
        unanswered_prompt = re.search(r"\[Y/n\]\s*(n\w*\s*)?(Abort\.\s*)?$", recorded)
        return "" if unanswered_prompt else "y\n"

    def parse_output(self, view: View) -> list[Fact]:
        plan, output = parse_plan(view.lines), "\n".join(view.lines)
        rows = [
            Row(tables.PLAN, f"{action} {name}") for action in ("remove", "install", "upgrade") for name in plan[action]
        ]
        up_to_date_names = re.findall(rf"(?m)^({PACKAGE_PATTERN}) is already the newest", output)
        absent_names = re.findall(rf"Package '({PACKAGE_PATTERN})' is not installed", output)
        package_rows = [
            Row(tables.PACKAGES, name, {"installed": name in up_to_date_names, "available": True})
            for name in up_to_date_names + absent_names
        ]
        preconditions = CallbackFact(lambda state: self._record_plan_preconditions(state, plan))
        unmet = [CallbackFact(partial(_assume_dependency, *pair)) for pair in UNMET_DEPENDENCY.findall(output)]
        return [*self._check_essential_removals(plan), *package_rows, *rows, preconditions, *unmet]

    def _check_essential_removals(self, plan: Plan) -> list[Fact]:
        """Return a finding if `plan` removes an essential package that cannot depend on a requested one."""
        names = self.requested_packages
        removed = sorted(ESSENTIAL_PACKAGES.intersection(plan["remove"]).difference(names))
        are_names_literal = all(re.fullmatch(r"[a-z0-9][a-z0-9.-]*[a-z0-9]", name) for name in names)
        if not removed or self.action != "remove" or not names or not are_names_literal:
            return []
        # apt reads a name that it does not know as a regular expression.
        if not set(names) <= plan["remove"].keys() or any(map(ESSENTIAL_DEPENDENCY.fullmatch, names)):
            return []
        message = f"{removed[0]} is essential and does not depend on {' or '.join(names)}, so apt cannot remove it"
        return [ImpossibleOutput(message, Rule.CHANGE)]

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_counts, real_counts = (PLAN_COUNTS.search("\n".join(view.lines)) for view in (recorded, real))
        is_plan_listed = any(parse_plan(recorded.lines).values())
        if is_plan_listed and recorded_counts and real_counts and recorded_counts[0] != real_counts[0]:
            return f"the packages that it lists come to {real_counts[0]}, not {recorded_counts[0]}"
        return None

    def _record_plan_preconditions(self, state: MachineState, plan: Plan) -> None:
        """Record the package state and dependencies from which the real apt computes the same `plan`."""
        packages = state.packages
        targets = [name for name in plan[self.action or ""] if self._is_requested(name)] if self.action in plan else []
        for name, version in plan["remove"].items():
            row = packages.observe_row(name, version=version)
            if self.action == "autoremove" or (
                self.options.has_any("autoremove auto-remove") and not self._is_requested(name)
            ):
                row.assume_attribute("automatic", True)
            elif targets and not self._is_requested(name):
                row.assume_attribute(f"depends {targets[0]}", True)
        for name in plan["unneeded"]:
            with state.context.record_as_assumed():
                packages.observe_row(name, automatic=True)
                if targets and self.action == "remove":
                    packages[targets[0]].assume_attribute(f"depends {name}", name not in plan["remove"])
        for name, version in plan["install"].items():
            packages.observe_row(name, installed=False, available=True, version=version)
            if targets and not self._is_requested(name):
                packages[targets[0]].assume_attribute(f"depends {name}", True)
        for name, version in plan["upgrade"].items():
            packages.observe_row(name, upgrade=version or "999")

    def _is_requested(self, name: str) -> bool:
        """Return whether an operand may match the package `name`."""
        return any(UNKNOWN_MARKER in word or glob_matches(word, name) for word in self.requested_packages)

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.kind == "no_package" and error.subject and not is_glob(error.subject):
            state.packages.observe_row(error.subject, installed=False, available=False)

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        lines = tuple(outcome.lines or ())
        output = "\n".join(lines)
        if (
            not self.may_write
            or not outcome.has_succeeded
            or (output and not self.extract_answers(output) and not self.run.is_answered_by_next_step)
        ):
            return
        state.require_root(self.call.user)
        plan = parse_plan(lines)
        if self.action == "file" or any(UNKNOWN_MARKER in word or "/" in word for word in self.requested_packages):
            state.invalidate_state()
        if self.action in ("remove", "install") and UNKNOWN_MARKER not in "".join(self.requested_packages):
            self._add_requested_packages(state, plan[self.action])
        self._apply_plan(state, plan)

    def _add_requested_packages(self, state: MachineState, planned: dict[str, str | None]) -> None:
        """Add to `planned` each requested package that is not yet in the requested state."""
        is_removal = self.action == "remove"
        for word in self.requested_packages:
            names = (
                [name for name, _ in state.packages.iter_present() if glob_matches(word, name)]
                if is_glob(word)
                else [word]
            )
            for name in names:
                with state.context.record_as_assumed():
                    row = state.packages.observe_row(name, installed=is_removal, available=True)
                if row.get_value("installed") == is_removal:
                    planned.setdefault(name, None)

    def _apply_plan(self, state: MachineState, plan: Plan) -> None:
        """Record the package changes in `plan`, and invalidate the files and services that they may affect."""
        packages = state.packages
        for action, kind in (
            ("remove", "package_removed"),
            ("install", "package_installed"),
            ("upgrade", "package_installed"),
        ):
            for name in plan[action]:
                state.context.record_claim(kind, name, is_required=action == "remove")  # type: ignore[arg-type]
                packages[name].write_attribute("installed", action != "remove")
                for key in (key for key in packages[name].initial_values if key.startswith("file ")):
                    state.tree.get_node(key[5:]).write_attribute("exists")
        # Purging a package that is already removed has an empty plan, but deletes its configuration.
        may_change_packages = any(plan.values()) or self.action != "other"
        if may_change_packages:
            packages.complete_listings.clear()
            for table in (state.services, state.users, state.groups):
                table.invalidate_rows()
            state.constants.invalidate_rows("output")
        directories = (*APT_DIRECTORIES, *PACKAGE_DIRECTORIES) if may_change_packages else APT_DIRECTORIES
        for path in directories:
            node = state.tree.get_node(path)
            node.invalidation_index = state.context.next_event_index()
            self.get_writer(state).invalidate_ancestors(node)
