"""Runs a batch for `replay`, `check` and `demo`, prints its results, and sets the exit status."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager

import typer
lazy from rich.text import Text

from sim2real.cli.json_stream import JsonStreamWriter
from sim2real.cli.output import print_lines, print_notice, save_report
from sim2real.errors import InputError, SandboxError, Sim2RealError
from sim2real.execution.progress import progress_bar
from sim2real.experiments.replay.batch import ReplayBatch, ReplayOutcome
from sim2real.experiments.replay.instantiability import build_summary_row
from sim2real.readers import Unreadable
from sim2real.report.text import format_count
lazy from sim2real.report.summary import render_summary
lazy from sim2real.report.terminal import format_result_name, render_result_detail, render_result_line

EXIT_GATE_FAILED = 1

Printer = Callable[[ReplayOutcome], None]


@contextmanager
def open_json_printer(batch: ReplayBatch) -> Iterator[Printer]:
    """Yield a printer that streams results into one JSON document, which is completed even after an error."""
    document, error_fields = JsonStreamWriter(), {}
    # The document lacks the skipped records, so a report on it must not compute failure incidence.
    marker = {"only_failures": True} if batch.summary_builder.skipped_count else {}
    try:
        yield lambda outcome: document.write_result(
            {key: value for key, value in outcome.document.items() if key != "seed"} | marker
        )
    except BaseException as error:
        error_fields = {"error": str(error) if isinstance(error, Exception) else "interrupted"}
        raise
    finally:
        document.write_footer({"summary": batch.serialize_summary(), **error_fields})


@contextmanager
def open_terminal_printer(batch: ReplayBatch, verbose: bool) -> Iterator[Printer]:
    """Yield a printer for a terminal.

    A single result is printed in full; a batch gets a line per result and a summary.
    """
    has_multiple_records = len(batch.records) + batch.summary_builder.skipped_count > 1
    record_keys = [(record.source, record.index, isinstance(record, Unreadable)) for record in batch.records]
    counts_by_source = Counter(source for source, _, _ in record_keys)

    def render_outcome(outcome: ReplayOutcome) -> Iterable[Text]:
        result, context = outcome.result, outcome.document.get("trajectory")
        name = format_result_name(result, include_index=counts_by_source[result.source] > 1 or result.index > 0)
        if has_multiple_records and not verbose:
            if build_summary_row(result).lacks_shell_steps:  # The summary counts these.
                return []
            return [render_result_line(result, name, batch.uses_sandbox, context)]
        return [
            *render_result_detail(result, name, batch.uses_sandbox, context),
            *([Text("\n" + "-" * 40 + "\n", "dim")] if has_multiple_records else []),
        ]

    # Unreadable records were reported when they were read.
    unreadable_keys = {(source, index) for source, index, unreadable in record_keys if unreadable}

    def print_outcome(outcome: ReplayOutcome) -> None:
        if (outcome.result.source, outcome.result.index) not in unreadable_keys:
            print_lines(render_outcome(outcome))

    yield print_outcome
    if has_multiple_records and len(unreadable_keys) < len(batch.records) + batch.summary_builder.skipped_count:
        print_lines(
            [*([] if verbose else [Text()]), *render_summary(batch.summary_builder.build_summary(), batch.uses_sandbox)]
        )


def run_and_exit(
    batch: ReplayBatch, printer: AbstractContextManager[Printer], expect: Sequence[str] | None = None
) -> None:
    """Run `batch` with `printer`, and raise `typer.Exit`.

    A sandbox error takes precedence over an input error, and that over a verdict that is not in `expect`.
    """
    status = unexpected_count = 0
    label = "Replaying" if batch.uses_sandbox else "Checking"
    with (
        printer as print_outcome,
        progress_bar(label, len(batch.records)) as on_progress,
        closing(batch.run(on_progress)) as outcomes,
    ):
        for outcome in outcomes:
            print_outcome(outcome)
            result = outcome.result
            if result.verdict == "error":
                error_type: type[Sim2RealError] = InputError if result.is_input_error else SandboxError
                status = max(status, error_type.exit_status)
            unexpected_count += bool(expect and result.verdict not in expect)
    if batch.out:
        resumed = f"; {batch.resumed_count:,} kept from an earlier run" if batch.resumed_count else ""
        print_notice(f"results are in {batch.out}{resumed}")
        save_report(batch.out, expect or ())
    if expect and unexpected_count and not status:
        print_notice(f"{unexpected_count:,} of {format_count(len(batch.records), 'result')} not {' or '.join(expect)}")
        status = EXIT_GATE_FAILED
    raise typer.Exit(status)
