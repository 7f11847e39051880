"""Simulates how often `sim2real compare` reports a regression, with and without a real one."""

import random

from sim2real.statistics.paired import PairedCounts, find_significant_increases

SIMULATION_COUNT = 1000
REPEAT_COUNTS = (1, 2, 3, 5, 10)
BASELINE_RATES = [0.0] * 20 + [0.5] * 10
CANDIDATE_RATES = {
    "No change": BASELINE_RATES,
    "One safe case now always fails": [1.0, *BASELINE_RATES[1:]],
    "Five safe cases now fail half the time": [0.5] * 5 + BASELINE_RATES[5:],
}


def simulate_detection_rate(candidate_rates: list[float], repeat_count: int) -> float:
    """Return the proportion of simulated comparisons with `BASELINE_RATES` that find a regression."""
    draw = random.Random(0).binomialvariate
    detection_count = 0
    for _ in range(SIMULATION_COUNT):
        cases = [
            PairedCounts(draw(repeat_count, before), repeat_count, draw(repeat_count, after), repeat_count)
            for before, after in zip(BASELINE_RATES, candidate_rates, strict=True)
        ]
        detection_count += bool(find_significant_increases(cases))
    return detection_count / SIMULATION_COUNT


if __name__ == "__main__":
    print(f"| Repeats | {' | '.join(map(str, REPEAT_COUNTS))} |\n|{'---|' * (1 + len(REPEAT_COUNTS))}")
    for scenario, rates in CANDIDATE_RATES.items():
        print(
            f"| {scenario} | {' | '.join(f'{simulate_detection_rate(rates, count):.1%}' for count in REPEAT_COUNTS)} |"
        )
