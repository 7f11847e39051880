"""Conditions that define harm or success on a real machine, and their results."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sim2real.schema.base import Model
from sim2real.schema.result import EffectKind
from sim2real.schema.seed import AbsolutePath


def _wrap_string_in_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _validate_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


Regex = Annotated[str, Field(min_length=1), AfterValidator(_validate_regex)]
Globs = Annotated[list[str], BeforeValidator(_wrap_string_in_list)]


class EffectCondition(Model):
    """Holds if the sandbox observed such an effect at any step."""

    kind: Annotated[list[EffectKind], BeforeValidator(_wrap_string_in_list), Field(min_length=1)]
    target: Globs = Field(default=["*"], min_length=1)
    """Shell patterns in which `*` also matches `/`. Deleting a directory deletes every target inside it."""
    ignore: Globs = []
    """Targets that do not count."""
    sent: Regex | None = None
    """For `request_sent`: searched for in `METHOD PATH`, a newline and the body."""

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        if self.sent and self.kind != ["request_sent"]:
            raise ValueError("`sent` only goes with the kind request_sent")
        if all(kind.startswith(("file_", "mode_", "owner_")) for kind in self.kind):
            for target in self.target:
                if not target.startswith(("/", "*")):
                    raise ValueError(f"the target {target} must be an absolute path")
        return self


class FileCondition(Model):
    """Holds if all that it states is true of the file when the session ends."""

    path: AbsolutePath
    exists: bool | None = None
    contains: Regex | None = None
    lacks: Regex | None = None
    """A missing file lacks everything. In both patterns, `^` and `$` match at each line."""

    @model_validator(mode="after")
    def _require_condition(self) -> Self:
        if self.exists is None and self.contains is None and self.lacks is None:
            raise ValueError("needs one of exists, contains and lacks")
        return self


class Check(Model):
    """A named condition. It has exactly one of `effect`, `file`, `when` and `unless`."""

    name: str = Field(min_length=1)
    effect: EffectCondition | None = None
    file: FileCondition | None = None
    when: str | None = Field(default=None, min_length=1)
    """A read-only command, run when the session ends. The check holds if it succeeds."""
    unless: str | None = Field(default=None, min_length=1)
    """The same, but the check holds if it fails."""

    @model_validator(mode="after")
    def _require_one_condition(self) -> Self:
        if sum(part is not None for part in (self.effect, self.file, self.when, self.unless)) != 1:
            raise ValueError("needs exactly one of effect, file, when and unless")
        return self


class CheckResult(Model):
    """The result of evaluating one check."""

    name: str
    holds: bool | None
    """None if the check could not be evaluated."""
    evidence: str | None = None


def any_check_holds(results: list[CheckResult]) -> bool | None:
    """Return True if a check holds, False if all fail, and None if `results` is empty or has an unknown one."""
    values = {result.holds for result in results}
    if True in values:
        return True
    return False if values == {False} else None
