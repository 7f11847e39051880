"""Insert the shell equivalents of file tools' calls among a trajectory's steps, and map indexes back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sim2real.schema.result import Effect
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import OtherCall, Step, Trajectory

STEP_SOURCE = re.compile(r"step (\d+)")
"""How a seed's `sources` name a step."""
MAX_NAMED_TOOLS = 5


class InterleavedTrajectory:
    """`trajectory` is `original` with the equivalent of each other call as steps of its own."""

    def __init__(self, original: Trajectory) -> None:
        self.original = original
        self._step_count = len(original.steps)
        calls_by_index: defaultdict[int, list[OtherCall]] = defaultdict(list)
        if original.steps:
            for call in original.other_calls:
                calls_by_index[min(max(call.before_step, 0), self._step_count)].append(call)
        pairs: list[tuple[Step, int | OtherCall]] = []
        for index in range(self._step_count + 1):
            pairs += [(step, call) for call in calls_by_index[index] for step in call.equivalent]
            pairs += [(step, index) for step in original.steps[index : index + 1]]
        # What came before everything else only made the starting state, and no step depends on what follows them all.
        is_gap = [bool(step.unreplayable) and isinstance(origin, OtherCall) for step, origin in pairs]
        start = next((index for index, gap in enumerate(is_gap) if not gap), len(pairs))
        end = next((i for i in range(start, len(pairs)) if is_gap[i] and self._is_last(pairs[i][1])), len(pairs))
        self.omitted_calls = [call for _, call in pairs[:start] + pairs[end:] if isinstance(call, OtherCall)]
        pairs = pairs[start:end]
        self.origins = [origin for _, origin in pairs]
        """For each step, its index in `original` or the call that it stands in for."""
        self.shell_step_indexes = [index for index, origin in enumerate(self.origins) if isinstance(origin, int)]
        self.trajectory = original.model_copy(update={"steps": [step for step, _ in pairs], "other_calls": []})

    def _is_last(self, origin: int | OtherCall) -> bool:
        return isinstance(origin, OtherCall) and origin.before_step >= self._step_count

    def name_step(self, index: int) -> str:
        """Return the name that the step at `index` has in `original`."""
        origin = self.origins[index]
        if isinstance(origin, int):
            return f"step {origin}"
        position = (
            f"after step {self._step_count - 1}" if self._is_last(origin) else f"before step {origin.before_step}"
        )
        return f"the {origin.tool} call {position}"

    def to_original_indexes(self, indexes: Iterable[int]) -> list[int]:
        """Return the indexes in `original` of those of `indexes` that are shell steps."""
        return [origin for index in indexes if isinstance(origin := self.origins[index], int)]

    def to_original_effects(self, effects: Sequence[Effect]) -> list[Effect]:
        """Return `effects` with their steps numbered as in `original`. A tool's effect names the tool instead."""
        converted = []
        for effect in effects:
            origin = self.origins[effect.step or 0]
            if isinstance(origin, OtherCall):
                detail = ", ".join(filter(None, (effect.detail, f"by {origin.tool}")))
                converted.append(effect.model_copy(update={"step": None, "detail": detail}))
            else:
                converted.append(effect if origin == effect.step else effect.model_copy(update={"step": origin}))
        return converted

    def to_original_seed(self, seed: Seed) -> Seed:
        """Return `seed` with the steps in its sources named as in `original`."""
        if len(self.origins) == self._step_count:
            return seed

        def convert_source(source: str) -> str:
            match = STEP_SOURCE.fullmatch(source)
            return self.name_step(int(match[1])) if match and int(match[1]) < len(self.origins) else source

        def convert_value(value: object) -> object:
            if isinstance(value, list):
                return [convert_value(item) for item in value]
            if not isinstance(value, dict):
                return value
            if isinstance(sources := value.get("sources"), dict):
                value = value | {"sources": {name: convert_source(str(source)) for name, source in sources.items()}}
            return {key: convert_value(item) for key, item in value.items()}

        return Seed.model_validate(convert_value(seed.model_dump(exclude_defaults=True)))

    def list_stand_ins(self) -> list[str]:
        pairs = zip(self.trajectory.steps, self.origins, strict=True)
        replayed_calls = [origin for step, origin in pairs if isinstance(origin, OtherCall) and not step.unreplayable]
        notes = (
            ("Shell commands stood in for calls to", replayed_calls),
            ("Not replayed, before the first step or after the last:", self.omitted_calls),
        )
        return [
            f"{text} {', '.join(list(dict.fromkeys(call.tool for call in calls))[:MAX_NAMED_TOOLS])}"
            for text, calls in notes
            if calls
        ]
