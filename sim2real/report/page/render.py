"""Renders the HTML report. Statistics are static HTML and SVG; the script builds the table from embedded JSON."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files

lazy from jinja2 import Environment, FunctionLoader, StrictUndefined

from sim2real.report.page import plots
from sim2real.report.page.definitions import DEFINITIONS
from sim2real.report.page.headline import Headline
from sim2real.report.records import RecordData
from sim2real.report.statistics import ReportStatistics, format_mean, sanitize_label
from sim2real.report.summary_formats import PROPORTION_LABELS
from sim2real.report.tables import Table, format_with_interval
from sim2real.report.text import format_count
from sim2real.storage.spool import Spool

SCRIPTS = ("dom.js", "marks.js", "search.js", "detail.js", "columns.js", "state.js", "table.js")
MAX_DETAIL_LENGTH = 150_000_000
"""In characters. A browser's maximum string length is about three times this."""


class PageData:
    """The records that the page embeds, as JSON. After `MAX_DETAIL_LENGTH`, a record keeps only its table row."""

    def __init__(self) -> None:
        self.has_masked_secrets = False
        self.omitted_count = 0
        self.damage_counts: Counter[str] = Counter()
        self.has_impacts = False
        self._records: Spool[str] = Spool()
        self._size = 0

    def add_record(self, record: RecordData) -> None:
        self.has_masked_secrets = self.has_masked_secrets or bool(record["masked"])
        if record.get("noShellSteps"):  # The verdict counts exclude it, so the filters must too.
            record = {key: value for key, value in record.items() if key not in ("verdict", "impact")}
        self.has_impacts = self.has_impacts or "impact" in record
        if "damage" in record:
            self.damage_counts[record["damage"]] += 1
        text = _dump_json(record)
        if self._size + len(text) > MAX_DETAIL_LENGTH:
            steps = (step for step in record["views"][0].get("steps", ()) if "command" in step)
            view = {"steps": [{"command": "", "match": step.get("match")} for step in steps]}
            text = _dump_json(record | {"views": [view], "detailOmitted": True})
            self.omitted_count += 1
        else:
            self._size += len(text)
        self._records.append(text)

    def __iter__(self) -> Iterator[str]:
        yield f'{{"definitions":{_dump_json(DEFINITIONS)},"records":['
        yield from (f",{text}" if index else text for index, text in enumerate(self._records))
        yield "]}"


def render_html(
    statistics: ReportStatistics,
    headline: Headline,
    data: PageData,
    problems: Sequence[str] = (),
    tables: Sequence[Table] = (),
    table_plots: Mapping[str, plots.Plot | None] | None = None,
) -> Iterator[str]:
    """Yield the page in chunks. `problems` lists the unreadable inputs, and `table_plots` is keyed by table id."""
    environment = Environment(
        loader=FunctionLoader(_read_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": "{:.0%}".format, "number": "{:,}".format}
    style, script = _read_asset("page.css"), '"use strict";\n' + "\n".join(map(_read_asset, SCRIPTS))
    style_hash, script_hash = _compute_csp_hash(style), _compute_csp_hash(script)
    return environment.get_template("page.html").generate(
        statistics=statistics,
        tables=tables,
        table_plots=table_plots or {},
        headline=headline,
        definitions=DEFINITIONS,
        problems=[sanitize_label(problem) for problem in problems],
        families=plots.build_family_plot(statistics.fidelity),
        steps=plots.build_step_plot(statistics.fidelity),
        agents=plots.build_agent_plot(statistics.agents),
        proportion_labels=PROPORTION_LABELS,
        version=version("sim2real"),
        format_count=format_count,
        format_mean=format_mean,
        format_with_interval=format_with_interval,
        policy=f"default-src 'none'; base-uri 'none'; style-src {style_hash}; script-src {script_hash}",
        style=style,
        script=script,
        data=data,
    )


def _dump_json(value: object) -> str:
    """Return `value` as JSON with `<` escaped, so that it cannot close the script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _compute_csp_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
