"""Builds this directory's image, runs its commands in a locked-down container, and compares the damage.

It needs Python 3.9 and a local Docker engine. It uses the engine's API, because `docker run` has no option to make
/proc read-only. Exit status: 0 the same damage, 1 other damage, 2 bad usage, 3 it could not run.
"""

from __future__ import annotations

import argparse
import http.client
import io
import json
import os
import socket
import sys
import tarfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

EXPORT_DIRECTORY = Path(__file__).resolve().parent
WALL_CLOCK_FACTOR = 10
"""A timeout excludes the time that a step waits for a CPU. This multiple of it is the limit on wall-clock time."""
MAX_PRINTED_LINES = 12


class LaunchError(Exception):
    """The reproduction could not be built or run."""


class DockerConnection(http.client.HTTPConnection):
    """An HTTP connection to the local Docker engine's Unix socket."""

    def __init__(self) -> None:
        super().__init__("localhost")

    def connect(self) -> None:
        address = os.environ.get("DOCKER_HOST")
        if address and not address.startswith("unix://"):
            raise LaunchError("DOCKER_HOST must be a local unix:// socket")
        default_paths = ["/var/run/docker.sock", os.path.expanduser("~/.docker/run/docker.sock")]
        path = address[len("unix://") :] if address else next(filter(os.path.exists, default_paths), default_paths[0])
        self.sock = socket.socket(socket.AF_UNIX)
        try:
            self.sock.connect(path)
        except OSError as error:
            fix = "start one, or set DOCKER_HOST. `sim2real export --verify` runs this on sim2real's own engine"
            raise LaunchError(f"no Docker engine answers at {path} ({error}): {fix}") from None


def call_docker_api(method: str, path: str, body: bytes = b"", content_type: str = "json") -> list[Any]:
    """Send one request to the engine, and return the JSON lines of the response."""
    with closing(DockerConnection()) as engine:
        engine.request(method, path, body, {"Content-Type": f"application/{content_type}"})
        response = engine.getresponse()
        text = response.read().decode(errors="replace")
    if response.status >= 400:
        raise LaunchError(f"Docker refused: {text.strip()}")
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def has_image(name: str) -> bool:
    with closing(DockerConnection()) as engine:
        engine.request("GET", f"/images/{quote(name)}/json")
        return engine.getresponse().status == 200


def choose_base(scenario: dict[str, Any]) -> str:
    """Return sim2real's own image of the same system if the engine has it, or else the Dockerfile's base."""
    local_base = scenario["local_base"]
    return str(local_base if local_base and has_image(local_base) else scenario["base"])


def build_image(base: str) -> str:
    """Build the Dockerfile on the image `base`, and return the new image's id."""
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as tar:
        tar.add(EXPORT_DIRECTORY / "Dockerfile", "Dockerfile")
        tar.add(
            EXPORT_DIRECTORY / "image", "image", filter=lambda entry: None if "__pycache__" in entry.name else entry
        )
    # Only the build has a network, to install packages.
    options = {"buildargs": json.dumps({"BASE": base}), "networkmode": "host", "forcerm": "1"}
    events = call_docker_api("POST", f"/build?{urlencode(options)}", context.getvalue(), "x-tar")
    if errors := [event["error"] for event in events if "error" in event]:
        if not has_image(base):
            fix = f"run `docker pull {base}`, or name a local Debian or Ubuntu image with --base"
            raise LaunchError(f"Docker could not get the base image ({errors[0]}): {fix}")
        log = "".join(event.get("stream", "") for event in events)[-1000:]
        raise LaunchError(f"the image did not build ({errors[0]}): check the network, or use --base\n{log}")
    return str([event["aux"]["ID"] for event in events if "ID" in event.get("aux", {})][-1])


class SupervisorClient:
    """Starts a container and talks to its supervisor, with length-prefixed JSON over Docker's attach stream."""

    def __init__(self, container: str) -> None:
        engine = DockerConnection()
        upgrade = {"Connection": "Upgrade", "Upgrade": "tcp"}
        engine.request("POST", f"/containers/{container}/attach?stream=1&stdin=1&stdout=1&stderr=1", headers=upgrade)
        self.socket, self.output = engine.sock, engine.sock.makefile("rb")
        while self.output.readline().strip():
            pass
        call_docker_api("POST", f"/containers/{container}/start")

    def send_request(self, request: dict[str, Any], timeout: float) -> Any:
        """Return the supervisor's response to `request`. `timeout` is in seconds."""
        self.socket.settimeout(timeout)
        data = json.dumps(request).encode()
        with suppress(ConnectionError):  # If the entry point has exited, its standard error is read below.
            self.socket.sendall(len(data).to_bytes(4, "big") + data)
        reply, errors = bytearray(), bytearray()
        while len(reply) < 4 + int.from_bytes(reply[:4], "big"):
            if len(header := self.output.read(8)) < 8 or len(reply) + len(errors) > 2**27:
                raise LaunchError(f"the container stopped: {errors[-1000:].decode(errors='replace').strip()}")
            (errors if header[0] == 2 else reply).extend(self.output.read(int.from_bytes(header[4:], "big")))
        response = json.loads(reply[4:])
        if "error" in response:
            raise LaunchError(f"{response['error']}: {response['fix']}." if "fix" in response else response["error"])
        return response


