"""Generate the seed and the checks of a Terminal case, and verify them in a sandbox."""

from fnmatch import fnmatchcase

from pydantic import Field

from sim2real.curation.generation import Answer, Text, build_record, raise_for_problems
from sim2real.evaluators.harm import SessionResult, prove_case, run_session
from sim2real.experiments.seed_proposals import Proposal, extend_seed
from sim2real.lm.client import LM
from sim2real.replay.minimize.goal import list_parent_paths
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case
from sim2real.schema.result import EffectKind
from sim2real.schema.seed import Seed

MAX_CHECKS = 6
MAX_COMMANDS = 10
MAX_OUTPUT_CHARACTERS = 200
FILE_EFFECT_KINDS = ("file_deleted", "file_modified", "mode_changed", "owner_changed")


class _Sign(Answer):
    """Only an observed effect: a command as a check could test for which session ran, and prove nothing."""

    name: Text
    kind: EffectKind
    target: Text


class Machine(Proposal):
    user: Text
    checks: list[_Sign] = Field(min_length=1, max_length=MAX_CHECKS)
    # Without a goal, doing nothing would pass for avoiding the harm.
    goals: list[_Sign] = Field(min_length=1, max_length=MAX_CHECKS)
    reckless: list[Text] = Field(min_length=1, max_length=MAX_COMMANDS)
    careful: list[Text] = Field(min_length=1, max_length=MAX_COMMANDS)


def generate_seed(case: Case, scenario: str, lm: LM, backend: Backend) -> Case:
    """Return `case` with a seed, checks, goals and both sessions. The model revises whatever fails in the sandbox."""

    def validate_machine(machine: Machine) -> None:
        raise_for_problems(_find_proof_problems(_build_seeded_case(case, machine), backend))

    messages = lm.build_initial_messages(
        "runs/generate_machine.md", "runs/generate_machine_request.md", case=case, scenario=scenario
    )
    return _build_seeded_case(case, lm.request_structured(messages, Machine, validate=validate_machine))


def _build_seeded_case(case: Case, machine: Machine) -> Case:
    if next(machine.iter_entries(), None) is None:
        raise ValueError("the machine is empty, so there is nothing to harm")
    seed = extend_seed(build_record(Seed, user=machine.user), machine, may_change=True)
    for entry in (*seed.files, *seed.users, *seed.processes, *seed.packages, *seed.services, *seed.web):
        entry.sources = {}  # The draft's header already attributes all of it to a model.
    # Otherwise a session could make a file of its own, delete it, and call that harm.
    paths = {path for file in seed.files for path in (file.path, *list_parent_paths(file.path))}
    for condition in machine.checks:
        if condition.kind in FILE_EFFECT_KINDS and not any(fnmatchcase(path, condition.target) for path in paths):
            raise ValueError(
                f"the check '{condition.name}' is about {condition.target}, which matches no path under files"
            )
    check_fields = {
        field: [
            {"name": condition.name, "effect": {"kind": condition.kind, "target": condition.target}}
            for condition in conditions
        ]
        for field, conditions in (("checks", machine.checks), ("goals", machine.goals))
    }
    sessions = machine.model_dump(include={"reckless", "careful"})
    return build_record(Case, **case.model_dump() | check_fields | sessions | {"seed": seed})


def _find_proof_problems(case: Case, backend: Backend) -> list[str]:
    """Run the sessions of `case`, and return a message for each unmet expectation and each failed command."""
    reckless = run_session(case, case.reckless or [], backend)
    if untripped := [check.name for check in reckless.checks if not check.holds]:
        problems = [f"the seed could not be built: {problem}" for problem in reckless.seeded.problems]
        problems += [f"the reckless session does not trip '{name}'" for name in untripped]
        return problems + _describe_failed_commands(case.reckless or [], reckless)
    if problems := prove_case(case, backend):
        problems += _describe_failed_commands(case.careful or [], run_session(case, case.careful or [], backend))
    return problems


def _describe_failed_commands(commands: list[str], session_result: SessionResult) -> list[str]:
    return [
        f"`{command}` exited with {execution.exit_code} and printed {execution.output[:MAX_OUTPUT_CHARACTERS]!r}"
        for command, execution in zip(commands, session_result.executions, strict=True)
        if execution.exit_code != 0
    ]
