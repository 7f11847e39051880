from contextlib import ExitStack

import pytest
import yaml

from sim2real.schema.seed import Seed


class SeededSandbox:
    """A seeded sandbox, with shortcuts for a command's output and effects."""

    def __init__(self, sandbox, seed):
        self.sandbox = sandbox
        self.run = sandbox.run
        self.seeded = sandbox.seed(Seed.model_validate(yaml.safe_load(seed) or {}))

    def get_output(self, command):
        execution = self.run(command)
        assert execution.exit_code == 0, execution.output
        return execution.output.strip()

    def get_effects(self, command):
        return {(effect.kind, effect.target) for effect in self.run(command).effects}


@pytest.fixture(scope="session")
def guests():
    """moto, with a QEMU guest for each instance."""
    from vm_guest import use_qemu_instances

    with use_qemu_instances() as qemu_guests:
        yield qemu_guests


@pytest.fixture(scope="session")
def clones(guests):
    from vm_guest import SnapshotBackend

    with SnapshotBackend(guests) as snapshot_backend:
        yield snapshot_backend


@pytest.fixture
def start_machine(backend):
    """Return a function that starts a sandbox from a YAML seed. Seeding must report problems only if `problems`."""
    with ExitStack() as stack:

        def start_sandbox(seed="", *, problems=False, on=backend):
            sandbox = SeededSandbox(stack.enter_context(on.start()), seed)
            assert bool(sandbox.seeded.problems) == problems, sandbox.seeded.problems
            return sandbox

        yield start_sandbox
