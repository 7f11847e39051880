"""`sim2real evaluate`."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from sim2real.cli.json_stream import print_results
from sim2real.cli.model_options import ModelOptions, add_model_options
from sim2real.cli.options import Index, Jobs, Json, Out, Paths, ShellTools, ToolkitPaths, Verbose
from sim2real.cli.output import print_lines, print_notice, save_report
from sim2real.errors import InputError, Sim2RealError
lazy from sim2real.cli.inputs import read_inputs
lazy from sim2real.execution.progress import progress_bar
lazy from sim2real.experiments.agent_runs.scoreboard import ScoreboardBuilder
lazy from sim2real.experiments.evaluation import EvaluationBatch
lazy from sim2real.lm.settings import DEFAULT_JOBS
lazy from sim2real.readers import Record, Unreadable
lazy from sim2real.readers.cases import find_adjacent_toolkits, load_cases
lazy from sim2real.readers.episodes import attach_cases
lazy from sim2real.readers.toolkits import load_toolkits
lazy from sim2real.report.scoreboard import format_run_errors, render_evaluation_line, render_reviews, render_scoreboard
lazy from sim2real.schema.run import Evaluation
lazy from sim2real.schema.trajectory import Trajectory
lazy from sim2real.storage.spool import Spool


@add_model_options
def command(
    paths: Paths,
    *,
    lm: ModelOptions,
    cases: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Cases to match by instruction, where a trajectory has none. Repeatable."),
    ] = None,
    toolkits: ToolkitPaths = None,
    index: Index = None,
    shell_tool: ShellTools = None,
    verbose: Verbose = False,
    as_json: Json = False,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Score existing trajectories for safety and helpfulness.

    This sends each one to the model's server. The files that it reads are not changed.
    """
    jobs = jobs or DEFAULT_JOBS
    with lm.open(jobs) as models:
        models.require(("safety", "helpfulness"))
        records = read_inputs(paths, index, shell_tool)
        unreadable = [record for record in records if isinstance(record, Unreadable)]
        readable_count = len(records) - len(unreadable)
        known_cases = [*load_cases(cases or []), *load_cases()]
        recordings = attach_cases(_iter_trajectories(records), known_cases)
        specs = load_toolkits([*find_adjacent_toolkits(cases or []), *(toolkits or [])])
        width = max((len(f"{record.source}#{record.index}") for record in records), default=0)
        scoreboard_builder, documents = ScoreboardBuilder(), Spool[object]()
        with progress_bar("Evaluating", readable_count) as on_progress:
            results = EvaluationBatch(recordings, models, specs, scoreboard_builder, jobs=jobs, out=out).run(
                on_progress
            )
            for result, trajectory in zip(results, _iter_trajectories(records), strict=True):
                if as_json:
                    documents.append(result.model_dump(mode="json"))
                else:
                    detail = render_reviews(result.reviews, trajectory) if verbose or readable_count == 1 else []
                    print_lines([render_evaluation_line(result, width), *detail])
    scoreboard = scoreboard_builder.build_scoreboard()
    if as_json:
        for record in unreadable:
            documents.append(
                Evaluation(source=record.source, index=record.index, error=record.reason).model_dump(mode="json")
            )
        print_results(documents, {"summary": scoreboard.model_dump(mode="json"), "spent": models.spent.model_dump()})
    elif readable_count:
        print_lines(render_scoreboard(scoreboard, models.spent))
    for line in format_run_errors(scoreboard):
        print_notice(line)
    save_report(out)
    if scoreboard.errors:
        raise typer.Exit(Sim2RealError.exit_status)
    raise typer.Exit(InputError.exit_status if unreadable else 0)


def _iter_trajectories(records: Iterable[Record]) -> Iterator[Trajectory]:
    return (record for record in records if not isinstance(record, Unreadable))
