"""Wraps `ps`. Seeded processes are idle, so a sort by CPU or memory uses their seeded usage instead.

The rows come from the real `ps`. Only their order changes.
"""

import os
import re
import signal
import sys

REAL_PS = "@STATE@/bin/ps"
USAGE_PATH = "@STATE@/ranks"
"""Each line has a metric (cpu or memory), a PID and its seeded usage."""
METRIC_BY_SORT_KEY = {
    **dict.fromkeys(["%cpu", "pcpu", "cputime", "time", "cp", "c"], "cpu"),
    **dict.fromkeys(["%mem", "pmem", "rss", "rssize", "rsz", "vsz", "vsize", "size", "sz"], "memory"),
}
SORT_OPTION = re.compile(r"(?:^| )(?:--sort[= ]|[auxwf]*k ?)([-+]?)([%\w]+)")
FORMAT_OPTION = re.compile(r"(?:^| )(?:-[eAaxwH]*o|[axwh]*o|--format)")
PID_COLUMN = ["-o", "pid:10="]


def parse_pids(lines: list[bytes]) -> list[int | None]:
    """Return the PID in each of `lines`, which are in a standard format of ps, or None for the header."""
    header = lines[0].split() if lines else []
    start = header.index(b"PID") if b"PID" in header else 0
    return [next((int(word) for word in line.split()[start:] if word.isdigit()), None) for line in lines]


def main() -> int:
    arguments = sys.argv[1:]
    sort = SORT_OPTION.search(" ".join(arguments))
    if not sort or sort[2] not in METRIC_BY_SORT_KEY:
        os.execv(REAL_PS, ["ps", *arguments])
    with open(USAGE_PATH) as file:
        usage_by_pid = {
            int(pid): float(usage)
            for metric, pid, usage in map(str.split, file)
            if metric == METRIC_BY_SORT_KEY[sort[2]]
        }
    extra_arguments = PID_COLUMN if FORMAT_OPTION.search(" ".join(arguments)) else []
    reader, writer = os.pipe()
    child = os.posix_spawn(
        REAL_PS, ["ps", *extra_arguments, *arguments], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)]
    )
    os.close(writer)
    with open(reader, "rb") as output:
        lines = output.readlines()
    pids = parse_pids([line[:10] for line in lines] if extra_arguments else lines)
    rows = [
        (pid, line[11:] if extra_arguments else line)
        for pid, line in zip(pids, lines, strict=True)
        if pid != os.getpid()
    ]
    sorted_rows = sorted(
        (row for row in rows if row[0]), key=lambda row: usage_by_pid.get(row[0] or 0, -1), reverse=sort[1] == "-"
    )
    sys.stdout.buffer.write(b"".join(line for _, line in [row for row in rows if not row[0]] + sorted_rows))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
