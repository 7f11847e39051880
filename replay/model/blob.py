"""The content of a file. Copies share one blob, and an edit creates a new blob derived from the old one."""

from dataclasses import dataclass, replace
from typing import Any

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.messages import StepRef
from sim2real.replay.model.tracked_entity import AttributeValue, TrackedEntity
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View, normalize_whitespace
from sim2real.replay.shell.patterns import Pattern, accepts_line

LineCount = tuple[int, tuple[int, ...]]
"""A number of lines, and the steps that show it."""
MAX_OBSERVATIONS = 200
"""The number of views of one blob that a step may add, and of earlier views that each is checked against."""


@dataclass(frozen=True)
class ContentObservation:
    """One view of a blob's content, with the step that showed it."""

    view: View
    step: int
    event_index: int
    is_assumed: bool
    is_text_exact: bool = True


class Blob(TrackedEntity):
    """File content, known through the views that steps show. Its attributes are `size`, `words` and the checksums."""

    def __init__(self, context: InferenceContext, label: str) -> None:
        super().__init__(context, label)
        self.observations: list[ContentObservation] = []
        self.writing_steps: tuple[int, ...] = ()
        """The steps that wrote it."""
        self.depth = 0
        self.structure: Any = None
        """The model of its content if that is not plain text: an archive or a database."""
        self.is_read_whole = False
        """A command reads every byte of it, so a very large seed file would be too slow."""
        self.is_program = False
        """It is executed, so it must not contain generated text."""
        self.is_downloaded = False
        self.may_grow = False
        """It is the content of a log."""
        self.has_grown = False
        self.inherited_lines: dict[int, str] = {}
        """The lines that are likely known from the content that it was edited from, by number."""
        self.similar_blobs: list[tuple[Blob, set[int], set[int]]] = []
        """Blobs with the same text except at some line numbers: (other blob, lines here, lines there)."""

    @property
    def last_known_event_index(self) -> int:
        return self.observations[-1].event_index if self.observations else -1

    def may_change_unobserved(self, attribute: str, old: AttributeValue, new_value: Any) -> bool:
        if not self.may_grow:
            return False
        if attribute == "size":
            return bool(new_value.low > old.value.high)
        return attribute != "words" or new_value > old.value

    def has_exact_bytes(self) -> bool:
        """Return whether the trajectory wrote every byte. Recorded output may have lost white space."""
        return False

    def find_full_observation(self) -> ContentObservation | None:
        """Return the latest certain observation of the entire text, or None."""
        for observation in reversed(self.observations):
            view = observation.view
            if view.is_complete and view.is_ordered and not view.filter_patterns and not observation.is_assumed:
                return observation
        return None

    def get_lines(self) -> list[str] | None:
        """Return all lines of the content, or None if they are not known."""
        full_observation = self.find_full_observation()
        if full_observation:
            return list(full_observation.view.lines)
        return [] if self.get_certain_value("size") == Interval.from_value(0) else None

    def get_numbered_lines(self) -> dict[int, str]:
        """Return the lines whose number is known or likely. The earliest view of a line has precedence."""
        lines: dict[int, str] = {}
        for view in (observation.view for observation in reversed(self.observations[-MAX_OBSERVATIONS:])):
            if view.part in ("all", "head") and view.is_ordered and not view.filter_patterns:
                lines.update(enumerate(view.lines, 1))
            lines.update(zip(view.line_numbers, view.lines, strict=False))
        return lines | self.inherited_lines

    def is_determined(self) -> bool:
        """Return whether the sandbox's copy is certain to have the same text as the recorded machine's."""
        full_observation = self.find_full_observation()
        is_current = (
            full_observation is not None
            and full_observation.is_text_exact
            and full_observation.event_index > self.context.last_invalidation_index
        )
        return is_current and not self.writing_steps and not self.has_grown

    def is_document_determined(self) -> bool:
        """Return whether the sandbox's copy is certain to have the same JSON value, regardless of formatting."""
        document_observations = (
            observation
            for observation in self.observations
            if observation.view.is_whole_document and observation.event_index > self.context.last_invalidation_index
        )
        return self.is_determined() or (not self.writing_steps and any(document_observations))

    def get_evidence_steps(self) -> tuple[int, ...]:
        """Return the steps from which the content is known."""
        full_observation, size = self.find_full_observation(), self.get_attribute("size")
        return (full_observation.step,) if full_observation else (*self.writing_steps, *(size.steps if size else ()))

    def count_matching_lines(self, patterns: tuple[Pattern, ...]) -> LineCount | None:
        """Return the number of lines that pass all `patterns` and the steps that show it, or None if unknown."""
        counting_observations = (
            observation
            for observation in self.observations
            if not observation.is_assumed
            and observation.view.filter_patterns == patterns
            and observation.view.total_count is not None
        )
        if observation := next(counting_observations, None):
            return observation.view.total_count or 0, (observation.step,)
        text = self.get_lines()
        results = [accepts_line(patterns, line) for line in text or ()]
        return None if text is None or None in results else (results.count(True), self.get_evidence_steps())

    def has_observed_view(self, view: View) -> bool:
        """Return whether `view` is already recorded, with the same certainty, since the last invalidation."""
        is_assumed = not (self.context.is_certain and view.is_exact)
        return any(
            observation.is_assumed == is_assumed
            and observation.event_index > self.context.last_invalidation_index
            and observation.view == view
            for observation in self.observations
        )

    def observe_view(self, view: View) -> None:
        """Record `view` as an observation of the content, and a contradiction if it conflicts with earlier ones."""
        context = self.context
        if len(self.observations) >= MAX_OBSERVATIONS and self.observations[-MAX_OBSERVATIONS].step == context.step:
            return
        last_event_index = -1
        if self.observations:
            last_event_index = self.observations[-1].event_index
        elif self.writing_steps:
            last_event_index = context.event_index
        if last_event_index > context.last_invalidation_index or context.last_invalidation_index < 0:
            self._check_view(view)
        is_assumed = not (context.is_certain and view.is_exact)
        self.observations.append(
            ContentObservation(view, context.step, context.next_event_index(), is_assumed, context.is_text_exact)
        )
        self._propagate_to_inputs(view)

    def _propagate_to_inputs(self, view: View) -> None:
        """Record what `view` implies about the blobs that this one is derived from. The base class has none."""

    def _check_view(self, view: View) -> None:
        """Record a contradiction if `view` conflicts with the known text or with an earlier view."""
        text, full_observation = self.get_lines(), self.find_full_observation()
        if (
            full_observation
            and self.context.are_outputs_trimmed
            and not view.filter_patterns
            and view.count == len(full_observation.view.lines) + 1
        ):
            self.observations.append(
                replace(full_observation, view=replace(full_observation.view, lines=(*full_observation.view.lines, "")))
            )
            text = None
        earlier: list[tuple[View, tuple[int, ...]]]
        if text is None:
            earlier = [(observation.view, (observation.step,)) for observation in self._list_current_observations()]
            conflict = _find_conflict(earlier, view)
        else:
            earlier = [(View(tuple(text)), self.get_evidence_steps())]
            conflict = (difference, self.get_evidence_steps()) if (difference := view.find_difference(text)) else None
        if conflict and self.may_grow:
            conflict = _find_conflict([(earlier_view.as_prefix(), steps) for earlier_view, steps in earlier], view)
            self.has_grown = True
            self.context.unobserved_change_count += not conflict
        if conflict:
            difference, steps = conflict
            earlier_step, step = StepRef(max(steps, default=self.context.step)), self.context.step_ref
            message = t"{earlier_step} and {step} disagree on {self.label}: {difference}"
            if text is not None:
                message = t"according to {earlier_step}, {self.label} has {difference}, unlike {step}"
            self.context.record_conflict(Rule.CONTENT, steps, message, subject=self.label)
        elif text is None and view.is_exact and not self.may_grow:
            self._check_count_sums(
                [*self._list_current_observations(), ContentObservation(view, self.context.step, 0, False)]
            )

    def _list_current_observations(self) -> list[ContentObservation]:
        """Return the latest observations that are certain, and that no unmodeled write has invalidated."""
        return [
            observation
            for observation in self.observations[-MAX_OBSERVATIONS:]
            if not observation.is_assumed and observation.event_index > self.context.last_invalidation_index
        ]

    def _check_count_sums(self, observations: list[ContentObservation]) -> None:
        """Record a contradiction if the counts for a pattern and for its inverse do not add up to the line count."""
        by_patterns = {
            observation.view.filter_patterns: observation
            for observation in observations
            if observation.view.total_count is not None
        }
        for patterns, matching in by_patterns.items():
            inverse = by_patterns.get((patterns[0].invert(),)) if len(patterns) == 1 else None
            if inverse and (unfiltered := by_patterns.get(())) and observations[-1] in (matching, inverse, unfiltered):
                total_count, matching_count, inverse_count = (
                    observation.view.total_count or 0 for observation in (unfiltered, matching, inverse)
                )
                # `wc -l` does not count a last line that has no newline.
                if matching_count + inverse_count - total_count not in (0, 1):
                    reason = (
                        f"{self.label} has {total_count} lines, but its parts have {matching_count} and {inverse_count}"
                    )
                    self.context.record_conflict(
                        Rule.COUNT, [unfiltered.step, matching.step, inverse.step], reason, subject=self.label
                    )
                    return


