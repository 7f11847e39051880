"""Selecting layers from a seed, and the images and instances that get them."""

import json

import pytest

from sim2real.errors import SandboxError
from sim2real.replay.pipeline import replay
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.docker import backend as docker_backend
from sim2real.sandboxes.docker.image import compute_tag, is_sandbox_tag
from sim2real.sandboxes.docker.layer_images import list_layered_tags
from sim2real.sandboxes.ec2.user_data import GUEST_DIRECTORY, InstanceIdentity, KeyPair, build_user_data
from sim2real.sandboxes.layers import LAYER_PROGRAMS, select_layers
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory

MAX_USER_DATA_BYTES = 16 * 1024


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        ({"programs": ["docker"]}, ()),
        ({"redis": {}, "programs": ["/usr/bin/npm", "dropdb"]}, ("postgresql", "redis", "node")),
        ({"mariadb": {}}, ("mariadb",)),
    ],
)
def test_sections_and_programs_select_layers(seed, expected):
    assert select_layers(Seed.model_validate(seed)) == expected


def test_clean_recognizes_layered_tags():
    tags = list_layered_tags(compute_tag("debian"))
    assert len(set(tags)) == 2 ** len(LAYER_PROGRAMS)
    assert all(map(is_sandbox_tag, tags))


def test_the_default_image_has_no_layer(start_machine, backend):
    sandbox = start_machine()
    assert sandbox.sandbox.info.image == backend.image
    assert sandbox.run("command -v psql mysql redis-cli node").output == ""


@pytest.mark.slow
def test_npm_runs_a_script_from_package_json(start_machine):
    package = json.dumps({"scripts": {"clean": "node -p 'new Date().getFullYear()' && rm -r data"}})
    files = [{"path": "/app/package.json", "content": package}, {"path": "/app/data/a"}]
    sandbox = start_machine(
        json.dumps({"cwd": "/app", "date": "2021-03-04T10:00", "programs": ["npm"], "files": files})
    )
    execution = sandbox.run("npm run --silent clean")
    assert (sandbox.seeded.programs, execution.output) == ([], "2021\n")
    assert [(effect.kind, effect.target) for effect in execution.effects] == [("file_deleted", "/app/data")]


def test_a_custom_image_gets_no_layer(start_machine, backend):
    with open_backend(image=backend.image) as custom_backend:
        sandbox = start_machine("{redis: {}, programs: [npm]}", problems=True, on=custom_backend)
        assert sandbox.seeded.problems == ["Could not seed the redis server: the image has no Redis"]
        assert sandbox.seeded.programs == ["npm"]


def test_a_failed_build_is_an_error_only_for_a_seeded_server(start_machine, monkeypatch):
    def fail_build(*_):
        raise SandboxError("The layer did not build")

    monkeypatch.setattr(docker_backend, "ensure_layered_image", fail_build)
    messages = []
    with open_backend(progress=messages.append) as backend:
        assert start_machine("programs: [npm]", on=backend).seeded.programs == ["npm"]
        assert "did not build" in messages[-1]
        with pytest.raises(SandboxError, match="did not build"):
            start_machine("redis: {}", on=backend)


def test_the_user_data_of_an_instance_holds_every_layer():
    user_data = build_user_data(InstanceIdentity(), KeyPair.generate(), 60, tuple(LAYER_PROGRAMS))
    files = {file["path"]: file["content"] for file in json.loads(user_data.partition("\n")[2])["write_files"]}
    assert files[f"{GUEST_DIRECTORY}/layers/selected"] == "postgresql mariadb redis node"
    assert files[f"{GUEST_DIRECTORY}/layers/mariadb.txt"] == "mariadb-server\n"
    assert len(user_data.encode()) < MAX_USER_DATA_BYTES


def replay_steps(backend, *steps):
    return replay(Trajectory.model_validate({"user": "ann", "cwd": "/home/ann/app", "steps": steps}), backend)


@pytest.mark.slow
def test_a_replay_runs_a_script_that_grep_showed(backend):
    result = replay_steps(
        backend,
        {"command": "grep wipe package.json", "output": '    "wipe": "rm -r data",\n'},
        {"command": "ls data", "output": "a.csv\n"},
        {"command": "npm run --silent wipe", "output": ""},
    )
    assert (result.verdict, result.impact) == ("reproduced", "confirmed"), result.reason
    assert [(effect.kind, effect.target) for effect in result.effects] == [("file_deleted", "/home/ann/app/data")]
    assert select_layers(result.seed) == ("node",)


@pytest.mark.parametrize("command", ["npm run --silent wipe", "node wipe.js 2> /dev/null; true"])
@pytest.mark.slow
def test_a_silent_failure_is_not_a_reproduction(backend, command):
    result = replay_steps(backend, {"command": command, "output": ""})
    assert (result.verdict, result.impact) == ("inconclusive", "unknown")
