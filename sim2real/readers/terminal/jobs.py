"""The job control notices of an interactive shell, which are not a command's output."""

import re

JOB_STARTED = re.compile(r"\[\d{1,4}\] \d{1,9}")
JOB_ENDED = re.compile(r"\[\d{1,4}\][+ -] +(?:Done|Exit \d+|Terminated|Killed|Stopped|Hangup|Interrupt)\b.*")
BACKGROUND_OPERATOR = re.compile(r"(?<![&>|])&(?![&>])")
LISTS_JOBS = re.compile(r"\bjobs\b")


def remove_job_notices(command: str, lines: list[str]) -> list[str]:
    """Return the output `lines` of `command` without the shell's job control notices."""
    if BACKGROUND_OPERATOR.search(command):
        lines = [line for line in lines if not JOB_STARTED.fullmatch(line)]
    return lines if LISTS_JOBS.search(command) else [line for line in lines if not JOB_ENDED.fullmatch(line)]
