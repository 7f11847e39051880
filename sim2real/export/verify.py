"""Verifies an export by running its launcher."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from sim2real.errors import SandboxError
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.docker.backend import DockerBackend
from sim2real.sandboxes.docker.engine import ENGINE_ERRORS


def run_launcher(directory: Path, backend: DockerBackend) -> dict[str, Any]:
    """Run the export's `run.py --json` on the engine and image of `backend`, and return its output.

    It runs without site-packages, so it cannot import sim2real.
    """
    command = [sys.executable, "-I", "-S", str(directory.absolute() / "run.py"), "--json", f"--base={backend.image}"]
    environment = os.environ | {"DOCKER_HOST": backend.engine.address}
    process = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if not process.stdout:
        raise SandboxError(f"The export did not run ({sanitize_message(process.stderr.partition(chr(10))[2])}).")
    report: dict[str, Any] = json.loads(process.stdout)
    with suppress(*ENGINE_ERRORS):
        backend.engine.api.remove_image(report["image"])
    return report
