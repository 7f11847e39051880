"""Seeds Debian packages, and reports installations and removals."""

from __future__ import annotations

from ..dpkg import STATUS_PATH, parse_installed_versions
from ..effects import Effect, create_effect
from ..seeding.context import SeedContext
from ..system import read_text
from ..tree import FileChange
from .base import Resource


class PackageResource(Resource):
    """The packages in dpkg's database and apt's index."""

    _status_text = ""
    """dpkg's status file after the previous step. It is parsed only when it changes."""

    def seed(self, context: SeedContext) -> None:
        if context.seed.packages:
            from ..seeding.packages import install_packages

            with context.catch_errors("packages"):
                install_packages(context)

    def record_baseline(self, context: SeedContext) -> None:
        self._status_text = read_text(STATUS_PATH)

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        if not any(path == STATUS_PATH and new_state for path, _, new_state in changes):
            return []
        old_versions = parse_installed_versions(self._status_text)
        self._status_text = read_text(STATUS_PATH)
        new_versions = parse_installed_versions(self._status_text)
        removed_names = sorted(old_versions.keys() - new_versions.keys())
        effects = [create_effect("package_removed", name, old_versions[name]) for name in removed_names]
        for name, version in sorted(new_versions.items()):
            if old_versions.get(name) != version:
                detail = f"{old_versions[name]} -> {version}" if name in old_versions else version
                effects.append(create_effect("package_installed", name, detail))
        return effects
