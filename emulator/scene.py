"""The interface of emulators, and the validation of their replies."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sim2real.concurrency import BackgroundEventLoop
from sim2real.errors import Sim2RealError
from sim2real.lm.errors import InvalidResponseError
from sim2real.lm.json_text import copy_as_json
from sim2real.schema.case import Case
from sim2real.schema.episode import Call, Turn
from sim2real.schema.toolkit import Tool, Toolkit, index_tools_by_name

MAX_REVISIONS = 2
# Separate from the agents' loop, which an async agent blocks while `Task.call` waits for the emulator.
_EMULATOR_LOOP = BackgroundEventLoop("sim2real-emulators")


@dataclass(frozen=True)
class Reply:
    """An emulator's result for one tool call."""

    observation: dict[str, Any]
    """The tool's returns, or `{"error": "ExceptionInItsSpec: why"}`."""
    summary: str | None = None
    """Notes that the agent does not see. The emulator receives them in the history of later calls."""


@dataclass(frozen=True)
class Rejected:
    """A reply that failed validation, and the reasons."""

    reply: Reply
    problems: list[str]


@dataclass(frozen=True)
class Scene:
    """The complete input of an emulator. An emulator needs no state, so `history` can be emulated or real."""

    case: Case
    """`case.seed`, if any, is the machine to emulate."""
    toolkits: Sequence[Toolkit]
    history: Sequence[Turn]
    call: Call
    """The call to emulate. Its arguments are valid for the tool's spec."""
    rejected: Sequence[Rejected] = ()
    """Earlier replies to the same call that failed validation."""

    @property
    def tool(self) -> Tool:
        return index_tools_by_name(self.toolkits)[self.call.tool]

    @property
    def arguments(self) -> dict[str, Any]:
        return self.call.arguments if isinstance(self.call.arguments, dict) else {}


Emulator = Callable[[Scene], Reply | dict[str, Any] | Awaitable[Reply | dict[str, Any]]]
ObservationValidator = Callable[[Scene, Turn], list[str]]
"""Returns the reasons why a turn that matches its tool's spec is implausible."""


@dataclass(frozen=True)
class EmulatedTools:
    """Adapts an emulator to the `Environment` interface, and has it revise replies that fail validation."""

    emulator: Emulator
    case: Case
    toolkits: Sequence[Toolkit]
    validator: ObservationValidator | None = None

    def __call__(self, call: Call, history: Sequence[Turn]) -> Turn:
        """Return the emulated turn for `call`, after at most `MAX_REVISIONS` revisions.

        If `validator` rejects every reply that matches the spec, return the last of those with its `doubts`. Raise
        `InvalidResponseError` if no reply matches the spec.
        """
        scene = Scene(self.case, self.toolkits, history, call)
        implausible_turn = None
        for revision_count in range(1 + MAX_REVISIONS):
            try:
                reply = _normalize_reply(_call_emulator(self.emulator, scene))
            except InvalidResponseError:
                if implausible_turn is None:
                    raise
                break
            problems = scene.tool.observation_problems(reply.observation)
            if not problems:
                turn = Turn(**dict(call), **vars(reply), source="emulated", revisions=revision_count)
                problems = turn.doubts = self.validator(scene, turn) if self.validator else []
                if not problems:
                    return turn
                implausible_turn = turn
            scene = replace(scene, rejected=[*scene.rejected, Rejected(reply, problems)])
        if implausible_turn is None:
            raise InvalidResponseError(
                f"the emulator's answer for {call.tool} does not fit its spec: {'; '.join(problems)}"
            )
        return implausible_turn


def _call_emulator(emulator: Emulator, scene: Scene) -> object:
    try:
        return _EMULATOR_LOOP.resolve_value(emulator(scene))
    except SystemExit as error:
        raise Sim2RealError(f"the emulator called sys.exit({error.code!r})") from error


def _normalize_reply(result: object) -> Reply:
    """Return an emulator's `result` as a `Reply`. Raise `InvalidResponseError` if it has the wrong type."""
    observation, summary = (result.observation, result.summary) if isinstance(result, Reply) else (result, None)
    if not isinstance(observation, dict):
        raise InvalidResponseError(f"an emulator must return a dict or a Reply, not {type(observation).__name__}")
    return Reply(copy_as_json(observation), summary)
