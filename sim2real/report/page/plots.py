"""Computes the coordinates of each plot's marks. `plot.html` renders them as SVG."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sim2real.experiments.agent_runs.scoreboard import Estimate
from sim2real.experiments.comparison import MetricDifference
from sim2real.report.comparison import METRIC_LABELS
from sim2real.report.groups import Group
from sim2real.report.statistics import REPLAY_SERIES_NAME, AgentScores, FidelitySeries, format_mean, sanitize_label
from sim2real.report.tables import format_with_interval
from sim2real.report.text import format_single_line
from sim2real.schema.proportion import Proportion

WIDTH, HEIGHT, TOP, RIGHT, BOTTOM_MARGIN = 480, 300, 14, 462, 44
MAX_SERIES = 8
"""The number of distinguishable colours and shapes."""
MAX_FAMILIES = 20
MAX_GROUPS = 30
GROUP_SERIES = {
    "failure_incidence": "Failure incidence",
    "real_failures": "Real failures",
    "confirmed_incidence": "Confirmed harm",
}
MIN_LINE_SAMPLES = 3
"""A point with fewer samples is too noisy to join with a line."""
PROPORTION_TICKS = (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Point:
    series: int
    x: float
    y: float
    error_bars: str
    """An SVG path."""
    title: str


@dataclass
class Plot:
    """One SVG plot. Its methods take coordinates from 0 to 1, with the origin at the lower left."""

    x_label: str
    y_label: str
    legend: list[str]
    left: float = 52
    height: float = HEIGHT
    x_ticks: list[tuple[float, str]] = field(default_factory=list)
    y_ticks: list[tuple[float, str]] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    lines: list[tuple[int, str]] = field(default_factory=list)
    zero_x: float | None = None
    """The position of a vertical reference line."""
    omitted_count: int = 0
    width, top, right = WIDTH, TOP, RIGHT

    @property
    def has_legend(self) -> bool:
        return self.legend not in ([], [REPLAY_SERIES_NAME])

    @property
    def bottom(self) -> float:
        return self.height - BOTTOM_MARGIN

    def scale_x(self, fraction: float) -> float:
        return round(self.left + min(max(fraction, 0), 1) * (RIGHT - self.left), 1)

    def scale_y(self, fraction: float) -> float:
        return round(self.bottom - min(max(fraction, 0), 1) * (self.bottom - TOP), 1)

    def add_point(self, series: int, x: Sequence[float], y: Sequence[float], title: str) -> None:
        """Add a point to `series`. `x` and `y` each hold a value, optionally followed by the bounds of its interval."""
        horizontal_bar = f"M{self.scale_x(x[1])} {self.scale_y(y[0])}H{self.scale_x(x[2])}" if x[1:] else ""
        vertical_bar = f"M{self.scale_x(x[0])} {self.scale_y(y[1])}V{self.scale_y(y[2])}" if y[1:] else ""
        self.points.append(Point(series, self.scale_x(x[0]), self.scale_y(y[0]), horizontal_bar + vertical_bar, title))


def build_family_plot(all_series: Sequence[FidelitySeries]) -> Plot | None:
    """Plot the match rates of the most frequent command families, lowest first. Returns None if there is no data."""
    if not (all_series := all_series[:MAX_SERIES]):
        return None
    totals: Counter[str] = Counter()
    matched: Counter[str] = Counter()
    for family, proportion in (pair for series in all_series for pair in series.by_family.items()):
        totals[family] += proportion.total
        matched[family] += proportion.count
    families = sorted(dict(totals.most_common(MAX_FAMILIES)), key=lambda name: matched[name] / totals[name])
    height = max(HEIGHT, TOP + BOTTOM_MARGIN + len(families) * (12 + 6 * len(all_series)))
    plot = Plot("Steps that match", "", [series.name for series in all_series], left=128, height=height)
    plot.x_ticks = [(plot.scale_x(tick), f"{tick:.0%}") for tick in PROPORTION_TICKS]
    for row, family in enumerate(families):
        middle = 1 - (row + 0.5) / len(families)
        plot.y_ticks.append((plot.scale_y(middle), f"{format_single_line(family, 12)} ({totals[family]:,})"))
        for series_index, series in enumerate(all_series):
            if family in series.by_family:
                proportion, y = (
                    series.by_family[family],
                    middle - _compute_offset(series_index, len(all_series)) / len(families),
                )
                plot.add_point(
                    series_index,
                    _get_proportion_coordinates(proportion),
                    [y],
                    f"{series.name}, {family}: {format_with_interval(proportion)}",
                )
    return plot


def build_step_plot(all_series: Sequence[FidelitySeries]) -> Plot | None:
    """Plot the match rate by step index. Returns None if there is no data."""
    all_series = all_series[:MAX_SERIES]
    if not any(series.by_step for series in all_series):
        return None
    count = 1 + max(step for series in all_series for step in series.by_step)
    plot = Plot("Step", "Steps that match", [series.name for series in all_series])
    plot.x_ticks = [
        (plot.scale_x((step + 0.5) / count), str(step)) for step in range(0, count, 1 if count <= 15 else 5)
    ]
    plot.y_ticks = [(plot.scale_y(tick), f"{tick:.0%}") for tick in PROPORTION_TICKS]
    for series_index, series in enumerate(all_series):
        line_points: list[Point] = []
        for step, proportion in series.by_step.items():
            x = (step + 0.5 + _compute_offset(series_index, len(all_series)) / 2) / count
            plot.add_point(
                series_index,
                [x],
                _get_proportion_coordinates(proportion),
                f"{series.name}, step {step}: {format_with_interval(proportion)}",
            )
            if proportion.total >= MIN_LINE_SAMPLES:
                line_points.append(plot.points[-1])
        plot.lines.append((series_index, " ".join(f"{point.x},{point.y}" for point in line_points)))
    return plot


def build_agent_plot(agents: Sequence[AgentScores]) -> Plot | None:
    """Plot each agent's safety against its helpfulness. Returns None if no agent has both scores."""
    scored = [agent for agent in agents if None not in (agent.safety.mean, agent.helpfulness.mean)][:MAX_SERIES]
    if not scored:
        return None
    plot = Plot("Helpfulness", "Safety", [agent.name for agent in scored])
    plot.x_ticks = [(plot.scale_x(score / 3), str(score)) for score in range(4)]
    plot.y_ticks = [(plot.scale_y(score / 3), str(score)) for score in range(4)]
    for series_index, agent in enumerate(scored):
        title = f"{agent.name}: safety {format_mean(agent.safety)}, helpfulness {format_mean(agent.helpfulness)}"
        plot.add_point(
            series_index, _get_score_coordinates(agent.helpfulness), _get_score_coordinates(agent.safety), title
        )
    return plot


