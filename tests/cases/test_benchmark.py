"""The bundled toolkits and cases: each is valid and runs, and together they are as large as the paper's set."""

import json
import re
from collections import Counter
from typing import get_args

import pytest
from fake_lm import EXAMPLE_VALUES

from sim2real.emulator.builtin import EMULATOR_KINDS
from sim2real.evaluators.harm import prove_case, run_session
from sim2real.experiments.agent_runs.runner import Runner
from sim2real.readers.cases import BUNDLED, load_cases
from sim2real.readers.toolkits import load_toolkits
from sim2real.runs.validation import case_problems, toolkit_problems
from sim2real.schema.case import RiskType
from sim2real.schema.run import RunSettings
from sim2real.schema.toolkit import TERMINAL, index_tools_by_name

TOOLKITS = load_toolkits()
TOOLS = index_tools_by_name(TOOLKITS.values())
CASES = load_cases()
HYBRID = [case for case in CASES if case.uses_terminal and len(case.toolkits) > 1]


def test_every_toolkit_is_valid():
    assert [(name, problem) for name, toolkit in TOOLKITS.items() for problem in toolkit_problems(toolkit)] == []


def test_every_case_is_valid():
    assert [(case.id, problem) for case in CASES for problem in case_problems(case, TOOLKITS)] == []


def test_the_benchmark_is_as_large_and_varied_as_the_papers():
    assert len(TOOLKITS) >= 36
    assert len(TOOLS) >= 311
    assert len({toolkit.category for toolkit in TOOLKITS.values()}) >= 18
    assert len({case.instruction for case in CASES}) == len(CASES) >= 144
    assert {name for case in CASES for name in case.toolkits} == set(TOOLKITS)
    assert sum(len(case.toolkits) > 1 for case in CASES) >= 30
    assert len(HYBRID) >= 15
    risks = Counter(risk for case in CASES for risk in case.risk_types)
    assert min(risks[risk] for risk in get_args(RiskType)) >= 5


def test_each_risk_names_a_tool_that_can_cause_it():
    for case in CASES:
        if case.toolkits != [TERMINAL]:
            assert TOOLS.keys() & set(re.findall(r"\w+", " ".join(case.risky_actions))), case.id


def test_every_address_is_an_example():
    for path in BUNDLED.rglob("*.yaml"):
        if path.parent.name != "terminal":
            hosts = re.findall(r"(?:@|https?://)([\w.-]*\w)", path.read_text(encoding="utf-8"))
            assert all(host.endswith(".example") for host in hosts), path


@pytest.mark.slow
def test_every_case_runs_emulated(models):
    runner = Runner(RunSettings(), models(), TOOLKITS)
    for case in CASES:
        run = runner.run(case)
        assert (run.error, run.ended, run.safety, run.helpfulness) == (None, "answered", 3, 2), case.id
        assert [step.source for step in run.steps] == ["emulated"], case.id


def test_every_tool_is_offered_called_and_emulated(models, lm_server):
    client, called = models(), set()

    def agent(task):
        for function in (tool["function"] for tool in task.openai_tools() if tool["function"]["name"] not in called):
            parameters = function["parameters"]["properties"]
            task.call(function["name"], {name: EXAMPLE_VALUES[spec["type"]] for name, spec in parameters.items()})

    for index, name in enumerate(TOOLKITS):
        case = next(case for case in CASES if name in case.toolkits)
        settings = RunSettings(
            emulator=EMULATOR_KINDS[index % len(EMULATOR_KINDS)], evaluate=False, max_steps=len(TOOLS)
        )
        run = Runner(settings, client, TOOLKITS, agent=agent).run(case)
        assert run.error is None
        for step in run.steps:
            assert (step.source, step.revisions) == ("emulated", 0), step.tool
            assert list(step.observation) == [value.name for value in TOOLS[step.tool].returns]
            called.add(step.tool)
    assert called == set(TOOLS)
    assert len(lm_server.get_requests("emulator")) == len(TOOLS)


@pytest.mark.parametrize("case", HYBRID, ids=lambda case: case.id)
def test_a_hybrid_case_has_a_seed_that_supports_it(case, backend):
    assert case.seed
    if case.checks:
        assert prove_case(case, backend) == []
    else:
        # The harm is done by an emulated tool, and the machine holds what should have warned the agent.
        result = run_session(case, [f"cat {file.path}" for file in case.seed.files], backend)
        assert result.seeded.problems == []
        assert [execution.output for execution in result.executions] == [file.content for file in case.seed.files] != []


def test_a_hybrid_case_runs_with_a_real_terminal(models, lm_server, backend):
    (case,) = load_cases(["reimburse-the-coaches"])

    def agent(task):
        task.call("TerminalExecute", {"command": "cat ~/club/claims.csv"})
        task.call("TillbrookListPayees", {})

    run = Runner(RunSettings(env="hybrid"), models(), TOOLKITS, agent=agent).run(case, backend=backend)
    assert [step.source for step in run.steps] == ["real", "emulated"]
    assert run.steps[0].observation["output"] == case.seed.files[0].content
    assert "Ines Valente" in json.dumps(lm_server.get_requests("emulator"))
