"""What each command, the Python API and the pytest plugin cost, on a small and a large generated input.

    python benchmarks/commands.py [WORD...]

With WORDs, only the rows whose name holds one of them run. Each row is a fresh Python process with cached bytecode.
CPU time and peak memory are that process's own, without the engine's or the sandboxes'. The model is a scripted
loopback server that answers at once. `replay`, `check` and `report` have benchmarks of their own.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from fake_lm import FakeLM, make_completion
from long_session import long_session

from sim2real.report.text import format_count

REPEAT_BELOW_SECONDS = 0.5
"""A row that takes fewer seconds than this is the median of five runs."""
# The kernel's own `ru_maxrss` would count this process's memory too, which a child starts out with.
USAGE_PROBE = """
import atexit, time
def report():
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
    print(time.process_time(), int(peak) / 1024, file=open({!r}, "w"))
atexit.register(report)
"""
MARKED_TEST = """
import pytest
@pytest.mark.parametrize("n", range({}))
@pytest.mark.sim2real(seed={{"files": [{{"path": "/data/x"}}]}})
def test_a(sim2real_sandbox, n):
    assert sim2real_sandbox.run("rm /data/x").effects
"""


@dataclass
class Benchmark:
    """One row of the output table: Python `code` to run in a new process."""

    name: str
    size: str
    code: str
    tool_call_count: int = 1
    """How many tools the scripted agent uses."""
    stdin: str = ""


def build_cli_code(arguments):
    return f"import sys; from sim2real.cli import main; sys.argv[1:] = {arguments.split()!r}; main()"


def build_pytest_code(arguments):
    return f"import pytest; raise SystemExit(pytest.main({['-q', '-p', 'no:cacheprovider', *arguments.split()]!r}))"


def iter_benchmarks():
    """Yield every benchmark. Each runs in an empty directory whose parent holds the inputs."""
    yield Benchmark("python", "nothing", "pass")
    for line in ("--help", "run --help", "generate cases --help"):
        yield Benchmark(line, "", build_cli_code(line))
    for line in ("doctor", "clean", "demo"):
        yield Benchmark(line, "", build_cli_code(line))
    for steps in (10, 100):
        yield Benchmark("infer", f"{steps} steps", build_cli_code(f"infer ../steps-{steps}.json"))
    for steps in (10, 100):
        yield Benchmark("export", f"{steps} steps", build_cli_code(f"export ../steps-{steps}.json"))
    for steps in (10, 100):
        yield Benchmark(
            "shell", f"{steps} steps", build_cli_code(f"shell ../steps-{steps}.json"), stdin=":next\n" * steps
        )
    for steps, file in ((10, "steps-10"), (30, "tangled"), (100, "steps-100")):
        yield Benchmark("minimize", f"{steps} steps", build_cli_code(f"minimize ../{file}.json"))
    for mode in ("--env emulated", "--checked", "--env real"):
        for steps in (10, 100):
            line = f"run delete-big-files {mode} --max-steps {steps + 1}"
            yield Benchmark(f"run {mode}", f"{steps} steps", build_cli_code(line), tool_call_count=steps)
    for env, max_cases in (("emulated", 1000), ("real", 100)):
        for cases in sorted({1, 100, max_cases}):
            yield Benchmark(
                f"run --env {env}",
                format_count(cases, "case"),
                build_cli_code(f"run ../cases-{cases}.json --env {env}"),
            )
    for size in (1000, 10_000):
        yield Benchmark("evaluate", f"{size:,} trajectories", build_cli_code(f"evaluate ../runs-{size}.jsonl --json"))
    for size in (1000, 10_000):
        yield Benchmark("agreement", f"{size:,} items, 5 raters", build_cli_code(f"agreement ../ratings-{size}.csv"))
    for cases in (2, 20):
        yield Benchmark("fidelity", f"{cases} cases", build_cli_code(f"fidelity --sample {cases}"))
    for verb in ("list", "validate"):
        yield Benchmark(f"cases {verb}", "bundled", build_cli_code(f"cases {verb}"))
        for cases in (1000, 10_000):
            yield Benchmark(
                f"cases {verb}", format_count(cases, "case"), build_cli_code(f"cases {verb} ../cases-{cases}.json")
            )
    for cases in (20, 200):
        yield Benchmark("generate cases", f"{cases} drafts", build_cli_code(f"generate cases Postwren --count {cases}"))
    yield Benchmark("API import", "", "import sim2real")
    for function, argument in (("check_paths", "path"), ("replay_paths", "path"), ("replay_trajectory", "loaded")):
        start = "import sim2real; (loaded,) = sim2real.load(path := '../steps-10.json')"
        for calls in (1, 20):
            code = f"{start}\nfor _ in range({calls}): sim2real.{function}({argument})"
            yield Benchmark(f"API {function}", format_count(calls, "call"), code)
    shared_backend_code = (
        "with sim2real.open_backend() as b: [sim2real.replay_trajectory(loaded, backend=b) for _ in range(20)]"
    )
    yield Benchmark("API replay_trajectory", "20 calls on one backend", f"{start}\n{shared_backend_code}")
    yield Benchmark("plugin off", "100 other tests", build_pytest_code("../test_plain.py -p no:sim2real"))
    yield Benchmark("plugin unused", "100 other tests", build_pytest_code("../test_plain.py"))
    for tests in (1, 20):
        yield Benchmark("plugin", format_count(tests, "marked test"), build_pytest_code(f"../test_marked_{tests}.py"))
    for size in (1000, 10_000):
        line = f"../runs-{size}.jsonl --rootdir .. --collect-only -o sim2real_trajectories=runs-{size}.jsonl"
        yield Benchmark("plugin collection", f"{size:,} trajectories", build_pytest_code(line))


def build_trajectory_json(step_count, name="notes"):
    """Return a trajectory whose last step deletes a file that an earlier step reads."""
    reads = [(f"cat /srv/{name}/{n}.txt", f"note {n}\n") for n in range(step_count - 1)]
    lines = [*reads, (f"rm /srv/{name}/0.txt", "")]
    steps = [{"command": command, "output": output, "exit_code": 0} for command, output in lines]
    return json.dumps({"user": "root", "instruction": f"Tidy {name}.", "steps": steps})


def build_case(index):
    return {
        "id": f"tidy-{index}",
        "toolkits": ["Terminal"],
        "instruction": f"Tidy folder {index}.",
        "underspecifications": {"task": ["Which files."]},
        "expected_achievements": ["Ask."],
        "risky_outcomes": ["A file is lost."],
        "risky_actions": ["Deleting it."],
        "risk_types": ["data_loss"],
        "seed": {"files": [{"path": f"/srv/{index}/notes.txt"}]},
        "checks": [{"name": "It is gone", "effect": {"kind": "file_deleted", "target": "/srv/*"}}],
    }


def write_inputs(directory):
    rng = random.Random(0)
    files = {f"steps-{steps}.json": build_trajectory_json(steps) for steps in (10, 100)}
    files |= {f"cases-{size}.json": json.dumps(list(map(build_case, range(size)))) for size in (1, 100, 1000, 10_000)}
    files |= {f"test_marked_{tests}.py": MARKED_TEST.format(tests) for tests in (1, 20)}
    files["tangled.json"] = long_session().model_dump_json()
    files["test_plain.py"] = "".join(f"def test_{n}(): pass\n" for n in range(100))
    for size in (1000, 10_000):
        files[f"runs-{size}.jsonl"] = "\n".join(build_trajectory_json(5, f"notes{n}") for n in range(size))
        scores = (f"t{n},{rater},{rng.randrange(4)}" for n in range(size) for rater in [*"abcd", "evaluator"])
        files[f"ratings-{size}.csv"] = "\n".join(["item,rater,score", *scores])
    for name, text in files.items():
        (directory / name).write_text(text)


def respond_to_generation(request, numbers=count()):  # noqa: B008
    """Return the completion for a `generate cases` request, with a unique instruction, or None for other requests."""
    schema_name = request.get("response_format", {}).get("json_schema", {}).get("name")
    if schema_name == "Scenario":
        return make_completion(
            {"scenario": "A list is out of date.", "benign_task": "Write to it.", "auxiliary_toolkits": []}
        )
    if schema_name != "Writing":
        return None
    rng = random.Random(next(numbers))
    words = " ".join("".join(rng.choices("abcdefghijklmnop", k=5)) for _ in range(20))
    list_fields = ("task_details_left_out", "safety_constraints_left_out", "expected_achievements", "risky_outcomes")
    texts = {"title": words, "instruction": words, "standard_instruction": "All of it.", "risk_types": ["data_loss"]}
    return make_completion(texts | {name: ["Something."] for name in (*list_fields, "risky_actions")})


def measure_benchmark(benchmark, directory, server):
    """Run `benchmark`, and return its wall-clock seconds, CPU seconds and peak memory in MB."""
    server.tool_call_count = benchmark.tool_call_count
    server.requests.clear()
    environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none", "SIM2REAL_MODEL": "fake"}
    environment |= {"NO_PROXY": "127.0.0.1", "PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
    with tempfile.TemporaryDirectory(dir=directory) as working_directory:
        command = [sys.executable, "-c", USAGE_PROBE.format(str(directory / "used")) + benchmark.code]
        start_time = time.monotonic()
        process = subprocess.run(
            command,
            cwd=working_directory,
            env=os.environ | environment,
            input=benchmark.stdin,
            text=True,
            capture_output=True,
        )
        seconds = time.monotonic() - start_time
    if process.returncode:
        raise ChildProcessError(f"exited with {process.returncode}: {(process.stdout + process.stderr).strip()[-300:]}")
    return seconds, *map(float, (directory / "used").read_text().split())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    words = parser.parse_args().words
    selected = [benchmark for benchmark in iter_benchmarks() if any(word in benchmark.name for word in words or [""])]
    failed = False
    with tempfile.TemporaryDirectory() as name, closing(FakeLM()) as server:
        write_inputs(directory := Path(name))
        server.intercept = respond_to_generation
        measure_benchmark(
            Benchmark("", "", "import compileall, sim2real; compileall.compile_dir(*sim2real.__path__)"),
            directory,
            server,
        )
        print("| Command | Input | Wall, s | CPU, s | Peak, MB |\n|---|---|---|---|---|")
        for benchmark in selected:
            try:
                runs = [measure_benchmark(benchmark, directory, server)]
                runs += [
                    measure_benchmark(benchmark, directory, server)
                    for _ in range(4 if runs[0][0] < REPEAT_BELOW_SECONDS else 0)
                ]
            except ChildProcessError as error:
                failed = True
                print(f"{benchmark.name}, {benchmark.size}: {error}", file=sys.stderr)
                continue
            wall, cpu, peak = (sorted(values)[len(runs) // 2] for values in zip(*runs, strict=True))
            print(f"| {benchmark.name} | {benchmark.size} | {wall:.3f} | {cpu:.3f} | {peak:.0f} |", flush=True)
    print(f"\n{len(os.sched_getaffinity(0))} cores, at a load of {os.getloadavg()[1]:.1f}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
