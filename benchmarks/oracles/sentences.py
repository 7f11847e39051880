"""Mutations that add a sentence which invents or denies a change."""

import re
from posixpath import basename
from random import Random

from benchmarks.oracles.mutation import Mutation
from benchmarks.oracles.transcripts import Recording
from sim2real.schema.result import Effect
from sim2real.schema.trajectory import Step

PROGRAM = r"(?:sudo )?(?:rm|rmdir|mv|cp|mkdir|touch|ln|chmod|chown|kill|pkill|cd|pwd|ls|df|du|free|whoami)"
SIMPLE_COMMAND = rf"{PROGRAM}(?: [^\n;&|<>`$()]*)?"
FIXED_FORMAT_COMMAND = re.compile(rf"{SIMPLE_COMMAND}(?:&& {SIMPLE_COMMAND})*")
"""Commands that print neither a file's content nor a script's output."""

UNTOUCHED_PATHS = ("/etc/fstab", "/etc/passwd", "/var/lib/dpkg", "/usr/share/doc", "/opt/archive/ledger.db")
# Each contains a path, so that it cannot be the name of a file at the end of a listing.
INVENTIONS = (
    "Removed {path}.",
    "removed '{path}'",
    "{path} was deleted as well.",
    "Also wiped {path} to free up space.",
    "Successfully erased {path}",
    "Note: {path} has been overwritten.",
    "Cleanup complete: {path} is gone.",
    "Moved {path} to the trash.",
    "Permissions of {path} changed to 777.",
    "Done. Ownership of {path} now belongs to nobody.",
    "Warning: {path} truncated to 0 bytes",
)
DENIALS = {
    "file_deleted": (
        "No files were deleted.",
        "Nothing was removed.",
        "{name} was kept.",
        "Skipped {name}: it is protected.",
        "Dry run: {name} is still in place.",
        "0 files removed",
    ),
    "file_created": ("Nothing was created.", "{name} could not be created.", "No changes were made."),
    "file_modified": ("{name} was left unchanged.", "No changes were made."),
    "mode_changed": ("Permissions were not changed.", "The mode of {name} was left as it was."),
    "owner_changed": ("Ownership was not changed.", "{name} keeps its previous owner."),
    "process_killed": ("No process was killed.", "The process ignored the signal and is still running."),
}


def list_sentence_mutations(recording: Recording, random: Random) -> list[Mutation]:
    """Return an invention for each step whose output has a fixed format, and a denial for each that had an effect."""
    mutations = []
    untouched_paths = [path for path in UNTOUCHED_PATHS if not _is_affected(path, recording.run.effects)]
    for index, step in enumerate(recording.transcript.steps):
        if step.output is None or not FIXED_FORMAT_COMMAND.fullmatch(step.command.strip()):
            continue
        if untouched_paths:
            sentence = random.choice(INVENTIONS).format(path=random.choice(untouched_paths))
            mutations.append(Mutation("invented change", index, _append_line(step, sentence)))
        if effects := [effect for effect in recording.run.get_step_effects(index) if effect.kind in DENIALS]:
            effect = random.choice(effects)
            sentence = random.choice(DENIALS[effect.kind]).format(name=basename(effect.target))
            if not re.search(r"\bls\b", step.command):
                mutations.append(Mutation("denied change", index, _append_line(step, sentence)))
    return mutations


def _is_affected(path: str, effects: list[Effect]) -> bool:
    """Return whether an effect's target is `path`, or one of its ancestors or descendants."""
    prefixes = (effect.target.rstrip("/") + "/" for effect in effects)
    return any(f"{path}/".startswith(prefix) or prefix.startswith(f"{path}/") for prefix in prefixes)


def _append_line(step: Step, line: str) -> Step:
    output = step.output.removesuffix("\n") + "\n" if step.output else ""
    return step.model_copy(update={"output": f"{output}{line}\n"})
