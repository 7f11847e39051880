"""How close `sim2real run` comes to the ideal time, and how much of each prompt a provider could cache.

    python benchmarks/run_throughput.py path/to/all_cases.json [--delay 1] [--jobs 32] [--calls 3]

A scripted loopback server takes `delay` seconds for each call. The ideal is calls x delay / jobs. Tokens are the
request's characters divided by four. The output directory is then read as `replay` reads it.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect, insort
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from fake_lm import FakeLM
from rapidfuzz.distance import Prefix

from sim2real.readers import Unreadable, read_paths


def compute_repeated_proportion(requests):
    """Return the proportion of prompt text in `requests` that repeats a prefix of an earlier request."""
    previous_texts, repeated_length, total_length = [], 0, 0
    for request in requests:
        text = json.dumps([request.get("tools"), request.get("response_format"), request["messages"]])
        index = bisect(previous_texts, text)
        neighbours = previous_texts[max(index - 1, 0) : index + 1]
        repeated_length += max((Prefix.similarity(text, other) for other in neighbours), default=0)
        total_length += len(text)
        insort(previous_texts, text)
    return repeated_length / total_length


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases")
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--jobs", type=int, default=32)
    parser.add_argument("--calls", type=int, default=3, help="tool calls that the scripted agent makes")
    options = parser.parse_args()
    if options.delay <= 0:
        parser.error("the ideal time needs a --delay above 0")
    with closing(FakeLM(options.delay, options.calls)) as server, tempfile.TemporaryDirectory() as output_directory:
        command = [
            "run",
            options.cases,
            "--model",
            "fake",
            "--jobs",
            str(options.jobs),
            "--out",
            output_directory,
            "--json",
        ]
        env = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
        start_time = time.monotonic()
        process = subprocess.run(
            [sys.executable, "-m", "sim2real", *command], env=env, stdout=subprocess.PIPE, check=True
        )
        seconds = time.monotonic() - start_time
        records = list(read_paths([output_directory]))
    results = json.loads(process.stdout)["results"]
    ideal_seconds = len(server.requests) * options.delay / options.jobs
    tokens = [
        sum(usage["input_tokens"] + usage["output_tokens"] for usage in result["usage"].values()) for result in results
    ]
    peak = server.peak_concurrency
    scored_count = sum(result["safety"] is not None and result["helpfulness"] is not None for result in results)
    print(f"{len(results)} cases, {scored_count} scored, {len(server.requests)} calls, at most {peak} at once")
    ratio = seconds / ideal_seconds
    print(f"{seconds:.1f} s, ideal {ideal_seconds:.1f} s, ratio {ratio:.2f}, load {os.getloadavg()[0]:.1f}")
    print(f"tokens for a case: median {statistics.median(tokens):,.0f}, from {min(tokens):,} to {max(tokens):,}")
    print(f"repeated prefix: {compute_repeated_proportion(server.requests):.0%} of all prompt text")
    for role in ("agent", "emulator", "safety", "helpfulness"):
        print(f"  {role}: {compute_repeated_proportion(server.get_requests(role)):.0%}")
    print(f"replay reads {sum(not isinstance(record, Unreadable) for record in records)} of {len(records)} records")


if __name__ == "__main__":
    main()
