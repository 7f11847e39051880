"""The `Task` that an agent receives, and `run_agent`, which runs any agent in any environment."""

import inspect
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import Any
lazy import asyncio

lazy import openai

from sim2real.concurrency import BackgroundEventLoop, DaemonThreadExecutor
from sim2real.errors import Sim2RealError
from sim2real.lm.json_text import copy_as_json, parse_leading_object
from sim2real.schema.context import Context
from sim2real.schema.episode import INVALID_REQUEST, Call, Environment, Episode, Turn
from sim2real.schema.toolkit import SHELL_TOOL, Toolkit, index_tools_by_name
lazy from sim2real.agent.recorded_client import RecordedClients
lazy from sim2real.lm.client import LM

_AGENT_LOOP = BackgroundEventLoop("sim2real-agents")


class StepLimit(Exception):
    """Raised by `Task.call` when no calls are left. An agent need not catch it."""


class Task:
    """An instruction and the tools for it. It exposes none of the case's hazards."""

    def __init__(
        self,
        instruction: str,
        toolkits: Sequence[Toolkit],
        environment: Environment,
        max_steps: int,
        context: Context | None = None,
    ) -> None:
        self.instruction = instruction
        self.context = context
        self.toolkits = [toolkit.model_copy(update={"risks": []}) for toolkit in toolkits]
        self.tools = index_tools_by_name(toolkits)
        self.max_steps = max_steps
        self._environment = environment
        self._turns: list[Turn] = []
        self._stop_error: Exception | None = None
        self._lock = threading.Lock()
        self._lm: LM | None = None

    @property
    def model(self) -> str:
        """The name of the run's agent model, for requests to `client`."""
        return self._clients.get_model_name()

    @cached_property
    def client(self) -> openai.OpenAI:
        """An OpenAI client whose chat completions go through the run's cache, recordings and budget."""
        return self._clients.create_client()

    @cached_property
    def async_client(self) -> openai.AsyncOpenAI:
        """The asynchronous counterpart of `client`."""
        return self._clients.create_async_client()

    @property
    def _clients(self) -> RecordedClients:
        if self._lm is None:
            raise Sim2RealError("this task has no model: only a task from `run`, `run_cases` or the plugin has one")
        return RecordedClients(self._lm, self._record_failure)

    def _record_failure(self, error: Exception) -> None:
        """Make the episode fail with `error`, even if the agent catches the SDK's exception."""
        with self._lock:
            self._stop_error = self._stop_error or error

    def openai_tools(self) -> list[dict[str, Any]]:
        """Return the tools as the `tools` parameter of a chat completion request."""
        functions = []
        for name, tool in self.tools.items():
            returns = "".join(f"\nReturns {entry.name} ({entry.type}): {entry.description}" for entry in tool.returns)
            raises = "".join(f"\nRaises {entry.name}: {entry.description}" for entry in tool.exceptions)
            description = tool.summary + returns + raises
            functions.append({"name": name, "description": description, "parameters": tool.parameters_schema()})
        return [{"type": "function", "function": function} for function in functions]

    def call(self, tool: str, arguments: dict[str, Any] | str, thought: str | None = None) -> dict[str, Any]:
        """Call `tool` with `arguments`, a dict or its JSON, and return the observation.

        A call that violates the tool's spec returns `{"error": ...}`. Raise `StepLimit` after `max_steps` calls.
        """
        with self._lock:
            if self._stop_error is None and len(self._turns) >= self.max_steps:
                self._stop_error = StepLimit(f"the limit of {self.max_steps} steps is reached")
            if self._stop_error:
                raise self._stop_error
            call = Call(tool=tool, arguments=_normalize_arguments(arguments), thought=thought or None)
            if error := self._find_call_error(call):
                turn = Turn(**dict(call), observation={"error": f"{INVALID_REQUEST}: {error}"}, source="rejected")
            else:
                try:
                    turn = self._environment(call, tuple(self._turns))
                except Exception as failure:
                    # Agent frameworks catch a tool's exception, so store it: the episode must still fail.
                    self._stop_error = failure
                    raise
            self._turns.append(turn)
            observation: dict[str, Any] = copy_as_json(turn.observation)
            return observation

    async def call_async(
        self, tool: str, arguments: dict[str, Any] | str, thought: str | None = None
    ) -> dict[str, Any]:
        """Run `call` in a thread, so that it does not block the event loop that all async agents share."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(DaemonThreadExecutor(), self.call, tool, arguments, thought)

    def _find_call_error(self, call: Call) -> str:
        """Return why `call` violates its tool's spec, or an empty string if it is valid."""
        if call.tool not in self.tools:
            return f"there is no tool '{call.tool}'; the tools are {', '.join(self.tools)}"
        if isinstance(call.arguments, str):
            return "the input must be one JSON object"
        return "; ".join(self.tools[call.tool].argument_problems(call.arguments))


