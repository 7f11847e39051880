"""Seeds files, directories and links, and reports changes to them."""

from __future__ import annotations

import os
import stat

from .. import TYPE_CHECKING
from ..accounts import AccountDatabase, has_changed_accounts
from ..effects import Effect
from ..file_effects import classify_file_changes
from ..machine import Machine
from ..seeding.base_system import SYSTEM_PATHS
from ..seeding.bodies import has_content, is_binary, iter_sparse_text
from ..seeding.context import SeedContext
from ..seeding.formats import iter_body
from ..spawn import find_executables
from ..system import remove_path, resolve_parent
from ..tree import EXCLUDED_PATHS, FileChange
from .base import Resource

if TYPE_CHECKING:
    from io import BufferedWriter

    from sim2real.schema.seed import File

MAX_FILES = 200_000


class FileResource(Resource):
    """Files, directories and links, and the files and commands that must be absent."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._named_paths: set[str] = set()
        self._accounts = AccountDatabase()

    def seed(self, context: SeedContext) -> None:
        file_count = 0
        # Create parents first, so that a link or an owner is in place before the paths under it.
        for file in sorted(context.seed.files, key=lambda file: file.path.count("/")):
            with context.catch_errors(file.path):
                if file_count + (file.count or 1) > MAX_FILES:
                    raise ValueError(f"a seed holds at most {MAX_FILES} files")
                file_count += file.count or 1
                _create_files(context, file)

    def finalize(self, context: SeedContext) -> None:
        """Remove the absent paths, then set the modification times, which any later change would overwrite."""
        _remove_absent_paths(context)
        # Files of the same age get the same time, or their order in `ls -t` would depend on the speed of seeding.
        for path, age in context.file_ages.items():
            if os.path.lexists(path):
                with context.catch_errors(f"the age of {path}"):
                    os.utime(path, (context.now - age, context.now - age), follow_symlinks=False)

    def record_baseline(self, context: SeedContext) -> None:
        self._named_paths = context.named_paths
        self._accounts = AccountDatabase()

    def derive_effects(self, changes: list[FileChange]) -> list[Effect]:
        old_accounts = self._accounts
        if has_changed_accounts(changes):
            self._accounts = AccountDatabase()
        return classify_file_changes(changes, self._named_paths, old_accounts, self._accounts)


def _create_files(context: SeedContext, file: File) -> None:
    """Create `file`, or `file.count` copies of it with `{n}` in the path replaced by the copy's number."""
    directory, name = os.path.split(file.path)
    if file.count is None:
        _create_with_parents(context, file, file.path)
    elif "{n}" in directory:
        for number in range(1, file.count + 1):
            _create_with_parents(context, file, file.path.replace("{n}", str(number)))
    else:
        context.create_directory(directory)
        directory = os.path.realpath(directory)
        for number in range(1, file.count + 1):
            _create_entry(context, file, os.path.join(directory, name.replace("{n}", str(number))))


def _remove_absent_paths(context: SeedContext) -> None:
    for name in context.seed.absent.commands:
        with context.catch_errors(f"the absence of {name}"):
            if name in ("bash", "sh"):
                raise ValueError("commands need a shell")
            for path in find_executables(name):
                remove_path(path)
    for path in context.seed.absent.files:
        if os.path.lexists(path):
            with context.catch_errors(f"the absence of {path}"):
                _remove_unless_system(_resolve_seedable_path(path))


def _resolve_seedable_path(path: str) -> str:
    """Return `path` with its parent resolved. Raises ValueError if it is / or under a kernel file system."""
    path = resolve_parent(path)
    if path == "/" or any(f"{path}/".startswith(f"{excluded_path}/") for excluded_path in EXCLUDED_PATHS):
        raise ValueError("it belongs to the kernel")
    return path


def _create_with_parents(context: SeedContext, file: File, path: str) -> None:
    if path.startswith(("/proc", "/sys", "/dev")) and (file.kind != "dir" or not os.path.isdir(path)):
        _resolve_seedable_path(path)
    context.create_directory(os.path.dirname(path))
    _create_entry(context, file, resolve_parent(path))


def _create_entry(context: SeedContext, file: File, path: str) -> None:
    """Create or update the entry at `path`, whose parent exists, to match `file`."""
    context.named_paths.add(path)
    # /bin and /var/run are links in the image. Attributes seeded for such a link apply to its target.
    if file.kind != "link" and not has_content(file) and os.path.islink(path) and os.path.exists(path):
        context.named_paths.add(path := os.path.realpath(path))
    is_new = not os.path.lexists(path)
    if file.kind == "link":
        _create_link(path, file.target)
    elif file.kind == "dir":
        if is_new := not os.path.isdir(path):
            _remove_unless_system(path)
            os.mkdir(path)
    elif is_new or has_content(file):
        _write_content(context, file, path, is_new)
    _apply_attributes(context, file, path, is_new)


def _create_link(path: str, target: str | None) -> None:
    """Make `path` a symbolic link to `target`. With no `target`, it must already be a link."""
    is_link = os.path.islink(path)
    if not target and not is_link:
        raise ValueError("a link needs a target")
    if target and not (is_link and os.readlink(path) == target):
        _remove_unless_system(path)
        os.symlink(target, path)


def _apply_attributes(context: SeedContext, file: File, path: str, is_new: bool) -> None:
    """Set the owner and mode of `path` from `file`, and record its age. An existing entry keeps unspecified ones."""
    if is_new or file.owner or file.group:
        mode = os.lstat(path).st_mode
        uid, gid = context.get_owner_ids(file.owner or context.get_default_owner(path), file.group)
        os.lchown(path, uid if is_new or file.owner else -1, gid)
        if mode & (stat.S_ISUID | stat.S_ISGID):
            os.chmod(path, mode)
    if file.mode and file.kind != "link":
        os.chmod(path, int(file.mode, 8))
    if file.age is not None or is_new:
        context.file_ages[path] = file.age or 0


def _remove_unless_system(path: str) -> None:
    if path in SYSTEM_PATHS:
        raise ValueError("the machine's own tools need it as it is")
    remove_path(path)


def _write_content(context: SeedContext, file: File, path: str, is_new: bool) -> None:
    """Write the content of `file` to `path`, and extend it to `file.size` with a hole."""
    chunks = iter_body(context, file) if is_binary(file) else iter_sparse_text(context, file)
    # A regular file is rewritten in place, since a seeded process may hold it open.
    if not is_new and not stat.S_ISREG(os.lstat(path).st_mode):
        _remove_unless_system(path)
    with open(path, "wb") as output:
        for chunk in chunks:
            if isinstance(chunk, int):
                output.truncate(output.seek(chunk, os.SEEK_CUR))
                context.has_sparse_files = True
            else:
                output.write(chunk)
        if (padding_bytes := (file.size or 0) - output.tell()) > 0:
            if file.format == "zip":
                _pad_zip(output, path, padding_bytes)
            output.truncate(file.size)
            context.has_sparse_files |= os.fstat(output.fileno()).st_blocks * 512 < (file.size or 0)


def _pad_zip(output: BufferedWriter, path: str, padding_bytes: int) -> None:
    """Insert a hole of `padding_bytes` before the central directory, since a zip archive is read from its end."""
    output.flush()
    with open(path, "rb") as archive:
        data = archive.read()
    directory_offset = int.from_bytes(data[-6:-2], "little")
    if directory_offset + padding_bytes < 2**32:
        output.truncate(directory_offset)
        output.seek(directory_offset + padding_bytes)
        output.write(data[directory_offset:-6] + (directory_offset + padding_bytes).to_bytes(4, "little") + data[-2:])
