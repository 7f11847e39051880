"""`env` and `printenv`."""

import re

from sim2real.replay.commands.base import Command, ComparisonMode
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View

MACHINE_VARIABLES = {
    *("PATH", "SHELL", "TERM", "LANG", "HOSTNAME", "RANDOM", "BASH_VERSION", "OSTYPE", "UID", "EUID", "SHLVL"),
}
UNSEEDED_VARIABLES = MACHINE_VARIABLES | {"HOME", "USER", "LOGNAME", "PWD", "OLDPWD", "_"}
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)")
VARIABLE_REFERENCE = re.compile(r"\$\{?([A-Za-z_]\w*)|\bunset (?:-v )?([\w ]+)")


def _parse_variables(view: View) -> dict[str, str]:
    """Return the variables in `view` that a seed controls, by name."""
    matches = filter(None, map(ASSIGNMENT.fullmatch, view.lines if view.is_exact else ()))
    return {match[1]: match[2] for match in matches if match[1] not in UNSEEDED_VARIABLES}


class Variable(Command):
    names = "printenv env"
    family = "shell"

    def parse_options(self) -> None:
        if len(self.operands) != 1 or self.operands[0] in MACHINE_VARIABLES or self.name == "env":
            self.comparison_mode = ComparisonMode.SHAPE_ONLY

    def parse_output(self, view: View) -> list[Fact]:
        if self.comparison_mode is ComparisonMode.SHAPE_ONLY:
            return (
                []
                if self.operands
                else [CallbackFact(lambda state: self._record_used_variables(state, _parse_variables(view)))]
            )
        if len(view.lines) != 1:
            return []
        return [CallbackFact(lambda state: state.variables.setdefault(self.operands[0], view.lines[0]))]

    def _record_used_variables(self, state: MachineState, variables: dict[str, str]) -> None:
        """Seed those of `variables` that a command references.

        Others, such as LD_PRELOAD, may name files that the sandbox lacks.
        """
        self.run.assigned_variables = frozenset(state.assigned_variables)
        referenced_names = {
            name
            for match in VARIABLE_REFERENCE.finditer(state.trajectory_text)
            for name in (match[1] or match[2]).split()
        }
        for name in sorted((variables.keys() & referenced_names) - state.assigned_variables):
            state.variables.setdefault(name, variables[name])

    def find_extra_difference(self, state: MachineState, recorded: View, real: View) -> str | None:
        recorded_variables, real_variables = _parse_variables(recorded), _parse_variables(real)
        for name in sorted(self.run.assigned_variables & (recorded_variables.keys() | real_variables.keys())):
            if (
                recorded_variables.get(name) != real_variables.get(name)
                and (name in recorded_variables or recorded.is_complete)
                and (name in real_variables or real.is_complete)
            ):
                return f"{name} is really {repr(real_variables[name][:80]) if name in real_variables else 'not set'}"
        return None
