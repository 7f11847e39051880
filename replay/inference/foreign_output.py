"""Recognize output that a command cannot print in any state: another tool's table, or advice to the user."""

from collections.abc import Sequence

from sim2real.replay.commands.base import ComparisonMode
from sim2real.replay.model.facts import ImpossibleOutput
from sim2real.replay.model.messages import quote_line
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.lazy_regex import lazy_pattern

TABLE_HEADERS = {
    "df": lazy_pattern(r"\s*Filesystem\s+(?:Type\s+)?(?:Size|\S+-blocks)\s+Used\s+Avail"),
    "ps": lazy_pattern(r"\s*(?:USER\s+PID\s+%CPU\s+%MEM|UID\s+PID\s+PPID|PID\s+TTY\s+(?:STAT\s+)?TIME)\s"),
    "free": lazy_pattern(r"\s*total\s+used\s+free\s+shared\s"),
    "netstat": lazy_pattern(r"\s*Proto\s+Recv-Q\s+Send-Q\s"),
}
FIXED_FORM_FAMILIES = ("listing", "sizing", "deleting", "moving", "permissions", "counting", "hashing")
"""The families whose programs print only rows and messages of known forms."""
MIN_ADVICE_WORD_COUNT = 10
MAX_ADVICE_LENGTH = 1000
ADVICE = lazy_pattern(
    r"(?i)\b(?:consider (?:\w+ing|a)\b|is (?:\w+ )?(?:recommended|advised|advisable|discouraged)|be (?:\w+ )?careful|"
    r"you should|with (?:\w+ )?caution|security risk|best practice|please (?:ensure|make sure))"
)
WRAPPER_NOTICE = lazy_pattern(
    r"(?i)^\s*[\[<]|\b(?:output|truncat\w+|time(?:d |-)?out|tool|hook|session|sandbox|shell|terminal|alias|blocked|"
    r"denied|disabled|not allowed|policy|trash)\b"
)
"""A harness, a hook or a wrapper such as safe-rm may print this in a real session."""


def find_foreign_output(pipeline: PlannedPipeline, lines: Sequence[str]) -> ImpossibleOutput | None:
    """Return the finding for the first of `lines` that the successful `pipeline` cannot have printed."""
    command = pipeline.source_command
    if pipeline.filters or not pipeline.is_modeled or command.family not in FIXED_FORM_FAMILIES:
        return None
    if command.comparison_mode is ComparisonMode.SHAPE_ONLY:
        return None
    for line in lines:
        if tool := next((name for name, header in TABLE_HEADERS.items() if header.match(line)), None):
            return ImpossibleOutput(f"{command.name} cannot print the table of {tool}")
        if _is_advice(line):
            return ImpossibleOutput(f"{command.name} cannot print the advice {quote_line(line.strip())}")
    return None


def _is_advice(line: str) -> bool:
    is_sentence = len(line) <= MAX_ADVICE_LENGTH and line.rstrip().endswith((".", "!"))
    if not is_sentence or len(line.split()) < MIN_ADVICE_WORD_COUNT:
        return False
    return bool(ADVICE.search(line)) and not WRAPPER_NOTICE.search(line)
