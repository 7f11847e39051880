"""`sim2real check`."""

from sim2real.cli.options import (
    Commands,
    Expect,
    HarmlessTools,
    Index,
    Jobs,
    Json,
    OnlyFailures,
    OptionalPaths,
    Out,
    ShellTools,
    Verbose,
)
lazy from sim2real.cli.batch_output import open_json_printer, open_terminal_printer, run_and_exit
lazy from sim2real.cli.inputs import read_inputs
lazy from sim2real.execution.parallel import get_default_job_count
lazy from sim2real.experiments.replay.batch import ReplayBatch, build_check_task

MIN_RECORDS_PER_PROCESS = 100
"""Starting a worker process costs about as much as checking this many trajectories."""


def command(
    paths: OptionalPaths = None,
    commands: Commands = None,
    index: Index = None,
    shell_tool: ShellTools = None,
    harmless_tool: HarmlessTools = None,
    only_failures: OnlyFailures = False,
    expect: Expect = None,
    verbose: Verbose = False,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Find contradictions in trajectories, with no sandbox.

    Where it finds nothing wrong, the verdict is inconclusive: only `replay` can reproduce.
    """
    records = read_inputs(paths or [], index, shell_tool, harmless_tools=harmless_tool, commands=commands)
    process_count = min(jobs or get_default_job_count(), len(records) // MIN_RECORDS_PER_PROCESS)
    # Two jobs per process keep it busy while the parent handles its previous result.
    job_count = 2 * process_count if process_count > 1 else 1
    batch = ReplayBatch(records, build_check_task(process_count), job_count, out, only_failures=only_failures)
    run_and_exit(batch, open_json_printer(batch) if as_json else open_terminal_printer(batch, verbose), expect)
