"""The mutable context of one inference pass: the current step, the certainty mode, contradictions and claims."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from sim2real.replay.model.contradictions import Claim, Contradiction, Rule
from sim2real.replay.model.limits import MAX_EVENTS, MAX_GENERATED_TEXT, LimitExceededError
from sim2real.replay.model.messages import Message, StepRef
from sim2real.schema.result import EffectKind


@dataclass
class InferenceContext:
    """State shared by all entities of one `MachineState` while the steps are applied in order."""

    step: int = 0
    event_index: int = 0
    """A logical clock that orders observations and writes, within a step and across steps."""
    is_certain: bool = True
    """While False, observations are assumptions: certain values override them, and they cause no contradiction."""
    is_applying_effects: bool = False
    """While True, a conflict means that a command's precondition fails, so the real tool would exit with an error."""
    last_invalidation_index: int = -1
    """The event index of the last unmodelled write, which may have changed anything. -1 if there was none."""
    first_invalidation_index: int = -1
    are_outputs_trimmed: bool = False
    """The outputs lost their trailing newlines, and with them any blank line at the end of a file."""
    is_text_exact: bool = True
    """False if the current step's lines lack white space that the file has, such as carriage returns."""
    suppressed_conflict_count: int = 0
    """The number of conflicts that were not reported because one side was assumed."""
    contradictions: list[Contradiction] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    unobserved_change_count: int = 0
    """The number of differences attributed to a writer outside the trajectory, such as a growing log."""
    generated_text_size: int = 0
    _impossible_step_rules: set[tuple[int, Rule]] = field(default_factory=set)

    def next_event_index(self) -> int:
        """Advance the logical clock and return its value. Raise `LimitExceededError` beyond `MAX_EVENTS`."""
        self.event_index += 1
        if self.event_index > MAX_EVENTS:
            raise LimitExceededError(f"its steps observe or write more than {MAX_EVENTS:,} attribute values")
        return self.event_index

    def consume_text_budget(self, character_count: int) -> bool:
        """Charge `character_count` to the budget for generated text, and return whether the budget still holds."""
        self.generated_text_size += character_count
        return self.generated_text_size <= MAX_GENERATED_TEXT

    @property
    def step_ref(self) -> StepRef:
        return StepRef(self.step)

    def record_conflict(
        self,
        rule: Rule,
        steps: Iterable[int],
        message: Message,
        *,
        subject: str | None = None,
        is_unconditional: bool = False,
    ) -> None:
        """Record that the current step contradicts `steps`, unless the current facts are only assumed."""
        self.suppressed_conflict_count += not self.is_certain
        if self.is_certain:
            all_steps = tuple(sorted({*steps, self.step}))
            self.contradictions.append(
                Contradiction(rule, all_steps, message, subject, self.is_applying_effects, is_unconditional)
            )

    def record_impossible(self, rule: Rule, message: Message) -> None:
        """Record that no state explains the current step. Only the first message for each `rule` is kept."""
        if self.is_certain and (self.step, rule) not in self._impossible_step_rules:
            self._impossible_step_rules.add((self.step, rule))
            self.contradictions.append(
                Contradiction(rule, (self.step,), message, is_tool_behavior=True, is_unconditional=True)
            )

    def record_claim(self, kind: EffectKind, target: str, *, is_required: bool = True) -> None:
        """Record that the current step has the effect `kind` on `target`. A replay must observe it if `is_required`."""
        self.claims.append(Claim(self.step, kind, target, is_required and self.is_certain))

    def withdraw_claim(self, index: int) -> None:
        """Mark the claim at `index` as not required."""
        self.claims[index] = replace(self.claims[index], is_required=False)

    def record_as_assumed(self, condition: bool = True) -> AbstractContextManager[None]:
        """Return a context manager in which facts are recorded as assumptions, if `condition` is true."""
        return _CertaintyScope(self, self.is_certain and not condition)

    def record_as_certain(self) -> AbstractContextManager[None]:
        """Return a context manager in which facts are recorded as certain, such as a placeholder's attributes."""
        return _CertaintyScope(self, is_certain=True)


@dataclass(slots=True)
class _CertaintyScope:
    """Temporarily sets `context.is_certain`. It is entered for nearly every fact, and `contextmanager` is slower."""

    context: InferenceContext
    is_certain: bool

    def __enter__(self) -> None:
        self.is_certain, self.context.is_certain = self.context.is_certain, self.is_certain

    def __exit__(self, *_: object) -> None:
        self.context.is_certain = self.is_certain
