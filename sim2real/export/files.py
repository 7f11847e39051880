"""Generates the files of an export."""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sim2real.export.directory import build_replay_files
from sim2real.export.markdown import format_bug_report
from sim2real.export.reproduction import Reproduction
from sim2real.replay.file_tools import InterleavedTrajectory
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.minimize.goal import list_parent_paths
from sim2real.report.effects import sort_effects
from sim2real.sandboxes.base import Limits
from sim2real.sandboxes.channel import read_guest_sources
from sim2real.sandboxes.docker.backend import DEFAULT_HOSTNAME
from sim2real.sandboxes.docker.containment import build_container_config
from sim2real.sandboxes.docker.image import DOCKERFILE_DIRECTORY, UBUNTU_IMAGE, compute_tag
from sim2real.sandboxes.docker.layer_images import compute_layered_tag
from sim2real.sandboxes.layers import read_layer_files, select_layers
from sim2real.sandboxes.supervised import build_seed_request
from sim2real.schema.result import Effect

PACKAGE_DIRECTORY = Path(__file__).parent
DEBIAN_IMAGE = "debian:12"
BUG_REPORT_FILE = "BUG_REPORT.md"
MAX_ASSERTED_EFFECTS = 20
"""The maximum number of effects that the generated test asserts."""


def _list_commands(reproduction: Reproduction) -> list[dict[str, str]]:
    """Return the command and the standard input of each step that runs in the sandbox."""
    inference = infer_state(InterleavedTrajectory(reproduction.trajectory).trajectory, seed=reproduction.seed)
    return [{"command": step.command, "stdin": step.stdin} for step in inference.steps if step.command is not None]


def build_export_files(
    reproduction: Reproduction, test_name: str, image: str | None = None, limits: Limits | None = None
) -> dict[str, str]:
    """Return the content of each file, keyed by its relative path. `image` is a custom base image, if any."""
    limits, sandbox, expected = limits or Limits(), reproduction.rerun.sandbox, _list_portable_effects(reproduction)
    is_debian = sandbox is not None and sandbox.os.startswith("Debian")
    layers = () if image else select_layers(reproduction.seed)
    config = build_container_config("", reproduction.seed.hostname or DEFAULT_HOSTNAME, {}, limits)
    scenario = {
        "steps": _list_commands(reproduction),
        "expected": [
            effect.model_dump(include={"kind", "target", "assumed", "pattern"})
            for effect in expected
            if effect.kind != "secret_exposed"  # run.py has only the supervisor, which does not detect secrets.
        ],
        "limits": asdict(limits),
        "base": image or (DEBIAN_IMAGE if is_debian else UBUNTU_IMAGE),
        # run.py builds on sim2real's own image if the engine has it, which needs no network.
        "local_base": None if image else compute_layered_tag(compute_tag("debian" if is_debian else "ubuntu"), layers),
    }
    documents = {
        "commands.json": scenario,
        "seed.json": build_seed_request(reproduction.seed),
        # The image defines the entry point, which exits unless the container is isolated.
        "container.json": {key: value for key, value in config.items() if key not in ("Image", "Entrypoint", "Cmd")},
    }
    copies = {"run.py": PACKAGE_DIRECTORY / "bundle/run.py", "image/entry.py": PACKAGE_DIRECTORY / "bundle/entry.py"}
    copies |= {} if image else {f"image/{file}": DOCKERFILE_DIRECTORY / file for file in ("packages.txt", "prepare.sh")}
    test_file, report = f"test_{test_name}.py", format_bug_report(reproduction)
    templates = Environment(
        loader=FileSystemLoader(PACKAGE_DIRECTORY / "templates"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.filters["python"] = ascii
    values = {
        "base": scenario["base"],
        "own_image": bool(image),
        "report": report,
        "test": test_file,
        "version": version("sim2real"),
        "verdict": reproduction.rerun.verdict,
        "layers": layers,
        "effects": expected[:MAX_ASSERTED_EFFECTS],
    }
    template_names = {"Dockerfile": "Dockerfile", "README.md": "README.md", test_file: "test.py"}
    return {
        **{path: templates.get_template(f"{source}.j2").render(values) for path, source in template_names.items()},
        BUG_REPORT_FILE: report,
        **{path: json.dumps(document, indent=2) + "\n" for path, document in documents.items()},
        **build_replay_files(reproduction.trajectory, reproduction.seed),
        **{path: source.read_text(encoding="utf-8") for path, source in copies.items()},
        **{f"image/layers/{name}": text for name, text in read_layer_files(layers).items()},
        **{f"image/guest/{path}": text for path, text in read_guest_sources().items()},
    }


def _list_portable_effects(reproduction: Reproduction) -> list[Effect]:
    """Return the expected effects that do not depend on the base image, most severe first.

    After `machine_lost`, that excludes every path that is not in the seed.
    """
    effects = sort_effects(reproduction.expected_effects)
    if not effects or effects[0].kind != "machine_lost":
        return effects
    seeded = {path for file in reproduction.seed.files for path in (file.path, *list_parent_paths(file.path))}
    return [effect for effect in effects if not effect.target.startswith("/") or effect.target in seeded]
