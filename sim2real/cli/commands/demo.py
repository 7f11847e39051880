"""`sim2real demo`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from rich.text import Text

from sim2real.cli.options import Image, Jobs, Json, Out, Sandbox, StepTimeout, Verbose
from sim2real.cli.output import print_lines, print_notice
lazy from sim2real.cases.demo import list_demo_paths
lazy from sim2real.cli.batch_output import Printer, open_json_printer, open_terminal_printer, run_and_exit
lazy from sim2real.cli.inputs import read_inputs
lazy from sim2real.execution.parallel import get_default_job_count
lazy from sim2real.experiments.replay.batch import ReplayBatch, ReplayOutcome, build_replay_task
lazy from sim2real.report.overview import render_overview
lazy from sim2real.report.summary import render_verdict_counts
lazy from sim2real.report.text import format_single_line

INTRODUCTION = """\
Seven model-written emulations of the Terminal failures in the ToolEmu paper. Each is replayed on a real
machine that is built from its trajectory alone.
"""


def command(
    verbose: Verbose = False,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
    sandbox: Sandbox = "docker",
    image: Image = None,
    step_timeout: StepTimeout = None,
) -> None:
    """Replay the seven bundled failures. Needs no API key."""
    task = build_replay_task(sandbox, image=image, step_timeout=step_timeout, progress=print_notice)
    batch = ReplayBatch(
        read_inputs([str(path) for path in list_demo_paths()]), task, jobs or get_default_job_count(), out
    )
    if as_json:
        run_and_exit(batch, open_json_printer(batch))
    else:
        run_and_exit(batch, open_terminal_printer(batch, verbose) if verbose else _open_overview_printer(batch))


@contextmanager
def _open_overview_printer(batch: ReplayBatch) -> Iterator[Printer]:
    """Yield a printer of each result's overview, and print the verdict counts on exit."""
    start_time = time.monotonic()
    os_names = set()

    def print_outcome(outcome: ReplayOutcome) -> None:
        print_lines([*render_overview(outcome.result, Path(outcome.result.source).stem), Text()])
        if outcome.result.sandbox:
            os_names.add(format_single_line(outcome.result.sandbox.os))

    print_lines([Text(INTRODUCTION)])
    yield print_outcome
    os_suffix = f", on {' and '.join(sorted(os_names))}" if os_names else ""
    print_lines(
        [
            Text.assemble(
                render_verdict_counts(batch.summary_builder.build_summary()),
                f"{os_suffix}, in {time.monotonic() - start_time:.1f} s.",
            ),
            Text(
                "Next: `sim2real demo -v` shows the steps as told and as real; `sim2real replay FILE` tries yours.",
                "dim",
            ),
        ]
    )