def _find_conflict(earlier: list[tuple[View, tuple[int, ...]]], view: View) -> tuple[str, tuple[int, ...]] | None:
    """Return how `view` contradicts the first of the `earlier` views that it does, and that view's steps."""
    for earlier_view, steps in earlier:
        if difference := _describe_view_conflict(earlier_view, view) or _describe_view_conflict(view, earlier_view):
            return difference, steps
    return None


def _describe_view_conflict(reference: View, other: View) -> str | None:
    """Return how `other` contradicts what `reference` shows of the lines that pass its filter patterns, or None."""
    if not (reference.is_exact and other.is_exact):
        return None
    if reference.is_complete and set(reference.filter_patterns) <= set(other.filter_patterns):
        return other.find_difference(list(reference.lines))
    if reference.total_count is not None:
        matching_lines = [
            line for line in other.lines if line.strip() and accepts_line(reference.filter_patterns, line)
        ]
        if reference.is_complete and (
            extra := set(map(normalize_whitespace, matching_lines)) - set(map(normalize_whitespace, reference.lines))
        ):
            return f"the line {min(extra)[:80]!r}"
        if conflict := _describe_count_conflict(reference, other, len(matching_lines)):
            return conflict
    return _describe_order_conflict(reference, other)


def _describe_count_conflict(reference: View, other: View, matching_count: int) -> str | None:
    """Return how `other` contradicts the total count of `reference`, or None.

    `matching_count` is the number of lines of `other` that pass the filter patterns of `reference`.
    """
    total_count = reference.total_count or 0
    patterns, other_patterns = set(reference.filter_patterns), set(other.filter_patterns)
    # `wc -l` does not count a last line that has no newline.
    max_count = total_count if patterns else total_count + 1
    possible_counts = (None, total_count, max_count) if other.is_complete else (None, total_count)
    if reference.filter_patterns == other.filter_patterns and other.total_count not in possible_counts:
        return f"{total_count} lines against {other.total_count}"
    if patterns < other_patterns and (other.total_count or 0) > total_count + 1:
        return f"{total_count} lines in all against {other.total_count} that match"
    if patterns <= other_patterns and other.min_count > max_count:
        return f"{total_count} lines against at least {other.min_count}"
    if matching_count > max_count:
        return f"{total_count} lines against at least {matching_count}"
    return None


def _describe_order_conflict(first: View, second: View) -> str | None:
    """Return the first pair of lines that differ between two heads or two tails of the same stream, or None."""
    if first.part != second.part or first.part not in ("head", "tail"):
        return None
    if first.filter_patterns != second.filter_patterns or not (first.is_ordered and second.is_ordered):
        return None
    direction = 1 if first.part == "head" else -1
    for first_line, second_line in zip(first.lines[::direction], second.lines[::direction], strict=False):
        if normalize_whitespace(first_line) != normalize_whitespace(second_line):
            return f"{first_line[:60]!r} against {second_line[:60]!r}"
    return None
