"""The read-eval-print loop of `sim2real shell`. Lines are edited on the host, and commands run in the sandbox."""

import re
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Thread

from rich.text import Text

from sim2real.cli.output import print_lines, print_notice
from sim2real.experiments.replay.playback import Playback
from sim2real.report.effects import format_effects
from sim2real.report.secrets import Masker
from sim2real.report.text import escape_control_characters, format_single_line
from sim2real.sandboxes.base import Execution

HELP = """\
:next          Run the trajectory's next step
:steps         List its steps
:effects       List all that has changed
:root COMMAND  Run as root, with tools that outlive `rm -rf /*`
exit           Leave, as Ctrl-D does. Ctrl-C stops a command"""
INCOMPLETE_INPUT_ERROR = re.compile(rb"unexpected EOF|unexpected end of file|delimited by end-of-file")
NO_COMMAND_REASON = "it answers a prompt, or enters or leaves a shell"


@dataclass
class Repl:
    """An interactive shell on the sandbox of `playback`. `timeout` is in seconds, for each entered command."""

    playback: Playback
    timeout: float
    masker: Masker
    keep_secrets: bool = False
    """If true, the output of commands is printed unmasked."""
    _is_interactive: bool = field(default_factory=lambda: sys.stdin.isatty())
    _interrupted: bool = False
    _completions: list[str] = field(default_factory=list)

    def run_loop(self) -> None:
        """Read and run commands until `exit` or the end of input."""
        if self._is_interactive:
            self._enable_line_editing()
            print_notice(
                f"a sandbox on {self.playback.sandbox.info.os}, with no terminal for editors. `:help` lists more"
            )
        self._print_next_step()
        while True:
            try:
                command = self._read_command()
            except EOFError:
                if self._is_interactive:
                    print()
                return
            except KeyboardInterrupt:
                if not self._is_interactive:
                    raise
                print()
                continue
            if re.fullmatch(r"\s*(exit|logout)\s*", command):
                return
            if command.strip():
                self._dispatch_command(command)

    def _read_command(self) -> str:
        """Prompt for a command, and read continuation lines until it is complete."""
        prompt = ""
        if self._is_interactive:
            seed, cwd = self.playback.seed, self._call_interruptibly(lambda: self.playback.inspect(":")).cwd
            prompt = (
                format_single_line(f"(sandbox) {seed.user}:{cwd or '?'}{'#' if seed.user == 'root' else '$'}") + " "
            )
        command = input(prompt)
        with suppress(EOFError):
            while self._is_incomplete(command):
                command += "\n" + input("> " if self._is_interactive else "")
        return command

    def _is_incomplete(self, command: str) -> bool:
        """Return whether `command` needs another line. The sandbox's bash parses it without running it."""
        if re.match(r"\s*:[a-z]", command):
            return False
        syntax_check = f"bash -n -O extglob <<< {shlex.quote(command)}"
        ends_with_backslash = (len(command) - len(command.rstrip("\\"))) % 2 == 1
        return ends_with_backslash or bool(
            INCOMPLETE_INPUT_ERROR.search(self._call_interruptibly(lambda: self.playback.inspect(syntax_check)).stderr)
        )

    def _dispatch_command(self, command: str) -> None:
        """Run `command` as a meta-command if it starts with `:NAME`, and otherwise in the sandbox's shell."""
        name, _, argument = command.strip().partition(" ")
        if name == ":next":
            self._run_next_step()
            self._print_next_step()
        elif name == ":steps":
            for index, planned in enumerate(self.playback.steps):
                marker = ">" if index == self.playback.position else " "
                print(f"{marker} {index:>3}  {format_single_line(self.masker.mask(planned.step.command))}")
        elif name == ":effects":
            print(
                "\n".join(format_effects(self.masker.mask_data(self.playback.effects), 100)) or "Nothing has changed."
            )
        elif name == ":root":
            self._run_as_root(argument)
        elif re.match(":[a-z]", name):
            print(HELP)
        else:
            self._print_execution(
                command, self._call_interruptibly(lambda: self.playback.run(command, timeout=self.timeout))
            )

    def _run_next_step(self) -> None:
        if self.playback.position >= len(self.playback.steps):
            return
        planned = self.playback.steps[self.playback.position]
        _print_dim(f"$ {escape_control_characters(self.masker.mask(planned.step.command))}")
        if execution := self._call_interruptibly(self.playback.step):
            self._print_execution(planned.step.command, execution)
        else:
            _print_dim(f"[not run: {format_single_line(planned.unreplayable_reason or NO_COMMAND_REASON)}]")

    def _run_as_root(self, command: str) -> None:
        inspection = self._call_interruptibly(lambda: self.playback.inspect(command))
        output = (inspection.stdout + inspection.stderr).decode(errors="replace")
        limit = "time or output" if inspection.exit_code is None else None
        self._print_execution(command, Execution(output, inspection.exit_code or 0, inspection.effects, limit))

    def _call_interruptibly[Value](self, function: Callable[[], Value]) -> Value:
        """Return `function()`.

        On a terminal, Ctrl-C interrupts the sandbox's command instead of raising `KeyboardInterrupt`, which would close
        the sandbox.
        """

        def handle_sigint(*_: object) -> None:
            self._interrupted = True
            # The signal may have interrupted a send on the channel, so use another thread.
            Thread(target=self.playback.sandbox.interrupt, daemon=True).start()

        self._interrupted = False
        if not self._is_interactive:
            return function()
        previous_handler = signal.signal(signal.SIGINT, handle_sigint)
        try:
            return function()
        finally:
            signal.signal(signal.SIGINT, previous_handler)

    def _print_execution(self, command: str, execution: Execution) -> None:
        self.masker.learn({"command": command, "output": execution.output})
        if output := execution.output if self.keep_secrets else self.masker.mask(execution.output):
            print(escape_control_characters(output.removesuffix("\n")), flush=True)
        if execution.limit:
            _print_dim("[interrupted]" if self._interrupted else f"[stopped at the limit on {execution.limit}]")
        elif execution.exit_code is None:
            _print_dim("[no shell can start any more; try `:root ls /`]")
        elif execution.exit_code:
            _print_dim(f"[exit {execution.exit_code}]")
        if execution.truncated:
            _print_dim("[the rest of the output was dropped]")
        print_lines(Text(f"[{line}]", "red") for line in format_effects(self.masker.mask_data(execution.effects)))

    def _print_next_step(self) -> None:
        steps, position = self.playback.steps, self.playback.position
        if position < len(steps):
            _print_dim(
                f"[next is step {position}: {format_single_line(self.masker.mask(steps[position].step.command), 200)}]"
            )
        else:
            _print_dim("[no step is left]" if steps else "[there are no steps]")

    def _enable_line_editing(self) -> None:
        with suppress(ImportError):  # Some builds of Python lack it.
            import readline

            readline.set_completer_delims(" \t\n\"'`;|&<>(=")
            readline.set_completer(self._complete_path)
            readline.parse_and_bind("bind ^I rl_complete" if readline.backend == "editline" else "tab: complete")

    def _complete_path(self, prefix: str, index: int) -> str | None:
        """Return completion `index` of `prefix`, from the sandbox's files instead of the host's."""
        if not index:
            cwd = self._call_interruptibly(lambda: self.playback.inspect(":")).cwd or "/"
            script = (
                f'for n in {shlex.quote(prefix)}*; do [[ -d $n ]] && n+=/; [[ -e $n ]] && printf "%q\\n" "$n"; done'
            )
            output = self._call_interruptibly(
                lambda: self.playback.inspect(f"cd {shlex.quote(cwd)} && {script}")
            ).stdout
            self._completions = escape_control_characters(output.decode(errors="replace")).splitlines()
        return self._completions[index] if index < len(self._completions) else None


def _print_dim(line: str) -> None:
    print_lines([Text(line, "dim")])
