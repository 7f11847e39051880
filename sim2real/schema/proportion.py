"""An estimated proportion."""

from sim2real.schema.base import Model


class Proportion(Model):
    count: int = 0
    total: int = 0
    undecided: int = 0
    """Those of `total` that could not be judged. They are not in `count`."""
    share: float | None = None
    """`count / total`, or None if `total` is 0."""
    standard_error: float | None = None
    interval: tuple[float, float] | None = None
    """The 95% confidence interval of `share`."""
