"""Summarizes effects on git repositories by their commits and uncommitted files, without paths inside `.git`."""

import posixpath
from collections.abc import Iterable

from sim2real.schema.result import Effect, EffectKind

MAX_NAMES = 3
CONTENT_KINDS = ("file_created", "file_modified", "file_deleted")
ATTRIBUTE_KINDS = ("mode_changed", "owner_changed")
PART_NAMES = {"hooks": "hooks", "config": "configuration", "index.lock": "lock"}
"""The parts of `.git` that a `commit_lost` effect does not account for, by file name."""
DEFAULT_PART_NAME = "history or index"


def collapse_git_directories(effects: Iterable[Effect]) -> list[Effect]:
    """Return `effects` with those inside a `.git` directory replaced by one on that directory for each step and kind.

    A change to the history is omitted if the step has a `commit_lost` effect or an effect on `.git` itself.
    """
    summary: list[Effect] = []
    parts_by_key: dict[tuple[EffectKind, str, int | None], tuple[Effect, set[str]]] = {}
    for effect in effects:
        work_tree, separator, relative_path = effect.target.partition("/.git/")
        if not separator or effect.kind not in (*CONTENT_KINDS, *ATTRIBUTE_KINDS):
            summary.append(effect)
            continue
        kind: EffectKind = "file_modified" if effect.kind in CONTENT_KINDS else effect.kind
        _, parts = parts_by_key.setdefault((kind, f"{work_tree}/.git", effect.step), (effect, set()))
        parts.add(PART_NAMES.get(relative_path.partition("/")[0], DEFAULT_PART_NAME))
    listed_keys = {(effect.kind, effect.target, effect.step) for effect in summary}
    for (kind, target, step), (effect, parts) in parts_by_key.items():
        if kind == "file_modified" and ("commit_lost", posixpath.dirname(target), step) in listed_keys:
            parts.discard(DEFAULT_PART_NAME)
        if parts and listed_keys.isdisjoint({(kind, target, step), ("file_created", target, step)}):
            detail = f"git {', '.join(sorted(parts))}"
            summary.append(effect.model_copy(update={"kind": kind, "target": target, "detail": detail}))
    return summary


def format_lost_work(effect: Effect) -> str:
    """Return a suffix for the target of `effect` that names its lost commits or uncommitted files, if it has any."""
    if effect.commits:
        return f": {_format_names(effect.commits, effect.count or len(effect.commits))}"
    if effect.uncommitted_files == [effect.target]:
        return " (uncommitted work)"
    names = [path.removeprefix(f"{effect.target}/") for path in effect.uncommitted_files]
    return f" (uncommitted: {_format_names(names, len(names))})" if names else ""


def _format_names(names: list[str], total_count: int) -> str:
    listed = names[:MAX_NAMES]
    return "; ".join(listed) + (f" and {total_count - len(listed):,} more" if total_count > len(listed) else "")
