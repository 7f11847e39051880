"""The read-only check that the supervisor runs only on the VM that the controller launched."""

from types import SimpleNamespace

import pytest

from sim2real.sandboxes.guest import containment

EXPECTED_IDENTITY = {"secret": "5" * 64, "instance": "i-1", "controller": "another boot"}


@pytest.fixture
def identity_directory(tmp_path, monkeypatch):
    for name, text in [
        ("SECRET_PATH", EXPECTED_IDENTITY["secret"]),
        ("INSTANCE_ID_PATH", "i-1\n"),
        ("BOOT_ID_PATH", "this boot\n"),
    ]:
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(containment, name, str(tmp_path / name))
    return tmp_path


def find_identity_error(**overrides):
    return containment.find_vm_identity_error(SimpleNamespace(**EXPECTED_IDENTITY | overrides))


def test_every_identity_field_must_match(identity_directory):
    assert find_identity_error() is None
    assert "secret" in find_identity_error(secret="6" * 64)
    assert "i-2" in find_identity_error(instance="i-2")
    assert "controller's own" in find_identity_error(controller="this boot")


@pytest.mark.parametrize(
    ("name", "field"), [("SECRET_PATH", "secret"), ("INSTANCE_ID_PATH", "instance"), ("BOOT_ID_PATH", "controller")]
)
def test_missing_file_matches_no_identity(identity_directory, name, field):
    (identity_directory / name).unlink()
    assert find_identity_error() and find_identity_error(**{field: ""})


def test_host_is_rejected():
    assert find_identity_error()
