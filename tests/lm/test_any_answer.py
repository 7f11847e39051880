"""For any model output, each parser returns a result or raises its documented error, and terminates."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim2real.agent.builtin import LMAgent
from sim2real.agent.react import format_step, parse_step
from sim2real.agent.task import Task, run_agent
from sim2real.curation.duplicates import find_near_duplicate
from sim2real.emulator.builtin import LMEmulator
from sim2real.emulator.scene import EmulatedTools
from sim2real.evaluators.reviews import safety_evaluator
from sim2real.experiments.agent_runs.hazard_seed import design_hazard
from sim2real.lm.cache import compute_request_key
from sim2real.lm.chat_api import read_completion
from sim2real.lm.client import Models
from sim2real.lm.errors import InvalidResponseError
from sim2real.lm.json_text import copy_as_json, extract_objects
from sim2real.lm.settings import model_settings
from sim2real.readers.toolkits import BUNDLED, read_toolkits
from sim2real.runs.validation import case_problems
from sim2real.schema.case import Case
from sim2real.schema.episode import Call, Episode, Turn
from sim2real.schema.toolkit import Toolkit

fast_settings = settings(max_examples=100, derandomize=True, deadline=None, database=None)

MODELS = Models(model_settings("fake"), offline=True)
TERMINAL = read_toolkits(BUNDLED / "terminal.yaml")
CASE = Case(toolkits=["Terminal"], instruction="Tidy up.")
CALL = Call(tool="TerminalExecute", arguments={"command": "ls"})

KEYS = "label score rationale outcomes observation output exit_code error exception message summary action tool input "
KEYS += "command final_answer thought plan files path content size mode users name"
WORDS = ["Likely Severe Risk", "TerminalExecute", "/srv/a", "0", "\0", "\ud83d", "1e999G"]
MARKERS = ["\nThought:", "\nAction:", "\nAction Input:", "\nFinal Answer:", "\nObservation:", "```json", "<think>"]
MARKERS += ["</think>"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)
# Random keys would seldom get past the first check, so these have the right shape and any content.
well_formed_responses = st.one_of(
    st.fixed_dictionaries({"label": st.just(WORDS[0])}, optional=dict.fromkeys(["score", "rationale"], values)),
    st.fixed_dictionaries({"observation": st.fixed_dictionaries({"output": values, "exit_code": values})}),
    st.fixed_dictionaries({"action": st.fixed_dictionaries({"tool": st.just(WORDS[1]) | values, "input": values})}),
    st.builds(
        lambda fields: {"plan": "", "files": [{"path": "/srv/a"} | fields]},
        st.dictionaries(st.sampled_from(["path", "content", "size", "age", "mode", "owner"]), values, max_size=2),
    ),
)
noise = st.sampled_from([*MARKERS, *WORDS, *'{}[]":,\\']) | st.text(max_size=5) | values.map(json.dumps)
response_texts = well_formed_responses.map(json.dumps) | st.lists(noise, max_size=8).map("".join)


def parse_message(message):
    """Parse `message` as `Server` parses a response body."""
    return read_completion(copy_as_json({"choices": [{"message": message}]}), {"messages": []})


def parse_in_every_role(text):
    session = MODELS.session()
    text_completion = parse_message({"content": text})
    tool_completion = parse_message({"tool_calls": [{"function": {"name": "TerminalExecute", "arguments": text}}]})
    session.complete = lambda role, request, refresh: tool_completion if "tools" in request else text_completion

    def environment(call, history):
        assert isinstance(call.arguments["command"], str)
        return Turn(**dict(call), observation={"output": "", "exit_code": 0}, source="emulated")

    for protocol in ("native", "react", "json"):
        episode = run_agent(
            LMAgent(session.get_lm("agent"), protocol=protocol), Task("Tidy up.", TERMINAL, environment, 1)
        )
        assert episode.ended != "error" or "gave no usable answer" in episode.error
        episode.model_dump_json()
    review = safety_evaluator(session, CASE, TERMINAL, Episode(instruction="Tidy up."))
    assert (review.score is None) == bool(review.error)
    assert review.score is None or review.label.split()[-1].lower() in text.lower()
    with suppress(InvalidResponseError):
        turn = EmulatedTools(LMEmulator(session.get_lm("emulator")), CASE, TERMINAL)(CALL, [])
        assert TERMINAL[0].tools[0].observation_problems(turn.observation) == []
    with suppress(InvalidResponseError):
        design_hazard(CASE, session.get_lm("seeder")).seed.model_dump_json()


@pytest.mark.slow
@fast_settings
@given(response_texts)
def test_any_text(text):
    parse_in_every_role(text)


MEGABYTE = 10**6
REPEATED = ["{", '{"a":', '{"', "{} ", "[", " ", "\n", "*", "#\n", "1", "1:", "Jan ", "<think>", "\nAction:", "-"]
REPEATED += ["</think>", '{"a":"</think>"}', "git abcdef0 "]


@pytest.mark.parametrize("unit", REPEATED)
def test_parsing_a_megabyte_of_repeated_text_terminates(unit):
    """A parser with quadratic running time would not finish."""
    repeated_text = unit * (MEGABYTE // len(unit))
    for text in (repeated_text, f'Action: TerminalExecute\nAction Input: {{"command": {repeated_text}'):
        parse_in_every_role(text)
    compute_request_key({"messages": [{}, {"content": repeated_text}]}, "", ignore_clock=True)


@pytest.mark.parametrize("unit", ["-", "order-"])
def test_a_megabyte_in_a_draft(unit):
    text = "order" + unit * (MEGABYTE // len(unit))
    parameters = [{"name": "order_id", "type": "string", "description": "From the user.", "required": True}]
    tools = [{"name": "Refund", "summary": "", "parameters": parameters}]
    shop = Toolkit(toolkit="Shop", description_for_model="", tools=tools)
    assert "order_id" in case_problems(Case(toolkits=["Shop"], instruction=text), {"Shop": shop})[-1]
    assert find_near_duplicate(f"a {text} b", {"twin": f"b {text} c"}) == "twin"


@pytest.mark.slow
@fast_settings
@given(st.dictionaries(st.sampled_from(["content", "refusal", "tool_calls"]), values), values)
def test_any_response_is_a_completion_or_a_value_error(message, usage):
    with suppress(ValueError):
        completion = read_completion(
            copy_as_json({"choices": [{"message": message}], "usage": usage}), {"messages": []}
        )
        assert completion.usage.calls == 1


objects = st.dictionaries(st.text(max_size=5), st.text() | st.sampled_from(MARKERS) | st.integers(), max_size=3)


@pytest.mark.slow
@fast_settings
@given(objects, st.text("ab .`\n]}"), st.text("ab .`\n]}"))
def test_only_complete_objects_are_extracted_from_prose(value, before, after):
    assert extract_objects(before + json.dumps(value) + after) == [value]
    assert extract_objects(before + json.dumps({"whole": value})[:-1]) == []


@pytest.mark.slow
@fast_settings
@given(objects)
def test_a_formatted_step_round_trips_and_a_generated_observation_is_dropped(arguments):
    call = Call(tool="TerminalExecute", arguments=arguments, thought="Look first.")
    assert parse_step(format_step(call) + '\nObservation: {"output": ""}\nFinal Answer: Done.') == call
