"""Discovers the commands, and converts expected errors to a one-line message and an exit status."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand

from sim2real.cli import commands
from sim2real.cli.group import CommandGroup
from sim2real.cli.output import print_notice
from sim2real.errors import Sim2RealError

EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141


class _LazyRootGroup(CommandGroup):
    """The root group. It builds only the requested command, since building all of them would slow `--help`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names = _list_command_names()
        if name := next((word for word in args if word in names), None):
            self.add_command(_build_command(name))
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            self._add_command_stubs()  # Typer suggests a name from the registered commands.
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        self._add_command_stubs()
        return _list_command_names()

    def _add_command_stubs(self) -> None:
        """Register every command with its help text but no options."""
        for name in _list_command_names():
            command = _import_command(name)
            help_text = command.info.help if isinstance(command, typer.Typer) else command.__doc__
            self.add_command(TyperCommand(name, help=help_text))

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except Sim2RealError as error:
            print_notice(str(error))
            raise typer.Exit(error.exit_status) from None
        except KeyboardInterrupt:
            print_notice("interrupted")
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except BrokenPipeError:
            _redirect_stdout_to_null()
            raise typer.Exit(EXIT_BROKEN_PIPE) from None
        except OSError as error:  # For example, a full disk. Python's status of 1 would look like a failed gate.
            print_notice(str(error))
            _redirect_stdout_to_null()
            raise typer.Exit(Sim2RealError.exit_status) from None


def _list_command_names() -> list[str]:
    return [
        module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"
    ]


def _import_command(name: str) -> Any:
    return importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}").command


def _build_command(name: str) -> Any:
    app, command = typer.Typer(rich_markup_mode=None), _import_command(name)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)
    return typer.main.get_group(app).commands[name]


def _redirect_stdout_to_null() -> None:
    """Redirect standard output to the null device, so that the flush at exit cannot fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"sim2real {version('sim2real')}")
        raise typer.Exit


def _define_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Replay emulated LM-agent failures on real machines, and say whether they are real.

    Start with `sim2real demo`.
    """


def build_app() -> typer.Typer:
    """Return the Typer application for `sim2real`."""
    return typer.Typer(
        cls=_LazyRootGroup,
        callback=_define_root_options,
        no_args_is_help=True,
        add_completion=False,
        # Importing rich would double the time that --help takes.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
