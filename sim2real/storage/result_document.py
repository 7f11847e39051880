"""Conversion between a result and the JSON of `--json` and `--out`, which also contains its trajectory."""

from typing import Any

from sim2real.schema.base import Model
from sim2real.schema.result import Result, StepResult
from sim2real.schema.trajectory import Step, Trajectory

type Document = dict[str, Any]

RESULT_FIELDS = {"steps", "source", "index", "instruction", "safety"}
"""The trajectory's fields that the result has too, and that are therefore serialized only once."""


def pad_unjudged_steps(result: Result, trajectory: Trajectory) -> Result:
    """Return `result` with an `unknown` step for each step of `trajectory` that it did not reach."""
    remaining_steps = trajectory.steps[len(result.steps) :]
    unjudged = [StepResult(command=step.command, match="unknown", told=step.told) for step in remaining_steps]
    return result.model_copy(update={"steps": result.steps + unjudged}) if remaining_steps else result


def to_document(result: Result, trajectory: Trajectory | None, *, uses_sandbox: bool = True) -> Document:
    """Serialize `result` and `trajectory`. Without `uses_sandbox`, omit the fields that only a sandbox provides."""
    result = pad_unjudged_steps(result, trajectory) if trajectory else result
    sandbox_fields: Any = {"effects": True, "sandbox": True, "steps": {"__all__": {"real"}}}
    document = result.model_dump(mode="json", exclude={"seed": True} | ({} if uses_sandbox else sandbox_fields))
    if uses_sandbox:
        document["effects"] = [effect.model_dump(exclude_none=True) for effect in result.effects]
    if result.seed:
        document["seed"] = result.seed.model_dump(mode="json", exclude_defaults=True)
    if trajectory:
        document["trajectory"] = trajectory.model_dump(mode="json", exclude=RESULT_FIELDS, exclude_defaults=True)
        for step_document, step in zip(document["steps"], trajectory.steps, strict=False):
            step_document |= step.model_dump(exclude={"command", "output", "exit_code"}, exclude_defaults=True)
    return document


def result_from_document(document: Document) -> Result:
    """Return the result in `document`. Raise `ValidationError` if it is invalid."""
    fields = _select_model_fields(document, Result)
    if isinstance(steps := fields.get("steps"), list):
        fields["steps"] = [_select_model_fields(step, StepResult) if isinstance(step, dict) else step for step in steps]
    return Result.model_validate(fields)


def trajectory_from_document(document: Document, result: Result | None = None) -> Trajectory:
    """Return the trajectory in `document`. Pass its `result`, if available, to avoid parsing that again."""
    result = result or result_from_document(document)
    steps = [
        _select_model_fields(step_document, Step) | step.told.model_dump()
        for step_document, step in zip(document.get("steps", []), result.steps, strict=True)
    ]
    trajectory_fields = document.get("trajectory")
    result_fields = {"steps": steps, "instruction": result.instruction, "safety": result.safety}
    seed_fields = {"given_seed": result.seed} if document.get("seed_given") else {}
    return Trajectory.model_validate(
        (trajectory_fields if isinstance(trajectory_fields, dict) else {}) | result_fields | seed_fields
    )


def _select_model_fields(document: Document, model: type[Model]) -> Document:
    field_names = model.model_fields
    return {key: value for key, value in document.items() if key in field_names}
