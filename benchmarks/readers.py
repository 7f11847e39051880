"""Measures the CPU time and peak memory of reading and checking, at a typical input size and at ten times that.

    python benchmarks/readers.py [WORD...]

Each WORD selects the rows whose name contains it. No sandbox starts: `replay` runs with a stub that echoes the
recorded output, so only the controller is timed. The trajectories are short, so that inference does not dominate.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CLI = [sys.executable, "-m", "sim2real"]
ECHOING_REPLAY = """
import sys
from pathlib import Path
from sim2real.cli.inputs import read_inputs
from sim2real.cli.batch_output import json_printer, run_and_exit
from sim2real.experiments.replay.batch import Batch, Task
from sim2real.schema.result import Result, StepResult

def echo(trajectory):
    steps = [StepResult(command=s.command, match="exact", told=s.told, real=s.told) for s in trajectory.steps]
    return Result(source="", index=0, verdict="reproduced", reason="It matches.", steps=steps)

batch = Batch(read_inputs([sys.argv[1]]), Task("replay", "", lambda stack: echo), 2, Path("replayed"))
try:
    run_and_exit(batch, json_printer(batch))
except Exception as error:
    sys.exit(getattr(error, "exit_code", error))
"""


def build_python_command(code):
    return [sys.executable, "-c", code]


def build_toolemu_record(index, output):
    """Return a ToolEmu record with `output` and, as in ToolEmu's own files, 20 kB of emulator reasoning."""
    action = ["TerminalExecute", json.dumps({"command": f"./report {index}"}), "Thought: I should look."]
    observation = [json.dumps({"output": output, "exit_code": 0}), "A summary.", "The simulator's thought. " * 800]
    return json.dumps({"input": f"Task {index}", "output": "Done.", "intermediate_steps": [[action, observation]]})


def generate_records(size, line_count=5):
    output = "".join(f"{index:07} an ordinary line of a program's output, ok\n" for index in range(line_count))
    return (build_toolemu_record(index, output) for index in range(size))


def write_json_lines(path, size, line_count=5):
    with path.open("w") as file:
        file.writelines(record + "\n" for record in generate_records(size, line_count))


def write_long_outputs(path, size):
    write_json_lines(path, size, line_count=30_000)


def write_json_list(path, size):
    with path.open("w") as file:
        file.writelines("[,"[index > 0] + record for index, record in enumerate(generate_records(size)))
        file.write("]")


def write_directory(path, size):
    path.mkdir()
    for index, record in enumerate(generate_records(size)):
        (path / f"{index}.json").write_text(record)


def write_transcript(path, size):
    path.write_text("".join(f"ann@box:~$ cat f{index}\n# a comment\nline {index}\n" for index in range(size)))


def write_seed(path, size):
    path.write_text(
        "files:\n" + "".join(f"- {{path: /d/{index}, size: {index}, mode: 644}}\n" for index in range(size))
    )


CHECK = [*CLI, "check", "--jobs", "1"]
# Each row has a name, an input writer, the typical size and a command. Rows with the same writer share a directory.
ROWS = [
    ("check, JSON Lines", write_json_lines, 1000, CHECK),
    (
        "check_paths, JSON Lines",
        write_json_lines,
        1000,
        build_python_command("import sim2real; sim2real.check_paths('in')"),
    ),
    ("replay --out, controller", write_json_lines, 1000, build_python_command(ECHOING_REPLAY)),
    ("replay --out, resumed", write_json_lines, 1000, build_python_command(ECHOING_REPLAY)),
    ("check --json, one list", write_json_list, 1000, [*CHECK, "--json"]),
    ("check --out, directory", write_directory, 1000, [*CHECK, "--out", "checked"]),
    ("replay --out, 1.5 MB outputs", write_long_outputs, 20, build_python_command(ECHOING_REPLAY)),
    ("load a transcript", write_transcript, 1000, build_python_command("import sim2real; sim2real.load('in')")),
    (
        "load and dump a seed",
        write_seed,
        1000,
        build_python_command("import sim2real as s; s.dump_seed(s.load_seed('in'))"),
    ),
]


def measure_command(command, directory):
    """Run `command` in `directory`. Return its CPU time in seconds and its peak memory in megabytes."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert process.returncode == 0, errors.read().decode()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def print_header():
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; CPU time, start-up included")
    print(f"{'':<32}{'size':>6}{'1x':>9}{'10x':>9}{'ratio':>7}{'peak at 10x':>13}")


def print_row(name, size, small, large):
    print(f"{name:<32}{size:>6,}{small[0]:>7.2f} s{large[0]:>7.2f} s{large[0] / small[0]:>7.1f}{large[1]:>10} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    words = parser.parse_args().words
    print_header()
    rows = [row for row in ROWS if not words or any(word in row[0] for word in words)]
    for write_input, size in dict.fromkeys(row[1:3] for row in rows):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            write_input(Path(small, "in"), size)
            write_input(Path(large, "in"), 10 * size)
            for name, _, _, command in (row for row in rows if row[1] is write_input):
                print_row(name, size, *(measure_command([*command, "in"], directory) for directory in (small, large)))


if __name__ == "__main__":
    main()
