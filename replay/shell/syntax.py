"""The syntax tree of a command line. Words are stored unexpanded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain


@dataclass
class Redirect:
    operator: str
    """The operator, including its file descriptor: `>`, `2>>`, `<`, `<<`, `<<<`, `2>&`."""
    target: str
    """A word, or the body of a heredoc."""
    literal: bool = False
    """True for a heredoc whose body is not expanded."""


@dataclass
class Statement:
    redirects: list[Redirect] = field(default_factory=list, kw_only=True)


@dataclass
class Simple(Statement):
    """A simple command: a program and its arguments, after any `NAME=value` assignments."""

    words: list[str]
    assignments: list[str] = field(default_factory=list)


@dataclass
class Pipeline:
    """Statements connected by `|`."""

    stages: list[Statement]
    operator: str = ";"
    """The operator between the previous pipeline and this one: `;`, `&&` or `||`."""
    negated: bool = False
    background: bool = False


Script = list[Pipeline]


@dataclass
class Group(Statement):
    """A `{ ...; }` block, or with `subshell` a `( ... )` block."""

    body: Script
    subshell: bool = False


@dataclass
class For(Statement):
    variable: str
    words: list[str]
    body: Script


@dataclass
class While(Statement):
    condition: Script
    body: Script


@dataclass
class If(Statement):
    condition: Script
    then: Script
    otherwise: Script


@dataclass
class Function(Statement):
    name: str
    body: Script


@dataclass
class Unparsed(Statement):
    """Source text that is not modelled, such as `case`, or that has a syntax error."""

    text: str


def iter_source_texts(statement: Statement) -> Iterator[str]:
    """Yield the source text of each command in `statement`, at any depth, without its redirects."""
    scripts: list[Script] = []
    match statement:
        case Simple():
            yield " ".join([*statement.assignments, *statement.words])
        case Unparsed():
            yield statement.text
        case For():
            yield " ".join(["for", statement.variable, "in", *statement.words])
            scripts = [statement.body]
        case Group() | Function():
            scripts = [statement.body]
        case While():
            scripts = [statement.condition, statement.body]
        case If():
            scripts = [statement.condition, statement.then, statement.otherwise]
    for pipeline in chain.from_iterable(scripts):
        for stage in pipeline.stages:
            yield from iter_source_texts(stage)
