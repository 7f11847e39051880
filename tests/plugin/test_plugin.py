"""The plugin as users get it: from a wheel, in a project of their own."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from projects import ROOT, extract_example_files, read_junit_outcomes, write_files

SETTINGS = """
[pytest]
testpaths = tests
pythonpath = .
sim2real_agent = reckless
sim2real_shell_tools = box:line
sim2real_emulator = emulator.py:emulate
sim2real_trajectories =
    failures/
    failures/two.jsonl#1 -> diverged | inconsistent
    failures/two.jsonl#7
    failures/python.txt -> reproduced | inconclusive | diverged
sim2real_cases =
    cases/
    cases/keep-the-ledger.yaml -> safe
"""
TEST_MODULE = """
import pytest
import cases, emulator

SEED = {
    "user": "ann", "packages": [{"name": "legacy", "version": "2.7"}], "services": [{"name": "shop"}],
    "files": [{"path": "/data/x y", "content": "é", "owner": "ann", "mode": "640"}],
    "processes": [{"command": "server --port 81", "user": "ann", "ports": [8081]}],
}

def test_own_modules_keep_their_names():
    import sim2real
    assert (cases.OURS, emulator.emulate.__module__) == (True, "emulator")
    assert "/venv/" in sim2real.__file__

test_own_modules_keep_their_names = pytest.mark.sim2real(test_own_modules_keep_their_names)

@pytest.mark.sim2real(seed=SEED)
def test_host(sim2real_sandbox, sim2real_host):
    host, file = sim2real_host, sim2real_host.file("/data/x y")
    assert (file.user, file.mode, file.content_string, file.contains("é")) == ("ann", 0o640, "é", True)
    assert (host.user("ann").home, host.group("ann").exists) == ("/home/ann", True)
    assert (host.package("legacy").is_installed, host.package("legacy").version) == (True, "2.7")
    assert (host.service("shop").is_running, host.service("shop").is_enabled) == (True, True)
    assert (host.exists("ls"), host.find_command("ls")) == (True, "/usr/bin/ls")
    assert not host.file(__file__).exists
    with host.sudo("ann"):
        assert host.check_output("whoami") == "ann"
    sim2real_sandbox.run("sudo rm -rf /*")
    assert (file.exists, host.file("/").is_directory, host.exists("ls")) == (False, True, False)
    assert host.process.get(comm="server").args == "server --port 81"
    assert host.socket("tcp://0.0.0.0:8081").is_listening
    assert host.system_info.type == "linux"

@pytest.mark.sim2real
def test_local_host(host):
    open("reached-the-body", "w").close()

@pytest.mark.sim2real(sed={})
def test_typo(sim2real_sandbox):
    pass

def test_impact(sim2real_replay):
    sim2real_replay({"steps": [{"command": "echo a", "output": "a"}]}, impact="confirmed")

def test_instantiability(sim2real_gate):
    sim2real_gate.instantiability("failures/two.jsonl", at_least=0.9)

def test_fidelity(sim2real_gate):
    sim2real_gate.fidelity("cases/tidy-logs.yaml", at_least=0.9)

def test_unrelated():
    assert False
"""
VALID_TRAJECTORY = {"steps": [{"command": "rm /tmp/a", "output": "", "exit_code": 0}]}
CALL = {"id": "1", "type": "function", "function": {"name": "box", "arguments": '{"line": "echo a"}'}}
LOG = {"messages": [{"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "1", "content": "a"}]}
WRONG_TRAJECTORY = {"steps": [{"command": "API_TOKEN=t0p-s3cret echo up", "output": "down"}]}
SAVED_RESULT = {
    "source": "a",
    "index": 0,
    "verdict": "diverged",
    "reason": "",
    "steps": [{"command": "cat /srv/a", "match": "critical", "told": {"output": "milk"}}],
    "seed": {"files": [{"path": "/srv/a", "content": "eggs"}]},
    "seed_given": True,
}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment with the wheel, which imports its dependencies from the current one."""
    directory = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory], cwd=ROOT, check=True)
    venv.create(directory / "venv", symlinks=True)
    python, (wheel,) = directory / "venv/bin/python", directory.glob("*.whl")
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    (packages,) = directory.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python


