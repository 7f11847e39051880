"""Assemble the seed from the file tree and the resource models."""

import re
from dataclasses import dataclass

from pydantic import ValidationError

from sim2real.replay.model.access import AccessSolver
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection
from sim2real.replay.model.timeline import Timeline
from sim2real.replay.resources import list_models
from sim2real.replay.resources.base import SeedDraft
from sim2real.replay.solve.bodies import BodyRenderer
from sim2real.replay.solve.files import FileSolver
from sim2real.schema.seed import Seed

MAX_REPORTED_ERRORS = 5
HOSTNAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]{0,62}")


@dataclass
class Solution:
    """A seed, and how it departs from the trajectory. The lists include the entries that inference made."""

    seed: Seed
    access: AccessSolver
    has_shrunk_files: bool
    """Some files are smaller than recorded, because a command reads all of their bytes."""
    seed_errors: list[str]
    """State that the trajectory implies and the seed cannot express."""
    stand_ins: list[str]
    """Descriptions of the substitutes that the seed uses for real state."""
    generated_paths: dict[str, Selection | None]
    """The seeded paths that no step names, each with the selection that it is an example of, if any."""


def solve_seed(state: MachineState) -> Solution:
    """Return a seed for the initial state in `state`, which `infer_state` returned. `state` is not changed."""
    seed, access = _build_session_seed(state), AccessSolver(state)
    seed_errors, stand_ins = list(state.seed_errors), list(state.stand_ins)
    bodies = BodyRenderer(state, seed_errors)
    draft = SeedDraft(seed, bodies.render_body, access, seed_errors, stand_ins)
    models = list_models(state)
    files = FileSolver(state, models, bodies, draft)
    files.add_files()
    for model in models:
        try:
            model.contribute_to_seed(draft)
        except ValidationError as error:
            seed_errors.append(f"its {type(model).__name__.lower()} cannot be built: {error.errors()[0]['msg']}")
    if bodies.has_shrunk_files:
        stand_ins.append("large files that a command reads whole are smaller than recorded")
    if seed_errors:
        seed.sources["incomplete"] = "; ".join(list(dict.fromkeys(seed_errors))[:MAX_REPORTED_ERRORS])
    generated_paths = state.tree.generated_paths | dict.fromkeys(files.padding_paths)
    return Solution(seed, access, bodies.has_shrunk_files, seed_errors, stand_ins, generated_paths)


def _build_session_seed(state: MachineState) -> Seed:
    """Return a seed with only the user, working directory, environment, hostname and date."""
    session = state.session
    env = {name: value for name, value in state.variables.items() if "\0" not in value}
    seed = Seed(user=session.user, cwd=session.cwd.replace("\0", ""), env=env)
    seed.sources = {
        "user": "told" if session.is_user_shown else "assumed",
        "cwd": "told" if session.is_cwd_shown else "assumed",
    }
    if session.hostname and HOSTNAME.fullmatch(session.hostname):
        seed.hostname = session.hostname
    if state.uses_clock:
        seed.date = session.today or Timeline(state).today
    return seed
