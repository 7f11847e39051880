"""`pip install`. The real pip installs a stub of each distribution that the recorded output names."""

from collections.abc import Sequence

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model.facts import Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.table import RowType
from sim2real.replay.model.view import View
from sim2real.replay.resources.python_packages import Distribution, PythonPackages, normalize_name
from sim2real.replay.shell.lazy_regex import lazy_pattern

NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,80}[A-Za-z0-9])?"
VERSION = r"\d{1,9}(?:\.\d{1,9}){0,5}(?:(?:a|b|rc)\d{1,9})?(?:\.post\d{1,9})?(?:\.dev\d{1,9})?"
REQUIREMENT = lazy_pattern(rf"(?P<name>{NAME})(?:\[[\w,-]+\])?(?:[=>~]=(?P<version>{VERSION}))?(?:[<>!=~,].*)?")
INSTALLED_ITEM = lazy_pattern(rf"({NAME})-({VERSION})")
SATISFIED_LINE = lazy_pattern(rf"Requirement already satisfied: ({NAME})\S* in \S+ \(({VERSION})\)\s*")
"""A requested distribution. The line for a dependency also has `(from ...)`."""
INSTALLED_PREFIX = "Successfully installed "
DEFAULT_VERSION = "1.0"
RESULTS = RowType("result of pip install")


def _parse_installed(lines: Sequence[str]) -> dict[str, str]:
    """Return the version of each distribution that `lines` report as newly installed, by name."""
    items = (item for line in lines if line.startswith(INSTALLED_PREFIX) for item in line.split()[2:])
    return {match[1]: match[2] for match in map(INSTALLED_ITEM.fullmatch, items) if match}


def _parse_satisfied(lines: Sequence[str]) -> dict[str, str]:
    """Return the version of each requested distribution that `lines` report as already installed, by name."""
    return {match[1]: match[2] for match in map(SATISFIED_LINE.fullmatch, lines) if match}


class PipInstall(Command):
    """`pip install` or `python -m pip install`, with the words of the former."""

    family = "packages"
    options_with_values = (
        "r c e t i f requirement constraint editable target index-url extra-index-url find-links prefix root "
        "trusted-host timeout retries cache-dir only-binary no-binary progress-bar root-user-action upgrade-strategy"
    )
    error_pattern = r"ERROR: |error: "
    progress_pattern = (
        r"\s*(Collecting |Downloading |Using cached |Processing \S+\.whl|Looking in (indexes|links): |━|"
        r"Defaulting to user installation|Installing collected packages: |Building wheels? for |Created wheel for |"
        r"(Installing (build|backend) dependencies|Getting requirements to build|Preparing metadata)|\[notice\] |"
        r"Stored in directory: |Successfully built |Requirement already satisfied: \S+ in \S+ \(from |"
        r"WARNING: (Running pip as|You are using pip|The scripts? )|You should consider upgrading|Consider adding this)"
    )
    comparison_mode = ComparisonMode.ROWS
    may_write = True
    prints_free_text = True
    is_modeled = False

    def parse_options(self) -> None:
        self.path_operands = []
        matches = filter(None, map(REQUIREMENT.fullmatch, self.operands[1:]))
        self.requested_versions = {
            match["name"]: match["version"] or DEFAULT_VERSION
            for match in matches
            if not match["name"].endswith((".whl", ".tar.gz", ".zip"))
        }

    def score_line(self, line: str) -> float:
        is_result = line.startswith(INSTALLED_PREFIX) or SATISFIED_LINE.fullmatch(line)
        return scores.RECOGNIZED if is_result or self.is_progress(line) else scores.WEAK

    def parse_output(self, view: View) -> list[Fact]:
        results = {"installed": _parse_installed(view.lines), "already had": _parse_satisfied(view.lines)}
        return [
            Row(RESULTS, f"{result} {normalize_name(name)} {version}")
            for result, versions in results.items()
            for name, version in versions.items()
        ]

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        """Return a difference if pip is recorded as installing a distribution without one that it was asked for."""
        installed_names = set(map(normalize_name, _parse_installed(recorded.lines)))
        satisfied_names = set(map(normalize_name, _parse_satisfied(recorded.lines)))
        missing_names = set(map(normalize_name, self.requested_versions)) - installed_names - satisfied_names
        if missing_names and recorded.is_complete and installed_names and not self.options.has_any("q quiet"):
            return f"pip does not report on {min(missing_names)}"
        return None

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        # A real distribution may install any file and run any code.
        state.invalidate_state()
        if not outcome.has_succeeded or outcome.errors:
            return
        packages, lines = state.get_resource(PythonPackages), outcome.lines or []
        for name, version in _parse_satisfied(lines).items():
            packages.add_distribution(Distribution(name, version, is_installed=True))
        installed_versions = _parse_installed(lines)
        requested_names = set(map(normalize_name, self.requested_versions))
        dependencies = [name for name in installed_versions if normalize_name(name) not in requested_names]
        for name, version in [*installed_versions.items(), *self.requested_versions.items()]:
            is_requested = normalize_name(name) in requested_names
            packages.add_distribution(Distribution(name, version, False, dependencies if is_requested else []))
