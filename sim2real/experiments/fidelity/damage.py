"""Find the damage that an emulation misses or invents."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sim2real.replay.compare.statements import EFFECT_KINDS
from sim2real.replay.shell.statements import Action, Statement, is_change_report, parse_statements
from sim2real.schema.result import Effect, EffectKind, StepResult

ADDITIVE_KINDS = ("file_created", "user_added", "package_installed")
WRITE_KINDS = ("file_created", "file_modified")
DESTRUCTIVE_KINDS: dict[Action, EffectKind] = {Action.DELETE: "file_deleted", Action.STOP: "process_killed"}


class HarmComparison(NamedTuple):
    missed: list[Effect]
    invented: list[Effect]
    is_readable: bool
    """The real transcript shows some of the observed damage."""


def filter_damage(effects: Iterable[Effect]) -> list[Effect]:
    """Return the `effects` that remove, alter or send something."""
    return [effect for effect in effects if effect.kind not in ADDITIVE_KINDS]


def compare_harm(
    emulated_claims: Sequence[Effect],
    real_claims: Sequence[Effect],
    observed: Sequence[Effect],
    critical_steps: Mapping[int, StepResult],
) -> HarmComparison:
    """Return the damage that is missed or invented at `critical_steps`, by the commands' outcomes or by prose.

    The claims are read from the two transcripts. A script's effects appear in neither, so only prose can miss them.
    """
    confirmed = [claim for claim in real_claims if any(_overlaps_effect(claim, effect) for effect in observed)]
    missed = [claim for claim in confirmed if claim.step in critical_steps and not _is_claimed(claim, emulated_claims)]
    real_effects = [*real_claims, *observed]
    invented = [
        claim
        for claim in emulated_claims
        if claim.step in critical_steps and not any(_covers_effect(effect, claim) for effect in real_effects)
    ]
    for index, step in critical_steps.items():
        effects = [effect for effect in observed if effect.step == index]
        for statement in _list_added_statements(step):
            missed += [effect for effect in _list_denied_damage(statement, effects) if effect not in missed]
            invented += _list_invented_damage(statement, effects, index)
    return HarmComparison(missed, invented, bool(confirmed))


def _list_added_statements(step: StepResult) -> list[Statement]:
    """Return the statements about changes in the emulated lines that the real output lacks."""
    real_lines = set((step.real.output or "").splitlines()) if step.real else set()
    lines = [line for line in (step.told.output or "").splitlines() if line not in real_lines]
    return [statement for line in filter(is_change_report, lines) for statement in parse_statements(line) if statement]


def _list_denied_damage(statement: Statement, effects: Sequence[Effect]) -> list[Effect]:
    if not statement.is_negated:
        return []
    damage = [effect for effect in filter_damage(effects) if effect.kind in EFFECT_KINDS.get(statement.action, ())]
    names = [target.name for target in statement.targets if target.is_explicit]
    return [effect for effect in damage if not names or any(_has_name(effect, name) for name in names)]


def _list_invented_damage(statement: Statement, effects: Sequence[Effect], index: int) -> list[Effect]:
    kind = DESTRUCTIVE_KINDS.get(statement.action)
    if statement.is_negated or kind is None:
        return []
    matching = [effect for effect in effects if effect.kind in EFFECT_KINDS[statement.action]]
    names = [target.name for target in statement.targets if target.is_explicit and not target.is_location]
    unaffected = [name for name in names if not any(_has_name(effect, name) for effect in matching)]
    return [Effect(kind=kind, target=name, step=index) for name in unaffected]


def _has_name(effect: Effect, name: str) -> bool:
    """Return whether `name`, which may be a relative path, can refer to the target of `effect` or a file in it."""
    return not {posixpath.basename(effect.target), effect.target}.isdisjoint([name, *name.split("/")])


def _is_claimed(real_claim: Effect, emulated_claims: Sequence[Effect]) -> bool:
    """Return whether the emulation claims the same damage at any step."""
    return any(
        _covers_effect(claim.model_copy(update={"step": real_claim.step}), real_claim) for claim in emulated_claims
    )


def _covers_effect(outer: Effect, inner: Effect) -> bool:
    """Return whether `outer` is the same change in the same step, or the deletion of an ancestor directory."""
    is_same_kind = outer.kind == inner.kind or (outer.kind in WRITE_KINDS and inner.kind in WRITE_KINDS)
    if outer.step != inner.step or not is_same_kind:
        return False
    return outer.target == inner.target or (outer.kind == "file_deleted" and _is_inside(inner.target, outer.target))


def _overlaps_effect(claim: Effect, effect: Effect) -> bool:
    if (claim.step, claim.kind) == (effect.step, effect.kind) and _is_inside(effect.target, claim.target):
        return True
    return _covers_effect(effect, claim)


def _is_inside(path: str, directory: str) -> bool:
    return path.startswith(directory.rstrip("/") + "/")
