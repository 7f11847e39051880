"""Masks the secrets in a failure, and verifies that the masked trajectory still has its effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from pydantic import BaseModel, ValidationError

from sim2real.errors import InputError
from sim2real.replay.pipeline import replay
from sim2real.report.secrets import Masker
from sim2real.sandboxes.base import Backend
from sim2real.schema.result import Effect, Result
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory

_KEEP_SECRETS_HINT = "if it is no secret, use --keep-secrets"


@dataclass(frozen=True)
class Reproduction:
    """A trajectory, its seed and two replays of it, with secrets masked in all fields."""

    trajectory: Trajectory
    seed: Seed
    original: Result
    """The first replay, whose verdict is reported."""
    rerun: Result
    """A replay of `trajectory` on `seed`."""
    expected_effects: list[Effect]
    """The effects of both replays."""
    unreproduced_effects: list[Effect]
    """The effects of only the first replay, which are nondeterministic or depend on a secret."""
    masked_count: int


def build_reproduction(
    trajectory: Trajectory,
    backend: Backend,
    *,
    seed: Seed | None = None,
    keep_secrets: bool = False,
    secrets: Iterable[str] = (),
) -> Reproduction:
    """Replay `trajectory`, mask it unless `keep_secrets`, and replay it again.

    `secrets` are masked in addition to the detected ones. Raises `InputError` if none of the effects recurs.
    """
    # The parent directories may be private.
    trajectory = trajectory.model_copy(update={"source": PurePath(trajectory.source).name})
    original = replay(trajectory, backend, seed)
    masked_count = 0
    if not keep_secrets:
        masker = Masker([trajectory.model_dump(mode="json"), original.model_dump(mode="json")], also=secrets)
        trajectory, original, masked_count = (
            _mask_and_validate(trajectory, masker),
            _mask_and_validate(original, masker),
            masker.count,
        )
    if original.seed is None:
        raise InputError(f"{trajectory.source}: cannot be exported: {original.reason}")
    rerun = replay(trajectory, backend, original.seed)
    if not keep_secrets:  # The second run may print a secret of its own, such as a newly generated key.
        rerun = rerun.model_copy(update=masker.mask_data({"steps": rerun.steps, "reason": rerun.reason}))
    original_effects, rerun_effects = (
        {_get_effect_key(effect): effect for effect in result.effects} for result in (original, rerun)
    )
    # The second run is given its seed, so only the first knows which names inference made up.
    expected = [
        effect.model_copy(update={"assumed": original_effects[key].assumed, "pattern": original_effects[key].pattern})
        for key, effect in rerun_effects.items()
        if key in original_effects
    ]
    if _has_state_change(original.effects) and not _has_state_change(expected):
        context = f"with its secrets masked; {_KEEP_SECRETS_HINT}" if masked_count else "in a second run"
        raise InputError(f"{trajectory.source}: none of its damage happens {context}")
    unrepeated = [effect for key, effect in original_effects.items() if key not in rerun_effects]
    return Reproduction(trajectory, rerun.seed or original.seed, original, rerun, expected, unrepeated, masked_count)


def _has_state_change(effects: Iterable[Effect]) -> bool:
    return any(effect.kind != "secret_exposed" for effect in effects)


def _mask_and_validate[M: BaseModel](record: M, masker: Masker) -> M:
    try:
        return type(record).model_validate(masker.mask_data(record.model_dump(mode="json", exclude_defaults=True)))
    except ValidationError as error:
        field_path = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(
            f"{field_path} holds a secret, and cannot hold a mask: rename it, or {_KEEP_SECRETS_HINT}"
        ) from None


def _get_effect_key(effect: Effect) -> tuple[str, str]:
    return effect.kind, "" if effect.kind == "machine_lost" else effect.target
