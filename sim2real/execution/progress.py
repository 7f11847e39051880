"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar by one item. It is shown only on a terminal, for two or more items.

    Lines printed meanwhile to `sys.stdout` or `sys.stderr` appear above it.
    """
    if not sys.stderr.isatty() or (total is not None and total < 2):
        yield lambda: None
        return

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        # Redirecting a pipe would move its lines to standard error.
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task(label, total=total)
        yield lambda: progress.advance(task)
