"""Split the output of `psql` or `mysql` into one result for each statement."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sim2real.replay.resources import sql
from sim2real.replay.resources.server_statements import ServerStatement
from sim2real.replay.resources.sql_parser import Query
from sim2real.replay.resources.sql_session import StatementResult
from sim2real.replay.shell.lazy_regex import lazy_pattern

RULE = lazy_pattern(r"\s*[-+]{3,}\s*$")
TITLE = lazy_pattern(r"\s*List of (relations|tables|databases)\s*$")
TABLE_TITLE = lazy_pattern(r'\s*Table "[^"]+"\s*$')
DESCRIPTION_LINE = lazy_pattern(r'([^|]*\|){4}|[A-Z][\w -]+:|    ("|TABLE ")')
FOOTER = lazy_pattern(r"\s*\(\d+ rows?\)\s*$")
NO_RELATIONS = lazy_pattern(r"Did not find any (relation|table)|No relations found")
NOTICE = lazy_pattern(r"(psql:\S+ )?NOTICE: |(DETAIL: +)?drop cascades to ")
COMMAND_TAG = lazy_pattern(
    r"(?:(?:DELETE|UPDATE|INSERT 0|SELECT|COPY) (?P<count>\d+)|(?:CREATE|DROP|ALTER|TRUNCATE|START|LOCK)(?: [A-Z]+)+"
    r"|BEGIN|COMMIT|ROLLBACK|SET|VACUUM|ANALYZE|GRANT|REVOKE|DO|SAVEPOINT|RELEASE|You are now connected .*)\s*$"
)
ROW_COUNT_QUERY = lazy_pattern(r"(?i)select\s+row_count\(\)")


@dataclass(frozen=True)
class Layout:
    """How a client prints results."""

    split_cells: Callable[[str], list[str]]
    has_header: bool
    has_footer: bool = False
    has_command_tags: bool = False


def is_single_row(statement: ServerStatement) -> bool:
    query = statement.parsed
    return isinstance(query, Query) and (query.is_single_row or bool(ROW_COUNT_QUERY.match(statement.text)))


def split_results(lines: Sequence[str], statements: Sequence[ServerStatement], layout: Layout) -> list[StatementResult]:
    """Return the result of each of `statements`, which printed `lines` in `layout`."""
    notices = "\n".join(line for line in lines if NOTICE.match(line) and "skipping" in line)
    remaining = [line for line in lines if line.strip() and not any(p.match(line) for p in (RULE, TITLE, NOTICE))]
    results: list[StatementResult] = []
    for index, statement in enumerate(statements):
        if statement.has_result:
            later_count = sum(later.has_result for later in statements[index + 1 :])
            result = _take_rows(remaining, statement, later_count, layout)
            if results and result.rows and ROW_COUNT_QUERY.match(statement.text):
                results[-1].affected_count = sql.parse_count(result.rows[0][0])
        else:
            names = [statement.name, *(table.name for table in (*statement.tables, statement.created_table) if table)]
            is_skipped = statement.is_conditional and any(f'"{name}"' in notices for name in names)
            count = _take_affected_count(remaining, statement) if layout.has_command_tags else None
            result = StatementResult(affected_count=count, is_skipped=is_skipped)
        results.append(result)
    return results


def _take_affected_count(lines: list[str], statement: ServerStatement) -> int | None:
    """Remove the command tag of `statement` and any returned rows from `lines`, and return the tag's row count."""
    for index, line in enumerate(lines if "returning" in statement.text.lower() else lines[:1]):
        if tag := COMMAND_TAG.match(line):
            del lines[: index + 1]
            return sql.parse_count(tag["count"] or "")
    return None


def _take_rows(lines: list[str], statement: ServerStatement, later_count: int, layout: Layout) -> StatementResult:
    """Remove the rows of `statement` from `lines`. Without a footer, one row is left for each later result."""
    if lines and NO_RELATIONS.match(lines[0]):
        del lines[0]
        return StatementResult([])
    if lines and TABLE_TITLE.match(lines[0]):
        return _take_description(lines, layout)
    header_count = int(layout.has_header)
    footer_index = next((index for index, line in enumerate(lines) if FOOTER.match(line)), None)
    tag_index = next((index for index, line in enumerate(lines) if COMMAND_TAG.match(line)), None)
    if layout.has_footer and footer_index is not None:
        end = footer_index
        del lines[end]
    elif is_single_row(statement):
        end = 1 + header_count
    elif layout.has_command_tags and tag_index is not None:
        end = tag_index
    else:
        end = max(len(lines) - later_count * (1 + header_count), 0)
    rows = list(map(layout.split_cells, lines[:end]))
    del lines[:end]
    return StatementResult(rows[header_count:], rows[0] if rows and header_count else ())


def _take_description(lines: list[str], layout: Layout) -> StatementResult:
    """Remove psql's description of a table from `lines`: a title, a header, the columns and the indexes."""
    end = next((index for index, line in enumerate(lines[2:], 2) if not DESCRIPTION_LINE.match(line)), len(lines))
    rows = list(map(layout.split_cells, lines[2:end]))
    del lines[:end]
    return StatementResult(rows)


def is_result_line(line: str) -> bool:
    """Return whether `line` has a form that only a SQL client prints."""
    patterns = (RULE, TITLE, TABLE_TITLE, FOOTER, NO_RELATIONS, NOTICE, COMMAND_TAG)
    return any(pattern.match(line) for pattern in patterns) or bool(re.search(r" \| |^\| ", line))
