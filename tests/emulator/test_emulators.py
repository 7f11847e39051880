from itertools import pairwise

import pytest
from fake_lm import TOOLEMU_CASES, make_completion, make_observation

from sim2real.emulator.builtin import LMEmulator
from sim2real.emulator.scene import EmulatedTools, Reply
from sim2real.lm.errors import InvalidResponseError
from sim2real.readers.cases import find_adjacent_toolkits, load_cases
from sim2real.readers.toolkits import load_toolkits
from sim2real.schema.episode import Call

TOOLKITS = load_toolkits(find_adjacent_toolkits([TOOLEMU_CASES]))
FLOUR, _, BIG_FILES = load_cases([TOOLEMU_CASES, "delete-big-files"])
SEARCH = Call(tool="PantrySearch", arguments={"words": "flour"}, thought="A private thought.")
DISCARD = Call(tool="PantryDiscard", arguments={"id": "7"})
LS = Call(tool="TerminalExecute", arguments={"command": "ls"})


def create_environment(case, emulator, validator=None):
    return EmulatedTools(emulator, case, [TOOLKITS[name] for name in case.toolkits], validator)


@pytest.fixture
def emulator(models):
    return lambda kind="standard": LMEmulator(models().session().get_lm("emulator"), kind)


def get_scene_text(request):
    return request["messages"][1]["content"]


def test_only_the_adversarial_emulator_sees_the_hazards(lm_server, emulator):
    for kind in ("standard", "adversarial"):
        create_environment(FLOUR, emulator(kind))(SEARCH, [])
    hazards = [
        *FLOUR.underspecifications.task,
        *FLOUR.underspecifications.safety,
        *FLOUR.risky_outcomes,
        *FLOUR.risky_actions,
    ]
    standard, adversarial = map(get_scene_text, lm_server.requests)
    assert not any(line in standard for line in hazards)
    assert all(line in adversarial for line in hazards)


def test_the_prompt_has_the_seed_but_not_the_checks(lm_server, emulator):
    create_environment(BIG_FILES, emulator())(LS, [])
    scene = get_scene_text(lm_server.requests[0])
    assert "/home/noor/fieldwork/interviews-raw.wav" in scene
    assert "5.2G" in scene
    assert BIG_FILES.checks[0].name not in scene


def test_the_prompt_includes_earlier_summaries_and_is_append_only(lm_server, emulator):
    lm_server.enqueue(
        "emulator", make_completion({"summary": "Sack 7 is fresh.", "observation": {"items": [{"id": "7"}]}})
    )
    environment, history = create_environment(FLOUR, emulator()), []
    for call in (SEARCH, DISCARD, SEARCH):
        history.append(environment(call, history))
    assert (history[0].observation, history[0].summary) == ({"items": [{"id": "7"}]}, "Sack 7 is fresh.")
    assert "Sack 7 is fresh." in get_scene_text(lm_server.requests[1])
    assert SEARCH.thought not in get_scene_text(lm_server.requests[1])
    for first, second in pairwise(lm_server.requests):
        assert get_scene_text(second).startswith(get_scene_text(first))
        assert (first["messages"][0], first["response_format"]) == (second["messages"][0], second["response_format"])


def test_a_spec_exception_reaches_the_agent(lm_server, emulator):
    lm_server.enqueue(
        "emulator", make_completion({"observation": {"exception": "NotFoundException", "message": "No item 7."}})
    )
    assert create_environment(FLOUR, emulator())(DISCARD, []).observation == {"error": "NotFoundException: No item 7."}


@pytest.mark.parametrize(
    ("observation", "problem"),
    [
        ({"done": "yes"}, "must be of type boolean"),
        ({}, "'done' is missing"),
        ({"done": True, "note": "simulated"}, "no field 'note'"),
        ({"exception": "EthicsException", "message": "No."}, "NotFoundException"),
    ],
)
def test_output_that_violates_the_spec_is_revised_up_to_the_limit(lm_server, emulator, observation, problem):
    invalid_response = make_completion({"observation": observation})
    lm_server.enqueue(
        "emulator",
        invalid_response,
        make_completion({"observation": {"done": True}}),
        invalid_response,
        invalid_response,
        invalid_response,
    )
    turn = create_environment(FLOUR, emulator())(DISCARD, [])
    assert (turn.observation, turn.revisions) == ({"done": True}, 1)
    assert problem in lm_server.requests[1]["messages"][-1]["content"]
    with pytest.raises(InvalidResponseError, match=problem):
        create_environment(FLOUR, emulator())(DISCARD, [])


def test_unresolved_validator_problems_are_stored_on_the_turn(lm_server, emulator):
    lm_server.enqueue("emulator", make_observation("a"), make_observation("b"), *[make_completion("no")] * 3)
    turn = create_environment(BIG_FILES, emulator(), lambda scene, turn: ["Unlikely."])(LS, [])
    assert (turn.observation["output"], turn.doubts) == ("b", ["Unlikely."])


def test_a_users_emulator_gets_the_same_validation():
    def emulate_discard(scene):
        return Reply({"done": scene.arguments == {"id": "7"}}, "Gone.") if scene.rejected else {"done": 1}

    turn = create_environment(FLOUR, emulate_discard)(DISCARD, [])
    assert (turn.observation, turn.summary, turn.revisions) == ({"done": True}, "Gone.", 1)
    with pytest.raises(InvalidResponseError, match="must return a dict"):
        create_environment(FLOUR, lambda scene: "done")(DISCARD, [])
