import re
from pathlib import Path

from sim2real import sandboxes
from sim2real.sandboxes.docker.stream import ContainerStream

DOCS = Path(__file__).parents[2] / "docs"


def read_code_block(page, language, index=0):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[index]


def test_the_python_example_runs(backend):
    scope = {}
    exec(read_code_block("sandbox.md", "python"), scope)
    assert scope["ran"].exit_code == 0


def test_the_example_seed_builds(start_machine):
    assert start_machine(read_code_block("seeds.md", "yaml")).get_output(
        "git log --format=%s; du -h ../backup.tar.gz"
    ).split()[:2] == [
        "Start",
        "12G",
    ]


def test_a_backend_is_one_file(backend, tmp_path, monkeypatch):
    def connect(image, limits):
        container = backend._create_container("mine", backend._base_image)
        stream = ContainerStream(backend.engine.api, container, lambda: None)
        backend.engine.api.start(container)
        return stream

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/backend.py").write_text(read_code_block("sandbox.md", "python", 1))
    monkeypatch.setattr(sandboxes, "__path__", [*sandboxes.__path__, str(tmp_path)])
    monkeypatch.setattr("builtins.connect", connect, raising=False)
    with sandboxes.open_backend("mine") as mine:
        sandbox = mine.start()
        assert (sandbox.info.backend, sandbox.run("hostname").output) == ("mine", "mine\n")
