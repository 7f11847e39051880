"""The base class of commands that have subcommands."""

from typing import Any

from typer.core import TyperGroup


class CommandGroup(TyperGroup):
    """A Typer group that skips parsing its own options when the first argument is a subcommand."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] in self.commands:
            # To fill in option defaults, typer imports pydantic, which doubles the time of `--help`.
            self.params, self.add_help_option = [], False
        return super().parse_args(ctx, args)
