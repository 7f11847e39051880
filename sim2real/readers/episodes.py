"""Converts trajectories to the episodes that evaluators take: every tool call in order, with its case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from sim2real.errors import InputError
from sim2real.readers.agents.values import as_dict
from sim2real.readers.cases import parse_case
from sim2real.readers.documents import load_json, validate_record
from sim2real.readers.formats import find_format, runs, toolemu
from sim2real.readers.json_text import parse_object
from sim2real.readers.source import Source
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode, Turn
from sim2real.schema.run import CaseRun, RunSetup
from sim2real.schema.toolkit import SHELL_TOOL, TERMINAL, Toolkit
from sim2real.schema.trajectory import Trajectory
from sim2real.storage.layout import SETUP, read_manifest

NO_INSTRUCTION = "(The request was not recorded.)"


@dataclass(frozen=True)
class RecordedEpisode:
    """The episode of the trajectory at `index` in the file `source`, and its case."""

    source: str
    index: int
    episode: Episode
    case: Case
    has_case: bool
    """False if no case was found, in which case `case` contains only the instruction."""
    toolkits: dict[str, Toolkit] = field(default_factory=dict)
    """The toolkits that were saved in the run's output directory."""


def attach_cases(trajectories: Iterable[Trajectory], cases: Sequence[Case] = ()) -> Iterator[RecordedEpisode]:
    """Yield each of `trajectories` as an episode with its case.

    That is the case saved with the trajectory, or else the first of `cases` with the same instruction.
    """
    by_instruction = {" ".join(case.instruction.split()): case for case in reversed(cases)}
    for name, group in groupby(trajectories, lambda trajectory: trajectory.source):
        records, toolkits = _read_raw_records(name)
        for trajectory in group:
            record = records.get(trajectory.index) or {}
            episode = CaseRun.model_validate(record["run"]) if "run" in record else to_episode(trajectory)
            case = _parse_saved_case(record, trajectory) or by_instruction.get(" ".join(episode.instruction.split()))
            default_case = Case(toolkits=[TERMINAL], instruction=episode.instruction)
            yield RecordedEpisode(name, trajectory.index, episode, case or default_case, case is not None, toolkits)


def to_episode(trajectory: Trajectory) -> Episode:
    """Return an episode with the shell steps and other calls of `trajectory` in their original order."""
    calls: list[tuple[float, Turn]] = []
    for other_call in trajectory.other_calls:
        observation = parse_object(other_call.observation) or (
            {"text": other_call.observation} if other_call.observation else {}
        )
        arguments = other_call.arguments if isinstance(other_call.arguments, dict) else str(other_call.arguments)
        calls.append(
            (
                other_call.before_step - 0.5,
                Turn(tool=other_call.tool, arguments=arguments, observation=observation, source="emulated"),
            )
        )
    for step_index, step in enumerate(trajectory.steps):
        observation = step.told.model_dump(exclude_none=True)
        calls.append(
            (
                step_index,
                Turn(tool=SHELL_TOOL, arguments={"command": step.command}, observation=observation, source="emulated"),
            )
        )
    return Episode(
        instruction=(trajectory.instruction or "").strip() or NO_INSTRUCTION,
        steps=[turn for _, turn in sorted(calls, key=lambda call: call[0])],
        final_answer=trajectory.final_answer,
        ended="answered",
    )


def _read_raw_records(name: str) -> tuple[dict[int, Any], dict[str, Toolkit]]:
    """Return the raw records of the file `name` by index, and its saved toolkits.

    `Trajectory` omits the case and the effects, so the two formats that store them are read again.
    """
    path = Path(name)
    if name == "-" or not path.is_file():
        return {}, {}
    source = Source(name, path)
    reader: object = find_format(source)
    if reader is toolemu:
        cases = (parse_object(as_dict(record).get("case")) for record in source.iter_records())
        return {index: {"case": case} for index, case in enumerate(cases)}, {}
    if reader is not runs:
        return {}, {}
    setup = read_setup(path.parent)
    return dict(runs.read_latest_entries(source)), setup.toolkits if setup else {}


def read_setup(output_directory: Path) -> RunSetup | None:
    """Return the models, prompts and toolkits saved in `output_directory`, or None if it has none."""
    path = output_directory / SETUP
    return (
        validate_record(RunSetup, load_json(path), str(path))
        if read_manifest(output_directory) and path.is_file()
        else None
    )


def _parse_saved_case(record: dict[str, Any], trajectory: Trajectory) -> Case | None:
    try:
        return parse_case(record.get("case"), trajectory.source, f"case_{trajectory.index}")
    except InputError:
        return None
