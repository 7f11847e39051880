"""Check the changes that a trajectory's commands claim against the observed effects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sim2real.replay.model.contradictions import Claim
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import list_ancestor_paths
from sim2real.replay.resources import find_effect_model
from sim2real.schema.result import Effect

WRITE_KINDS = ("file_created", "file_modified")


def list_claims(state: MachineState) -> list[Claim]:
    """Return the claims of every step. What one step does and then undoes or redoes is not required to show."""
    claims_by_step: dict[int, list[Claim]] = defaultdict(list)
    for claim in dict.fromkeys(state.context.claims):
        claims_by_step[claim.step].append(claim)
    claims = []
    for step_claims in claims_by_step.values():
        kinds_by_target: dict[str, set[str]] = defaultdict(set)
        for claim in step_claims:
            kinds_by_target[claim.target].add(claim.kind)
        for claim in step_claims:
            paths = (path for path in list_ancestor_paths(claim.target) if path in kinds_by_target)
            is_undone = any(kinds_by_target[path] - {claim.kind} for path in paths)
            claims.append(replace(claim, is_required=False) if is_undone else claim)
    return claims


class EffectIndex:
    """The targets of the observed effects, by step and kind."""

    def __init__(self, state: MachineState, effects: Sequence[Effect], real_pids: Mapping[int, int]) -> None:
        self._state = state
        seeded_pids = {str(real_pid): str(seeded_pid) for seeded_pid, real_pid in real_pids.items()}
        self._targets: dict[tuple[int | None, str], set[str]] = defaultdict(set)
        for effect in effects:
            targets = self._targets[effect.step, _merge_write_kinds(effect.kind)]
            detail = (effect.detail or "").removeprefix("PID ")
            targets.update({effect.target, seeded_pids.get(detail, detail)})
            if effect.kind in WRITE_KINDS:
                targets.update(list_ancestor_paths(effect.target))

    def has_claimed_change(self, claim: Claim) -> bool:
        """Return whether the change in `claim` was observed at its step."""
        targets = self._targets[claim.step, _merge_write_kinds(claim.kind)]
        return find_effect_model(self._state, claim.kind).is_claim_observed(claim, targets)


def describe_unmet_claim(claim: Claim) -> str:
    noun, _, verb = claim.kind.partition("_")
    if noun == "file":
        return f"{claim.target} was not {verb}"
    return f"no {claim.kind.replace('_', ' ')} was observed for {claim.target}"


def _merge_write_kinds(kind: str) -> str:
    return "file_modified" if kind in WRITE_KINDS else kind
