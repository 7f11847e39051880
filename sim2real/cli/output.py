"""Prints messages, styled text and JSON. Secrets are masked in everything except JSON."""

import json
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
lazy import traceback

lazy from rich.console import Console
lazy from rich.text import Text

from sim2real.report.text import format_single_line
lazy from sim2real.report.secrets import Masker, mask
lazy from sim2real.report.writing import write_report


def print_notice(message: str) -> None:
    """Print `message` as one line on standard error, with secrets masked."""
    print(f"sim2real: {format_single_line(mask(message))}", file=sys.stderr, flush=True)


def print_traceback(error: Exception) -> None:
    """Print an uncaught exception, whose message may quote an input, with secrets masked."""
    print(mask("".join(traceback.format_exception(error))), end="", file=sys.stderr)


def save_report(out: Path | None, expect: Collection[str] = ()) -> None:
    """Write the report files into the output directory `out`, if there is one."""
    if out:
        print_notice(f"the report is {write_report(out, expect)}")


def print_json(document: object) -> None:
    """Print `document` on standard output as ASCII JSON, which cannot contain a control character."""
    print(json.dumps(document, indent=2))


def print_plain_lines(lines: Iterable[str]) -> None:
    """Print each of `lines` on one line of standard output, with secrets masked and control characters escaped."""
    for line in Masker().mask_data(list(lines)):
        print(format_single_line(line), flush=True)


def print_lines(lines: Iterable[Text]) -> None:
    """Print styled `lines` on standard output, with secrets masked. They are never wrapped, so grep finds them.

    Truncation can remove the context that identifies a secret, so a renderer also masks its data before it truncates.
    """
    lines = list(lines)
    masker = Masker([line.plain for line in lines])
    console = Console(soft_wrap=True, highlight=False)
    with console.capture() as captured:
        for line in lines:
            console.print(_mask_styled_text(line, masker))
    # `print` writes above a progress bar, and raises BrokenPipeError where rich would exit.
    print(captured.get(), end="", flush=True)


def _mask_styled_text(text: Text, masker: Masker) -> Text:
    parts: list[Text | str] = []
    position = 0
    for start, end, placeholder in masker.find_replacements(text.plain):
        parts += [text[position:start], placeholder]
        position = end
    return Text.assemble(*parts, text[position:]) if parts else text
