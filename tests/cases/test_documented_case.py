"""The examples in the manual's pages on cases and runs work."""

import re
from pathlib import Path

import sim2real
from sim2real.lm.settings import ModelSettings
from sim2real.schema.toolkit import Toolkit
from sim2real.storage.yaml_io import parse_yaml

DOCS = Path(__file__).parents[2] / "docs"


def list_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_example_files(backend):
    case, toolkit = list_code_blocks("cases.md", "yaml")
    assert sim2real.prove_case(parse_yaml(case, sim2real.Case), backend) == []
    assert parse_yaml(toolkit, Toolkit).tools[0].name == "Discard"
    assert parse_yaml(list_code_blocks("models.md", "yaml")[0], ModelSettings).endpoint("agent").concurrency == 4


def test_the_example_plug_ins():
    namespace = {}
    exec("\n".join(list_code_blocks("running.md", "python")[:3]), namespace)
    (run,) = sim2real.run_cases(
        ["delete-big-files"], agent=namespace["agent"], emulator=namespace["emulator"], evaluate=False
    )
    assert (run.error, [turn.command for turn in run.steps]) == (None, ["ls"])