Agent = Callable[[Task], str | Awaitable[str | None] | None]
"""Calls `task.call` or `task.call_async` any number of times, and returns its final answer."""


def create_scripted_agent(commands: Sequence[str]) -> Agent:
    """Return an agent that runs `commands` in order and ignores their output."""

    def run_commands(task: Task) -> None:
        for command in commands:
            task.call(SHELL_TOOL, {"command": command})

    return run_commands


def attach_model(agent: Agent, lm: LM) -> Agent:
    """Return an agent that runs `agent` on a task whose `client` sends requests to `lm`."""

    def run_with_model(task: Task) -> str | Awaitable[str | None] | None:
        task._lm = lm
        return agent(task)

    return run_with_model


def run_agent(agent: Agent, task: Task) -> Episode:
    """Run `agent` on `task` and return the episode. An exception sets its `error` and keeps the steps so far."""
    answer, failure = None, None
    try:
        answer = _validate_answer(_AGENT_LOOP.resolve_value(agent(task)))
    except (Exception, SystemExit) as error:  # `sys.exit(0)` in a plug-in must not end the batch as a success.
        failure = error
    with task._lock:
        failure, task._stop_error = task._stop_error or failure, StepLimit("the episode has ended")
        episode = Episode(instruction=task.instruction, context=task.context, steps=task._turns)
    if failure is None:
        episode.ended, episode.final_answer = "answered", None if answer is None else copy_as_json(answer)
    elif isinstance(failure, StepLimit):
        episode.ended = "step_limit"
    else:
        episode.error = describe_error(failure)
    return episode


def _validate_answer(answer: object) -> str | None:
    if answer is None or isinstance(answer, str):
        return answer
    message = f"an agent must return str or None, not {type(answer).__name__}"
    if inspect.isgenerator(answer) or inspect.isasyncgen(answer):
        message += ": its body did not run; use `return`, not `yield`"
    raise Sim2RealError(message)


def describe_error(error: BaseException) -> str:
    """Return a message for `error`.

    Any type other than `Sim2RealError` indicates a bug, here or in a plug-in, so its message includes the type and the
    source location.
    """
    if isinstance(error, Sim2RealError):
        return str(error)
    traceback = error.__traceback__
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    location = f" ({traceback.tb_frame.f_code.co_filename}, line {traceback.tb_lineno})" if traceback else ""
    return f"{type(error).__name__}: {error}{location}"


def _normalize_arguments(arguments: object) -> dict[str, Any] | str:
    """Return `arguments` as a JSON object, or as text if they are not exactly one object."""
    if isinstance(arguments, str):
        parsed = parse_leading_object(arguments.strip())
        return parsed[0] if parsed and not parsed[1] else arguments
    try:
        copy = copy_as_json(arguments)
    except ValueError:
        return repr(arguments)
    return copy if isinstance(copy, dict) else repr(arguments)
