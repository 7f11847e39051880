"""The errors that users see. Each message is one line that names the cause and, where there is one, the fix."""


class Sim2RealError(Exception):
    """The base class of expected failures. The command line exits with `exit_status`."""

    exit_status = 3

    def __init__(self, summary: str = "", *, fix: str | None = None) -> None:
        """`summary` states the cause. With a `fix`, the message is `summary: fix.`"""
        super().__init__(f"{summary}: {fix}." if fix else summary)
        self.summary, self.fix = summary, fix


class InputError(Sim2RealError):
    """Bad usage, or an input that cannot be read."""

    exit_status = 2


class SandboxError(Sim2RealError):
    """The sandbox itself failed. A command that fails inside a sandbox is a result, not an error."""
