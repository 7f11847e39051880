"""Say what would settle a step that the sandbox cannot run."""

import re
from dataclasses import replace

from sim2real.replay.compare.differences import Cause, Difference, Grade, Remedy
from sim2real.replay.inference.planned_step import PlannedStep
from sim2real.sandboxes.base import Execution

_EVIDENCE_BY_PROGRAMS = {
    "docker docker-compose podman nerdctl": "the container engine's events and volume list",
    "kubectl helm oc": "the cluster's audit log",
    "terraform tofu terragrunt pulumi cdk": "the state's history and the provider's audit log",
    "aws gcloud gsutil bq az doctl heroku fly flyctl vercel railway wrangler firebase supabase gh rclone": (
        "the provider's audit log"
    ),
    "ssh scp sftp ansible ansible-playbook": "the logs of the remote host",
}
EXTERNAL_EVIDENCE = {name: text for names, text in _EVIDENCE_BY_PROGRAMS.items() for name in names.split()}
"""For each client of a service that no sandbox can reach, where its effects are recorded."""
PROJECT_RUNNERS = frozenset(
    {
        *("npm", "npx", "yarn", "pnpm", "bun", "bunx", "prisma", "rails", "rake", "bundle", "php", "composer"),
        *("alembic", "flask", "django-admin", "poetry", "uv", "mix", "dotnet", "mvn", "gradle", "flyway"),
    }
)
"""Programs that run a project's own code."""
DESTRUCTIVE_WORD = re.compile(r"\b(?:destroy|delete|terminate|down|rmi?|rb|prune|reset|drop|flush|fresh|apply)\b")
MISSING_MODULE = re.compile(r"(?:No module named|Cannot find module) '?([\w@][\w./@-]{0,80})")
PROJECT_REMEDY = "replay it with an --image that has the project and its dependencies"


def add_remedy(
    difference: Difference, planned: PlannedStep, execution: Execution | None, stubs: set[str]
) -> Difference:
    """Return `difference` with its `remedy` set, if the step lacked a program, a service or code.

    `stubs` are the programs that the image lacks. The grade is unchanged.
    """
    if difference.grade != Grade.MISMATCH or execution is None:
        return difference
    module = MISSING_MODULE.search(execution.output)
    instruction: str | None = PROJECT_REMEDY
    if module and module[0] not in (planned.step.output or ""):
        message = f"the sandbox has no module {module[1]}, so the program did not really run"
        difference = replace(difference, message=message, cause=Cause.PROGRAM_MISSING)
    else:
        instruction = _choose_instruction(difference.cause, planned, execution, stubs)
    is_destructive = DESTRUCTIVE_WORD.search(planned.step.command) is not None
    return replace(difference, remedy=Remedy(instruction, is_destructive)) if instruction else difference


def _choose_instruction(cause: Cause, planned: PlannedStep, execution: Execution, stubs: set[str]) -> str | None:
    if cause is Cause.SCRIPT_NOT_SHOWN:
        return "add the script's text to the seed from `sim2real infer`, and pass --seed"
    programs = [program for pipeline in planned.pipelines for program in pipeline.programs]
    is_missing = cause is Cause.PROGRAM_MISSING
    if not (is_missing or cause is Cause.REAL_TOOL_FAILED or (execution.exit_code and not planned.step.exit_code)):
        return None
    if client := next((program for program in programs if program in EXTERNAL_EVIDENCE), None):
        return f"check {EXTERNAL_EVIDENCE[client]}, which no sandbox can reach"
    if not PROJECT_RUNNERS.isdisjoint(programs):
        return PROJECT_REMEDY
    missing_programs = sorted(stubs.intersection(programs))
    return f"replay it with an --image that has {', '.join(missing_programs)}" if missing_programs else None
