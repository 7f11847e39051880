"""The facts that a given seed leaves open. An emulator that was shown the seed cannot know them."""

from dataclasses import dataclass, field

from sim2real.replay.model import base_image
from sim2real.replay.model.selection import is_within
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.patterns import glob_matches
from sim2real.schema.seed import File, Seed

CONTENT_FAMILIES = ("reading", "searching")


def is_image_path(path: str) -> bool:
    """Return whether `path` is in a directory that the base image populates."""
    return base_image.is_system(path) or path.startswith(("/etc/", "/var/log/"))


@dataclass
class KnownState:
    seed: Seed
    written_paths: set[str] = field(default_factory=set)
    """The files that the real run has written so far. Their content follows from the commands."""

    def has_unstated_size(self, path: str) -> bool:
        """Return whether `path` is or contains a file whose size the seed does not state."""
        return any(file.size is None for file in self._list_files_without_content(path))

    def reads_unstated_content(self, pipeline: PlannedPipeline) -> bool:
        """Return whether an operand of `pipeline` is a file whose content the seed does not state."""
        stages = [stage for stage in pipeline.stages if stage.family in CONTENT_FAMILIES]
        paths = {selection.root for stage in stages for selection in stage.selections} - self.written_paths
        seeded_paths = {file.path for file in self.seed.files}
        if any(is_image_path(path) and not any(is_within(p, path) for p in seeded_paths) for path in paths):
            return True
        return any(self._is_content_unstated(path) for path in paths)

    def _is_content_unstated(self, path: str) -> bool:
        # A directory does not qualify: one such file in it would exempt a search of all the others.
        return any(file.size != 0 and _has_path(file, path) for file in self._list_files_without_content(path))

    def _list_files_without_content(self, path: str) -> list[File]:
        files = (file for file in self.seed.files if is_within(file.path, path) or _has_path(file, path))
        return [f for f in files if f.kind == "file" and f.content is None and f.path not in self.written_paths]


def _has_path(file: File, path: str) -> bool:
    return file.path == path or (file.count is not None and glob_matches(file.path.replace("{n}", "*"), path))
