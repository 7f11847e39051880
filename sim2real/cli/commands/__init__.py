"""One file or package for each command.

`NAME.py` defines `command`, a function (or a `typer.Typer` with subcommands), and so becomes `sim2real NAME`. Its
docstring is the help. Every file here is imported for `--help`, so import whatever needs pydantic or rich inside the
function. To fail, raise a `Sim2RealError`.
"""
