"""Package queries: `dpkg -l`, `apt list`, `apt search` and `apt-cache`."""

import re
from typing import Any

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode
from sim2real.replay.model import tables
from sim2real.replay.model.facts import CallbackFact, CompleteRowListing, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.model.view import View
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.patterns import accepts_line, glob_matches
from sim2real.schema.seed import PACKAGE_PATTERN

NAME = rf"({PACKAGE_PATTERN})(?::\w*)?"
DPKG_ROW = lazy_pattern(rf"([ihrpu][inc])\s+{NAME}\s+(\S+)\s*(?:amd64|arm64|all|i386)?\s*(?:- )?(.*)")
APT_LIST_ROW = lazy_pattern(rf"{NAME}/(\S+) (\S+)(?: \w+)?(?: \[(.*)\])?\s*")
SEARCH_ROW = lazy_pattern(rf"{NAME}(?: - (.*)| \((\d[^)]*)\).*)")
SELECTION_ROW = lazy_pattern(rf"{NAME}\t+(?:install|hold|\d\S*)")
HEADER = lazy_pattern(
    r"Desired=|\| Status|\|/ Err|\|\|/ Name|\+\+\+-|Listing\.\.\.|Sorting\.\.\.|Full [Tt]ext [Ss]earch|Reverse Depends"
)
FIELD = lazy_pattern(r"\s*\|?(Package|Status|Version|Installed|Candidate|Depends|Description): ?(.*)")


