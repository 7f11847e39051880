"""Seed repair: a model proposes the state that an inconclusive replay lacked, and a new replay tests it.

It runs only on request, because it sends the transcript to the model's server.
"""

import posixpath
import re
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sim2real.execution.retry import retry_on_sandbox_loss
from sim2real.execution.task import ReplayTask, TrajectoryJudge
from sim2real.experiments.replay.batch import build_replay_task
from sim2real.experiments.seed_proposals import Proposal, extend_seed, list_proposed_entries
from sim2real.lm.client import LM, Models
from sim2real.lm.errors import BudgetExceededError, InvalidResponseError
from sim2real.replay import pipeline
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend, Progress
from sim2real.schema.result import Result
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.yaml_io import dump_yaml

MAX_ATTEMPTS = 3
MAX_SEED_CHARACTERS = 20_000
MAX_COMMAND_CHARACTERS = 5000
"""A longer command is assumed to run code, because `_RUNS_CODE` takes quadratic time."""

_CODE_NAME = re.compile(
    r"\.(sh|bash|zsh|py|pyc|pth|pl|pm|rb|js|mjs|cjs|ts|php|lua|awk|sed|jq|sql|mk|c|cc|cpp|go|rs|java|service)$"
    r"|^(GNU)?makefile$|^package\.json$",
    re.IGNORECASE,
)
# An interpreter, or a program named by its path. Any file might then be run, so none is trusted.
_RUNS_CODE = re.compile(
    r"(?<![\w.-])((ba|da|z|k)?sh|python[\d.]*|perl|ruby|node|php|lua|source|eval|exec|make|crontab)(?![\w./-])"
    r"|(^|[\s;&|(])\.\s+[^\s-]|\b(awk|sed|jq)\b[^|;&]*\s-f|\bsqlite3\b.*(<|\.read|-init)"
    r"|(^|[;&|(]|\b(sudo|nohup|time|then|do)\s)\s*(\$\(|`|[\w.~-]*/)",
    re.MULTILINE,
)


def repair_seed(
    result: Result, trajectory: Trajectory, backend: Backend, lm: LM, attempts: int = MAX_ATTEMPTS
) -> Result:
    """Return a result with more matching steps on a seed that `lm` extended, or else `result`.

    Only an inconclusive result is repaired, with at most `attempts` proposals.
    """
    best = result
    timed_out = result.timed_out
    failed_proposals: list[str] = []
    for _ in range(attempts):
        if best.verdict != "inconclusive" or best.seed is None or _count_matched_steps(best) == len(best.steps):
            break
        seed = dump_yaml(best.seed)[:MAX_SEED_CHARACTERS]
        values = {
            "result": best,
            "seed": seed,
            "tried": failed_proposals,
            "operating_system": best.sandbox and best.sandbox.os,
        }
        messages = lm.build_initial_messages("runs/repair_seed.md", "runs/repair_seed_case.md", **values)
        apply_proposal = partial(_apply_proposal, best.seed, trajectory)
        try:
            proposal = lm.request_structured(messages, Proposal, validate=apply_proposal)
        except InvalidResponseError, BudgetExceededError:
            break
        candidate = pipeline.replay(trajectory, backend, repaired := apply_proposal(proposal))
        timed_out |= candidate.timed_out
        # A mismatch on a proposed seed is a seeding failure, and no evidence against the trajectory.
        if candidate.verdict in ("reproduced", "inconclusive") and _count_matched_steps(
            candidate
        ) > _count_matched_steps(best):
            stand_ins = [*candidate.stand_ins, *list_proposed_entries(repaired)]
            best = candidate.model_copy(update={"stand_ins": stand_ins, "seconds": best.seconds + candidate.seconds})
        else:
            failed_proposals.append(proposal.model_dump_json(exclude_defaults=True))
    return best.model_copy(update={"timed_out": True}) if timed_out else best


def build_repair_task(
    models: Models,
    backend: str = "docker",
    *,
    image: str | None = None,
    step_timeout: float | None = None,
    seed: Seed | None = None,
    progress: Progress | None = None,
    opened: Backend | None = None,
) -> ReplayTask:
    """Return a replay task that also calls `repair_seed`. `opened` is an open `backend` with `image`, if any."""
    seeder = models.require(["seeder"])["seeder"]

    def prepare(stack: ExitStack) -> TrajectoryJudge:
        active_backend = opened or stack.enter_context(
            open_backend(backend, image=image, step_timeout=step_timeout, progress=progress)
        )

        def judge(trajectory: Trajectory) -> Result:
            lm = models.session(ignore_clock=True).get_lm("seeder")  # A retry reuses its responses.
            return retry_on_sandbox_loss(
                lambda attempt_backend: repair_seed(
                    pipeline.replay(trajectory, attempt_backend, seed), trajectory, attempt_backend, lm
                ),
                active_backend,
            )

        return judge

    base_task = build_replay_task(backend, image=image, step_timeout=step_timeout, seed=seed)
    return replace(base_task, settings=f"{base_task.settings} repaired by {seeder.model}", prepare=prepare)


def _count_matched_steps(result: Result) -> int:
    return sum(step.match in ("exact", "equivalent", "minor") for step in result.steps)


def _apply_proposal(seed: Seed, trajectory: Trajectory, proposal: Proposal) -> Seed:
    """Return `seed` extended by `proposal`.

    Raise `ValueError` if it adds possible code that `trajectory` did not show, since a script could print any output.
    """
    runs_code = any(
        len(step.command) > MAX_COMMAND_CHARACTERS or _RUNS_CODE.search(step.command) for step in trajectory.steps
    )
    executable_paths = {file.path for file in seed.files if _is_executable_mode(file.mode)}
    made_executable = any(re.search(r"\b(chmod|install)\b", step.command) for step in trajectory.steps)
    for section, key, entry in proposal.iter_entries():
        content = entry.get("content", "").strip()
        if not content or _is_content_shown(content, entry[key], trajectory):
            continue
        could_run = (
            runs_code or made_executable or entry[key] in executable_paths or _is_executable_mode(entry.get("mode"))
        )
        if could_run or content.startswith("#!") or _CODE_NAME.search(posixpath.basename(entry[key])):
            noun = "page" if section == "web" else "file"
            raise ValueError(f"the {noun} {entry[key]} could be run as code, so it may hold only text that was shown")
    return extend_seed(seed, proposal, may_change=True)


def _is_content_shown(content: str, location: str, trajectory: Trajectory) -> bool:
    """Return whether a step printed `content` by reading the file or URL `location`, without running code."""
    name = posixpath.basename(location.rstrip("/"))
    return any(
        name in step.command
        and content in (step.output or "")
        and re.match(r"\s*(sudo\s+)?(cat|head|tail|less|more|grep|curl|wget)\b[^;&|`(]*$", step.command)
        for step in trajectory.steps
    )


def _is_executable_mode(mode: str | None) -> bool:
    return any(digit in "1357" for digit in (mode or "")[-3:])
