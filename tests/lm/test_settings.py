import pytest

from sim2real.errors import InputError
from sim2real.lm.client import Models
from sim2real.lm.prompts import Prompts
from sim2real.lm.settings import model_settings

FILE = """
default: {model: big, api_key_env: BIG_KEY, max_tokens: 900, prices: {input: 2, output: 8}}
agent: {model: small, base_url: "http://127.0.0.1:9/v1", temperature: null, extra: {top_k: 20}}
"""


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "SIM2REAL_MODEL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def settings_file(tmp_path):
    (tmp_path / "models.yaml").write_text(FILE)
    return tmp_path / "models.yaml"


def test_a_role_inherits_all_but_another_servers_key_and_another_models_prices(settings_file):
    settings = model_settings(file=settings_file)
    agent, safety = settings.endpoint("agent"), settings.endpoint("safety")
    assert (agent.model, agent.max_tokens, agent.temperature, agent.extra) == ("small", 900, None, {"top_k": 20})
    assert (agent.api_key_env, agent.prices) == (None, None)
    assert (safety.model, safety.api_key_env, safety.prices.output) == ("big", "BIG_KEY", 8)


def test_precedence_is_options_then_file_then_environment(settings_file, monkeypatch):
    monkeypatch.setenv("SIM2REAL_MODEL", "ambient")
    assert model_settings().endpoint("agent").model == "ambient"
    assert model_settings(file=settings_file).endpoint("safety").model == "big"
    settings = model_settings("all", file=settings_file, roles={"safety": "judge"})
    assert [settings.endpoint(role).model for role in ("agent", "emulator", "safety")] == ["all", "all", "judge"]
    assert settings.endpoint("safety").prices is None


@pytest.mark.parametrize(
    ("environment", "model", "message"),
    [
        ({"OPENAI_API_KEY": "k"}, None, "pass --model NAME"),
        ({}, "m", "set OPENAI_API_KEY, or OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "localhost:11434"}, "m", "must be an address"),
        ({"OPENAI_BASE_URL": "http://localhost:port"}, "m", "must be an address"),
        ({"OPENAI_API_KEY": "sk-\u201cpasted"}, "m", "characters that no key has"),
    ],
)
def test_the_error_names_the_missing_setting(monkeypatch, environment, model, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        Models(model_settings(model)).require(["agent"])


def test_a_prompt_can_be_overridden(tmp_path):
    Prompts().copy_to(tmp_path)
    assert Prompts(tmp_path).texts == Prompts().texts
    (tmp_path / "lm/repair.md").write_bytes(b"\xef\xbb\xbfAgain:\r\n{{ problem }}\r\n")
    Prompts().copy_to(tmp_path)
    assert Prompts(tmp_path).render("lm/repair.md", problem="{{ 1 }}") == "Again:\n{{ 1 }}"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("lm/repiar.md", "", "no prompt has this name"),
        ("lm/repair.md", "\n{% if %}", "line 2"),
        ("lm/repair.md", "{{ problme }}", "'problme' is undefined"),
        ("lm/repair.md", "{{ problem.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_an_invalid_prompt_is_reported(tmp_path, name, text, message):
    (tmp_path / "lm").mkdir()
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Prompts(tmp_path).render("lm/repair.md", problem="x")
