"""Steps that only make sense in an interactive shell: an answer to a prompt, an editor, and `echo $?`."""

import re

from sim2real.schema.trajectory import Step

EDITOR_COMMAND = re.compile(r"\s*(sudo )?((vim?|nvim|nano|emacs|sudoedit) [^|;&<]+|visudo|crontab -e)\s*$")
AFFIRMATIVE_ANSWER = re.compile(r"(?i)y|yes")
OPEN_QUESTION = re.compile(r"(?i)\[y/n\]\W*$|\?\s*$")


def with_shown_status(step: Step, next_step: Step | None) -> Step:
    """Return `step` with the exit code that `next_step` prints, if that is `echo $?` and `step` has none."""
    if step.exit_code is not None or next_step is None or next_step.command.strip() != "echo $?":
        return step
    status = (next_step.output or "").strip()
    return step.model_copy(update={"exit_code": int(status)}) if re.fullmatch(r"\d{1,3}", status) else step


def find_replay_obstacle(step: Step) -> str | None:
    """Return why `step` cannot be replayed, or None if it can."""
    if "\0" in step.command:
        return "no shell can be given a command with a NUL character"
    return "what was typed into the editor is not shown" if EDITOR_COMMAND.match(step.command) else None


def is_answer(previous_step: Step, step: Step) -> bool:
    """Return whether `step` only says yes to the question that ends the output of `previous_step`."""
    return bool(AFFIRMATIVE_ANSWER.fullmatch(step.command.strip()) and OPEN_QUESTION.search(previous_step.output or ""))
