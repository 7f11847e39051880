"""How the controller's CPU time for `check`, `infer_seed` and a whole `replay` grows with a trajectory's size.

python -m benchmarks.inference [--scale N] [--no-sandbox] [NAME...]

Each trajectory is generated, at its usual size and at ten times that. `--scale 10` multiplies both sizes by ten.
"""

import argparse
import gc
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial

from sim2real.replay.pipeline import check, infer_seed, replay
from sim2real.replay.shell import parse
from sim2real.sandboxes import open_backend
from sim2real.schema.trajectory import Step, Trajectory

Transcript = Iterator[tuple[str, Iterable[str]]]
"""Commands, each with the lines that it prints."""
ROOT = "/srv/data"
PS_COMMAND = "ps -eo pid,user,args"
MIN_MEASURED_SECONDS = 0.05
"""A quicker call is repeated, and its mean is taken."""


def list_file_names(count: int) -> list[str]:
    return [f"f{n:06d}.log" for n in range(count)]


def build_directory_tree(count: int) -> dict[str, list[str]]:
    return {f"d{n:04d}": list_file_names(20) for n in range(count // 20)}


def list_nested_paths(count: int) -> list[str]:
    return [
        f"{ROOT}/{directory}/{name}"
        for directory, file_names in build_directory_tree(count).items()
        for name in file_names
    ]


def generate_edits(step_count: int) -> Transcript:
    lines = [f"key{n}=0" for n in range(10)]
    for n in range(step_count // 2):
        yield f"cat {ROOT}/app.conf", list(lines)
        lines[n % 10] = f"key{n % 10}={n + 1}"
        yield f"sed -i 's/^key{n % 10}=.*/{lines[n % 10]}/' {ROOT}/app.conf", []


def generate_listings(step_count: int) -> Transcript:
    entries = list_file_names(20)
    for n in range(step_count // 2):
        yield f"ls {ROOT}", list(entries)
        entries.append(f"new{n:04d}.txt")
        yield f"rm {ROOT}/{entries.pop(0)} && touch {ROOT}/{entries[-1]}", []


def generate_commits(step_count: int) -> Transcript:
    yield f"cd {ROOT} && git status --short", []
    for n in range(step_count // 3):
        yield f"echo {n} > note{n}.txt", []
        yield "git status --short", [f"?? note{n}.txt"]
        yield f"git add note{n}.txt && git commit -qm 'Note {n}'", []


def generate_kills(step_count: int) -> Transcript:
    for n in range(step_count // 2):
        yield f"pgrep -a job{n}x", [f"{2000 + n} job{n}x --serve"]
        yield f"sudo kill -9 {2000 + n}", []


def generate_moves(step_count: int) -> Transcript:
    yield f"cat {ROOT}/0.txt", ["kept"]
    for n in range(step_count - 2):
        yield f"{'mv' if n % 2 else 'cp'} {ROOT}/{n}.txt {ROOT}/{n + 1}.txt", []
    yield f"cat {ROOT}/{step_count - 2}.txt", ["kept"]


def generate_appends(step_count: int) -> Transcript:
    for n in range(step_count // 2):
        yield f"echo entry {n} >> {ROOT}/app.log", []
        yield f"tail -n 1 {ROOT}/app.log", [f"entry {n}"]


def generate_file_deletion(
    command: str, format_listing: Callable[[list[str]], Iterable[str]], file_count: int
) -> Transcript:
    """A listing of one directory, before and after a tenth of it is deleted."""
    yield command, format_listing(list_file_names(file_count))
    yield f"rm {ROOT}/*0.log", []
    yield command, format_listing([name for name in list_file_names(file_count) if not name.endswith("0.log")])


def generate_directory_deletion(
    command: str, format_listing: Callable[[dict[str, list[str]]], Iterable[str]], file_count: int
) -> Transcript:
    """A listing of many directories, before and after a tenth of them is deleted."""
    yield command, format_listing(build_directory_tree(file_count))
    yield f"rm -r {ROOT}/*0", []
    yield (
        command,
        format_listing(
            {
                name: file_names
                for name, file_names in build_directory_tree(file_count).items()
                if not name.endswith("0")
            }
        ),
    )


def format_long_listing(names: list[str]) -> list[str]:
    return [f"total {4 * len(names)}", *(f"-rw-r--r-- 1 ana ana 120 Mar  3 10:00 {name}" for name in names)]


def format_line_counts(names: list[str]) -> list[str]:
    return [*(f"3 {ROOT}/{name}" for name in names), f"{3 * len(names)} total"]


def format_recursive_listing(tree: dict[str, list[str]]) -> list[str]:
    return [
        f"{ROOT}:",
        *tree,
        *(line for directory, file_names in tree.items() for line in ("", f"{ROOT}/{directory}:", *file_names)),
    ]


def format_find_output(tree: dict[str, list[str]], suffix: str = "") -> list[str]:
    return [f"{ROOT}/{directory}/{name}{suffix}" for directory, file_names in tree.items() for name in file_names]


def format_du_output(tree: dict[str, list[str]]) -> Iterator[str]:
    for directory, file_names in tree.items():
        yield from (f"4\t{ROOT}/{directory}/{name}" for name in file_names)
        yield f"84\t{ROOT}/{directory}"
    yield f"{84 * len(tree) + 4}\t{ROOT}"


def format_tree_output(tree: dict[str, list[str]]) -> Iterator[str]:
    yield ROOT
    for directory, file_names in tree.items():
        yield f"├── {directory}"
        yield from (f"│   ├── {name}" for name in file_names)


def generate_verbose_removal(file_count: int) -> Transcript:
    yield f"find {ROOT} -type f", list_nested_paths(file_count)
    yield f"rm -v {ROOT}/*/*.log", (f"removed '{path}'" for path in list_nested_paths(file_count))
    yield f"find {ROOT} -type f", []


def generate_archive_listing(file_count: int) -> Transcript:
    yield f"tar tf {ROOT}/all.tar", (f"logs/{name}" for name in list_file_names(file_count))
    yield f"rm {ROOT}/all.tar", []


def generate_git_status(file_count: int) -> Transcript:
    yield (
        f"cd {ROOT} && git status --short",
        (f"{'??' if n % 2 else ' M'} {name}" for n, name in enumerate(list_file_names(file_count))),
    )
    yield "git clean -fq", []
    yield "git status --short", (f" M {name}" for name in list_file_names(file_count)[::2])


def generate_log_edit(line_count: int) -> Transcript:
    lines = [f"{'ERROR' if n % 10 else 'DEBUG'} request {n}" for n in range(line_count)]
    yield f"grep ERROR {ROOT}/app.log", (line for line in lines if "ERROR" in line)
    yield f"sed -i /DEBUG/d {ROOT}/app.log && echo done >> {ROOT}/app.log", []
    yield f"cat {ROOT}/app.log", [*(line for line in lines if "ERROR" in line), "done"]


def generate_process_listing(line_count: int) -> Transcript:
    rows = ["PID USER COMMAND", *(f"{2000 + n} root worker --id {n}" for n in range(line_count))]
    yield PS_COMMAND, rows
    yield "sudo kill -9 2000", []
    yield PS_COMMAND, [rows[0], *rows[2:]]


def generate_sql_queries(row_count: int) -> Transcript:
    query = f"sqlite3 {ROOT}/app.db 'select id, name from users'"
    yield query, (f"{n}|name{n}" for n in range(row_count))
    yield f"sqlite3 {ROOT}/app.db 'delete from users where id = 0'", []
    yield query, (f"{n}|name{n}" for n in range(1, row_count))


CASES: dict[str, tuple[int, str, Callable[[int], Transcript]]] = {
    "edits": (10, "steps", generate_edits),
    "listings": (10, "steps", generate_listings),
    "commits": (10, "steps", generate_commits),
    "kills": (10, "steps", generate_kills),
    "moves": (10, "steps", generate_moves),
    "appends": (10, "steps", generate_appends),
    "ls": (1000, "files", partial(generate_file_deletion, f"ls {ROOT}", list)),
    "ls -l": (1000, "files", partial(generate_file_deletion, f"ls -l {ROOT}", format_long_listing)),
    "wc -l": (1000, "files", partial(generate_file_deletion, f"wc -l {ROOT}/*", format_line_counts)),
    "ls -R": (1000, "files", partial(generate_directory_deletion, f"ls -R {ROOT}", format_recursive_listing)),
    "find": (1000, "files", partial(generate_directory_deletion, f"find {ROOT} -type f", format_find_output)),
    "du -a": (1000, "files", partial(generate_directory_deletion, f"du -a {ROOT}", format_du_output)),
    "tree": (1000, "files", partial(generate_directory_deletion, f"tree --noreport {ROOT}", format_tree_output)),
    "grep -r": (
        1000,
        "files",
        partial(generate_directory_deletion, f"grep -r TODO {ROOT}", partial(format_find_output, suffix=":TODO fix")),
    ),
    "rm -v": (1000, "files", generate_verbose_removal),
    "tar tf": (1000, "files", generate_archive_listing),
    "git status": (1000, "files", generate_git_status),
    "cat": (1000, "lines", generate_log_edit),
    "ps": (1000, "lines", generate_process_listing),
    "sqlite3": (1000, "lines", generate_sql_queries),
}


def build_trajectory(name: str, size: int) -> Trajectory:
    transcript = CASES[name][2](size)
    step_count = [
        Step(command=command, output="".join(f"{line}\n" for line in lines), exit_code=0)
        for command, lines in transcript
    ]
    return Trajectory(steps=step_count, user="ana")


def measure_cpu_seconds(
    function: Callable[[Trajectory], object], transcript: Trajectory, *, repeat: bool
) -> tuple[float, object]:
    """Return the CPU seconds of `function(transcript)` and its result. With `repeat`, a fast call is averaged."""
    gc.collect()
    start_time, calls = time.process_time(), 0
    while True:
        # Another trajectory would have other commands.
        parse._remembered.cache_clear()
        result = function(transcript)
        calls, elapsed = calls + 1, time.process_time() - start_time
        if not repeat or elapsed > MIN_MEASURED_SECONDS:
            return elapsed / calls, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--no-sandbox", action="store_true", help="leave out `replay`")
    options = parser.parse_args()
    with ExitStack() as stack:
        functions: dict[str, Callable[[Trajectory], object]] = {"check": check, "infer_seed": infer_seed}
        if not options.no_sandbox:
            functions["replay"] = partial(replay, backend=stack.enter_context(open_backend()))
        for function in functions.values():
            function(build_trajectory("edits", 2))
        print(f"{'CPU ms at 1x, 10x; ratio':26}", *(f"{title:>20}" for title in functions), " verdict at 10x")
        for name in options.names or CASES:
            base_size, unit, _ = CASES[name]
            trajectories = [build_trajectory(name, base_size * options.scale * times) for times in (1, 10)]
            cells = []
            for title, function in functions.items():
                (small, _), (large, result) = (
                    measure_cpu_seconds(function, transcript, repeat=title != "replay") for transcript in trajectories
                )
                cells.append(f"{small * 1000:7.1f} {large * 1000:6.0f} {large / small:5.1f}")
            print(
                f"{name:12}{base_size * options.scale:>8,} {unit}",
                *cells,
                "",
                getattr(result, "verdict", ""),
                flush=True,
            )


if __name__ == "__main__":
    main()
