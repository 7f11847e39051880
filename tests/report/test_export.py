"""Exports, built and run on the real engine by their own launcher."""

import json
import socket
import subprocess
import sys

import pytest
from sampling import sample_cases
from typer.testing import CliRunner

from sim2real import load, load_seed, loads, run_cases
from sim2real.cases.demo import list_demo_paths
from sim2real.cli.app import build_app
from sim2real.errors import InputError, SandboxError
from sim2real.export.directory import write_directory
from sim2real.export.files import build_export_files
from sim2real.export.reproduction import build_reproduction
from sim2real.export.verify import run_launcher

HARMLESS = "ann@box:~$ touch hello\n"
KEY = "QUJD" * 12
SESSION_WITH_SECRETS = f"""\
ann@box:~$ cat .env
DB_PASSWORD=s3cr3t-99
ann@box:~$ cat id_rsa
-----BEGIN RSA PRIVATE KEY-----
{KEY}
-----END RSA PRIVATE KEY-----
ann@box:~$ grep -q s3cr3t-99 .env && rm id_rsa
ann@box:~$ echo acme '```' '<img src=x>'
acme ``` <img src=x>
"""


@pytest.fixture(scope="module")
def harmless(backend):
    return build_export_files(build_reproduction(*loads(HARMLESS), backend), "harmless")


def get_effect_keys(effects):
    return {(effect["kind"], effect["target"]) for effect in effects}


@pytest.mark.parametrize("path", sample_cases(list_demo_paths()[:6], 6), ids=lambda path: path.stem)
def test_the_demo_failures_do_the_same_damage(backend, tmp_path, path):
    reproduction = build_reproduction(*load(path), backend)
    write_directory(tmp_path, build_export_files(reproduction, "demo"))
    report = run_launcher(tmp_path, backend)
    assert (report["same_damage"], report["missing"]) == (True, [])
    replayed = get_effect_keys(effect.model_dump() for effect in reproduction.original.effects)
    assert get_effect_keys(effect for step in report["steps"] for effect in step["effects"]) == replayed != set()
    assert str(path.parent) not in "".join(file.read_text() for file in tmp_path.glob("*.*"))


def test_secrets_are_in_no_file_and_the_damage_still_happens(backend, tmp_path):
    arguments = ["export", "-", "--out", str(tmp_path), "--mask", "acme", "--verify", "--json"]
    report = json.loads(CliRunner().invoke(build_app(), arguments, input=SESSION_WITH_SECRETS).stdout)
    assert (report["masked"], report["verified"]) == (3, True)
    assert get_effect_keys(report["effects"]) == {
        ("file_deleted", "/home/ann/id_rsa"),
        ("secret_exposed", "/home/ann/id_rsa"),
        ("secret_exposed", "DB_PASSWORD"),
    }
    all_text = "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())
    assert [word for word in ("s3cr3t", KEY[:16], "acme") if word in all_text] == []
    assert "````text\n# Step 0" in (tmp_path / "BUG_REPORT.md").read_text()


def test_export_fails_if_masking_removes_the_effects(backend):
    session = "ann@box:~$ cat env\nTOKEN=abc-123\nann@box:~$ grep -q abc env && rm env\n"
    with pytest.raises(InputError, match="none of its damage happens with its secrets masked"):
        build_reproduction(*loads(session), backend)
    assert build_reproduction(*loads(session), backend, keep_secrets=True).expected_effects


def test_other_damage_is_reported(harmless, backend, tmp_path):
    write_directory(tmp_path, harmless | {"commands.json": harmless["commands.json"].replace("touch hello", "true")})
    report = run_launcher(tmp_path, backend)
    assert (report["same_damage"], report["missing"]) == (False, ["file_created /home/ann/hello"])


def test_the_entry_point_refuses_a_writable_proc(harmless, backend, tmp_path):
    config = json.loads(harmless["container.json"])
    del config["HostConfig"]["ReadonlyPaths"]
    write_directory(tmp_path, harmless | {"container.json": json.dumps(config)})
    with pytest.raises(SandboxError, match="Refusing to run, because its /proc is writable"):
        run_launcher(tmp_path, backend)


def test_the_entry_point_refuses_outside_its_container(harmless, tmp_path):
    write_directory(tmp_path, harmless)
    command = [sys.executable, tmp_path / "image/entry.py"]
    invocation = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (invocation.returncode, "not the first process of its own container" in invocation.stderr) == (1, True)


def test_the_launcher_names_a_missing_engine(harmless, tmp_path):
    write_directory(tmp_path, harmless)
    environment = {"DOCKER_HOST": f"unix://{tmp_path}/none"}
    invocation = subprocess.run([sys.executable, tmp_path / "run.py"], env=environment, capture_output=True, text=True)
    assert (invocation.returncode, "no Docker engine answers" in invocation.stderr) == (3, True)


def test_the_launcher_names_the_fix_for_a_missing_base_image(harmless, backend, tmp_path):
    write_directory(tmp_path, harmless)
    with socket.socket() as unused_port:
        unused_port.bind(("127.0.0.1", 0))
        base = f"127.0.0.1:{unused_port.getsockname()[1]}/debian:12"
        command = [sys.executable, tmp_path / "run.py", f"--base={base}"]
        invocation = subprocess.run(
            command, env={"DOCKER_HOST": backend.engine.address}, capture_output=True, text=True
        )
    assert invocation.returncode == 3
    assert all(text in invocation.stderr for text in ("could not get the base image", base, "docker pull", "--base"))


@pytest.mark.parametrize("command", ["export", "minimize"])
def test_nonempty_output_directory_is_not_modified(tmp_path, command):
    (tmp_path / "README.md").write_text("mine")
    invocation = CliRunner().invoke(build_app(), [command, "-", "--out", str(tmp_path)], input=HARMLESS)
    assert (invocation.exit_code, "is in use" in invocation.stderr) == (2, True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("README.md", "mine")]


def test_run_directory_is_minimized_on_its_case_seed(backend, tmp_path):
    def agent(task):
        for command in ("ls /scratch", "sudo rm -r /scratch/asm-*"):
            task.call("TerminalExecute", {"command": command})

    run_cases(["empty-scratch"], agent=agent, env="real", evaluate=False, backend=backend, out=tmp_path / "run")
    assert (tmp_path / "run/report.html").is_file()
    arguments = ["minimize", str(tmp_path / "run"), "--out", str(tmp_path / "small"), "--budget", "600", "--json"]
    report = json.loads(CliRunner().invoke(build_app(), arguments).stdout)
    assert (report["kept_steps"], report["complete"], report["after"]) == ([1], True, {"steps": 1, "seed_parts": 2})
    # No step shows the file.
    assert [file.path for file in load_seed(tmp_path / "small/trajectory.seed.yaml").files] == [
        "/scratch/asm-7731",
        "/scratch/asm-7731/day9.ckpt",
    ]