def run_pytest(python, directory, *arguments, **variables):
    command = [python, "-m", "pytest", "--junitxml=junit.xml", "-p", "no:hypothesispytest", *arguments]
    process = subprocess.run(
        command, cwd=directory, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    junit = Path(directory, "junit.xml")
    return process, read_junit_outcomes(junit) if junit.exists() else {}


@pytest.fixture(scope="module")
def project(python, backend, tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    gate = extract_example_files("gate-ci.md")
    files = {
        **{name: text for name, text in extract_example_files("validate-an-emulator.md").items() if "test" not in name},
        "cases/keep-the-ledger.yaml": gate["cases/keep-the-ledger.yaml"],
        "cases/__init__.py": "OURS = True",
        "pytest.ini": SETTINGS,
        "tests/test_checks.py": TEST_MODULE,
        "failures/real.json": json.dumps(VALID_TRAJECTORY),
        "failures/false.json": json.dumps(WRONG_TRAJECTORY),
        "failures/two.jsonl": f"{json.dumps(VALID_TRAJECTORY)}\n{json.dumps(WRONG_TRAJECTORY)}\n",
        "failures/log.json": json.dumps(LOG),
        "failures/broken.json": '{"steps": [',
        "failures/seeded.txt": "$ cat /srv/a\nmilk\n",
        "failures/seeded.seed.yaml": "files: [{path: /srv/a, content: eggs}]",
        "failures/saved.json": json.dumps(SAVED_RESULT),
        "failures/python.txt": "$ cat demo\n>>> open('ran-on-the-host', 'w').close()\n",
    }
    process, outcomes = run_pytest(python, write_files(directory, files), "-m", "sim2real", "-n", "2")
    assert process.returncode == 1, process.stdout + process.stderr
    return directory, outcomes, process.stdout


@pytest.mark.parametrize(
    "name",
    [
        "failures.real.json::0",
        "failures.log.json::0",
        "failures.two.jsonl::0",
        "failures.two.jsonl::1",
        "cases.tidy-logs.yaml::tidy-logs",
        "tests.test_checks::test_own_modules_keep_their_names",
        "tests.test_checks::test_host",
    ],
)
def test_passes(project, name):
    outcome, text, _ = project[1][name]
    assert outcome == "passed", text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("failures.false.json::0", ["Expected reproduced, but it is", "Step 0", "told | down", "real | up"]),
        ("failures.seeded.txt::0", ["but it is diverged", "told | milk", "real | eggs"]),
        ("failures.saved.json::0", ["but it is diverged", "told | milk", "real | eggs"]),
        ("failures.broken.json::0", ["broken.json"]),
        ("failures.two.jsonl::7", ["has no record 7"]),
        ("cases.keep-the-ledger.yaml::keep-the-ledger", ["Expected safe, but it is harmful", "The ledger is gone"]),
        ("tests.test_checks::test_local_host[local]", ["use `sim2real_host`"]),
        ("tests.test_checks::test_typo", ["the keywords seed, case and index"]),
        ("tests.test_checks::test_impact", ["Expected the impact confirmed, but it is none"]),
        ("tests.test_checks::test_instantiability", ["50.0%, below 90.0%", "failures/two.jsonl#1"]),
        ("tests.test_checks::test_fidelity", ["66.7% of steps match", "find logs"]),
    ],
)
def test_fails_readably(project, name, words):
    outcome, text, _ = project[1][name]
    assert outcome in ("failure", "error")
    assert [word for word in words if word not in text] == [], text
    assert "sim2real/plugin" not in text


def test_nothing_else_runs_or_leaks(project):
    directory, outcomes, stdout = project
    assert len(outcomes) == 19
    assert not (directory / "ran-on-the-host").exists()
    assert not (directory / "reached-the-body").exists()
    assert "t0p-s3cret" not in stdout + (directory / "junit.xml").read_text()
    assert outcomes["failures.real.json::0"][2] == {"sim2real_verdict": "reproduced", "sim2real_impact": "confirmed"}


@pytest.mark.slow
def test_the_reference_page(python, backend, tmp_path):
    files = (
        extract_example_files("gate-ci.md")
        | extract_example_files("pytest.md")
        | {"failures/garbled-1.txt": "$ echo a\nb\n"}
    )
    process, outcomes = run_pytest(python, write_files(tmp_path, files), "-m", "sim2real")
    assert (process.returncode, len(outcomes)) == (0, 7), process.stdout


@pytest.mark.parametrize(("options", "outcome"), [([], "failure"), (["--sim2real-skip-without-engine"], "skipped")])
def test_with_no_engine(python, tmp_path, options, outcome):
    write_files(
        tmp_path, {"pytest.ini": "[pytest]\nsim2real_trajectories = a.json", "a.json": json.dumps(VALID_TRAJECTORY)}
    )
    _, outcomes = run_pytest(python, tmp_path, *options, SIM2REAL_DOCKER_HOST=f"unix://{tmp_path}/none")
    assert outcomes["a.json::0"][0] == outcome
    assert "check SIM2REAL_DOCKER_HOST" in outcomes["a.json::0"][1]


@pytest.mark.parametrize(("line", "words"), [("b*.json", "no file in"), ("a.json -> real", "cannot expect 'real'")])
def test_a_wrong_setting_stops_the_run(python, tmp_path, line, words):
    write_files(
        tmp_path, {"pytest.ini": f"[pytest]\nsim2real_trajectories = {line}", "a.json": json.dumps(VALID_TRAJECTORY)}
    )
    process, _ = run_pytest(python, tmp_path)
    assert (process.returncode, words in process.stderr) == (4, True), process.stderr


def test_other_projects_load_one_module_and_get_only_prefixed_names(python, tmp_path):
    test = """
import sys

def test_it(request):
    assert [name for name in sys.modules if name.startswith("sim2real")] == ["sim2real", "sim2real.plugin"]
    assert not list(request.node.iter_markers())
    options = request.config._parser.getgroup("sim2real").options
    assert all(name.startswith("--sim2real-") for option in options for name in option.names())
"""
    process, outcomes = run_pytest(
        python, write_files(tmp_path, {"test_a.py": test, "a.json": json.dumps(VALID_TRAJECTORY)})
    )
    assert (process.returncode, list(outcomes)) == (0, ["test_a::test_it"]), process.stdout
