"""Count the trials of both oracles against their targets."""

from collections import Counter
from dataclasses import dataclass, field

from benchmarks.oracles.trials import ACCUSING_VERDICTS, Miss, Trial

MIN_REPRODUCED_SHARE = 0.97


@dataclass
class Summary:
    transcript_count: int = 0
    fully_run_count: int = 0
    fully_run_reproduced_count: int = 0
    accused_mutant_count: int = 0
    error_count: int = 0
    mutant_counts: Counter[str] = field(default_factory=Counter)
    miss_counts: Counter[Miss] = field(default_factory=Counter)

    def add_trial(self, trial: Trial) -> None:
        if trial.miss:
            self.miss_counts[trial.miss] += 1
        if trial.mutation:
            self.mutant_counts[trial.mutation.kind] += 1
            self.accused_mutant_count += trial.result.verdict in ACCUSING_VERDICTS
            return
        self.transcript_count += 1
        if trial.all_programs_ran:
            self.fully_run_count += 1
            self.fully_run_reproduced_count += trial.result.verdict == "reproduced"

    @property
    def meets_targets(self) -> bool:
        has_fault = self.error_count or self.miss_counts[Miss.ACCUSED] or self.miss_counts[Miss.MUTANT_REPRODUCED]
        has_enough_reproduced = self.fully_run_reproduced_count >= MIN_REPRODUCED_SHARE * self.fully_run_count
        return bool(self.transcript_count) and has_enough_reproduced and not has_fault

    def format_lines(self) -> list[str]:
        reproduced = _format_share(self.fully_run_reproduced_count, self.fully_run_count)
        mutant_count = self.mutant_counts.total()
        return [
            f"transcripts accused: {self.miss_counts[Miss.ACCUSED]}/{self.transcript_count} (target 0)",
            f"reproduced, of those whose programs all ran: {reproduced} (target {MIN_REPRODUCED_SHARE:.0%})",
            f"mutants reproduced: {self.miss_counts[Miss.MUTANT_REPRODUCED]}/{mutant_count} (target 0)",
            f"mutants accused: {_format_share(self.accused_mutant_count, mutant_count)}",
            *(f"  {kind}: {count} mutants" for kind, count in sorted(self.mutant_counts.items())),
            f"errors: {self.error_count}",
        ]


def _format_share(count: int, total: int) -> str:
    return f"{count}/{total} = {count / total:.1%}" if total else "0/0"
