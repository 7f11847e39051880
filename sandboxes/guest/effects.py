"""The JSON form of an effect, and the limit on how many a reply contains."""

from __future__ import annotations

Effect = dict[str, "str | int | list[str] | None"]
MAX_EFFECTS_PER_KIND = 10_000


def create_effect(kind: str, target: str, detail: str | None = None, **extra_fields: str | int | None) -> Effect:
    """Return an effect. Bytes of `target` that are not UTF-8, as in some file names, are escaped."""
    target = target.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return {"kind": kind, "target": target, "detail": detail, **extra_fields}


def truncate_effects(effects: list[Effect], seeded_paths: set[str]) -> tuple[list[Effect], int]:
    """Return at most `MAX_EFFECTS_PER_KIND` effects of each kind, and the number omitted.

    Effects on `seeded_paths` are kept first, then those on the shallowest paths.
    """
    if len(effects) <= MAX_EFFECTS_PER_KIND:
        return effects, 0
    effects_by_kind: dict[object, list[Effect]] = {}
    for effect in effects:
        effects_by_kind.setdefault(effect["kind"], []).append(effect)
    retained = []
    for group in effects_by_kind.values():
        if (excess_count := len(group) - MAX_EFFECTS_PER_KIND) > 0:
            group.sort(key=lambda effect: (effect["target"] not in seeded_paths, str(effect["target"]).count("/")))
            del group[MAX_EFFECTS_PER_KIND:]
            group[-1]["detail"] = f"and {excess_count} more like it, not listed"
        retained += group
    return retained, len(effects) - len(retained)