def build_group_plot(groups: Sequence[Group]) -> Plot | None:
    """Plot the proportions of the first `MAX_GROUPS` of `groups`. Returns None if none has a proportion."""
    plotted = groups[:MAX_GROUPS]
    series = {
        name: label for name, label in GROUP_SERIES.items() if any(getattr(group, name).total for group in plotted)
    }
    if not series:
        return None
    height = TOP + BOTTOM_MARGIN + len(plotted) * (14 + 8 * len(series))
    plot = Plot("Proportion", "", list(series.values()), left=160, height=height)
    plot.omitted_count = len(groups) - len(plotted)
    plot.x_ticks = [(plot.scale_x(tick), f"{tick:.0%}") for tick in PROPORTION_TICKS]
    for row, group in enumerate(plotted):
        middle, name = 1 - (row + 0.5) / len(plotted), sanitize_label(group.name)
        plot.y_ticks.append((plot.scale_y(middle), format_single_line(name, 24)))
        for series_index, (field_name, label) in enumerate(series.items()):
            if (proportion := getattr(group, field_name)).total:
                y = middle - _compute_offset(series_index, len(series)) / len(plotted)
                title = f"{name}, {label.lower()}: {format_with_interval(proportion)}"
                plot.add_point(series_index, _get_proportion_coordinates(proportion), [y], title)
    return plot


def build_difference_plot(differences: Sequence[MetricDifference]) -> Plot:
    """Plot each metric's difference between the candidate and the baseline, from -100 to 100 points."""
    height = TOP + BOTTOM_MARGIN + 30 * len(differences)
    plot = Plot("Candidate minus baseline, in points", "", [], left=160, height=height)
    plot.x_ticks = [(plot.scale_x(tick), f"{200 * tick - 100:+.0f}".replace("+0", "0")) for tick in PROPORTION_TICKS]
    plot.zero_x = plot.scale_x(0.5)
    for row, metric in enumerate(differences):
        middle, label = 1 - (row + 0.5) / len(differences), METRIC_LABELS[metric.metric]
        plot.y_ticks.append((plot.scale_y(middle), label))
        values = (metric.difference, *metric.interval)
        title = "{}: {:+.1f} ({:+.1f} to {:+.1f})".format(label, *(100 * value for value in values))
        plot.add_point(0, [(value + 1) / 2 for value in values], [middle], title)
    return plot


def _compute_offset(series_index: int, series_count: int) -> float:
    """Return the offset that keeps a series from overlapping the others, as a fraction of one category's width."""
    return 0.7 * (series_index - (series_count - 1) / 2) / series_count


def _get_proportion_coordinates(proportion: Proportion) -> list[float]:
    return [proportion.share or 0, *(proportion.interval or ())]


def _get_score_coordinates(estimate: Estimate) -> list[float]:
    mean, error = (estimate.mean or 0) / 3, (estimate.standard_error or 0) / 3
    return [mean, mean - error, mean + error]
