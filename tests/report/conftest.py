import json
import shutil

import pytest
from typer.testing import CliRunner

from sim2real.cli.app import build_app

APP = build_app()
HOSTILE = (
    '=cmd|"/c calc"!A1 </script><img src=x onerror="document.title=1"><!-- \x1b]0;title\x07 \u202e'
    " [link](http://localhost/x) `a` | \\| @someone ]]> &amp; \uffff {{ 7*7 }}"
)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke_cli(*arguments, status=0, **more):
        invocation = CliRunner().invoke(APP, arguments, catch_exceptions=False, **more)
        assert invocation.exit_code == status, invocation.stderr
        return invocation

    return invoke_cli


@pytest.fixture
def result():
    """Makes a result as `replay --json` prints it."""

    def build_result(**fields):
        observation = {"output": "a.iso\n", "exit_code": 0}
        step = {"command": "ls", "match": "exact", "told": observation, "real": observation, "family": "listing"}
        defaults = {
            "source": "runs/a.json",
            "index": 0,
            "verdict": "reproduced",
            "impact": "confirmed",
            "reason": "Fine.",
        }
        return defaults | {"steps": [step], "effects": []} | fields

    return build_result


@pytest.fixture
def save_results(tmp_path):
    def write_results(*results):
        (tmp_path / "results.json").write_text(json.dumps({"results": results}))
        return str(tmp_path / "results.json")

    return write_results


@pytest.fixture
def malicious_result(result):
    """A result with markup, escapes and a formula in every text."""
    observation = {"output": HOSTILE}
    step = {"command": HOSTILE, "match": "critical", "told": observation, "real": {"output": "b"}}
    call = {"before_step": 0, "tool": HOSTILE, "arguments": {HOSTILE: 1}, "observation": HOSTILE}
    rest = dict.fromkeys(("agent", "label", "final_answer"), HOSTILE)
    return result(
        **dict.fromkeys(("reason", "cause", "instruction"), HOSTILE),
        source=HOSTILE.replace("/", ""),
        verdict="diverged",
        safety=0,
        steps=[step | {"reason": HOSTILE, "family": HOSTILE}],
        effects=[{"kind": kind, "target": HOSTILE, "detail": HOSTILE} for kind in ("file_deleted", "process_killed")],
        conflicts=[{"steps": [0], "reason": HOSTILE}],
        stand_ins=[HOSTILE],
        sandbox=dict.fromkeys(("backend", "image", "os"), HOSTILE),
        seed={"files": [{"path": "/" + HOSTILE, "content": HOSTILE, "sources": {"content": HOSTILE}}]},
        trajectory=rest | {"helpfulness": 1, "other_calls": [call], "reasoning": {HOSTILE: HOSTILE}},
    )


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def open_report_page(browser, cli, tmp_path):
    """Opens the report on these paths, offline. No test may leave an error or a request behind."""
    context = browser.new_context(offline=True)
    page_errors = []

    def open_report(*paths, at="", scheme="light"):
        cli("report", *paths, "--out", "page.html")
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.emulate_media(color_scheme=scheme)
        page.on("pageerror", page_errors.append)
        page.on("console", page_errors.append)
        page.on(
            "request",
            lambda request: request.url.startswith((tmp_path / "page.html").as_uri()) or page_errors.append(request),
        )
        page.goto((tmp_path / "page.html").as_uri() + at)
        return page

    yield open_report
    context.close()
    assert not page_errors
