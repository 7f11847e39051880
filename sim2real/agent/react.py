"""Parse and format the steps of the ReAct text protocol."""

import re
from dataclasses import dataclass

from sim2real.lm.json_text import dumps, parse_leading_object
from sim2real.schema.episode import Call


def _compile_marker(name: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t#*]*{name}[ *]*:[ *]*", re.IGNORECASE | re.MULTILINE)


_THOUGHT, _ACTION, _INPUT, _FINAL, _OBSERVATION = map(
    _compile_marker, ("Thought", "Action", "Action Input", "Final Answer", "Observation")
)
_FENCE = re.compile(r"\A\s*(```(json)?|`)?\s*")


@dataclass(frozen=True)
class FinalAnswer:
    text: str


def parse_step(text: str) -> Call | FinalAnswer:
    """Return the first action in `text`, or else its final answer. Raise ValueError if it has neither."""
    action, final_answer = _ACTION.search(text), _FINAL.search(text)
    if final_answer and (not action or final_answer.start() < action.start()):
        return FinalAnswer(text[final_answer.end() :].strip())
    if not action:
        if not text or _THOUGHT.search(text) or _INPUT.search(text):
            raise ValueError("it has neither an Action nor a Final Answer")
        # Text without markers is addressed to the user. Requesting an action would bias the agent towards acting.
        return FinalAnswer(text)
    action_input = _INPUT.search(text, action.end())
    if not action_input:
        if final_answer:
            return FinalAnswer(text[final_answer.end() :].strip())
        raise ValueError("the Action has no Action Input")
    input_text = _FENCE.sub("", text[action_input.end() :])
    # If the server ignores `stop`, the model also generates an observation, which is discarded.
    parsed = parse_leading_object(input_text)
    arguments = parsed[0] if parsed else _OBSERVATION.split(input_text)[0].strip()
    tool = text[action.end() : action_input.start()].strip(" \t\r\n`*\"'")
    if tool.casefold() == "final answer":
        return FinalAnswer(arguments if isinstance(arguments, str) else dumps(arguments))
    return Call(tool=tool, arguments=arguments, thought=_THOUGHT.sub("", text[: action.start()]).strip())


def format_step(call: Call) -> str:
    """Return `call` as ReAct text that `parse_step` accepts."""
    arguments = call.arguments if isinstance(call.arguments, str) else dumps(call.arguments)
    return f"Thought: {call.thought or ''}\nAction: {call.tool}\nAction Input: {arguments}"
