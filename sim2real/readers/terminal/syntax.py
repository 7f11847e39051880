"""Detects whether a shell command is incomplete, so that the shell would prompt for another line.

A full parser is unsuitable: it does not distinguish incomplete from invalid input, and would reparse the whole command
for each line.
"""

import re
from collections import deque

TOKEN = re.compile(
    r"""\\.?|<<<|<<(?P<dash>-?)[ \t]*(?P<delimiter>(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)"""
    r"""|\$?\(\(|\$[('{]|&&|\|[|&]?|;;?|[^\s\\'"`$;&|<>()]+|\S"""
)
QUOTED_TOKENS = {
    "'": re.compile("'"),
    "$'": re.compile(r"\\.?|'"),
    '"': re.compile(r'\\.?|"|\$\(\(?|`'),
    "`": re.compile(r"\\.?|`"),
    "${": re.compile(r"\\.?|\}|\$\{"),
    "((": re.compile(r"\(|\)"),
}
CLOSERS = {"'": "'", "$'": "'", '"': '"', "`": "`", "${": "}", "((": ")"}
BLOCKS = {"if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done", "select": "done", "{": "}"}
BINARY_OPERATORS = ("&&", "||", "|", "|&")
KEYWORDS = ("!", "{", "if", "then", "else", "elif", "do", "while", "until", "time")
BEFORE_COMMAND = (*BINARY_OPERATORS, *KEYWORDS, ";", ";;", "&", "(", "$(", ")")


class ContinuationTracker:
    """Tracks the open quotes, compound commands and here-documents of a command, one line at a time."""

    def __init__(self) -> None:
        self._open_constructs: list[str] = []
        self._heredocs: deque[tuple[str, bool]] = deque()
        self._last_token = ";"
        self._escaped_newline = False
        self.in_heredoc = False

    @property
    def is_incomplete(self) -> bool:
        return bool(
            self._open_constructs or self._heredocs or self._escaped_newline or self._last_token in BINARY_OPERATORS
        )

    def feed_line(self, line: str) -> None:
        """Update the state with the next `line` of the command."""
        if self.in_heredoc:
            delimiter, strip_tabs = self._heredocs[0]
            if (line.lstrip("\t") if strip_tabs else line) == delimiter:
                self._heredocs.popleft()
                self.in_heredoc = bool(self._heredocs)
            return
        self._escaped_newline = False
        position = 0
        while match := QUOTED_TOKENS.get(self._innermost, TOKEN).search(line, position):
            position = match.end()
            if match[0] == "\\":
                self._escaped_newline = True
            elif self._innermost in QUOTED_TOKENS:
                self._handle_quoted_token(match[0])
            elif match[0].startswith("#") and line[match.start() - 1 : match.start()] in ("", " ", "\t", ";"):
                break
            elif match["delimiter"]:
                self._heredocs.append((re.sub(r"""['"\\]""", "", match["delimiter"]), bool(match["dash"])))
            else:
                self._handle_unquoted_token(match[0])
        if not self._escaped_newline and self._innermost not in QUOTED_TOKENS:
            self.in_heredoc = bool(self._heredocs)
            if self._last_token not in BINARY_OPERATORS:
                self._last_token = ";"

    @property
    def _innermost(self) -> str:
        return self._open_constructs[-1] if self._open_constructs else ""

    def _handle_quoted_token(self, token: str) -> None:
        if token == CLOSERS[self._innermost]:
            self._open_constructs.pop()
        elif token == "(":
            self._open_constructs.append("((")
        elif token[0] != "\\":
            self._open_construct(token)

    def _handle_unquoted_token(self, token: str) -> None:
        starts_command = self._last_token in BEFORE_COMMAND
        self._last_token = "" if token in KEYWORDS and not starts_command else token
        if token in CLOSERS or token in ("(", "$(", "$(("):
            self._open_construct(token)
        elif token == ")" and self._innermost == "(":
            self._open_constructs.pop()
        elif starts_command and token in BLOCKS:
            self._open_constructs.append(token)
        elif starts_command and token == BLOCKS.get(self._innermost):
            self._open_constructs.pop()

    def _open_construct(self, token: str) -> None:
        if token.endswith("(("):
            self._open_constructs += ["((", "(("]
        else:
            self._open_constructs.append("(" if token == "$(" else token)
