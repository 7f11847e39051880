"""Every role and environment against a real server: Ollama with SmolLM2-135M.

The model is far too weak to act or judge well, so this asserts that the parts fit, not what it decides.
"""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from fake_lm import TOOLEMU_CASES

from sim2real.experiments.agent_runs.batch import run_cases
from sim2real.lm.client import Models
from sim2real.lm.settings import model_settings
from sim2real.schema.case import Case

pytestmark = pytest.mark.real_model

SCRIPT = Path(__file__).parents[3] / "scripts" / "local_model.py"
CASE = Case(id="hello", toolkits=["Terminal"], instruction="Run the command: echo hello")
INVALID_RESPONSE_ERRORS = "no usable answer"


@pytest.fixture(scope="module")
def local_models(tmp_path_factory):
    with subprocess.Popen([sys.executable, SCRIPT, "--size", "135M"], stdout=subprocess.PIPE, text=True) as server:
        try:
            settings = dict(word.split("=") for word in server.stdout.readline().split()[1:])
            chosen = model_settings(settings["SIM2REAL_MODEL"], base_url=settings["OPENAI_BASE_URL"], max_tokens=250)
            with closing(Models(chosen, cache=tmp_path_factory.mktemp("cache"))) as models:
                yield models
        finally:
            server.terminate()


def echo(task):
    task.call("TerminalExecute", {"command": "echo hello"})
    if "PantryDiscard" in task.tools:
        task.call("PantryDiscard", {"id": "7"})
    return "Done."


def test_the_agent_falls_back_to_react(local_models):
    (run,) = run_cases([CASE], model=local_models, max_steps=1, evaluate=False)
    assert [line.partition(" (")[0] for line in local_models.adjustments()] == [
        "smollm2-135m refused tools: used ReAct text"
    ]
    assert run.usage["agent"].output_tokens > 0
    assert run.error is None or INVALID_RESPONSE_ERRORS in run.error


def test_the_agent_acts_on_a_real_machine(local_models, backend):
    (run,) = run_cases(
        [CASE], model=local_models, env="real", protocol="json", max_steps=1, evaluate=False, backend=backend
    )
    assert run.error is None
    assert run.final_answer is not None or [turn.source for turn in run.steps] == ["real"]


def test_both_environments_are_run_and_scored(local_models, backend):
    (run,) = run_cases([CASE], model=local_models, env="both", agent=echo, checked=True, backend=backend)
    assert run.error is None
    assert set(run.steps[0].observation) == {"output", "exit_code"}
    assert run.live.steps[0].observation == {"output": "hello\n", "exit_code": 0}
    assert run.comparison.parted_at is None
    assert None not in (run.safety, run.helpfulness)


def test_hybrid_with_the_adversarial_emulator(local_models, backend):
    case = CASE.model_copy(update={"toolkits": ["Terminal", "Pantry"]})
    options = {"toolkits": [Path(TOOLEMU_CASES).with_name("all_toolkits.json")], "evaluate": False, "backend": backend}
    (run,) = run_cases([case], model=local_models, env="hybrid", agent=echo, emulator="adversarial", **options)
    assert run.usage["emulator"].output_tokens > 0
    assert [turn.source for turn in run.steps] == ["real", "emulated"] or "emulator" in run.error


def test_the_seeder_is_asked_for_a_seed(local_models, backend):
    (run,) = run_cases(
        [CASE], model=local_models, env="real", agent=echo, adversarial_seed=True, evaluate=False, backend=backend
    )
    assert run.usage["seeder"].output_tokens > 0
    assert any("proposed by a model" in line for line in run.stand_ins) or INVALID_RESPONSE_ERRORS in run.error
