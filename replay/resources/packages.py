"""Debian packages, installed or available."""

import re
from typing import Any

from sim2real.replay.model import tables
from sim2real.replay.model.facts import Fact, Row
from sim2real.replay.model.tracked_entity import TrackedEntity
from sim2real.replay.resources.base import (
    FailedCommand,
    ResourceModel,
    SeedDraft,
    build_seed_entry,
    list_prefixed_attributes,
)
from sim2real.schema.seed import Package

APT_DIRECTORIES = ("/var/log", "/var/cache", "/var/lib")


class Packages(ResourceModel):
    row_types = (tables.PACKAGES,)
    seed_order = 60

    def requires_image_directory(self, path: str) -> bool:
        return bool(self.state.packages.rows) and path.startswith(APT_DIRECTORIES)

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        """Return that the missing package is available if the command installs it, and otherwise installed."""
        if failure.error.kind != "no_package" or not failure.error.subject:
            return None
        attributes = {"installed": False, "available": True} if failure.may_write else {}
        return Row(tables.PACKAGES, failure.error.subject, attributes)

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        for name, row in self.state.packages.rows.items():
            if not row.get_initial_value("installed") and not row.get_initial_value("available"):
                continue
            fields = self._build_fields(name, row)
            if package := build_seed_entry(Package, row, ("version", "automatic", "upgrade"), fields):
                draft.seed.packages.append(package)

    def _build_fields(self, name: str, row: TrackedEntity) -> dict[str, Any]:
        """Return the fields of `Package` that are derived from the attributes of `row`."""
        files = list_prefixed_attributes(row, "file ")
        if not files and self._is_program_name(name):
            files = [f"/usr/bin/{name}"]
        dependencies = list_prefixed_attributes(row, "depends ")
        return {
            "name": name,
            "installed": bool(row.get_initial_value("installed")),
            "depends": [other for other in dependencies if other != name and row.get_initial_value(f"depends {other}")],
            "description": " ".join(filter(None, map(row.get_initial_value, ("description", "keywords")))),
            "files": files,
        }

    def _is_program_name(self, name: str) -> bool:
        is_python = re.fullmatch(r"python[\d.]+", name) is not None
        return is_python or name in self.state.programs or name in self.state.invoked_programs
