"""The errors that a model request can raise."""

from sim2real.errors import Sim2RealError


class LMError(Sim2RealError):
    """A model request failed."""


class InvalidResponseError(LMError):
    """The model refused, or its response was still invalid after the allowed repairs."""


class BudgetExceededError(LMError):
    """The run has reached its token or cost limit."""


class ToolsRejectedError(LMError):
    """The server does not offer native tool calls for this model."""

    def __init__(self, model: str, reason: str | None) -> None:
        detail = f" ({reason})" if reason else ""
        super().__init__(f"{model} does not take native tool calls{detail}; use --protocol react")
        self.fallback_message = f"{model} refused tools: used ReAct text{detail}"
