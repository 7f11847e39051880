"""Entry point of the command-line interface."""

import atexit
import gc
import io
import signal
import sys

from sim2real.cli.app import build_app
from sim2real.cli.output import print_traceback


def main() -> None:
    """Install the signal handlers, and run the command that `sys.argv` names."""
    # Garbage collection at import and at exit would take a fifth of a short command's run time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A cancelled CI job or a closed terminal cleans up as Ctrl-C does. Under nohup, SIGHUP stays ignored.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) == signal.SIG_DFL:
            signal.signal(signal_number, _exit_on_signal)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="sim2real")
    except Exception as error:  # Typer replaces `sys.excepthook`, so a hook cannot do this.
        print_traceback(error)
        sys.exit(1)


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    sys.exit(128 + signal_number)