class PackageList(Command):
    names = "dpkg-query apt-cache apt-mark"
    family = "packages"
    comparison_mode = ComparisonMode.ROWS
    options_with_values = "f showformat"
    error_pattern = r"[EWN]: |WARNING: apt does not|dpkg-query: "
    lists_all_rows = False
    has_header = True

    def parse_options(self) -> None:
        is_dpkg = self.name.startswith("dpkg")
        if not is_dpkg:
            self.subcommand = str(self.operands[0]) if self.operands else ""
        elif self.options.has_any("L listfiles"):
            self.subcommand = "files"
        elif self.options.has_any("l W list show get-selections"):
            self.subcommand = "list"
        else:
            self.subcommand = "show" if self.options.has_any("s status") else ""
        self.terms = list(map(str, self.operands if is_dpkg else self.operands[1:]))
        self.installed_only = is_dpkg or self.options.has_any("installed")
        self.may_write = self.name == "apt-mark" and not self.subcommand.startswith("show")
        if self.subcommand not in ("list", "files", "search", "show", "policy", "depends", "rdepends"):
            self.comparison_mode = ComparisonMode.TEXT

    def _parse_row(self, line: str) -> tuple[str, dict[str, Any]] | None:
        """Return the package name and attributes in `line`, or None if it is not a row."""
        if self.options.has_any("f showformat"):
            # The format is user-defined, so search the words for the name and the status.
            words = line.split()
            name = next(
                (word for word in words if any(glob_matches(term, word) for term in self.terms)),
                "".join(self.terms[:1]),
            )
            version = next((word for word in words if word[0].isdigit()), None)
            removed_states = {"rc", "un", "deinstall", "not-installed"}.intersection(words)
            return (
                (name, {"installed": not removed_states, "version": version})
                if re.fullmatch(PACKAGE_PATTERN, name)
                else None
            )
        if match := DPKG_ROW.fullmatch(line):
            return match[2], {"installed": match[1][1] == "i", "version": match[3], "description": match[4]}
        if match := APT_LIST_ROW.fullmatch(line):
            status = match[4] or ""
            upgrade_match = re.search(r"upgradable from: (\S+)", status)
            installed = True if "installed" in status or upgrade_match or self.installed_only else None
            return match[1], {
                "installed": installed,
                "available": True,
                "version": upgrade_match[1] if upgrade_match else match[3],
                "upgrade": upgrade_match and match[3],
                "automatic": "automatic" in status or None,
            }
        if self.subcommand == "search" and (match := SEARCH_ROW.fullmatch(line)):
            return match[1], {"installed": None, "available": True, "description": match[2], "version": match[3]}
        return (match[1], {}) if (match := SELECTION_ROW.fullmatch(line)) else None

    def score_line(self, line: str) -> float:
        if self._parse_row(line) or HEADER.match(line) or FIELD.match(line):
            return scores.RECOGNIZED
        return scores.POSSIBLE if self.subcommand != "list" else scores.NO_MATCH

    def parse_output(self, view: View) -> list[Fact]:
        if self.comparison_mode is not ComparisonMode.ROWS:
            return []
        if self.subcommand == "files":
            return self._parse_file_list(view)
        rows = self._parse_rows(view) if self.subcommand in ("list", "search") else self._parse_fields(view)
        facts: list[Fact] = [Row(tables.PACKAGES, name, attributes) for name, attributes in rows.items()]
        if self.subcommand == "search":
            facts.insert(0, CallbackFact(lambda state: self._record_search_keywords(state, rows)))
        if (
            self.subcommand == "list"
            and view.is_complete
            and (view.filter_patterns or self.terms)
            and self.installed_only
        ):
            facts.append(CompleteRowListing(tables.PACKAGES, lambda row: self._would_list(view, row), list(rows)))
        return facts

    def _parse_file_list(self, view: View) -> list[Fact]:
        """Return the facts that the output of `dpkg -L` asserts."""
        paths = [line for line in view.lines if line.startswith("/") and line != "/."]
        files = [path for path in paths if not any(other.startswith(path + "/") for other in paths[:500])]
        package_rows = [Row(tables.PACKAGES, name, {f"file {path}": True for path in files}) for name in self.terms[:1]]
        return [*package_rows, *(Row(tables.PACKAGE_FILES, path) for path in files)]

    def _parse_rows(self, view: View) -> dict[str, dict[str, Any]]:
        """Return the attributes of each package in a listing or a search result, by name."""
        rows: dict[str, dict[str, Any]] = {}
        last_row: dict[str, Any] = {}
        for line in view.lines:
            if row := self._parse_row(line):
                last_row = rows[row[0]] = row[1]
            elif line.startswith("  "):
                last_row["description"] = line.strip(" -")
        return rows

    def _would_list(self, view: View, row: TrackedEntity) -> bool:
        """Return whether the package `row`, if installed, is certain to appear in `view`."""
        name = row.get_value("key")
        is_requested = not self.terms or any(glob_matches(term, name) for term in self.terms)
        return (
            is_requested
            and not any(pattern.is_inverted for pattern in view.filter_patterns)
            and bool(accepts_line(view.filter_patterns, f"ii  {name} "))
        )

    def _record_search_keywords(self, state: MachineState, rows: dict[str, dict[str, Any]]) -> None:
        """Give each package in `rows` the search terms as keywords.

        A search also matches the long description, which it does not print.
        """
        for name in rows:
            state.packages[name].assume_attribute(
                "keywords", " ".join(re.sub(r"\W+", " ", term).strip() for term in self.terms)
            )

    def _parse_fields(self, view: View) -> dict[str, dict[str, Any]]:
        """Return the attributes of each package in `Key: value` output, by name."""
        name = self.terms[0] if self.terms else ""
        rows: dict[str, dict[str, Any]] = {}
        for line in view.lines:
            key, value = match.groups() if (match := FIELD.match(line)) else ("", line.strip())
            if key == "Package" or (not line.startswith(" ") and line.rstrip(":") in self.terms):
                name = value.rstrip(":").partition(" ")[0]
            row = rows.setdefault(name, {"installed": None, "available": True})
            if key in ("Status", "Installed"):
                row["installed"] = value.endswith(" installed") if key == "Status" else value != "(none)"
            if key in ("Version", "Installed", "Candidate", "Description") and value != "(none)":
                row.setdefault("description" if key == "Description" else "version", value)
            elif key == "Depends":
                row.update(
                    {
                        f"depends {name_match[0]}": True
                        for part in value.split(",")
                        if (name_match := re.match(PACKAGE_PATTERN, part.strip()))
                    }
                )
            elif (
                self.subcommand == "rdepends"
                and line.startswith(" ")
                and re.fullmatch(PACKAGE_PATTERN, dependant := value.lstrip("|- "))
            ):
                rows[dependant] = {"installed": self.installed_only or None, "available": True, f"depends {name}": True}
        return {name: row for name, row in rows.items() if re.fullmatch(PACKAGE_PATTERN, name)}

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.kind == "no_package" and error.subject:
            state.packages.observe_row(error.subject, installed=False)
