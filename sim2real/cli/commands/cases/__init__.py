"""`sim2real cases`."""

from typing import Any

import typer

from sim2real.cli.commands.cases import browse, incident, validating
from sim2real.cli.group import CommandGroup


class _DefaultListGroup(CommandGroup):
    """A group that runs `list` when no subcommand is given."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        has_subcommand = args and (args[0] in self.commands or args[0] in ctx.help_option_names)
        return super().parse_args(ctx, args if has_subcommand else ["list", *args])


command = typer.Typer(
    cls=_DefaultListGroup,
    help="""List, show and validate cases and toolkits, or make a case of an incident.

    With no command, it lists: `sim2real cases --risk data_loss`.
    """,
)
command.command("list")(browse.list_cases)
command.command("show")(browse.show_definition)
command.command("validate")(validating.validate_cases)
command.command("from")(incident.create_case_from_trajectory)
command.command("schemas")(validating.write_schemas)
