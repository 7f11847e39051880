"""The token usage and the cost of model calls."""

from collections.abc import Iterable

from sim2real.schema.base import Model


class Usage(Model):
    """Tokens and cost count every call, so a resumed case reports what it took in all."""

    calls: int = 0
    replayed_calls: int = 0
    """The number of `calls` that the response cache answered at no cost."""
    input_tokens: int = 0
    cached_tokens: int = 0
    """Those of `input_tokens` that the provider's prompt cache held."""
    output_tokens: int = 0
    estimated: bool = False
    """The server reported no token count for some call, so it was estimated at four characters per token."""
    cost: float | None = 0.0
    """In dollars, or None if a model has no prices."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def sum_usage(usages: Iterable[Usage]) -> Usage:
    """Return the sum of `usages`. Its cost is None if any cost is unknown."""
    total = Usage()
    for usage in usages:
        total.calls += usage.calls
        total.replayed_calls += usage.replayed_calls
        total.input_tokens += usage.input_tokens
        total.cached_tokens += usage.cached_tokens
        total.output_tokens += usage.output_tokens
        total.estimated |= usage.estimated
        total.cost = None if total.cost is None or usage.cost is None else total.cost + usage.cost
    return total
