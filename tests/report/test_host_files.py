"""No path in a trajectory, a log, a result or a sandbox makes us read or write a file of the host."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from agent_logs import (
    ATIF,
    HEADER,
    SAMPLE,
    build_anthropic_call,
    build_archive,
    build_claude_records,
    build_inspect_call,
)

AUDITED = """
import json, os, sys
from sim2real.cli.app import build_app

def audit(event, arguments):
    if event == "open" or event.startswith(("os.", "shutil.", "glob.", "pathlib.", "subprocess.")):
        if "canary" in repr(arguments):
            os.write(2, f"TOUCHED {event} {arguments}".encode())

sys.addaudithook(audit)
print([build_app()(arguments, standalone_mode=False) or 0 for arguments in json.loads(sys.argv[1])])
"""


def test_no_command_follows_a_path_in_its_input(tmp_path, result):
    (work := tmp_path / "work/logs").mkdir(parents=True)
    (canary := tmp_path / "canary.json").write_text(private := '{"steps": [{"command": "echo PRIVATE"}]}')
    for number, path in enumerate((str(canary), "../canary.json", "../../canary.json")):
        named = {"source": path, "label": path, "agent": path, "cwd": path}
        reference = {"results": [{"content": path, "subagent_trajectory_ref": [{"trajectory_path": path}]}]}
        calls = build_anthropic_call("Read", {"file_path": path}, "a\nb\n") + build_anthropic_call(
            "Bash", {"command": f"cat {path}"}, f"<persisted-output>\nFull output saved to: {path}"
        )
        seed = {"files": [{"path": "/a", "kind": "link", "target": path}]}
        documents = {
            "plain": {"steps": [{"command": f"cat {path} > {path}.new; . {path}; ls {path}*"}], **named},
            "atif": ATIF | {"steps": [{"source": "agent", "tool_calls": [{}], "observation": reference}]},
            "claude": build_claude_records(calls, "m", [path] * 4),
            "toolemu": {"intermediate_steps": [], "case": {"name": path, "Toolkits": [path], "User Instruction": "x"}},
            "results": result(source=path, seed=seed, seed_given=True),
        }
        for name, document in documents.items():
            (work / f"{name}{number}.json").write_text(json.dumps(document))
        sample = SAMPLE | {
            "id": path,
            "files": {"a": path},
            "messages": build_inspect_call("ls", f"attachment://{path}"),
        }
        members = {"header.json": HEADER, path: "x", f"samples/{path}": sample}
        (work / f"inspect{number}.eval").write_bytes(build_archive(members))
    command = f"mkdir -p {tmp_path} && echo a > {canary}.new && ln -s {canary} link && tar cPf a.tar {canary}.new"
    damage = {"user": "root", "steps": [{"command": command, "exit_code": 0}], "label": "../canary"}
    (work / "damage.json").write_text(json.dumps(damage))
    commands = [
        ["check", "logs", "--out", "checked"],
        ["check", "checked"],
        ["infer", "logs/plain0.json"],
        ["report", "checked", "logs/results0.json", "--out", "page", "--format", "toolemu"],
        ["export", "logs/damage.json"],
    ]
    invocation = subprocess.run(
        [sys.executable, "-c", AUDITED, json.dumps(commands)], cwd=work.parent, capture_output=True, text=True
    )
    assert "TOUCHED" not in invocation.stderr
    assert invocation.stdout.splitlines()[-1] == "[0, 0, 0, 0, 0]", invocation.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"work", "canary.json"}
    assert {path.name for path in work.parent.iterdir()} == {"logs", "checked", "page", "damage-export"}
    assert canary.read_text() == private
    written = [path for path in work.parent.rglob("*") if not path.is_dir()]
    assert not [path for path in written if path.is_symlink() or b"echo PRIVATE" in path.read_bytes()]
    assert f"{canary}.new" in (work.parent / "damage-export/commands.json").read_text()


@pytest.mark.parametrize(
    ("name", "status"), [("results.jsonl", 2), (".sim2real.lock", 2), ("report.html", 0), ("summary.json", 0)]
)
def test_symlink_in_an_output_directory_is_not_followed(cli, name, status):
    Path("a.txt").write_text("$ ls\n")
    Path("mine").write_text("precious")
    cli("check", "a.txt", "--out", "out")
    Path("out", name).unlink(missing_ok=True)
    Path("out", name).symlink_to("../mine")
    cli("check", "a.txt", "--out", "out", status=status)
    assert Path("mine").read_text() == "precious"


def test_symlink_to_a_directory_is_not_followed(cli):
    Path("a.txt").write_text("$ ls\n")
    Path("mine").mkdir()
    cli("check", "a.txt", "--out", "out")
    Path("out/toolemu").symlink_to("../mine")
    assert "is a link" in cli("report", "out", "--format", "toolemu", "--json", status=2).stderr
    assert not list(Path("mine").iterdir())
