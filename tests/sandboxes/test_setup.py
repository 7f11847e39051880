import io
import subprocess

import pytest

from sim2real.errors import SandboxError
from sim2real.sandboxes import setup


@pytest.mark.parametrize(
    ("uid", "answer", "first_word"),
    [
        (0, None, "flock"),
        (0, "y", "flock"),
        (0, "", None),
        (1000, "yes", "sudo"),
        (1000, "n", None),
        (1000, None, None),
    ],
)
def test_install_prompts_at_terminal_and_is_unattended_only_as_root(monkeypatch, capsys, uid, answer, first_word):
    stdin, commands = io.StringIO(answer), []
    stdin.isatty = lambda: answer is not None
    monkeypatch.setattr("sys.stdin", stdin)
    monkeypatch.setattr("os.geteuid", lambda: uid)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", lambda c, **_: commands.append(c) or subprocess.CompletedProcess(c, 0))
    if first_word:
        setup.install_packages(["docker.io"])
        assert [command[0] for command in commands] == [first_word]
        assert "Installing docker.io" in capsys.readouterr().err
    else:
        with pytest.raises(SandboxError, match="sudo apt-get install"):
            setup.install_packages(["docker.io"])
        assert commands == []


def test_installing_forbids_daemons_and_restores_the_policy(start_machine):
    machine = start_machine("""
files: [{path: /usr/sbin/policy-rc.d, content: theirs}, {path: /etc/systemd/system/sockets.target.wants/docker.socket}]
packages: [{name: docker.io, installed: false}]
""")
    machine.get_output(
        """echo 'DPkg::Pre-Invoke {"/usr/sbin/policy-rc.d; echo $? > /tmp/policy";};' > /etc/apt/apt.conf.d/spy"""
    )
    assert ("package_installed", "docker.io") in {
        (effect.kind, effect.target) for effect in machine.run("sh -s docker.io", stdin=setup.INSTALL_SCRIPT).effects
    }
    assert (
        machine.get_output("cat /tmp/policy /usr/sbin/policy-rc.d*; find /etc/systemd -name 'docker*'") == "101\ntheirs"
    )


@pytest.mark.parametrize(("uid", "missing"), [(0, "mmdebstrap"), (1000, "newuidmap")])
def test_missing_tool_is_installed_once_without_repeated_messages(backend, monkeypatch, capsys, uid, missing):
    installed = []
    monkeypatch.setenv("SIM2REAL_BASE", "debian")
    monkeypatch.setenv("SIM2REAL_DOCKER_HOST", backend.engine.address)
    monkeypatch.setattr("sim2real.sandboxes.docker.image.find_image_id", lambda *_: None)
    monkeypatch.setattr("os.geteuid", lambda: uid)
    monkeypatch.setattr("shutil.which", lambda name: None if name == missing else name)
    monkeypatch.setattr(setup, "install_packages", installed.append)
    assert setup.main() == 3
    assert installed == [["mmdebstrap", "debian-archive-keyring", "uidmap"]]
    building, error = capsys.readouterr().err.splitlines()
    assert building.startswith("Building") and f"needs {missing}" in error
