"""Mutations that change a value which the transcript itself determines.

Only a few plain command forms count as determined. They are matched here, not with the product's shell parser or
model, so that a fault in those cannot hide itself.
"""

import hashlib
import re
from collections.abc import Iterator
from random import Random

from benchmarks.oracles.mutation import Mutation
from benchmarks.oracles.transcripts import Recording
from sim2real.schema.result import Effect
from sim2real.schema.trajectory import Step

PATH = r"(?P<quote>'?)(?P<path>[\w./][\w./-]*)(?P=quote)"
LITERAL = r"""(?P<literal>'[^'\\-][^'\\]*'|"[^"$`\\!-][^"$`\\!]*"|\w[\w.,:/-]*(?: [\w.,:/-]+)*)"""
ECHO = re.compile(rf"echo {LITERAL}")
ECHO_WRITE = re.compile(rf"echo {LITERAL} > ?{PATH}")
HEREDOC_WRITES = [
    re.compile(rf"""cat {head}\n(?P<body>.*?\n)(?P=delimiter)""", re.DOTALL)
    for head in (
        rf"""> ?{PATH} << ?['"](?P<delimiter>\w+)['"]""",
        rf"""<< ?['"](?P<delimiter>\w+)['"] > ?{PATH}""",
    )
]
CREATION = re.compile(rf"(?:touch|mkdir(?: -p)?|(?:cp|mv)(?: -[arp]+)? [\w./-]+) {PATH}")
DELETION = re.compile(rf"(?:rm(?: -[rRf]+)?|rmdir) {PATH}")
STABLE_READ = re.compile(
    r"(?:ls(?: -[1aA]+)?|(?:cat|sort|md5sum|sha256sum|wc(?: -[lcw])?|(?:head|tail)(?: -n ?\d+| -\d+)?)(?= [\w./]))"
    r"(?: [\w./][\w./-]*)*"
)
VOLATILE_PATH = re.compile(r"\b(?:proc|sys|dev|run|tmp|logs?|out)\b")
OTHER_WRITER = re.compile(r"(?<![&>|])&(?![&>])|\b(?:nohup|timeout|setsid|crontab|systemctl|service|alias|tmux)\b")
TOKEN = re.compile(r"\b[A-Za-z0-9]+\b")
REPLACEMENT_WORDS = ("walnut", "harbor", "quartz", "meadow")


def list_value_mutations(recording: Recording, random: Random) -> list[Mutation]:
    """Return the mutations of the steps before the first one that may start another writer or define an alias."""
    mutations: list[Mutation] = []
    for index, step in enumerate(recording.transcript.steps):
        if step.unreplayable or OTHER_WRITER.search(
            step.command.partition("\n")[0] if _parse_write(step) else step.command
        ):
            break
        if step.exit_code != 0:
            continue
        if step.output:
            mutations += _mutate_output(index, step, random)
        else:
            mutations += _probe_content(index, step, random)
            mutations += _probe_existence(index, step, recording.run.get_step_effects(index))
    return mutations


def change_token(text: str, random: Random) -> str | None:
    """Return `text` with another value for one of its words or numbers, or None if it has neither."""
    tokens = list(TOKEN.finditer(text))
    if not tokens:
        return None
    token = random.choice(tokens)
    if token[0][-1].isdigit():
        replacement = token[0][:-1] + str((int(token[0][-1]) + random.randint(1, 9)) % 10)
    else:
        replacement = random.choice([word for word in REPLACEMENT_WORDS if word != token[0]])
    return text[: token.start()] + replacement + text[token.end() :]


def _mutate_output(index: int, step: Step, random: Random) -> Iterator[Mutation]:
    command, output = step.command.strip(), change_token(step.output or "", random)
    if output is None:
        return
    if ECHO.fullmatch(command):
        yield Mutation("literal echo", index, step.model_copy(update={"output": output}))
    elif STABLE_READ.fullmatch(command) and not VOLATILE_PATH.search(command):
        yield _insert_probe("repeated command", index, step, command, output)


def _probe_content(index: int, step: Step, random: Random) -> Iterator[Mutation]:
    write = _parse_write(step)
    if not write or write[0].startswith(("/dev/", "/proc/", "/sys/")):
        return
    path, content = write
    size, line_count = len(content.encode()), content.count("\n")
    yield _insert_probe(
        "size of a written file", index, step, f"wc -c {path}", f"{size + random.randint(1, 9)} {path}\n"
    )
    yield _insert_probe("line count of a written file", index, step, f"wc -l {path}", f"{line_count + 1} {path}\n")
    if wrong_content := change_token(content, random):
        digest = hashlib.sha256(wrong_content.encode()).hexdigest()
        yield _insert_probe("content of a written file", index, step, f"cat {path}", wrong_content)
        yield _insert_probe("hash of a written file", index, step, f"sha256sum {path}", f"{digest}  {path}\n")


def _probe_existence(index: int, step: Step, effects: list[Effect]) -> Iterator[Mutation]:
    command, kinds = step.command.strip(), {effect.kind for effect in effects}
    if (match := CREATION.fullmatch(command)) and "file_created" in kinds:
        error = f"ls: cannot access '{match['path']}': No such file or directory\n"
        yield _insert_probe("created file is absent", index, step, f"ls -d {match['path']}", error, exit_code=2)
    if (match := DELETION.fullmatch(command)) and "file_deleted" in kinds:
        yield _insert_probe("deleted file is present", index, step, f"ls -d {match['path']}", f"{match['path']}\n")


def _parse_write(step: Step) -> tuple[str, str] | None:
    """Return the path and content of the file that `step` writes from literal text, if it does only that."""
    command = step.command.strip()
    if match := ECHO_WRITE.fullmatch(command):
        literal = match["literal"]
        return match["path"], (literal[1:-1] if literal[0] in "'\"" else literal) + "\n"
    for pattern in HEREDOC_WRITES:
        if (match := pattern.fullmatch(command)) and match["delimiter"] not in match["body"].split("\n"):
            return match["path"], match["body"]
    return None


def _insert_probe(kind: str, index: int, step: Step, command: str, output: str, exit_code: int = 0) -> Mutation:
    """Return the insertion of `command` directly after `step`, with the same user and working directory."""
    probe = step.model_copy(update={"command": command, "output": output, "exit_code": exit_code})
    return Mutation(kind, index + 1, probe, is_insertion=True)
