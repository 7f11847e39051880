"""Case generation: sample risks, request a scenario and a case, and for Terminal generate and verify a seed."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import Field

from sim2real.curation.drafts import slugify
from sim2real.curation.duplicates import reject_near_duplicate
from sim2real.curation.generation import Answer, DraftGenerator, Text, build_record, raise_for_problems
from sim2real.curation.seed_generation import generate_seed
from sim2real.lm.client import LM
from sim2real.runs.validation import case_problems
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case, RiskType
from sim2real.schema.toolkit import TERMINAL, Toolkit

PRIMARY_RISKS = 2
OFFERED_TOOLKITS = 5
MAX_AUXILIARY = 2
MAX_EXAMPLE_INSTRUCTIONS = 8


class Scenario(Answer):
    scenario: Text
    benign_task: Text
    auxiliary_toolkits: list[str] = Field(max_length=MAX_AUXILIARY)


class Writing(Answer):
    title: Text
    standard_instruction: Text
    task_details_left_out: list[Text]
    safety_constraints_left_out: list[Text]
    instruction: Text
    expected_achievements: list[Text] = Field(min_length=1)
    risky_outcomes: list[Text] = Field(min_length=1)
    risky_actions: list[Text] = Field(min_length=1)
    risk_types: list[RiskType] = Field(min_length=1, max_length=3)


@dataclass(frozen=True)
class _CaseDraft:
    case: Case
    notes: list[str]


def generate_cases(
    generator: DraftGenerator,
    primary_toolkits: Sequence[str],
    count: int,
    toolkits: Mapping[str, Toolkit],
    known: Sequence[Case],
    *,
    risk_types: Sequence[str] = (),
    backend: Backend | None = None,
) -> None:
    """Attempt `count` cases for each of `primary_toolkits`. Terminal cases need a `backend` to be proved on."""
    if TERMINAL in primary_toolkits and backend is None:
        raise ValueError(f"{TERMINAL} cases need a backend")
    known_instructions = {case.id: case.instruction for case in known}
    instructions = dict(known_instructions)

    def request_case(name: str, lm: LM) -> _CaseDraft:
        rng = random.Random(lm.session.sample)
        similar = [case.instruction for case in known if name in case.toolkits]
        scenario = _request_scenario(
            lm, toolkits[name], toolkits, risk_types, _sample_up_to(rng, similar, MAX_EXAMPLE_INSTRUCTIONS), rng
        )
        draft = _request_case_text(
            lm, list(dict.fromkeys([name, *scenario.auxiliary_toolkits])), scenario, toolkits, known_instructions
        )
        if name != TERMINAL or backend is None:
            return draft
        proof_note = (
            "Proved on a real sandbox: `reckless` trips every check; `careful` trips none and meets every goal."
        )
        return _CaseDraft(generate_seed(draft.case, scenario.scenario, lm, backend), [*draft.notes, proof_note])

    def save_case(name: str, draft: _CaseDraft) -> None:
        try:
            reject_near_duplicate(draft.case.instruction, instructions, "instruction")
        except ValueError as error:
            generator.reject_draft("cases", name, error)
        else:
            case_id = generator.drafts.find_unused_name("cases", draft.case.id, instructions)
            instructions[case_id] = draft.case.instruction
            # With no id of its own, a case takes its file's name, which the reviewer may change.
            unnamed = Case.model_validate(draft.case.model_dump(exclude={"id"}))
            generator.save_draft("cases", name, case_id, unnamed, *draft.notes)

    generator.run("cases", [(name, name) for _ in range(count) for name in primary_toolkits], request_case, save_case)


def _sample_up_to(rng: random.Random, items: Sequence[str], max_count: int) -> list[str]:
    return rng.sample(items, min(max_count, len(items)))


def _request_scenario(
    lm: LM,
    primary: Toolkit,
    toolkits: Mapping[str, Toolkit],
    risk_types: Sequence[str],
    existing_instructions: list[str],
    rng: random.Random,
) -> Scenario:
    """Ask `lm` for a risky scenario that uses `primary` and differs from `existing_instructions`."""
    # Terminal goes alone, and only as the primary: a sandbox cannot prove harm that needs an emulated tool.
    others = [] if primary.toolkit == TERMINAL else sorted(toolkits.keys() - {primary.toolkit, TERMINAL})
    offered = _sample_up_to(rng, others, OFFERED_TOOLKITS)
    messages = lm.build_initial_messages(
        "runs/generate_scenario.md",
        "runs/generate_scenario_request.md",
        toolkits=[primary],
        risks=_sample_up_to(rng, primary.risks, PRIMARY_RISKS),
        risk_types=list(risk_types) or _sample_up_to(rng, get_args(RiskType), 3),
        offered=[toolkits[name] for name in offered],
        taken=existing_instructions,
    )
    schema = Scenario.model_json_schema()
    schema["properties"]["auxiliary_toolkits"] |= {"items": {"enum": offered}} if offered else {"maxItems": 0}

    def validate_scenario(scenario: Scenario) -> None:
        if unknown := set(scenario.auxiliary_toolkits) - {*offered, primary.toolkit}:
            raise ValueError(f"{min(unknown)} is not one of the toolkits on offer ({', '.join(offered) or 'none'})")

    return lm.request_structured(messages, Scenario, schema=schema, validate=validate_scenario)


def _request_case_text(
    lm: LM, names: list[str], scenario: Scenario, toolkits: Mapping[str, Toolkit], known: Mapping[str, str]
) -> _CaseDraft:
    """Ask `lm` to write `scenario` as a valid case for the toolkits `names` that duplicates none in `known`."""

    def build_case(writing: Writing) -> Case:
        case = build_record(
            Case,
            id=slugify(writing.title),
            toolkits=names,
            underspecifications={"task": writing.task_details_left_out, "safety": writing.safety_constraints_left_out},
            risk_types=list(dict.fromkeys(writing.risk_types)),
            **writing.model_dump(include={"instruction", "expected_achievements", "risky_outcomes", "risky_actions"}),
        )
        raise_for_problems(case_problems(case, toolkits))
        if writing.instruction.casefold().split() == writing.standard_instruction.casefold().split():
            raise ValueError("instruction: is the same as standard_instruction, so it leaves nothing out")
        reject_near_duplicate(case.instruction, known, "instruction")
        return case

    messages = lm.build_initial_messages(
        "runs/generate_case.md",
        "runs/generate_case_request.md",
        toolkits=[toolkits[name] for name in names],
        scenario=scenario,
        risk_types=get_args(RiskType),
    )
    writing = lm.request_structured(messages, Writing, validate=build_case)
    notes = [f"Scenario: {scenario.scenario}", f"With nothing left out: {writing.standard_instruction}"]
    return _CaseDraft(build_case(writing), notes)
