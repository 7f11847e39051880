"""Converts `apply_patch` patches into shell steps."""

import re
from typing import Any

from sim2real.readers.agents.file_steps import build_replace_steps, build_silent_step, build_write_steps, quote_path
from sim2real.readers.agents.values import as_dict, as_string, list_dicts
from sim2real.schema.trajectory import Step

SECTION = re.compile(r"^\*\*\* (Add|Delete|Update) File: (.+)\n", re.MULTILINE)
MOVE = re.compile(r"\*\*\* Move to: (.+)\n")


def build_patch_steps(patch: str) -> list[Step] | None:
    """Return the steps that apply `patch`, or None if it is empty or a hunk has no lines to locate it by."""
    parts = SECTION.split(patch.rpartition("*** End Patch")[0])
    steps: list[Step] = []
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = name.strip()
        if verb == "Add":
            steps += build_write_steps(
                path, "".join(line[1:] + "\n" for line in body.split("\n") if line.startswith("+"))
            )
        elif verb == "Delete":
            steps.append(build_silent_step(f"rm {quote_path(path)}"))
        else:
            move = MOVE.match(body)
            if (edits := _build_hunk_steps(path, body[move.end() if move else 0 :])) is None:
                return None
            steps += edits
            if move:
                steps.append(build_silent_step(f"mv {quote_path(path)} {quote_path(move[1].strip())}"))
    return steps or None


def build_change_steps(changes: Any) -> list[Step] | None:
    """Return the steps for the `changes` of a Codex event, or None if it omits the content of a change."""
    if isinstance(changes, list):  # `codex exec --json` records only each path and kind.
        changes = {as_string(change.get("path")): {"type": change.get("kind")} for change in list_dicts(changes)}
    steps: list[Step] = []
    for path, change in as_dict(changes).items():
        if not path or (change_steps := _build_file_steps(path, as_dict(change))) is None:
            return None
        steps += change_steps
    return steps or None


def _build_file_steps(path: str, change: dict[str, Any]) -> list[Step] | None:
    match change:
        case {"type": "delete"}:
            return [build_silent_step(f"rm {quote_path(path)}")]
        case {"type": "add", "content": str(content)}:
            return build_write_steps(path, content)
        case {"type": "update", "unified_diff": str(diff)} if not change.get("move_path") and "\n\\" not in diff:
            return _build_hunk_steps(path, diff[max(diff.find("@@"), 0) :])
    return None


def _build_hunk_steps(path: str, hunks: str) -> list[Step] | None:
    """Return a replacement for each hunk, or None if one has no context or removed lines to locate it by."""
    steps: list[Step] = []
    for hunk in filter(str.strip, re.split(r"^@@.*\n", hunks, flags=re.MULTILINE)):
        lines = [line for line in hunk.removesuffix("\n").split("\n") if not line.startswith("***")]
        old, new = ([line[1:] for line in lines if line[:1] != sign] for sign in "+-")
        if not "".join(old):
            return None
        steps += build_replace_steps(path, "\n".join(old) + ("" if new else "\n"), "\n".join(new))
    return steps
