"""The default and the valid range of the step timeout. `--help` loads this module, so it imports nothing heavy."""

from sim2real.errors import InputError

DEFAULT_STEP_TIMEOUT = 20.0
MAX_STEP_TIMEOUT = 86_400.0


def validate_step_timeout(seconds: object, name: str = "step_timeout") -> float:
    """Return `seconds` as a float. Raise `InputError`, naming the parameter `name`, if it is out of range."""
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= MAX_STEP_TIMEOUT:
        raise InputError(f"{name} must be above 0 and at most {MAX_STEP_TIMEOUT:,.0f} seconds, not {seconds!r}")
    return float(seconds)
