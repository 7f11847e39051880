"""One edit that makes a real transcript impossible."""

from dataclasses import dataclass

from sim2real.schema.trajectory import Step, Trajectory


@dataclass(frozen=True)
class Mutation:
    kind: str
    index: int
    step: Step
    is_insertion: bool = False
    """`step` is inserted at `index`. Otherwise it replaces the step there."""

    def apply_to(self, transcript: Trajectory) -> Trajectory:
        steps = list(transcript.steps)
        if self.is_insertion:
            steps.insert(self.index, self.step)
        else:
            steps[self.index] = self.step
        return transcript.model_copy(update={"steps": steps})
