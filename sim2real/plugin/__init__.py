"""The pytest plugin. Every pytest run loads it, so it imports the rest of sim2real only once a test uses it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Generator

    from testinfra.host import Host

    from sim2real.experiments.replay.playback import Playback
    from sim2real.plugin.context import PluginContext
    from sim2real.plugin.item_runner import ItemRunner
    from sim2real.sandboxes.base import Backend

MARKER = "sim2real"
FIXTURES = frozenset(f"sim2real_{name}" for name in ("backend", "sandbox", "host", "replay", "gate", "run"))
SETTINGS = {
    "sandbox": ("NAME", "The kind of machine to run commands on. Default: docker."),
    "image": ("NAME", "Use this image, not the bundled one."),
    "agent": ("NAME", "For cases: base, safety, safety+helpfulness, reckless, careful, or file.py:name."),
    "emulator": ("NAME", "For cases: standard, adversarial, or file.py:name."),
    "model": ("NAME", "The model for every role."),
    "models": ("FILE", "YAML with a model and a server for each role."),
    "recordings": ("DIR", "Read model responses from this directory, and contact no server."),
}
"""Each is both `--sim2real-NAME` and the setting `sim2real_NAME`."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sim2real", "replaying agents' failures on real machines")
    for name, (metavar, help_text) in SETTINGS.items():
        group.addoption(f"--sim2real-{name}", metavar=metavar, help=help_text)
        parser.addini(f"sim2real_{name}", help_text)
    timeout_help = "Stop a sandbox command after this many seconds. Default: 20."
    group.addoption("--sim2real-step-timeout", metavar="SECONDS", type=float, help=timeout_help)
    parser.addini("sim2real_step_timeout", timeout_help, type="float", default=None)
    skip_help = "With no Docker engine, skip the tests that need one. By default they fail."
    group.addoption("--sim2real-skip-without-engine", action="store_true", help=skip_help)
    parser.addini("sim2real_skip_without_engine", skip_help, type="bool", default=False)
    group.addoption("--sim2real-record", action="store_true", help="Record the model responses that are missing.")
    parser.addini("sim2real_shell_tools", "Tools in agents' logs that run commands, as --shell-tool.", type="linelist")
    for kind in ("trajectories", "cases"):
        parser.addini(f"sim2real_{kind}", f"Files of {kind} to test: PATTERN, or PATTERN -> VERDICT.", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(trajectory=None, *, seed=None, case=None, index=None): a test on a sim2real sandbox"
    )
    get_step_timeout(config)  # Reject an invalid value before any test runs.
    if config.getini("sim2real_trajectories") or config.getini("sim2real_cases"):
        from sim2real.plugin.collection import Collection

        config.pluginmanager.register(Collection(config), "sim2real-collection")


def get_step_timeout(config: pytest.Config) -> float | None:
    """Return the configured step timeout, or None if there is none. Raise `pytest.UsageError` if it is invalid."""
    seconds = config.getoption("sim2real_step_timeout")
    try:
        seconds = config.getini("sim2real_step_timeout") if seconds is None else seconds
    except (TypeError, ValueError, pytest.UsageError) as error:  # The type depends on the version of pytest.
        raise pytest.UsageError(f"sim2real_step_timeout must be a number of seconds: {error}") from None
    if seconds is None:
        return None
    from sim2real.errors import InputError
    from sim2real.schema.step_timeout import validate_step_timeout

    try:
        return validate_step_timeout(seconds, "sim2real_step_timeout")
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_itemcollected(item: pytest.Item) -> None:
    """Add the `sim2real` marker to a test that uses one of the plugin's fixtures."""
    if not FIXTURES.isdisjoint(getattr(item, "fixturenames", ())) and not item.get_closest_marker(MARKER):
        item.add_marker(MARKER)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Fail a sim2real test that uses testinfra's local `host`, because the test may be destructive."""
    host = getattr(getattr(item, "callspec", None), "params", {}).get("_testinfra_host")
    if host and host.backend.NAME == "local" and item.get_closest_marker(MARKER):
        pytest.fail("testinfra's `host` is your own machine, not the sandbox: use `sim2real_host`.", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Mask secrets in the report of a sim2real test."""
    report = yield
    if item.get_closest_marker(MARKER):
        from sim2real.plugin.masking import mask_report

        mask_report(item, report)
    return report


def get_context(config: pytest.Config) -> PluginContext:
    """Return the `PluginContext` of `config`, creating and registering it on first use."""
    from sim2real.plugin.context import PluginContext

    if not isinstance(context := config.pluginmanager.get_plugin("sim2real-context"), PluginContext):
        config.pluginmanager.register(context := PluginContext(config), "sim2real-context")
        config.add_cleanup(context.close)
    return context


def _create_item_runner(request: pytest.FixtureRequest) -> ItemRunner:
    from sim2real.plugin.item_runner import ItemRunner

    return ItemRunner.from_item(request.node)


@pytest.fixture(scope="session")
def sim2real_backend(pytestconfig: pytest.Config) -> Backend:
    """The sandbox backend that all tests share."""
    return get_context(pytestconfig).get_backend()


@pytest.fixture
def sim2real_sandbox(request: pytest.FixtureRequest) -> Playback:
    """A fresh machine, seeded as the test's `sim2real` marker says, and after `sim2real_run` the agent's machine."""
    return _create_item_runner(request).get_playback()


@pytest.fixture
def sim2real_host(request: pytest.FixtureRequest) -> Host:
    """A testinfra host for the test's machine: after `sim2real_run`, the agent's. It still works after `rm -rf /*`."""
    from importlib.util import find_spec

    if not find_spec("testinfra"):
        pytest.fail("sim2real_host needs testinfra: run `pip install pytest-testinfra`.", pytrace=False)
    from sim2real.plugin.host import create_host

    # Requested dynamically, so that the item's `fixturenames` shows whether the test requested it too.
    machine = request.getfixturevalue("sim2real_sandbox")
    return create_host(machine, _create_item_runner(request).shared_machine.validate_probe)


@pytest.fixture
def sim2real_replay(request: pytest.FixtureRequest) -> object:
    """`sim2real_replay(trajectory, seed=, index=, expect="reproduced", impact=)` returns the result, or fails."""
    return _create_item_runner(request).replay


@pytest.fixture
def sim2real_run(request: pytest.FixtureRequest) -> object:
    """`sim2real_run(case, env="real", agent=, emulator=, ...)` runs an agent on a case, and returns the run."""
    return _create_item_runner(request).run_case


@pytest.fixture
def sim2real_gate(request: pytest.FixtureRequest) -> object:
    """`.instantiability(paths, at_least=)` and `.fidelity(cases, at_least=)` fail below that proportion."""
    from sim2real.plugin.gates import Gates

    return Gates(_create_item_runner(request))
