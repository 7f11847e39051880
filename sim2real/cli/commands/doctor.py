"""`sim2real doctor`."""

import typer
lazy from rich.text import Text

from sim2real.cli.options import Json, Sandbox
from sim2real.cli.output import print_json, print_lines
from sim2real.errors import SandboxError
lazy from sim2real.report.text import format_single_line
lazy from sim2real.sandboxes.maintenance import run_diagnostics


def command(as_json: Json = False, sandbox: Sandbox = "docker") -> None:
    """Check the set-up, and say how to fix what is wrong.

    With --sandbox ec2, it only reads from AWS and launches nothing.
    """
    checks = run_diagnostics(sandbox)
    if as_json:
        print_json(
            {
                "checks": [
                    {"name": check.name, "ok": check.ok, "detail": check.detail, "fix": check.fix} for check in checks
                ]
            }
        )
    else:
        width = max((len(check.name) for check in checks), default=0)
        for check in checks:
            status = ("ok    ", "green") if check.ok else ("FAILED", "bold red")
            print_lines([Text.assemble(status, f"  {check.name:<{width}}  {format_single_line(check.detail)}")])
            if check.fix and not check.ok:
                print_lines([Text(f"{'':<{width + 10}}Fix: {format_single_line(check.fix)}", "bold")])
    if not all(check.ok for check in checks):
        raise typer.Exit(SandboxError.exit_status)
