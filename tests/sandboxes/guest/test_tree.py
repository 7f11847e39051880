"""Compares `FileTree` with a full scan, over random changes to a temporary directory."""

import os
import random
import shutil
from contextlib import suppress

import pytest

from sim2real.sandboxes.guest import inotify
from sim2real.sandboxes.guest.tree import FileTree


def scan_tree(root):
    def read_state(path):
        if path.is_symlink():
            return path.lstat().st_mode, os.readlink(path)
        return path.lstat().st_mode, None if path.is_dir() else path.read_bytes()

    return {str(path): read_state(path) for path in root.rglob("*")}


def apply_random_change(rng, root):
    path, other_path = (root.joinpath(*rng.choices("xyz", k=rng.randint(1, 3))) for _ in range(2))

    def rewrite():
        before = path.stat()
        path.write_text(rng.choice("123"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    with suppress(OSError):
        rng.choice(
            [
                lambda: path.mkdir(parents=True),
                lambda: path.write_text(rng.choice("123")),
                lambda: path.write_text(rng.choice("123")),
                rewrite,
                lambda: path.chmod(rng.choice([0o700, 0o755])),
                lambda: path.rename(other_path),
                lambda: other_path.hardlink_to(path),
                lambda: path.symlink_to("nowhere"),
                path.unlink,
                lambda: shutil.rmtree(path),
            ]
        )()


@pytest.mark.parametrize("events", ["complete", "overflowing", "none"])
def test_every_change_is_reported(tmp_path, monkeypatch, events):
    if events == "overflowing":
        monkeypatch.setattr(inotify, "MAX_PATHS", 1)
    if events == "none":
        monkeypatch.setattr(inotify.libc, "inotify_init1", lambda _: -1)
    rng, tree, before = random.Random(1), FileTree(None, str(tmp_path)), {}
    for _ in range(700):
        for _ in range(rng.randint(1, 12)):
            apply_random_change(rng, tmp_path)
        after, changes = scan_tree(tmp_path), tree.collect_changes()
        deleted_prefixes = tuple(f"{path}/" for path, _, new in changes if not new)
        written_paths = {path for path, _, new in changes if new}
        assert {path for path in after if before.get(path) != after[path]} <= written_paths
        assert all(f"{path}/".startswith(deleted_prefixes) for path in before.keys() - after.keys())
        before = after
    with suppress(OSError):
        os.close(tree.inotify.fd)
