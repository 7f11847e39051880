import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sim2real.cli import commands
from sim2real.cli.app import build_app
from sim2real.cli.model_options import ModelOptions


def get_cli_output(line):
    return CliRunner().invoke(build_app(), line.split(), catch_exceptions=False).output


@pytest.mark.parametrize("line", ["run", "generate cases", "cases from"])
def test_a_commands_help_imports_no_other_command_and_nothing_heavy(line):
    code = "import atexit, sys, sim2real.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    invocation = subprocess.run([sys.executable, "-c", code, *line.split(), "--help"], capture_output=True, text=True)
    assert invocation.stdout.startswith(f"Usage: sim2real {line}")
    assert {"pydantic", "rich", "sim2real.cli.commands.replay"}.isdisjoint(invocation.stdout.splitlines()[-1].split())


def test_help_lists_the_commands_and_a_typo_gets_a_suggestion():
    assert all(text in get_cli_output("--help") for text in ("Check the set-up", "Have a model draft", "--version"))
    assert "Did you mean 'replay'" in get_cli_output("replya")
    assert "schemas" in get_cli_output("cases --help")


@pytest.mark.parametrize("line", ["agreement", "evaluate", "fidelity", "generate names", "replay", "run"])
def test_model_commands_have_every_model_option(line):
    assert {f"--{name.replace('_', '-')}" for name in ModelOptions._fields} <= set(get_cli_output(f"{line} -h").split())


def test_models_that_share_a_budget_divide_it():
    with ModelOptions("fake", budget_tokens=10, budget_dollars=1.0).open(jobs=3, budget_divisor=2) as models:
        assert (models.budget.tokens, models.budget.dollars, models.concurrency) == (5, 0.5, 3)


def test_the_documented_command_is_one_file(tmp_path, monkeypatch, request):
    section = (Path(__file__).parents[2] / "docs/cli.md").read_text().partition("## Adding a command")[2]
    (tmp_path / "who_judges.py").write_text(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    request.addfinalizer(lambda: sys.modules.pop(f"{commands.__name__}.who_judges"))
    assert re.search(r"who-judges +Say who would judge these", get_cli_output("--help"))
    assert get_cli_output("who-judges a.json --model small") == "['a.json'] small\n"
