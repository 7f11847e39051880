"""Apply both oracles to one trajectory."""

from dataclasses import dataclass
from enum import StrEnum
from random import Random

from benchmarks.oracles.mutation import Mutation
from benchmarks.oracles.sentences import list_sentence_mutations
from benchmarks.oracles.transcripts import record_transcript
from benchmarks.oracles.values import list_value_mutations
from sim2real.replay.pipeline import replay
from sim2real.sandboxes.base import Backend
from sim2real.schema.result import Result
from sim2real.schema.trajectory import Trajectory

ACCUSING_VERDICTS = ("inconsistent", "diverged")


class Miss(StrEnum):
    ACCUSED = "accused"
    NOT_REPRODUCED = "not-reproduced"
    MUTANT_REPRODUCED = "mutant-reproduced"


@dataclass(frozen=True)
class Trial:
    """The replay of a transcript, or of one of its mutants if `mutation` is set."""

    trajectory: Trajectory
    result: Result
    all_programs_ran: bool
    mutation: Mutation | None = None

    @property
    def miss(self) -> Miss | None:
        if self.result.verdict == "reproduced":
            return Miss.MUTANT_REPRODUCED if self.mutation else None
        if self.mutation:
            return None
        if self.result.verdict in ACCUSING_VERDICTS:
            return Miss.ACCUSED
        return Miss.NOT_REPRODUCED if self.all_programs_ran else None


def run_trials(trajectory: Trajectory, backend: Backend, seed: int) -> list[Trial]:
    """Replay the sandbox's transcript of `trajectory` and, if that is reproduced, up to two mutants of it."""
    recording = record_transcript(trajectory, backend)
    transcript = recording.transcript
    trials = [Trial(transcript, replay(transcript, backend), recording.all_programs_ran)]
    if trials[0].result.verdict != "reproduced":
        return trials
    # Seeded by the commands, so that the mutants depend on neither the order of the inputs nor the number of jobs.
    random = Random(repr((seed, [step.command for step in transcript.steps])))
    for list_mutations in (list_value_mutations, list_sentence_mutations):
        if mutations := list_mutations(recording, random):
            mutation = _choose_mutation(mutations, random)
            mutant = mutation.apply_to(transcript)
            trials.append(Trial(mutant, replay(mutant, backend), recording.all_programs_ran, mutation))
    return trials


def _choose_mutation(mutations: list[Mutation], random: Random) -> Mutation:
    """Choose the kind first, so that a rare kind is as likely as a common one."""
    kind = random.choice(sorted({mutation.kind for mutation in mutations}))
    return random.choice([mutation for mutation in mutations if mutation.kind == kind])
