"""Removes the unlisted entries of the directories that the seed marks as `exact`."""

from __future__ import annotations

import os

from ..seeding.base_system import SYSTEM_PATHS
from ..seeding.context import SeedContext
from ..system import remove_path
from .base import Resource


class ExactDirectoryResource(Resource):
    """Directories that contain only the paths that the seed names, and `SYSTEM_PATHS`."""

    def seed(self, context: SeedContext) -> None:
        directories = [os.path.realpath(file.path) for file in context.seed.files if file.exact]
        if not directories:
            return
        retained_paths = _list_retained_paths(context)
        for directory in directories:
            subject = f"exactly the listed files in {directory}"
            if directory in SYSTEM_PATHS - {"/var/lib"}:
                context.add_problem(subject, "the machine's own tools need the others")
            elif os.path.isdir(directory):
                with context.catch_errors(subject):
                    for path in (os.path.join(directory, name) for name in os.listdir(directory)):
                        if path not in retained_paths:
                            remove_path(path)


def _list_retained_paths(context: SeedContext) -> set[str]:
    """Return the system paths, and the seeded paths and home directories with their ancestors."""
    retained_paths = {"/", *SYSTEM_PATHS}
    for path in [*context.named_paths, *context.home_owners]:
        while path not in retained_paths:
            retained_paths.add(path)
            path = os.path.dirname(path)
    return retained_paths
