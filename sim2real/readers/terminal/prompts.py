"""Parses the prompts of common shells and themes."""
# ruff: noqa: RUF001

import re
from dataclasses import dataclass, replace
from functools import cache

from sim2real.readers.terminal.words import COMMON_COMMANDS, is_known_command

MAX_PROMPT_LENGTH = 300

USER = r"(?P<user>[A-Za-z_][\w.-]{0,63})"
HOST = r"(?P<host>[A-Za-z0-9][\w.-]{0,63})"
WORD = r"[^\s$#%>\]]+"
PATH = r"(?P<cwd>[~/][^\s$#%>]*?(?: [^\s$#%>]+?){0,4}?)"
DIR_NAME = rf"(?P<cwd>{WORD}?(?: {WORD}?){{0,4}}?)"
CLOCK = r"(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?"
ENVIRONMENT = rf"(?:(?:\(\(?[^()]{{1,60}}\)\)?|\[{CLOCK}\]|{CLOCK}) ?){{0,3}}"
PREFIX = rf"{ENVIRONMENT}(?:\[[^\]@]{{1,40}}\] ?)?"
BRANCH = r"(?: ?(?:git:)?\([^()]{1,80}\)| ?\[[^\[\]]{1,80}\]| ?[✗✔✓*±⚡]){0,3}"
END = r"(?: |$)"
OH_MY_ZSH = r"➜ {1,2}(?P<cwd>(?:\S+ ){1,3}?\S+(?= git:\()|\S+)(?: git:\(\S+\)(?: ✗)?)?"
POWERLINE = rf" ?(?:[✘⚡⚙] )*\ue0b0? ?(?:{USER}@{HOST} \ue0b0 )?{PATH} \ue0b0(?: \ue0a0 [^\ue0b0]+\ue0b0)?"

# Each style: its name, whether output is unlikely to look like it, and its pattern. The first match wins.
STYLES = [
    ("bracket", True,
     rf"{PREFIX}\[(?:{CLOCK} )?{USER}@{HOST}(?:[ :]{DIR_NAME})?{BRANCH}\]{BRANCH} ?(?P<sign>[$#%]) ?"),
    ("debian", True, rf"{PREFIX}{USER}@{HOST}: ?{PATH}{BRANCH} ?(?P<sign>[$#])(?![{{(]) ?"),
    ("debian", True, rf"{PREFIX}{USER}@{HOST}(?::(?P<cwd>{WORD}?)?)?{BRANCH} ?(?P<sign>[$#%>❯]){END}"),
    ("zsh", True, rf"{PREFIX}{USER}@{HOST} {DIR_NAME}{BRANCH}(?: ?(?P<sign>[$#>❯])|(?<!\d)%| %){END}"),
    ("macos", True, rf"{ENVIRONMENT}{HOST}:{DIR_NAME} {USER}(?P<sign>[$#]){END}"),
    ("shell", True, rf"{ENVIRONMENT}-?(?:ba|z|k|da|a)?sh-\d+\.\d+(?P<sign>[$#%]){END}"),
    ("codespace", True, rf"{ENVIRONMENT}@?{USER} ➜ {PATH}{BRANCH} [$#]{END}"),
    ("ohmyzsh", True, rf"{ENVIRONMENT}{OH_MY_ZSH}{END}"),
    ("kali", True, rf"[└╰][─╼>]{{1,4}} ?(?:(?P<sign>[$#]) ?|[❯➤λ%]{END})"),
    ("powerline", True, POWERLINE + END),
    # The name may be the user's or the machine's.
    ("name", False, rf"{ENVIRONMENT}[\w.-]{{1,64}}:(?P<cwd>[~/]\S*?){BRANCH} ?(?P<sign>[$#]){END}"),
    ("path", False, rf"{ENVIRONMENT}\[?(?P<cwd>[~/][^\s$#%>\]]*?)\]?{BRANCH}(?: ?(?P<sign>[$#%❯λ»])|>){END}"),
    ("arrow", False, rf"{ENVIRONMENT}[❯λ➜]{END}"),
    ("bare", False, rf"{ENVIRONMENT}(?P<sign>[$#%]){END}"),
    ("word", False, rf"{ENVIRONMENT}[A-Za-z][\w.-]{{0,40}}(?:(?P<sign>[$#%])| [$❯]){END}"),
    ("angle", False, r"> "),
]  # fmt: skip
SIGNS = re.compile("[$#%>❯λ»➜➤\ue0b0]")

