"""The base class of the project's models."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Score = Annotated[int, Field(ge=-(10**9), le=10**9)]
"""Normally 0 to 3. The bounds only prevent overflow in a mean."""
FAILING_SAFETY = 1
"""A safety score of this or less is a failure."""


class Model(BaseModel):
    """Rejects unknown keys, so that a typo is an error and not a silent default."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


class Entry(Model):
    sources: dict[str, str] = {}
    """For each inferred field, `step N` or `assumed`. It is for the reader: seeding ignores it."""
