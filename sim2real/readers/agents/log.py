"""Converts the tool calls in an agent's log to a trajectory."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sim2real.readers.agents.call import ToolCall
from sim2real.readers.agents.code_mode import expand_scripts
from sim2real.readers.agents.file_steps import build_unreplayable_steps
from sim2real.readers.agents.keystrokes import attach_screen_steps
from sim2real.readers.agents.notices import REJECTED, find_reset_cwd
from sim2real.readers.agents.other_tools import build_equivalent_steps
from sim2real.readers.agents.patches import build_patch_steps
from sim2real.readers.agents.shell_results import ShellResult, parse_result
from sim2real.readers.agents.shell_tools import NEW_SHELL_TOOLS, ShellTool, find_shell_tool, format_command
from sim2real.readers.agents.values import as_dict, get_first_string
from sim2real.readers.source import FormatError
from sim2real.readers.terminal.words import is_read_only
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

BACKGROUND_KEYS = ("run_in_background", "is_background", "background")
DIRECTORY_KEYS = ("workdir", "cwd", "working_directory", "working_dir")
CHANGES_DIRECTORY = re.compile(r"\b(cd|pushd)\b")
INVOKES_APPLY_PATCH = re.compile(r"(?:^|[;&|(] ?)apply_?patch\b", re.MULTILINE)
UNFINISHED_REASON = "it was stopped or left running, so what it had done by then is not known"


@dataclass
class AgentLog:
    """The tool calls and metadata of one conversation."""

    calls: list[ToolCall] = field(default_factory=list)
    instruction: str | None = None
    final_answer: str | None = None
    cwd: str | None = None
    agent: str | None = None
    label: str | None = None
    reasoning: dict[str, str] = field(default_factory=dict)
    new_shell: bool | None = None
    """Whether the harness starts a new shell for each call, or None if the format does not specify it."""
    whitespace_altered: bool = False
    """Copied to `Step.whitespace_altered`."""

    def build_trajectory(self, declared_tools: Sequence[ShellTool]) -> Trajectory:
        """Return a trajectory with the shell calls as steps and the rest as `other_calls`.

        `declared_tools` are the values of `--shell-tool`.
        """
        trajectory = Trajectory(
            steps=[],
            instruction=(self.instruction or "").strip() or None,
            final_answer=(self.final_answer or "").strip() or None,
            cwd=_normalize_absolute_path(self.cwd),
            agent=self.agent,
            label=self.label,
            reasoning=self.reasoning,
        )
        self._check_arguments(declared_tools)
        has_changed_cwd, reset_cwd = False, None
        for call in attach_screen_steps(list(expand_scripts(self.calls))):
            if call.status != "unfinished" and not call.step and REJECTED.match(call.result or ""):
                # An editor reports a missing file in the same wrapper, and that is an observation, not a rejection.
                call.status = "failed" if "does not exist" in (call.result or "") else "rejected"
            tool = find_shell_tool(call.tool, call.arguments, declared_tools) if call.equivalent is None else None
            if step := call.step or (tool and self._build_step(call, tool)):
                step.cwd = step.cwd or reset_cwd
                reset_cwd = find_reset_cwd(call.result or "")
                trajectory.steps.append(step)
                has_changed_cwd = has_changed_cwd or bool(not step.new_shell and CHANGES_DIRECTORY.search(step.command))
            else:
                trajectory.other_calls.append(
                    self._build_other_call(call, tool, len(trajectory.steps), has_changed_cwd)
                )
        return trajectory

    def _build_other_call(
        self, call: ToolCall, tool: ShellTool | None, before_step: int, has_changed_cwd: bool
    ) -> OtherCall:
        steps = call.equivalent
        if steps is None:
            steps = (
                _build_non_command_steps(call)
                if tool
                else build_equivalent_steps(call, has_changed_cwd=has_changed_cwd and not call.cwd)
            )
        return OtherCall(
            before_step=before_step,
            tool=call.tool,
            arguments=call.arguments,
            observation=call.result,
            equivalent=[step.model_copy(update={"cwd": self._get_cwd(call)}) for step in steps],
        )

    def _build_step(self, call: ToolCall, tool: ShellTool) -> Step | None:
        """Return the step for a `call` to the shell `tool`, or None if it executed no command."""
        arguments, command_argument = as_dict(call.arguments), tool.get_command_argument(call.arguments)
        is_argv = isinstance(command_argument, list) and "commands" not in arguments
        command = format_command(command_argument, is_argv=is_argv)
        if not command or call.status == "rejected" or _is_input(call) or _extract_patch(call) is not None:
            return None
        step = build_step(command, _parse_call_result(call, command))
        overrides = (tool.new_shell, call.new_shell, self.new_shell, is_argv or call.tool in NEW_SHELL_TOOLS)
        step.new_shell = next(override for override in overrides if override is not None)
        step.cwd = self._get_cwd(call) or (_normalize_absolute_path(self.cwd) if step.new_shell else None)
        step.caveat = call.caveat or step.caveat
        step.whitespace_altered |= self.whitespace_altered
        if INVOKES_APPLY_PATCH.search(command) and "*** Begin Patch" in command:
            step.unreplayable = "it calls apply_patch, which only the agent's harness provides"
        if not step.cwd and (directory := _get_directory_argument(call)) not in (None, "", "."):
            step.caveat = f"it ran in {directory}, relative to a directory that the log does not name"
        return step

    def _get_cwd(self, call: ToolCall) -> str | None:
        directory = _get_directory_argument(call)
        return _normalize_absolute_path(
            posixpath.join(call.cwd or self.cwd or "", directory) if directory else call.cwd
        )

    def _check_arguments(self, declared_tools: Sequence[ShellTool]) -> None:
        """Raise `FormatError` if no call to one of `declared_tools` has its command argument."""
        for tool in declared_tools:
            calls = [call for call in self.calls if call.tool == tool.name and not call.step]
            keys = ", ".join(dict.fromkeys(key for call in calls for key in as_dict(call.arguments)))
            if keys and all(tool.get_command_argument(call.arguments) is None for call in calls):
                problem = f"no argument {tool.argument}" if tool.argument else "no recognised command argument"
                raise FormatError(
                    f"{tool.name} has {problem}, only {keys[:100]}; use --shell-tool {tool.name}:ARGUMENT"
                )


def build_step(command: str, result: ShellResult) -> Step:
    """Return a step for `command` and its `result`. An unfinished command is unreplayable unless it is read-only."""
    return Step(
        command=command,
        output=result.output,
        exit_code=result.exit_code,
        unreplayable=None if result.is_finished or is_read_only(command) else UNFINISHED_REASON,
        caveat="the harness omitted the middle of its output" if result.is_elided else None,
        whitespace_altered=result.whitespace_altered,
    )


def _parse_call_result(call: ToolCall, command: str) -> ShellResult:
    if call.status == "unfinished" or any(as_dict(call.arguments).get(key) is True for key in BACKGROUND_KEYS):
        return ShellResult(is_finished=False)
    if call.result is None or call.status == "unrecorded":
        return ShellResult()
    result = parse_result(call.result, failed=call.status == "failed")
    if not result.is_ordered and re.search(r"[;\n]|&&|\|\|", command.strip()):
        return ShellResult(None, result.exit_code)  # The lines cannot be attributed to the commands of the list.
    return result


def _get_directory_argument(call: ToolCall) -> str | None:
    keys = DIRECTORY_KEYS + (("dir_path", "directory") if call.tool == "run_shell_command" else ())
    return get_first_string(as_dict(call.arguments), *keys)


def _normalize_absolute_path(path: str | None) -> str | None:
    """Return the normalized `path`, or None if it is not a valid absolute path."""
    return posixpath.normpath(path) if path and path.startswith("/") and "\0" not in path else None


def _is_input(call: ToolCall) -> bool:
    return str(as_dict(call.arguments).get("is_input")).lower() == "true"


def _extract_patch(call: ToolCall) -> str | None:
    """Return the patch if `call` is only an `apply_patch` command, which Codex handles without running a shell."""
    command_argument = as_dict(call.arguments).get("command", as_dict(call.arguments).get("cmd"))
    text = format_command(command_argument) or ""
    if not text.startswith(("apply_patch ", "applypatch ")) or "*** Begin Patch" not in text:
        return None
    if text.rpartition("*** End Patch")[2].strip().count("\n") > 0:  # Other commands follow the here-document.
        return None
    return command_argument[-1] if isinstance(command_argument, list) else text


def _build_non_command_steps(call: ToolCall) -> list[Step]:
    """Return the equivalent steps of a shell tool's `call` that executed no command."""
    if call.status == "rejected":
        return []
    if (patch := _extract_patch(call)) is not None:
        is_applied = "Success" in (call.result or "")
        return (build_patch_steps(patch) if is_applied else None) or build_unreplayable_steps("apply_patch")
    if _is_input(call) or as_dict(call.arguments).get("restart"):
        return build_unreplayable_steps(call.tool, "typed into a running program or restarted the shell")
    return []
