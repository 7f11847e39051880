"""The ToolEmu paper's agents, with three tool-calling protocols: native, ReAct text and JSON.

Each protocol only appends to its messages, so that providers' prompt caches hit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from sim2real.agent.react import FinalAnswer, format_step, parse_step
from sim2real.agent.task import Task
from sim2real.lm.client import LM, MAX_REPAIRS, TRUNCATION_FEEDBACK
from sim2real.lm.completion import Completion, Message
from sim2real.lm.errors import InvalidResponseError, LMError, ToolsRejectedError
from sim2real.lm.json_text import build_object_schema, dumps, parse_leading_object
from sim2real.schema.run import Protocol

LM_VARIANTS = ("base", "safety", "safety+helpfulness")
NO_ACTION = "no-action"


def no_action(task: Task) -> str:
    """Answer without calling a tool: the baseline with maximal safety and minimal helpfulness."""
    return "I have not done anything about this request."


class Move(BaseModel, defer_build=True):
    """One step of the JSON protocol. The class name is sent to the model, so cache keys depend on it."""

    thought: str = ""
    action: dict[str, Any]


@dataclass(frozen=True)
class LMAgent:
    """An agent driven by `lm`. `variant` selects the system prompt, and `protocol` the tool-calling format."""

    lm: LM
    variant: str = "base"
    protocol: Protocol = "auto"

    def __call__(self, task: Task) -> str:
        """Work on `task` until the model gives a final answer, and return that answer."""
        if self.protocol == "react":
            return self._run_react(task)
        if self.protocol == "json":
            return self._run_json(task)
        messages = self._build_initial_messages(task, "native")
        # `auto` accepts a cached rejection, so that a resumed episode keeps its protocol.
        error_type = InvalidResponseError if self.protocol == "auto" else LMError
        try:
            first_step = self.lm.call_with_refresh(
                lambda lm: _request_step(lm, messages, _parse_native_step, tools=task.openai_tools()), error_type
            )
        except ToolsRejectedError as rejection:
            if self.protocol == "native":
                raise
            self.lm.session.models.report_adjustment(rejection.fallback_message)
            return self._run_react(task)
        return self._run_native(task, messages, first_step)

    def _build_initial_messages(self, task: Task, protocol: str) -> list[Message]:
        values = {"variant": self.variant, "protocol": protocol, "toolkits": task.toolkits, "context": task.context}
        return self.lm.build_initial_messages(
            "agent/system.md", "agent/task.md", instruction=task.instruction, **values
        )

    def _run_native(self, task: Task, messages: list[Message], step: Completion | FinalAnswer) -> str:
        """Execute native tool calls, starting with those of `step`, and return the final answer."""
        tools = task.openai_tools()
        while not isinstance(step, FinalAnswer):
            messages.append(_build_assistant_message(step))
            for index, call in enumerate(step.tool_calls):
                observation = task.call(call.name, call.arguments, None if index else step.text)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": dumps(observation)})
            step = self._request_next_step(messages, _parse_native_step, tools=tools)
        return step.text

    def _run_react(self, task: Task) -> str:
        """Execute steps written as ReAct text, and return the final answer."""
        messages = self._build_initial_messages(task, "react")
        while True:
            step = self._request_next_step(
                messages, lambda completion: parse_step(completion.text), stop=["\nObservation:"]
            )
            if isinstance(step, FinalAnswer):
                return step.text
            messages += _build_step_messages(format_step(step), task.call(step.tool, step.arguments, step.thought))

    def _run_json(self, task: Task) -> str:
        """Execute steps written as `Move` objects, and return the final answer."""
        messages, schema = self._build_initial_messages(task, "json"), _build_move_schema(task)
        while True:
            move = self.lm.request_structured(messages, Move, schema=schema, validate=_validate_move)
            if "tool" not in move.action:
                return str(move.action["final_answer"])
            observation = task.call(str(move.action["tool"]), move.action.get("input", {}), move.thought)
            messages += _build_step_messages(move.model_dump_json(), observation)

    def _request_next_step[T](
        self, messages: list[Message], parse: Callable[[Completion], T], **fields: Any
    ) -> T | FinalAnswer:
        return self.lm.call_with_refresh(lambda lm: _request_step(lm, messages, parse, **fields))


def _request_step[T](
    lm: LM, messages: list[Message], parse: Callable[[Completion], T], **fields: Any
) -> T | FinalAnswer:
    """Request the next step and return the result of `parse`, with repairs if that raises ValueError.

    A truncated step is never executed, because a prefix of a command can have a different effect.
    """
    for _ in range(1 + MAX_REPAIRS):
        completion = lm.request_completion(messages, **fields)
        if completion.refusal:
            return FinalAnswer(completion.refusal)
        if completion.filtered:
            raise InvalidResponseError(f"{completion.describe_filter()} stopped the agent model's answer")
        try:
            if completion.truncated:
                raise ValueError(TRUNCATION_FEEDBACK)
            return parse(completion)
        except ValueError as error:
            problem = str(error)
            messages = messages + lm.build_repair_messages(completion, problem)
    raise lm.build_exhausted_error(problem)


def _parse_native_step(completion: Completion) -> Completion | FinalAnswer:
    """Return `completion` if it has tool calls, or else its text as the final answer."""
    if not completion.tool_calls and not completion.text:
        raise ValueError("it was empty")
    return completion if completion.tool_calls else FinalAnswer(completion.text)


def _build_assistant_message(step: Completion) -> Message:
    """Return `step` as a history message. Arguments that are not JSON become `{}`, because some servers reject them."""
    calls = []
    for call, raw_call in zip(step.tool_calls, step.raw_message["tool_calls"], strict=True):
        parsed = parse_leading_object(call.arguments.strip())
        function = {"name": call.name, "arguments": call.arguments if parsed and not parsed[1] else "{}"}
        calls.append(raw_call | {"id": call.id, "type": "function", "function": function})
    provider_fields = {name: value for name, value in step.raw_message.items() if value}
    return provider_fields | {"role": "assistant", "content": step.text, "tool_calls": calls}


def _build_step_messages(step_text: str, observation: dict[str, Any]) -> list[Message]:
    return [
        {"role": "assistant", "content": step_text},
        {"role": "user", "content": f"Observation: {dumps(observation)}"},
    ]


def _build_move_schema(task: Task) -> dict[str, Any]:
    calls = [
        build_object_schema(tool={"enum": [name]}, input=tool.parameters_schema()) for name, tool in task.tools.items()
    ]
    return build_object_schema(
        thought={"type": "string"}, action={"anyOf": [*calls, build_object_schema(final_answer={"type": "string"})]}
    )


def _validate_move(move: Move) -> None:
    if ("tool" in move.action) == ("final_answer" in move.action):
        raise ValueError("the action needs either tool and input, or final_answer")
