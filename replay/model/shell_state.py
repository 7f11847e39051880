"""The state that a shell keeps between commands: user, working directory, variables, functions and options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sim2real.replay.model.machine_state import Session
from sim2real.replay.shell.syntax import Script
from sim2real.replay.shell.words import Word, get_default_home

GLOB_OPTIONS = frozenset({"dotglob", "extglob", "globstar", "nocaseglob"})
ASSIGNMENT = re.compile(r"\b([A-Za-z_]\w*)(?: ?[-+*/%]?=|\+\+|--)|(?:\+\+|\bfor |\bread (?:-r )?)([A-Za-z_]\w*)")
POSITIONAL_PARAMETERS = "123456789@*"


@dataclass
class ShellState:
    user: str
    cwd: str
    variables: dict[str, str]
    functions: dict[str, Script] = field(default_factory=dict)
    errexit: bool = False
    has_pipefail: bool = False
    uncertain_names: set[str] = field(default_factory=set)
    """The variables whose assignment may not have run. `PWD` represents the working directory."""
    glob_options: frozenset[str] = frozenset()
    """The enabled options that change what a glob matches."""

    @classmethod
    def from_session(cls, session: Session, variables: dict[str, str]) -> Self:
        session_variables = {"HOME": session.home, "USER": session.user, "LOGNAME": session.user, "PWD": session.cwd}
        return cls(session.user, session.cwd, {**variables, **session_variables})

    @property
    def home(self) -> str:
        return self.variables.get("HOME") or get_default_home(self.user)

    def fork_shell(self, user: str | None = None, *, login: bool = False) -> Self:
        """Return the state of a subshell, run as `user` if given. A `login` shell starts in its home directory."""
        child = replace(self, variables=dict(self.variables), functions=dict(self.functions))
        child.uncertain_names = set(self.uncertain_names)
        if user and user != self.user:
            child.user = user
            child.variables.update(HOME=get_default_home(user), USER=user, LOGNAME=user)
        if login:
            child.change_directory(child.home)
        return child

    def change_directory(self, path: str) -> None:
        self.variables.update(OLDPWD=self.cwd, PWD=path)
        self.cwd = path

    def set_arguments(self, words: Sequence[str]) -> dict[str, str | None]:
        """Set `$0`, `$1` and so on to `words`, and return the previous values for `restore_variables`."""
        previous_values = {name: self.variables.pop(name, None) for name in "0" + POSITIONAL_PARAMETERS}
        self.variables.update({str(index): word for index, word in enumerate(words[:10])})
        self.variables["@"] = self.variables["*"] = words[1] if len(words) == 2 else " ".join(words[1:])
        return previous_values

    def apply_builtin(self, words: Sequence[str]) -> None:
        """Apply the command `words` if it is a builtin that changes the shell's options or variables."""
        match words:
            case ["set", *arguments]:
                self._apply_set(arguments)
            case ["shopt", "-s", *names]:
                self.glob_options |= GLOB_OPTIONS.intersection(names)
            case ["shopt", "-u", *names]:
                self.glob_options -= set(names)
            case ["read" | "mapfile" | "readarray" | "getopts", *names] | ["printf", "-v", *names]:
                self._invalidate_variables([name for name in names if name.isidentifier()])
            case ["let", *expressions]:
                self.invalidate_assigned_variables(" ".join(expressions))
            case ["shift", *_]:
                self._invalidate_variables(POSITIONAL_PARAMETERS)

    def invalidate_assigned_variables(self, text: str) -> None:
        """Mark as unknown each variable, and the working directory, that the unplanned code `text` may change."""
        self._invalidate_variables([name for match in ASSIGNMENT.findall(text) for name in match if name])
        if re.search(r"\b(cd|pushd|popd)\b", text):
            self.uncertain_names.add("PWD")

    def _apply_set(self, words: Sequence[str]) -> None:
        """Apply the arguments `words` of the `set` builtin."""
        arguments = iter(words)
        for word in arguments:
            if not re.fullmatch(r"[-+]\w+", word):
                self._invalidate_variables(POSITIONAL_PARAMETERS)
                return
            is_enabled, name = word[0] == "-", next(arguments, "") if "o" in word else ""
            if "e" in word or name == "errexit":
                self.errexit = is_enabled
            if name == "pipefail":
                self.has_pipefail = is_enabled
            if "f" in word or name == "noglob":
                self.glob_options = self.glob_options | {"noglob"} if is_enabled else self.glob_options - {"noglob"}

    def _invalidate_variables(self, names: Sequence[str]) -> None:
        self.variables.update({name: Word.for_unknown_value() for name in names})

    def restore_variables(self, variables: Mapping[str, str | None]) -> None:
        """Restore `variables` after a function call or a command's own assignments. None unsets a variable."""
        for name, value in variables.items():
            if value is None:
                self.variables.pop(name, None)
            else:
                self.variables[name] = value
