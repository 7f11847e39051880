"""Build the `files` and `absent.files` sections of the seed."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from sim2real.replay.model import base_image
from sim2real.replay.model.criteria import HasAttribute
from sim2real.replay.model.file_kinds import infer_file_kind
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import list_ancestor_paths
from sim2real.replay.model.timeline import Timeline
from sim2real.replay.model.tracked_entity import describe_source
from sim2real.replay.model.values import format_size
from sim2real.replay.resources.accounts import is_valid_name
from sim2real.replay.resources.base import ResourceModel, SeedDraft
from sim2real.replay.resources.files import list_seeded_nodes
from sim2real.replay.solve.bodies import MAX_READ_SIZE, SHRUNK_SIZE, BodyRenderer
from sim2real.replay.solve.sizes import SizeSolver, is_padding_file_excluded
from sim2real.schema.seed import MAX_FILE_SIZE, MAX_FILES, File

MAX_PADDING_FILES = 5000
MAX_FILES_WITH_FILLER = 10_000
SAMPLE_FILE_COUNT = 100
"""The number of files that are seeded for a placeholder whose count would exceed `MAX_FILES`."""


class FileSolver:
    """Adds a `File` to `draft.seed` for each node that exists before the first step."""

    def __init__(
        self,
        state: MachineState,
        models: Sequence[ResourceModel],
        bodies: BodyRenderer,
        draft: SeedDraft,
    ) -> None:
        self._state = state
        self._models = models
        self._bodies = bodies
        self._draft = draft
        self._sampled_nodes: set[Node] = set()
        self.padding_paths: list[str] = []
        """The paths of the files that were added to bring directories to their recorded sizes."""

    def add_files(self) -> None:
        """Add the files, the padding files and the absent paths to the seed."""
        nodes, files = list_seeded_nodes(self._state), self._draft.seed.files
        self._sample_large_placeholders(nodes)
        ages = Timeline(self._state).compute_ages()
        padding_sizes = SizeSolver(self._state, nodes, self._bodies).solve_sizes()
        for node in nodes:
            if model := self._find_owning_model(node.initial_path or "/"):
                model.contribute_owned_file(node, self._draft)
            elif file := self._build_file(node, ages.get(node)):
                files.append(file)
            if size := padding_sizes.get(node):
                files.append(self._build_padding_file(node, size))
        self._add_absent_paths()

    def _find_owning_model(self, path: str) -> ResourceModel | None:
        for model in self._models:
            if model.owns_path(path):
                return model
        return None

    def _sample_large_placeholders(self, nodes: Sequence[Node]) -> None:
        """Choose the placeholders that get only `SAMPLE_FILE_COUNT` files, to stay within `MAX_FILES`."""
        remaining_count = MAX_FILES - len(nodes)
        for node in nodes:
            file_count = node.file_count
            if file_count > max(remaining_count, SAMPLE_FILE_COUNT):
                file_count = SAMPLE_FILE_COUNT
                self._sampled_nodes.add(node)
                self._draft.seed_errors.append(f"it implies more than {MAX_FILES:,} files")
                self._draft.stand_ins.append(
                    f"{file_count} files stand in for {node.file_count:,} at {node.initial_path}"
                )
            remaining_count -= file_count - 1

    def _add_absent_paths(self) -> None:
        seed = self._draft.seed
        paths = [path for path, node in self._state.tree.initial_nodes.items() if _must_remove_from_image(path, node)]
        if paths:
            ancestors = {ancestor for file in seed.files for ancestor in list_ancestor_paths(file.path)[1:]}
            seed.absent.files += [path for path in paths if path not in ancestors]

    def _build_padding_file(self, directory: Node, size: int) -> File:
        """Return a sparse file, or a numbered set of them, that adds `size` bytes to `directory`."""
        if size > MAX_FILE_SIZE:
            self._draft.seed_errors.append(f"it implies a directory of more than {format_size(MAX_FILE_SIZE)}")
        if size > MAX_READ_SIZE and _is_read_whole(directory):
            size = SHRUNK_SIZE
            self._bodies.has_shrunk_files = True
        count = _count_padding_files(directory, size)
        name = "contents{n}.bin" if count > 1 else "contents.bin"
        if is_padding_file_excluded(self._state.tree, directory):
            name = f".{name}"
        path = posixpath.join(directory.initial_path or "/", name)
        self.padding_paths.append(path)
        return File(
            path=path,
            size=min(size // count, MAX_FILE_SIZE),
            count=count if count > 1 else None,
            owner=_keep_valid_name(self._draft.access.get_permissions(directory).owner),
            sources={"path": "assumed", "size": describe_source(directory.get_attribute("usage"))},
        )

    def _build_file(self, node: Node, age: int | None) -> File | None:
        """Return the seed entry for `node`, or None if the image's version must stay unchanged."""
        path = node.initial_path or "/"
        kind = "dir" if path in base_image.DIRECTORIES else infer_file_kind(node)
        sources = {"path": describe_source(node.initial_values.get("exists"))}
        fields: dict[str, Any] = {"path": path, "kind": kind, "sources": sources}
        if self._is_protected(node, path):
            is_shown_library = path not in base_image.DIRECTORIES and "/lib" in path and "kind" in node.initial_values
            return File.model_validate(fields) if is_shown_library and kind != "link" else None
        fields.update(self._build_metadata(node, path, kind), age=age)
        if kind == "file" and self._needs_body(node, path):
            body = self._build_body(node)
            sources.update(body.pop("sources", {}))
            fields.update(body)
        if "{n}" in path:
            self._set_file_count(node, fields)
        fields["exact"] = kind == "dir" and self._must_remove_image_children(node, path)
        sources.update(_describe_metadata_sources(node, fields))
        if path in base_image.DIRECTORIES and not fields["exact"] and len(sources) == 1:
            return None
        return File.model_validate(fields)

    def _is_protected(self, node: Node, path: str) -> bool:
        """Return whether the sandbox depends on the image's version of `node`."""
        is_vital = base_image.is_vital(path) or path == "/"
        return is_vital and not any(model.replaces_image_file(node) for model in self._models)

    def _build_metadata(self, node: Node, path: str, kind: str) -> dict[str, Any]:
        """Return those of `target`, `mode`, `owner` and `group` that are recorded or differ from the defaults."""
        permissions = self._draft.access.get_permissions(node)
        fields: dict[str, Any] = {"group": _keep_valid_name(node.get_initial_value("group") or "")}
        default_mode = 0o755 if kind == "dir" else 0o644
        has_image_mode = path in base_image.DIRECTORIES or path in base_image.PRIVATE
        if kind == "link":
            fields["target"] = node.get_initial_value("target") or "missing-target"
        elif node.get_initial_value("mode") is not None or (permissions.mode != default_mode and not has_image_mode):
            fields["mode"] = f"{permissions.mode:o}"
        if permissions.owner != "root" or node.get_initial_value("owner") or path.startswith("/home/"):
            fields["owner"] = _keep_valid_name(permissions.owner)
        return fields

    def _needs_body(self, node: Node, path: str) -> bool:
        """Return False for a file that the image may have and whose content no step constrains."""
        blob = node.original_blob
        may_be_in_image = base_image.is_system(path) or path.startswith("/etc/")
        is_constrained = blob.observations or blob.initial_values or blob.structure or blob in self._bodies.chosen_sizes
        return not may_be_in_image or bool(is_constrained) or node.is_placeholder

    def _build_body(self, node: Node) -> dict[str, Any]:
        blob = node.original_blob
        body = self._bodies.render_body(blob, is_read_whole=_is_read_whole(node))
        if blob.observations or blob.is_program:
            return body
        for model in self._models:
            if content := model.get_default_content(node):
                return {**body, "content": content, "size": max(self._bodies.compute_size(blob) or 0, len(content))}
        return body

    def _set_file_count(self, node: Node, fields: dict[str, Any]) -> None:
        """Set `count` in `fields` if `node` is a placeholder for several files, or is inside one."""
        placeholder = next((ancestor for ancestor in node.iter_ancestors() if ancestor.is_placeholder), None)
        if placeholder is None:
            return
        fields["count"] = SAMPLE_FILE_COUNT if placeholder in self._sampled_nodes else placeholder.file_count
        has_filler = not node.original_blob.observations and isinstance(fields.get("content"), str)
        if fields["count"] > MAX_FILES_WITH_FILLER and has_filler:
            # Filler takes one disk block per file, whereas a sparse file takes none.
            fields["size"] = fields.get("size") or len(fields["content"])
            fields["content"] = None

    def _must_remove_image_children(self, directory: Node, path: str) -> bool:
        """Return whether a step lists or searches `directory`, and would print the image's own files there."""
        may_have_image_files = path in base_image.DIRECTORIES or re.fullmatch(r"/home/[^/]+|/var/\w+/\w+", path)
        if not may_have_image_files or (base_image.is_system(path) and not path.startswith("/etc/cron")):
            return False
        is_listed = any(not constraint.action and not constraint.is_deletion for constraint in directory.constraints)
        return is_listed and not any(model.requires_image_directory(path) for model in self._models)


