"""Python distributions, which pip installs from a local directory of empty wheels."""

import re
from dataclasses import dataclass, field

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.schema.seed import File, Member

WHEEL_DIRECTORY = "/usr/share/pip-wheels"
SITE_DIRECTORY = "/usr/lib/python3/dist-packages"
"""On the path of every version of the system's Python."""
CONFIG_PATH = "/etc/pip.conf"
CONFIG = f"[global]\nno-index = true\nfind-links = {WHEEL_DIRECTORY}\ndisable-pip-version-check = true\n"
WHEEL_METADATA = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
IMAGE_DISTRIBUTIONS = frozenset({"pip", "setuptools", "wheel"})
"""These get no stub, which would replace the working copy."""
MAX_DISTRIBUTIONS = 300


def normalize_name(name: str) -> str:
    """Return the form of the distribution `name` that pip compares."""
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass
class Distribution:
    name: str
    version: str
    is_installed: bool
    """It is installed before the first step. Otherwise it is only available."""
    dependencies: list[str] = field(default_factory=list)


class PythonPackages(ResourceModel):
    def __init__(self, state: MachineState) -> None:
        super().__init__(state)
        self._distributions: dict[str, Distribution] = {}

    def add_distribution(self, distribution: Distribution) -> None:
        """Add `distribution` to the seed, unless an earlier step named it."""
        if len(self._distributions) < MAX_DISTRIBUTIONS:
            self._distributions.setdefault(normalize_name(distribution.name), distribution)

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        distributions = [value for name, value in self._distributions.items() if name not in IMAGE_DISTRIBUTIONS]
        if not distributions:
            return
        files = draft.seed.files
        if all(file.path != CONFIG_PATH for file in files):
            files.append(File(path=CONFIG_PATH, content=CONFIG, sources={"path": "assumed"}))
        for distribution in distributions:
            files += _build_files(distribution)
        names = ", ".join(distribution.name for distribution in distributions)
        draft.stand_ins.append(f"these Python packages are stubs with no modules: {names}")


def _build_files(distribution: Distribution) -> list[File]:
    """Return the wheel of `distribution` and, if it is installed, its metadata in `SITE_DIRECTORY`."""
    stem = f"{normalize_name(distribution.name).replace('-', '_')}-{distribution.version}"
    metadata = f"Metadata-Version: 2.1\nName: {distribution.name}\nVersion: {distribution.version}\n"
    texts = {
        f"{stem}.dist-info/METADATA": metadata + "".join(f"Requires-Dist: {n}\n" for n in distribution.dependencies),
        f"{stem}.dist-info/WHEEL": WHEEL_METADATA,
    }
    record_path = f"{stem}.dist-info/RECORD"
    texts[record_path] = "".join(f"{path},,\n" for path in [*texts, record_path])
    sources = {"path": "assumed"}
    members = [Member(path=path, content=text) for path, text in texts.items()]
    files = [File(path=f"{WHEEL_DIRECTORY}/{stem}-py3-none-any.whl", format="zip", members=members, sources=sources)]
    if distribution.is_installed:
        files += [File(path=f"{SITE_DIRECTORY}/{path}", content=text, sources=sources) for path, text in texts.items()]
    return files
