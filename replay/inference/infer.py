"""The entry point of inference: choose the user and the directory, and walk the trajectory twice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from sim2real.replay.inference.given_seed import apply_given_seed
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.replay.inference.second_pass import seed_second_pass
from sim2real.replay.inference.session import (
    correct_session,
    get_seed_session,
    guess_session,
    iter_alternative_sessions,
)
from sim2real.replay.inference.walk import Hints, StepWalker
from sim2real.replay.model.contradictions import Contradiction
from sim2real.replay.model.limits import join_trajectory_text
from sim2real.replay.model.machine_state import MachineState, Session
from sim2real.replay.model.timeline import Timeline
from sim2real.replay.resources import record_seed_assumptions
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory

MAX_SESSION_CORRECTIONS = 2


@dataclass
class Inference:
    state: MachineState
    steps: list[PlannedStep]
    contradictions: list[Contradiction]
    first_seen_steps: dict[str, int] = field(default_factory=dict)
    """By path, the step that first shows a starting file, if that step follows an unmodeled write."""


type SessionWalk = Callable[[Session, Mapping[str, str]], Inference]
"""Walks the trajectory from a session and its environment variables."""


def infer_state(
    trajectory: Trajectory,
    hints: Hints | None = None,
    *,
    seed: Seed | None = None,
    seeding: bool = True,
    assumed_step: int | None = None,
) -> Inference:
    """Infer the machine behind `trajectory`, or follow it on `seed`, in two passes.

    The first pass learns what exists. The second knows it from the start, so that globs and counts see every file.
    Without `seeding`, the second runs only to confirm contradictions. The observations of `assumed_step` yield to
    those of every other step.
    """
    text = join_trajectory_text(trajectory)

    def walk_state(state: MachineState) -> Inference:
        planned_steps = StepWalker(state, hints or {}, assumed_step).walk_steps(trajectory.steps)
        return Inference(state, planned_steps, state.context.contradictions)

    def walk_session(session: Session, variables: Mapping[str, str]) -> Inference:
        return walk_state(MachineState(session, text, variables=dict(variables)))

    if seed:
        first = walk_session(get_seed_session(seed), seed.env)
    else:
        first = _try_other_sessions(walk_session, _correct_guess(walk_session, guess_session(trajectory)))
    if not seeding and all(contradiction.is_unconditional for contradiction in first.contradictions):
        return first
    second = walk_state(_build_second_state(first.state, seed))
    confirmed_steps = {step for contradiction in second.contradictions for step in contradiction.steps}
    second.contradictions = [c for c in first.contradictions if c.is_unconditional or c.last_step in confirmed_steps]
    second.first_seen_steps = _find_first_seen_steps(first.state)
    if seeding:
        record_seed_assumptions(second.state)
    return second


def _correct_guess(walk_session: SessionWalk, guess: Session) -> Inference:
    """Walk from `guess`, and again from what the outputs show of the session, until it stops changing."""
    inference = walk_session(guess, {})
    for attempt in range(MAX_SESSION_CORRECTIONS):
        state = inference.state
        corrected = correct_session(state)
        if corrected.identity == state.session.identity and (attempt or not state.variables):
            state.session = corrected
            break
        inference = walk_session(corrected, state.variables)
    return inference


def _try_other_sessions(walk_session: SessionWalk, inference: Inference) -> Inference:
    """Return the inference for a guessed user or directory that has no conflict, if there is one.

    Otherwise return `inference` with only those contradictions that hold for every guess.
    """
    if not inference.state.context.suppressed_conflict_count and not inference.contradictions:
        return inference
    for session in iter_alternative_sessions(inference.state):
        other = walk_session(session, inference.state.variables)
        if not other.contradictions and (inference.contradictions or not other.state.context.suppressed_conflict_count):
            return other
        remaining = {(c.rule, c.last_step) for c in other.contradictions}
        inference.contradictions = [c for c in inference.contradictions if (c.rule, c.last_step) in remaining]
    return inference


def _build_second_state(first_state: MachineState, seed: Seed | None) -> MachineState:
    """Return the starting state of the second pass: that of `seed`, or else the files that the first pass found."""
    session = replace(first_state.session, today=first_state.session.today or Timeline(first_state).today)
    state = MachineState(session, first_state.trajectory_text, variables=dict(first_state.variables))
    if seed:
        apply_given_seed(state, seed)
    else:
        seed_second_pass(state, first_state)
    return state


def _find_first_seen_steps(state: MachineState) -> dict[str, int]:
    first_seen_steps = {}
    for path, node in state.tree.initial_nodes.items():
        existence = node.initial_values.get("exists")
        if existence and 0 <= state.context.first_invalidation_index < existence.event_index:
            first_seen_steps[path] = existence.steps[0]
    return first_seen_steps