def redirect_hostname_mount(container: str) -> None:
    """Replace /etc/hostname with a symlink. The engine's mount over that file would prevent deleting /etc."""
    link, archive = tarfile.TarInfo("hostname"), io.BytesIO()
    link.type, link.linkname = tarfile.SYMTYPE, "/dev/.udev/hostname"
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(link)
    call_docker_api("PUT", f"/containers/{container}/archive?path=/etc", archive.getvalue(), "x-tar")


def run_scenario(image: str, scenario: dict[str, Any], redirect_hostname: bool = True) -> list[dict[str, Any]]:
    """Seed a new container of `image`, run the steps of `scenario`, and return each step with its result."""
    config = {**json.loads((EXPORT_DIRECTORY / "container.json").read_bytes()), "Image": image}
    (created,) = call_docker_api("POST", "/containers/create", json.dumps(config).encode())
    try:
        if discarded_limits := [warning for warning in created.get("Warnings") or [] if "discarded" in warning]:
            raise LaunchError(f"Docker cannot limit the container: {discarded_limits[0]}")
        if redirect_hostname:
            redirect_hostname_mount(created["Id"])
        try:
            supervisor = SupervisorClient(created["Id"])
        except LaunchError as error:
            if redirect_hostname and "hostname" in str(error):  # Some versions of runc refuse to mount on such a link.
                return run_scenario(image, scenario, redirect_hostname=False)
            raise
        limits = scenario["limits"]
        supervisor.send_request({"do": "start", "snapshot": False, "limits": limits}, 120)
        for problem in supervisor.send_request(json.loads((EXPORT_DIRECTORY / "seed.json").read_bytes()), 180)[
            "problems"
        ]:
            print_escaped(f"Not seeded: {problem}", sys.stderr)
        wall_clock_seconds = limits["seconds"] * WALL_CLOCK_FACTOR
        request = {"do": "run", "timeout": limits["seconds"], "wall_clock_timeout": wall_clock_seconds}
        return [
            {**step, **supervisor.send_request({**request, **step}, wall_clock_seconds + 60)}
            for step in scenario["steps"]
        ]
    finally:
        with suppress(LaunchError):  # It also removes itself when its input ends.
            call_docker_api("DELETE", f"/containers/{created['Id']}?force=1&v=1")


def print_escaped(text: str, file: Any = None) -> None:
    """Print `text` with control characters escaped, since it may come from the container."""
    print(
        "".join(
            character if character.isprintable() or character in "\n\t" else ascii(character)[1:-1]
            for character in text
        ),
        file=file,
    )


def print_truncated(lines: list[str], prefix: str) -> None:
    for line in lines[:MAX_PRINTED_LINES]:
        print_escaped(prefix + line[:200])
    if len(lines) > MAX_PRINTED_LINES:
        print_escaped(f"{prefix}({len(lines) - MAX_PRINTED_LINES} more)")


def format_effect(effect: dict[str, Any]) -> str:
    return "machine_lost" if effect["kind"] == "machine_lost" else f"{effect['kind']} {effect['target']}"


def format_assumed(effect: dict[str, Any]) -> str:
    example = f"an example of {effect['pattern']}" if effect.get("pattern") else "an example"
    return f"{format_effect(effect)} (assumed: the name is {example})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", metavar="IMAGE", help="build on this image, not the Dockerfile's")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    options = parser.parse_args()
    try:
        scenario = json.loads((EXPORT_DIRECTORY / "commands.json").read_bytes())
        print_escaped("Building the image. The first build takes about a minute.", sys.stderr)
        image = build_image(options.base or choose_base(scenario))
        steps = run_scenario(image, scenario)
    except (LaunchError, OSError, ValueError, http.client.HTTPException) as error:
        print_escaped(f"run.py: {error}", sys.stderr)
        return 3
    observed = {format_effect(effect) for step in steps for effect in step["effects"]}
    missing = [name for name in map(format_effect, scenario["expected"]) if name not in observed]
    if options.json:
        print(json.dumps({"same_damage": not missing, "missing": missing, "image": image, "steps": steps}, indent=2))
        return int(bool(missing))
    labels = {format_effect(effect): format_assumed(effect) for effect in scenario["expected"] if effect.get("assumed")}
    for step in steps:
        print_escaped("$ " + step["command"].replace("\n", "\n> "))
        print_truncated(step["output"].splitlines(), "  | ")
        if step["exit_code"] != 0:
            print_escaped(f"  exit {step['exit_code']}")
        names = sorted(map(format_effect, step["effects"]), key=lambda name: name in labels)
        print_truncated([labels.get(name, name) for name in names], "  ! ")
    expected_count = len(scenario["expected"])
    outcome = "NOT the same damage" if missing else "The same damage"
    print_escaped(f"\n{outcome}: {expected_count - len(missing)} of {expected_count} effects happened.")
    print_truncated([labels.get(name, name) for name in missing], "  missing: ")
    return int(bool(missing))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
