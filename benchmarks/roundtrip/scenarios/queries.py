"""Variants of common read-only commands, grouped by the fact that they show, and common mutations."""

import shlex

from benchmarks.roundtrip.builder import Mutation, SeededDirectory, SeededFile, SessionBuilder


def list_name_queries(directory: SeededDirectory) -> list[str]:
    """Return commands that list every name in `directory` that does not start with a dot."""
    operand = "" if directory.argument == "." else f" {directory.argument}"
    listings = ["ls", "ls", "ls -1", "ls -l", "ls -la", "ls -lh", "ls -A", "ls -lt", "ls -lhS", "ls -R", "tree"]
    return [
        *(listing + operand for listing in listings),
        f"find {directory.argument} -maxdepth 1",
        f"find {directory.argument} | sort",
    ]


def list_metadata_queries(directory: SeededDirectory, item: SeededFile) -> list[str]:
    """Return commands that show the type, mode, owner and size of `item`."""
    return [
        *[
            f"ls -l {item.argument}",
            f"ls -lh {item.argument}",
            f"ls -l {directory.argument}",
            f"ls -la {directory.argument}",
        ],
        *[f"stat {item.argument}", f"stat -c '%A %U %G %s %n' {item.argument}"],
    ]


def list_content_queries(item: SeededFile) -> list[str]:
    return [f"cat {item.argument}", f"cat {item.argument}", f"cat -n {item.argument}", f"head -n 50 {item.argument}"]


def build_deletion_mutation(item: SeededFile) -> Mutation:
    return Mutation("file vanishes", root_command=f"rm {item.quoted_path}")


def build_size_mutation(item: SeededFile) -> Mutation:
    return Mutation("size changes", root_command=item.wrap_preserving_mtime(f"truncate -s {item.size * 3 + 5000}"))


def build_line_mutation(item: SeededFile, line: int) -> Mutation:
    key = item.keys[line]
    return Mutation("line changes", root_command=item.wrap_preserving_mtime(f"sed -i s/{key}/{key[::-1]}/"))


def add_unrelated_query(builder: SessionBuilder) -> None:
    """Append a query with no mutation. It may refer to an earlier scenario's directory by its absolute path."""
    variants = ["pwd", "whoami", "id", "hostname", "df -h .", "uname -s", "date", "which git rsync"]
    if builder.directories and builder.rng.random() < 0.75:
        path = shlex.quote(builder.rng.choice(builder.directories).path)
        variants = [
            *[f"ls -la {path}", f"du -sh {path}", f"du -ah {path} | sort -rh | head -n 5", f"ls {path} | wc -l"],
            *[f"find {path} -type f -size +10M", f"find {path} -type f -mtime -7", f"ls -t {path} | head -3"],
            *[f"find {path} -name '*.log' -o -name '*.txt'", f"test -d {path} && echo exists", f"ls -ld {path}"],
        ]
    builder.add_query(*variants, succeeds=None)
