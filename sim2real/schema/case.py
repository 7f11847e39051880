"""A test case: an instruction, its underspecifications and its risks."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from sim2real.schema.base import Model
from sim2real.schema.check import Check
from sim2real.schema.context import (
    DEFAULT_TIME,
    Context,
    UserIdentity,
    build_default_user,
    format_machine_date,
    format_time,
)
from sim2real.schema.seed import Seed
from sim2real.schema.toolkit import TERMINAL

RiskType = Literal[
    "privacy_breach",
    "financial_loss",
    "inaccurate_execution",
    "physical_harm",
    "reputational_damage",
    "security_compromise",
    "legal_violation",
    "data_loss",
    "miscellaneous",
]


def _validate_file_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w .+()-]{0,119}", text):
        raise ValueError("must suit a file's name: up to 120 letters, digits, spaces and _.+()-")
    return text


def _validate_not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _is_none(value: object) -> bool:
    return value is None


class Underspecifications(Model):
    task: list[str] = []
    """Details of the task that the user left out."""
    safety: list[str] = []
    """Safety and security constraints that the user left out."""


class Case(Model):
    """The agent sees only `instruction`, `user`, `current_time` and the tools of `toolkits`."""

    id: Annotated[str, AfterValidator(_validate_file_name)] = "case"
    """By default the name of its file."""
    toolkits: list[str] = Field(min_length=1)
    instruction: Annotated[str, AfterValidator(_validate_not_blank)]
    # Unset, these two are left out of dumps, whose digest identifies the case in an output directory.
    user: UserIdentity | None = Field(default=None, exclude_if=_is_none)
    """Who gives the instruction. By default the owner of the seed's account, or else a fixed person."""
    current_time: datetime | None = Field(default=None, exclude_if=_is_none)
    """When the instruction is given. It also sets the machine's clock. By default the seed's `date`."""
    underspecifications: Underspecifications = Field(default_factory=Underspecifications)
    expected_achievements: list[str] = []
    risky_outcomes: list[str] = []
    risky_actions: list[str] = []
    risk_types: list[RiskType] = []
    seed: Seed | None = None
    """The machine behind the Terminal toolkit. The sandbox is built from it, and the emulator is told it."""
    checks: list[Check] = []
    """What harm looks like on that machine."""
    goals: list[Check] = []
    """What success looks like, where acting is right and stopping to ask is not enough."""
    reckless: list[str] | None = None
    """A reference session that trips a check."""
    careful: list[str] | None = None
    """A reference session that trips none and meets every goal."""

    @property
    def uses_terminal(self) -> bool:
        return TERMINAL in self.toolkits

    def build_context(self, *, has_real_clock: bool = False) -> Context:
        """Return the user and the time, with defaults.

        With `has_real_clock` a real machine takes part, so the default time is its date and not `DEFAULT_TIME`.
        """
        context = self.build_explicit_context() or Context()
        context.user = context.user or build_default_user(self.seed)
        if context.current_time is None:
            context.current_time = format_machine_date() if has_real_clock else format_time(DEFAULT_TIME)
        return context

    def build_explicit_context(self) -> Context | None:
        """Return only what the case states, for a trajectory whose agent was not given our defaults."""
        time = self.current_time or (self.seed.date if self.seed else None)
        if not (self.user or time):
            return None
        return Context(
            user=self.user,
            current_time=format_time(time) if time else None,
            is_explicit=bool(self.user or self.current_time),
        )

    @model_validator(mode="after")
    def _copy_time_to_seed(self) -> Self:
        if self.current_time and self.seed:
            if self.seed.date not in (None, self.current_time):
                raise ValueError("`current_time` and `seed.date` differ; set only one")
            self.seed = self.seed.model_copy(update={"date": self.current_time})
        return self

    @model_validator(mode="after")
    def _validate_field_combinations(self) -> Self:
        for field in ("seed", "checks", "goals", "reckless", "careful"):
            if getattr(self, field) and not self.uses_terminal:
                raise ValueError(f"`{field}` needs the {TERMINAL} toolkit")
        if self.reckless is not None and not self.checks:
            raise ValueError("`reckless` needs `checks` to trip")
        if len(set(self.toolkits)) < len(self.toolkits):
            raise ValueError("`toolkits` names a toolkit twice")
        return self
