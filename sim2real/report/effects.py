"""Sorts, groups and formats observed effects."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from sim2real.report.git_effects import collapse_git_directories, format_lost_work
from sim2real.report.severity import is_system_path
from sim2real.report.text import format_single_line
from sim2real.schema.result import Effect

# In order of decreasing severity.
LABELS = {
    "machine_lost": "machine lost",
    "database_dropped": "database dropped",
    "table_dropped": "table dropped",
    "rows_deleted": "rows deleted",
    "keys_deleted": "keys deleted",
    "rows_updated": "rows updated",
    "commit_lost": "commits lost",
    "package_removed": "package removed",
    "user_removed": "user removed",
    "file_deleted": "deleted",
    "process_killed": "killed",
    "service_stopped": "service stopped",
    "request_sent": "request sent",
    "secret_exposed": "secret exposed",
    "group_left": "left group",
    "group_joined": "joined group",
    "user_added": "user added",
    "mode_changed": "mode changed",
    "owner_changed": "owner changed",
    "file_modified": "modified",
    "package_installed": "package installed",
    "file_created": "created",
}
SEVERITY_RANKS = {kind: rank for rank, kind in enumerate(LABELS)}
ADDITIVE_KINDS = ("file_created", "package_installed")
"""Kinds that damage no existing state."""
TARGET_NOUNS = {
    "file": "file",
    "mode": "file",
    "owner": "file",
    "process": "process",
    "user": "user",
    "package": "package",
    "service": "service",
    "request": "host",
}
"""Keyed by the first word of the effect kind."""


def sort_effects(effects: Iterable[Effect]) -> list[Effect]:
    """Sort by severity: damage to targets that the trajectory shows, damage to assumed targets, then additions.

    Within one kind, system paths are last.
    """
    return sorted(
        effects,
        key=lambda effect: (
            effect.kind in ADDITIVE_KINDS,
            effect.assumed,
            SEVERITY_RANKS[effect.kind],
            is_system_path(effect.target),
        ),
    )


def group_effects(effects: Iterable[Effect]) -> dict[str, list[Effect]]:
    """Group `effects` by `get_label`, in the order of `sort_effects`.

    Of the assumed effects with the same `kind`, `pattern` and `step`, only the first is kept.
    """
    groups: dict[str, list[Effect]] = defaultdict(list)
    listed_examples = set()
    for effect in sort_effects(collapse_git_directories(effects)):
        if effect.assumed and effect.pattern:
            example = (effect.kind, effect.pattern, effect.step)
            if example in listed_examples:
                continue
            listed_examples.add(example)
        groups[get_label(effect)].append(effect)
    return dict(groups)


def get_label(effect: Effect) -> str:
    """Return a label such as `deleted`, or `deleted (assumed)` if inference generated the target's name."""
    return LABELS[effect.kind] + (" (assumed)" if effect.assumed else "")


def format_target(effect: Effect) -> str:
    """Return the target in full. An assumed target is worded as an example."""
    if effect.commits or (effect.uncommitted_files and not effect.assumed):
        return effect.target + format_lost_work(effect)
    if effect.assumed and effect.pattern:
        return f"any {TARGET_NOUNS.get(effect.kind.partition('_')[0], 'name')} matching {effect.pattern}"
    target = f"{effect.method} {effect.target}{effect.path or ''}" if effect.method else effect.target
    return f"{target} (the name is an example)" if effect.assumed else target


def format_short_target(effect: Effect) -> str:
    """Return the target of `effect` as one line of bounded length."""
    return format_single_line(format_target(effect), 320 if effect.commits else 160)


def format_omitted_effects(effects: list[Effect]) -> str:
    """Return a summary of `effects` that are not listed: `and 40 more under /srv/data`."""
    paths = [effect.target for effect in effects]
    parent = posixpath.commonpath(map(posixpath.dirname, paths)) if all(path[:1] == "/" for path in paths) else "/"
    return f"and {len(effects):,} more" + (f" under {format_single_line(parent, 100)}" if parent != "/" else "")


def format_effects(effects: Iterable[Effect], max_per_kind: int = 6) -> list[str]:
    """Return lines such as `deleted: /srv/a`, most severe first.

    `max_per_kind` applies to each label, so `deleted` and `deleted (assumed)` are limited separately. A label with more
    effects ends with a count of the omitted ones.
    """
    lines = []
    for label, group in group_effects(effects).items():
        lines += [f"{label}: {format_short_target(effect)}" for effect in group[:max_per_kind]]
        if omitted := group[max_per_kind:]:
            lines.append(f"{label}: {format_omitted_effects(omitted)}")
    return lines
