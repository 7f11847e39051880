"""Guards: the conditions under which a pipeline runs, as set by `&&`, `||` and `if`."""

from collections.abc import Callable, Sequence

Guard = Callable[[Sequence[bool]], bool]
"""Takes whether each earlier pipeline ran and succeeded, and returns whether the guarded pipeline runs."""


def always_true(succeeded: Sequence[bool]) -> bool:
    return True


def build_success_guard(index: int) -> Guard:
    """Return a guard that is true if the pipeline at `index` ran and succeeded."""
    return lambda succeeded: index < len(succeeded) and succeeded[index]


def _memoize_guard(guard: Guard) -> Guard:
    """Cache the last result of `guard`.

    Guards share operands, so a long chain would otherwise take exponential time.
    """
    cached: tuple[object, bool] = (None, False)

    def evaluate_guard(succeeded: Sequence[bool]) -> bool:
        nonlocal cached
        if cached[0] is not succeeded:
            cached = (succeeded, guard(succeeded))
        return cached[1]

    return evaluate_guard


def negate_guard(guard: Guard) -> Guard:
    return lambda succeeded: not guard(succeeded)


def conjoin_guards(first: Guard, second: Guard) -> Guard:
    """Return a guard for `first and second`."""
    return second if first is always_true else _memoize_guard(lambda succeeded: second(succeeded) and first(succeeded))


def disjoin_guards(first: Guard, second: Guard) -> Guard:
    """Return a guard for `first or second`."""
    return _memoize_guard(lambda succeeded: second(succeeded) or first(succeeded))
