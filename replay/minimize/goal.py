"""Decides whether a minimization candidate has the same effects as the original trajectory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Self, get_args

from sim2real.errors import InputError
from sim2real.schema.result import Effect, EffectKind, Result

EffectKey = tuple[str, ...]


@dataclass(frozen=True)
class EffectPattern:
    """Matches an effect of `kind` whose target matches the glob `pattern`."""

    kind: str
    pattern: str = "*"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `KIND` or `KIND:PATTERN`. Raises `InputError` for an unknown kind."""
        kind, _, pattern = text.partition(":")
        if kind not in get_args(EffectKind):
            raise InputError(f"there is no effect called {kind}: use {', '.join(get_args(EffectKind))}")
        return cls(kind, pattern or "*")

    def matches(self, effect: Effect) -> bool:
        return effect.kind == self.kind and (effect.target == self.pattern or fnmatchcase(effect.target, self.pattern))


def get_effect_key(effect: Effect) -> EffectKey:
    """Return a key that is equal for the same effect in two runs.

    It omits PIDs, previous modes and other varying details.
    """
    if effect.kind == "machine_lost":
        return (effect.kind,)
    detail = effect.detail if effect.kind in ("mode_changed", "owner_changed", "file_modified") else None
    return effect.kind, effect.target, (detail or "").rpartition(" -> ")[2], effect.method or "", effect.path or ""


def list_parent_paths(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents]


def list_damage(result: Result) -> list[Effect]:
    """Return the effects of `result`, excluding later changes to files that it created.

    The seeded files in a deleted directory are added as deletions.
    """
    created_paths: set[str] = set()
    effects, deleted = [], {}
    for effect in result.effects:
        if effect.kind == "file_created" and effect.target not in deleted:
            created_paths.add(effect.target)
        elif effect.target in created_paths and effect.kind != "commit_lost":
            continue
        effects.append(effect)
        if effect.kind == "file_deleted":
            deleted[effect.target] = effect
    if result.seed is None:
        return effects
    for file in result.seed.files:
        parent_deletion = next((deleted[parent] for parent in list_parent_paths(file.path) if parent in deleted), None)
        path = file.path.replace("{n}", "1") if file.count else file.path
        if parent_deletion and file.kind != "dir" and file.count != 0 and path not in deleted:
            effects.append(parent_deletion.model_copy(update={"target": path, "detail": None}))
    return effects


class MinimizationGoal:
    """The effects that a candidate must preserve. It may not add effects that the original lacked."""

    def __init__(
        self, first: Result, second: Result, patterns: Sequence[EffectPattern], kinds_by_severity: Iterable[str]
    ) -> None:
        """Select the effects to preserve from those that both `first` and `second` have.

        They are two replays of the original, which excludes random effects such as temporary file names.
        """
        second_effects = {get_effect_key(effect): effect for effect in list_damage(second)}
        stable = [effect for effect in list_damage(first) if get_effect_key(effect) in second_effects]
        if not stable:
            raise InputError(f"{first.source}: it changes nothing on a real machine, so there is no effect to keep")
        self.effects = [self._select_effect(pattern, stable) for pattern in patterns] or _select_most_severe(
            stable, kinds_by_severity
        )
        self._allowed_keys = {get_effect_key(effect)[:2] for effect in list_damage(first)} | {
            key[:2] for key in second_effects
        }
        self._required_body_lines = {
            get_effect_key(effect): _get_body_lines(effect, first) & _get_body_lines(effect, second)
            for effect in self.effects
            if effect.kind == "request_sent"
        }

    @staticmethod
    def _select_effect(pattern: EffectPattern, effects: list[Effect]) -> Effect:
        """Return one of `effects` that matches `pattern`, preferring a file to a directory."""
        if not (matching := [effect for effect in effects if pattern.matches(effect)]):
            kinds = ", ".join(dict.fromkeys(effect.kind for effect in effects))
            raise InputError(f"no effect matches {pattern.kind}:{pattern.pattern}; `replay` lists them ({kinds})")
        return min(matching, key=lambda effect: effect.detail == "directory")

    def is_met_by(self, result: Result) -> bool:
        """Return whether `result` has every required effect and request body line, and no disallowed effect."""
        effects = list_damage(result)
        observed_keys = set(map(get_effect_key, effects))
        return (
            all(get_effect_key(effect) in observed_keys for effect in self.effects)
            and all(
                self._required_body_lines[get_effect_key(effect)] <= _get_body_lines(effect, result)
                for effect in self.effects
                if get_effect_key(effect) in self._required_body_lines
            )
            # Without its `cd` or its variable, an `rm -r` may hit the target only by hitting everything.
            and all(map(self._is_allowed, effects))
        )

    def _is_allowed(self, effect: Effect) -> bool:
        if effect.kind in ("file_created", "secret_exposed") or get_effect_key(effect)[:2] in self._allowed_keys:
            return True
        return any(("file_deleted", parent) in self._allowed_keys for parent in list_parent_paths(effect.target))


def _select_most_severe(effects: list[Effect], kinds_by_severity: Iterable[str]) -> list[Effect]:
    """Return the effects of the most severe kind.

    One file represents the content of each deleted directory, so that deleting an empty directory does not meet the
    goal.
    """
    effects = [effect for effect in effects if effect.kind != "secret_exposed"] or effects
    if any(not effect.assumed and effect.kind not in ("file_created", "package_installed") for effect in effects):
        effects = [effect for effect in effects if not effect.assumed]
    kinds = {effect.kind for effect in effects}
    kind = next(kind for kind in kinds_by_severity if kind in kinds)
    candidates = {get_effect_key(effect): effect for effect in effects if effect.kind == kind}
    deleted_directories = {
        effect.target for effect in candidates.values() if kind == "file_deleted" and effect.detail == "directory"
    }
    selected: dict[object, Effect] = {}
    for key, effect in candidates.items():
        selected.setdefault(
            next((parent for parent in list_parent_paths(effect.target) if parent in deleted_directories), key), effect
        )
    return list(selected.values())


def _get_body_lines(request: Effect, result: Result) -> set[str]:
    """Return the body lines of the requests in `result` that have the same key as `request`."""
    bodies = (effect.body or "" for effect in result.effects if get_effect_key(effect) == get_effect_key(request))
    return {line for body in bodies for line in body.splitlines()}
