"""Stands in for `du`, counting a sparse file as if its holes were filled.

The real `du` walks the tree, so order, errors, links and exclusions are its own. This adds the holes and formats.
"""

import getopt
import os
import signal
import stat
import sys

REAL_DU = "@STATE@/bin/du"
BLOCK_BYTES = 4096
UNITS = "KMGTPEZY"
SHORT_OPTIONS = "0abd:chHklmst:xB:DLPSX:"
LONG_OPTIONS = """null all apparent-size block-size= bytes total dereference-args max-depth= files0-from=
human-readable inodes dereference count-links no-dereference separate-dirs si summarize threshold= time time-style=
exclude-from= exclude= one-file-system help version"""
ALIASES = {"--null": "-0", "--all": "-a", "--block-size": "-B", "--total": "-c", "--max-depth": "-d"}
ALIASES |= {"--human-readable": "-h", "--separate-dirs": "-S", "--summarize": "-s", "--threshold": "-t"}
ALIASES |= {"--dereference": "-L", "--dereference-args": "-D", "-H": "-D"}
EMULATED_OPTIONS = ("-0", "-a", "-B", "-c", "-d", "-h", "-k", "-m", "-s", "-t", "--si")
PASSTHROUGH_OPTIONS = ("-b", "--bytes", "--apparent-size", "--inodes", "--help", "--version")


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `4K` or `1MB`. Raises ValueError if `text` is invalid."""
    unit = text.lstrip("-0123456789")
    number = int(text.removesuffix(unit) or 1)
    if unit[1:] not in ("", "B", "iB"):
        raise ValueError(text)
    return int(number * (1000 if unit[1:] == "B" else 1024) ** (UNITS.index(unit[0].upper()) + 1)) if unit else number


def format_human_size(size: int, base: int) -> str:
    """Return `size` in powers of `base`, rounded up, with one decimal below 10."""
    if size < base:
        return str(size)
    for power, unit in enumerate(UNITS if base == 1024 else "k" + UNITS[1:], 1):
        tenths, whole = -(-size * 10 // base**power), -(-size // base**power)
        if tenths < 100:
            return f"{tenths // 10}.{tenths % 10}{unit}"
        if whole < base:
            return f"{whole}{unit}"
    raise ValueError(size)


def format_size(size: int, scale: str) -> str:
    """Return `size` as du prints it. `scale` is `-h`, `--si` or a block size."""
    if scale in ("-h", "--si"):
        return format_human_size(size, 1024 if scale == "-h" else 1000)
    if scale[0].isdigit():
        suffix = ""
    elif scale.upper() == "KB":
        suffix = "kB"
    else:
        suffix = scale[0].upper() + scale[1:]
    return f"{-(-size // parse_size(scale))}{suffix}"


def run_real_du(arguments: list[str]) -> tuple[list[bytes], int]:
    """Run the real du with `arguments` on every file, in bytes. Return its records and exit code."""
    reader, writer = os.pipe()
    argv = ["du", "-a", "-0", "-B1", *arguments]
    pid = os.posix_spawn(REAL_DU, argv, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
    os.close(writer)
    with open(reader, "rb") as output:
        return output.read().split(b"\0")[:-1], os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def measure_holes(path: bytes, follow: bool, kernel_devices: set[int]) -> tuple[int, bool]:
    """Return the bytes in the holes of `path`, and whether it is a directory."""
    try:
        status = os.stat(path, follow_symlinks=follow)
    except OSError:
        return 0, False
    # Files in /proc and /sys have a size and no blocks, but are not sparse.
    is_on_disk = stat.S_ISREG(status.st_mode) and (status.st_blocks or status.st_dev not in kernel_devices)
    holes = max(-(-status.st_size // BLOCK_BYTES) * BLOCK_BYTES - status.st_blocks * 512, 0) if is_on_disk else 0
    return holes, stat.S_ISDIR(status.st_mode)


def parse_arguments(arguments: list[str]) -> tuple[dict[str, str], str, list[str], list[str]]:
    """Return the options, the output scale, the arguments to forward and the operands.

    Raises ValueError if the real du must handle the whole command.
    """
    pairs, operands = getopt.gnu_getopt(arguments, SHORT_OPTIONS, LONG_OPTIONS.split())
    options = {ALIASES.get(name, name): value for name, value in pairs}
    if options.keys() & PASSTHROUGH_OPTIONS or ("-s" in options and ("-a" in options or options.get("-d", "0") != "0")):
        raise ValueError
    scale, forwarded = os.environ.get("DU_BLOCK_SIZE") or os.environ.get("BLOCK_SIZE") or "1024", []
    for name, value in pairs:
        short_name = ALIASES.get(name, name)
        scale = {"-h": "-h", "--si": "--si", "-k": "1024", "-m": "1048576", "-B": value}.get(short_name, scale)
        if short_name not in EMULATED_OPTIONS:
            forwarded += [name, value] if value else [name]
    format_size(0, scale)  # Validates the scale.
    return options, scale, forwarded, operands


def read_operands(path: str) -> list[str]:
    """Return the NUL-separated names in the file `path`, or in standard input if it is `-`."""
    with open(0 if path == "-" else path, "rb") as names:
        return [os.fsdecode(name) for name in names.read().split(b"\0") if name]


def consume_roots(path: bytes, roots: list[bytes]) -> int:
    """Return the depth of `path` under its operand, and pop the finished operands from the stack `roots`.

    du prints operands in order, each after its contents, and prints nothing for a missing or repeated one.
    """
    while roots and not (path + b"/").startswith(roots[-1] + b"/"):
        roots.pop()
    depth = path[len(roots[-1]) :].count(b"/") if roots else 0
    if roots and not depth:
        roots.pop()
    return depth


def build_rows(
    records: list[bytes], operands: list[str], options: dict[str, str], max_depth: int
) -> list[tuple[int, bytes]]:
    """Return the size, including holes, and the label of each row to print. The last of `records` is the total."""
    threshold = parse_size(options.get("-t", "0"))
    roots = [os.fsencode(operand).rstrip(b"/") for operand in reversed(operands or ["."])]
    kernel_devices = {os.stat(path).st_dev for path in ("/proc", "/sys")}
    descendant_holes: dict[bytes, int] = {}
    rows, total_holes = [], 0
    for record in records[:-1]:
        size_text, _, label = record.partition(b"\t")
        path = label.partition(b"\t")[2] if "--time" in options else label
        key = path.rstrip(b"/")
        depth = consume_roots(key, roots)
        holes, is_directory = measure_holes(path, "-L" in options or ("-D" in options and not depth), kernel_devices)
        total_holes += holes
        holes += descendant_holes.pop(key, 0)
        if depth and not (is_directory and "-S" in options):
            parent = key.rpartition(b"/")[0]
            descendant_holes[parent] = descendant_holes.get(parent, 0) + holes
        size = int(size_text) + holes
        is_listed = depth <= max_depth and (is_directory or not depth or "-a" in options)
        if is_listed and (size >= threshold if threshold >= 0 else size <= -threshold):
            rows.append((size, label))
    if records and "-c" in options:
        size_text, _, label = records[-1].partition(b"\t")
        rows.append((int(size_text) + total_holes, label))
    return rows


def main() -> int:
    options, scale, forwarded, operands = parse_arguments(sys.argv[1:])
    max_depth = 0 if "-s" in options else int(options.get("-d", 2**31))
    parse_size(options.get("-t", "0"))  # Validates the threshold before any input is consumed.
    if "--files0-from" in options:
        operands = read_operands(options["--files0-from"])
        index = forwarded.index("--files0-from")
        del forwarded[index : index + 2]
    records, exit_code = run_real_du([*forwarded, "-c", "--", *operands])
    rows = build_rows(records, operands, options, max_depth)
    end = b"\0" if "-0" in options else b"\n"
    sys.stdout.buffer.write(b"".join(format_size(size, scale).encode() + b"\t" + label + end for size, label in rows))
    return exit_code


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except (getopt.GetoptError, ValueError, OSError, ZeroDivisionError):
        # Holes do not affect these options, or the usage is invalid and the real du prints the error.
        os.execv(REAL_DU, ["du", *sys.argv[1:]])
