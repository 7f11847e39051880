"""State that all tests in a pytest process share: the settings, the sandbox backend and the model clients."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NoReturn

import pytest

from sim2real.errors import InputError, SandboxError, Sim2RealError
from sim2real.plugin import get_step_timeout
from sim2real.report.secrets import Masker
from sim2real.report.text import format_single_line
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend
lazy from sim2real.execution.parallel import get_default_job_count
lazy from sim2real.lm.client import Models
lazy from sim2real.lm.settings import model_settings
lazy from sim2real.sandboxes.docker.engine import open_engine


def fail_test(lines: Iterable[object], source_data: object = ()) -> NoReturn:
    """Fail the test with `lines` and no traceback.

    Secrets are masked, because CI logs and JUnit files are shared. `source_data` contains the texts that `lines` quote.
    """
    masked_lines = Masker(source_data).mask_data([str(line) for line in lines])
    raise pytest.fail.Exception("\n".join(masked_lines), pytrace=False) from None


@contextmanager
def fail_on_error() -> Iterator[None]:
    """Convert a `Sim2RealError` into a test failure with a one-line message and no traceback."""
    try:
        yield
    except Sim2RealError as error:
        fail_test([f"sim2real: {format_single_line(str(error))}"])


class PluginContext:
    """Reads the plugin's settings, and owns the lazily opened backend and model clients."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.root = config.inipath.parent if config.inipath else config.rootpath
        self.shell_tools: list[str] = config.getini("sim2real_shell_tools")
        self._stack = ExitStack()
        self._backend: Backend | Sim2RealError | None = None
        self._should_skip = False
        self._models: dict[str | None, Models] = {}

    def close(self) -> None:
        self._stack.close()

    def get_setting(self, name: str) -> str | None:
        """Return the option `--sim2real-NAME`, or else the ini setting `sim2real_NAME`, or None."""
        return self.config.getoption(f"sim2real_{name}") or self.config.getini(f"sim2real_{name}") or None

    def get_path_setting(self, name: str) -> Path | None:
        """Return the setting `name` as a path, or None.

        An option is relative to the invocation directory, and an ini setting to its file.
        """
        base_directory = self.config.invocation_params.dir if self.config.getoption(f"sim2real_{name}") else self.root
        return base_directory / value if (value := self.get_setting(name)) else None

    def get_plugin_setting(self, role: str, default: str) -> str:
        """Return the agent or emulator set for `role`, or `default`. A `file.py:name` is made absolute."""
        name = self.get_setting(role) or default
        return str(self.get_path_setting(role)) if ".py:" in name else name

    @property
    def jobs(self) -> int:
        """The number of parallel jobs: 1 in an xdist worker."""
        return 1 if hasattr(self.config, "workerinput") else get_default_job_count()

    def get_backend(self) -> Backend:
        """Return the backend, opening it on first use. If that failed, fail or skip the test without retrying."""
        if self._backend is None:
            name = self.get_setting("sandbox") or "docker"
            try:
                backend = open_backend(
                    name, image=self.get_setting("image"), step_timeout=get_step_timeout(self.config)
                )
                self._backend = self._stack.enter_context(backend)
            except Sim2RealError as error:
                self._backend = error
                self._should_skip = (
                    name == "docker" and bool(self.get_setting("skip_without_engine")) and _is_engine_unavailable()
                )
        if not isinstance(self._backend, Sim2RealError):
            return self._backend
        if self._should_skip:
            pytest.skip(f"sim2real: {self._backend}")
        fail_test([f"sim2real: {self._backend}"])

    def get_models(self, emulator: str | None = None) -> Models:
        """Return the model client, with `emulator` as that role's model if it is given.

        With recordings, the client is offline unless --sim2real-record is set.
        """
        if emulator not in self._models:
            recordings_directory, is_recording = (
                self.get_path_setting("recordings"),
                self.config.getoption("sim2real_record"),
            )
            if is_recording and not recordings_directory:
                raise InputError("--sim2real-record needs a directory: set sim2real_recordings")
            settings = model_settings(
                self.get_setting("model"), file=self.get_path_setting("models"), roles={"emulator": emulator}
            )
            models = Models(
                settings, cache=recordings_directory, offline=bool(recordings_directory and not is_recording)
            )
            self._models[emulator] = self._stack.enter_context(closing(models))
        return self._models[emulator]


def _is_engine_unavailable() -> bool:
    """Return whether no Docker engine can be opened. Other errors, such as a wrong image, never skip."""
    try:
        with open_engine():
            return False
    except SandboxError:
        return True
