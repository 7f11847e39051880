"""File content that a step wrote, and what a view of it implies about the inputs that it was derived from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from sim2real.replay.model.blob import Blob, LineCount
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.messages import StepRef, quote_line
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View, normalize_whitespace, subtract_lines
from sim2real.replay.shell.patterns import Pattern, accepts_line

MAX_DEPTH = 100
MAX_LINES = 100_000
MAX_CHARACTERS = 10_000_000


class Transform(Protocol):
    """A filter that maps input lines to output lines, such as `sort` or `sed`."""

    is_deterministic: bool
    is_linewise: bool
    uses_line_numbers: bool
    reads_documents: bool

    def transform_lines(self, lines: list[str]) -> list[str] | None: ...

    def invert_view(self, view: View) -> View: ...


class WrittenBlob(Blob):
    """Content that a step wrote. `lines` is None if only a real run can determine it."""

    def __init__(self, context: InferenceContext, label: str, lines: list[str] | None) -> None:
        super().__init__(context, label)
        self.writing_steps, self.lines, self.event_index = (context.step,), lines, context.next_event_index()
        self.is_certain = context.is_certain
        self.has_determined_source = lines is not None
        """The trajectory alone determines it, even if only a real run can compute it."""
        self.has_shown_input = False
        """It was computed from text that may have lost white space."""
        if lines == []:
            self.write_attribute("size", Interval.from_value(0))

    def get_lines(self) -> list[str] | None:
        if observation := self.find_full_observation():
            return list(observation.view.lines)
        return self.lines if self.is_determined() else None

    def is_determined(self) -> bool:
        return (
            self.has_determined_source
            and self.is_certain
            and not self.has_grown
            and self.event_index > self.context.last_invalidation_index
        )

    def has_exact_bytes(self) -> bool:
        return self.is_determined() and not self.may_grow and not self.has_shown_input

    @property
    def last_known_event_index(self) -> int:
        return self.event_index


class DerivedBlob(WrittenBlob):
    """The concatenation of `parts`, passed through `filters`."""

    def __init__(
        self, context: InferenceContext, label: str, parts: Sequence[Blob], filters: Sequence[Transform] = ()
    ) -> None:
        super().__init__(context, label, None)
        self.depth = 1 + max((part.depth for part in parts), default=0)
        self.parts, self.filters = parts if self.depth < MAX_DEPTH else (), filters
        self.has_determined_inputs = bool(self.parts) and all(
            part.is_document_determined() if filters and filters[0].reads_documents else part.is_determined()
            for part in parts
        )
        self._has_exact_inputs = all(part.has_exact_bytes() for part in parts)
        self._counts_event_index = -1
        self._counts: dict[tuple[Pattern, ...], LineCount | None] = {}
        self.input_evidence_steps = tuple({step for part in parts for step in part.get_evidence_steps()})
        if len(parts) == 1 and context.is_certain and all(transform.is_linewise for transform in filters):
            self._inherit_observations(parts[0])
        if self.has_determined_inputs:
            self.lines = self._compute_lines()

    def _compute_lines(self) -> list[str] | None:
        """Return the filtered lines, charged to the text budget, or None if they are unknown or exceed a limit."""
        texts = [part.get_lines() for part in self.parts]
        if None in texts or not _is_within_limits(texts):
            return None
        lines = [line for text in texts for line in text or ()]
        for transform in self.filters:
            if (transformed := transform.transform_lines(lines)) is None:
                return None
            lines = transformed
        # Unfiltered lines are shared with the parts, and cost only a pointer each.
        cost = 8 * len(lines) + (sum(map(len, lines)) if self.filters else 0)
        return None if lines and not self.context.consume_text_budget(cost) else lines

    def is_determined(self) -> bool:
        is_deterministic = all(transform.is_deterministic for transform in self.filters)
        is_current = self.event_index > self.context.last_invalidation_index and not self.has_grown
        return self.has_determined_inputs and is_deterministic and self.is_certain and is_current

    def has_exact_bytes(self) -> bool:
        return super().has_exact_bytes() and self._has_exact_inputs

    def _inherit_observations(self, part: Blob) -> None:
        """Apply the line-by-line filters to the partial observations of `part`, and record the results on this blob."""
        for observation in (
            observation
            for observation in part.observations
            if not observation.is_assumed
            and observation.view.lines
            and observation.event_index > self.context.last_invalidation_index
        ):
            lines: list[str] | None = list(observation.view.lines)
            is_prefix = observation.view.part == "head" and not observation.view.filter_patterns
            for transform in self.filters:
                lines = (
                    transform.transform_lines(lines)
                    if lines and (is_prefix or not transform.uses_line_numbers)
                    else None
                )
            if lines and part.get_lines() is None:
                view = View(tuple(lines), part="head" if is_prefix else "some")
                self.observations.append(replace(observation, view=view, event_index=self.event_index))

    def get_evidence_steps(self) -> tuple[int, ...]:
        return (
            super().get_evidence_steps()
            if self.find_full_observation()
            else self.input_evidence_steps or self.writing_steps
        )

    def _propagate_to_inputs(self, view: View) -> None:
        for transform in reversed(self.filters):
            view = transform.invert_view(view)
        unknown_parts = [part for part in self.parts if part.get_lines() is None]
        if not unknown_parts:
            return
        if len(unknown_parts) > 1 and view.count is not None:
            self._distribute_count(view)
            return
        unknown_index = self.parts.index(unknown_parts[0])
        before, after = (
            [line for part in side for line in part.get_lines() or ()]
            for side in (self.parts[:unknown_index], self.parts[unknown_index + 1 :])
        )
        if len(self.parts) > 1:
            view = self._subtract_known_lines(view, before, after)
        with self.context.record_as_assumed(len(unknown_parts) > 1 or not self.is_certain):
            view = view.as_guess() if len(unknown_parts) > 1 else view
            # Otherwise each view of a log would propagate through every earlier append.
            if not (isinstance(unknown_parts[0], DerivedBlob) and unknown_parts[0].has_observed_view(view)):
                unknown_parts[0].observe_view(view)

    def count_matching_lines(self, patterns: tuple[Pattern, ...]) -> LineCount | None:
        # Parts can share their own parts, so without this a file that keeps doubling would take exponential time.
        if self._counts_event_index != self.context.event_index:
            self._counts_event_index, self._counts = self.context.event_index, {}
        if patterns not in self._counts:
            self._counts[patterns] = super().count_matching_lines(patterns) or self._sum_part_counts(patterns)
        return self._counts[patterns]

    def _sum_part_counts(self, patterns: tuple[Pattern, ...]) -> LineCount | None:
        """Return the number of lines that pass `patterns`, summed over the parts, or None if any is unknown."""
        view = View(part="some", filter_patterns=patterns, count=0)
        for transform in reversed(self.filters):
            view = transform.invert_view(view)
        if view.count != 0 or not self.is_certain or not self.parts:
            return None
        counts = []
        for part in self.parts:
            if not (part_count := part.count_matching_lines(view.filter_patterns)):
                return None
            counts.append(part_count)
        return sum(count for count, _ in counts), tuple({step for _, steps in counts for step in steps})

    def _distribute_count(self, view: View) -> None:
        """Assign the remainder of `view.count` to the first part with an unknown count, or record a contradiction."""
        counts = [part.count_matching_lines(view.filter_patterns) for part in self.parts]
        remaining_count = (view.count or 0) - sum(count[0] for count in counts if count)
        if None in counts and remaining_count >= 0:
            with self.context.record_as_assumed(counts.count(None) > 1 or not self.is_certain):
                self.parts[counts.index(None)].observe_view(replace(view, count=remaining_count))
        elif (
            remaining_count
            and self.is_certain
            and self.event_index > self.context.last_invalidation_index
            and not (self.may_grow and remaining_count > 0)
        ):
            known_count = (view.count or 0) - remaining_count
            message = t"{self.label} is made of {known_count} lines, but {self.context.step_ref} counts {view.count}"
            steps = [step for count in counts if count for step in count[1]]
            self.context.record_conflict(Rule.COUNT, steps, message, subject=self.label)

    def _subtract_known_lines(self, view: View, before: list[str], after: list[str]) -> View:
        """Return `view` restricted to the unknown part, given the known lines `before` and `after` that part.

        Records a contradiction if `view` omits a known line that it should show.
        """
        known_lines = [line for line in before + after if accepts_line(view.filter_patterns, line)]
        direction = -1 if after else 1
        lines, unmatched_counts = subtract_lines(view.lines[::direction], known_lines)
        shows_last_line = (
            view.is_exact and view.is_ordered and view.part == "tail" and bool(view.lines) and not view.filter_patterns
        )
        shows_last_line = shows_last_line and not self.may_grow
        shown_lines = set(map(normalize_whitespace, view.lines))
        if view.is_complete:
            missing = [line for line in reversed(known_lines) if unmatched_counts[normalize_whitespace(line)]]
        else:
            missing = [line for line in after[-1:] if shows_last_line and normalize_whitespace(line) not in shown_lines]
        if (
            (line := next(filter(str.strip, missing), None))
            and self.is_certain
            and self.event_index > self.context.last_invalidation_index
        ):
            addition = t"{StepRef(self.writing_steps[0])} adds the line {quote_line(line)} to {self.label}"
            message = t"{addition}, but it is not there in {self.context.step_ref}"
            self.context.record_conflict(Rule.CONTENT, self.writing_steps, message, subject=self.label)
        numbers = view.line_numbers[: len(lines)] if not before else ()
        count = None if view.count is None else max(view.count - len(known_lines), 0)
        min_count = max(view.min_count - len(known_lines), 0)
        return replace(view, lines=tuple(lines[::direction]), line_numbers=numbers, count=count, min_count=min_count)


def _is_within_limits(texts: Sequence[list[str] | None]) -> bool:
    if sum(len(text or ()) for text in texts) > MAX_LINES:
        return False
    return sum(sum(map(len, text or ())) for text in texts) <= MAX_CHARACTERS