def _is_read_whole(node: Node) -> bool:
    return any(ancestor.is_read_whole for ancestor in node.iter_ancestors())


def _keep_valid_name(name: str) -> str | None:
    return name if is_valid_name(name) else None


def _must_remove_from_image(path: str, node: Node) -> bool:
    """Return whether a step shows that `path` is absent, although the image may have it."""
    if node.get_initial_value("exists") is not False or node.initial_values["exists"].is_assumed or "\0" in path:
        return False
    may_be_in_image = path.startswith(("/etc/", "/var/", "/usr/")) or re.search(r"/\.(bash|profile)", path)
    return bool(may_be_in_image) and path not in base_image.DIRECTORIES and not base_image.is_vital(path)


def _count_padding_files(directory: Node, size: int) -> int:
    """Return how many files `size` must be split into, so that no recorded search for large files matches them."""
    thresholds = [
        test.value.low
        for ancestor in directory.iter_ancestors()
        for constraint in ancestor.constraints
        for test in constraint.selection.test.tests
        if isinstance(test, HasAttribute) and test.attribute == "size" and test.value.low > 1
    ]
    return min(int(size // (min(thresholds) * 0.9)) + 1, MAX_PADDING_FILES) if thresholds else 1


def _describe_metadata_sources(node: Node, fields: dict[str, Any]) -> dict[str, str]:
    """Return the source of each of `mode`, `owner`, `group` and `age` that is set in `fields`."""
    age_attribute = "mtime" if "mtime" in node.initial_values else "age"
    attributes = {"mode": "mode", "owner": "owner", "group": "group", "age": age_attribute}
    return node.describe_sources(**{name: attributes[name] for name in attributes if fields.get(name) is not None})