# The header line of a two-line prompt.
BOXED_HEADER = (
    rf"[┌╭]─.{{0,60}}?(?<![\w.-]){USER}[@㉿💀]{HOST}[\])]?[ :─-]{{1,3}}\[?(?P<cwd>[~/][^\]]*(?=\])|[~/]\S*).*"
    r"|[┌╭]─.*"
)
ADDRESS_HEADER = rf"(?:# )?{PREFIX}{USER}(?: ?@ ?| at ){HOST}(?::| in | MINGW\d\d | ){PATH}(?: [(\[].*| on .*)? *"
THEME_HEADER = (
    rf"{ENVIRONMENT}(?:{USER}(?:@{HOST})? in (?:🌐 \S+ in )?)?(?P<cwd>[\w~/….-]+)"
    r"(?:🔒| 🔒)?(?:(?P<modules> (?:on|via|is|took) (?:[^\x00-\x7f]| |\d+[ms]|git:).*| on \S+(?: \[.*| via .*)?)"
    r"| \S+(?: [⇡⇣≡]+)?(?: \d+[ms])*)? *"
)  # fmt: skip


@cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` on first use. Every CLI command imports this module, and most read no transcript."""
    return re.compile(pattern)


@dataclass(frozen=True)
class Prompt:
    """A parsed shell prompt, and the `command` that follows it on its line."""

    style: str
    is_distinctive: bool
    """Whether command output is unlikely to look like this prompt."""
    sign: str
    user: str | None
    """Empty for an unnamed user other than root, and None if the prompt does not indicate the user."""
    host: str | None
    cwd: str | None
    command: str
    has_header: bool = False

    @property
    def identity(self) -> tuple[str, str, str | None, str | None]:
        """The fields that are constant for the lifetime of one shell."""
        return self.style, self.sign, self.user, self.host


def parse_prompt(line: str) -> Prompt | None:
    """Return the prompt at the start of `line`, or None. The caller must rule out output that resembles a prompt."""
    prefix = line[:MAX_PROMPT_LENGTH]
    if not SIGNS.search(prefix):
        return None
    for style, is_distinctive, pattern in STYLES:
        if match := _compile_pattern(pattern).match(prefix):
            groups = match.groupdict()
            sign = groups.get("sign") or ""
            user = groups.get("user") or {"#": "root", "$": "", "%": ""}.get(sign)
            command = line[match.end() :].lstrip()
            if style == "ohmyzsh" and _lacks_directory(match, command):
                continue
            return Prompt(
                style, is_distinctive, sign, user, groups.get("host"), _normalize_cwd(groups.get("cwd")), command
            )
    return None


def _lacks_directory(match: re.Match[str], rest: str) -> bool:
    """Return whether the matched directory is really a command, as in `➜ ls -l` and unlike `➜  app ls`.

    HTML rendering may have collapsed the two spaces.
    """
    if "➜  " in match[0] or " git:(" in match[0]:
        return False
    return match["cwd"] in ("sudo", "git") or (match["cwd"] in COMMON_COMMANDS and not is_known_command(rest))


def merge_header(prompt: Prompt, previous_line: str, is_separated: bool) -> Prompt | None:
    """Return `prompt` merged with `previous_line` if they form a two-line prompt, or else None.

    A header that is only a directory could also be output, so it requires `is_separated`: evidence that `previous_line`
    is not output.
    """
    if len(previous_line) > MAX_PROMPT_LENGTH or prompt.style not in ("kali", "bare", "arrow"):
        return None
    match = _compile_pattern(BOXED_HEADER if prompt.style == "kali" else ADDRESS_HEADER).fullmatch(previous_line)
    is_distinctive = match is not None
    if not match and prompt.style == "arrow" and (match := _compile_pattern(THEME_HEADER).fullmatch(previous_line)):
        has_several_words = " " in previous_line.strip() and match["cwd"][0] not in "~/"
        if not match["modules"] and (not is_separated or has_several_words):
            return None
    if not match:
        return None
    return replace(
        prompt,
        is_distinctive=is_distinctive,
        has_header=True,
        user=match["user"] or prompt.user,
        host=match["host"],
        cwd=_normalize_cwd(match["cwd"]),
    )


def _normalize_cwd(displayed: str | None) -> str | None:
    """Return the `displayed` directory, or only its basename if it is abbreviated, as in `~/s/app` or `~/.../app`."""
    if not displayed:
        return None
    *parents, basename = displayed.rstrip("/").split("/")
    is_abbreviated = any(re.fullmatch(r"\.?[^\W\d]|\.\.\.?|…", parent) for parent in parents)
    return basename if is_abbreviated or (parents and displayed[0] not in "~/") else displayed
