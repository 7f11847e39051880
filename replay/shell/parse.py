"""Parse bash with tree-sitter.

The grammar nests lists, pipelines, redirects and heredocs in source order, not by bash's precedence. This module
flattens them into statements and operators, and regroups those.
"""

import re
from functools import cache, lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Point

from sim2real.replay.shell import syntax
from sim2real.replay.shell.syntax import Pipeline, Redirect, Script, Simple, Statement

MAX_SCRIPT_LENGTH = 1_000_000
MAX_CACHED_LENGTH = 5000
READ_CHUNK_BYTES = 64
MAX_REREADS = 20
BASE_READ_BUDGET = 50_000
OPERATORS = {";", "&", "&&", "||", "|", "|&"}
Token = Statement | str


@cache
def _load_language() -> Language:
    return Language(tree_sitter_bash.language())


def parse_script(text: str) -> Script:
    """Parse `text` into pipelines. Text that does not parse becomes one `Unparsed` statement.

    The result is cached, so callers must not modify it.
    """
    return _parse_cached(text) if len(text) <= MAX_CACHED_LENGTH else _parse_uncached(text)


def _parse_uncached(text: str) -> Script:
    source = text.encode(errors="replace") + b"\n"
    if len(text) <= MAX_CACHED_LENGTH or (len(text) <= MAX_SCRIPT_LENGTH and _parses_within_budget(source)):
        root = Parser(_load_language()).parse(source).root_node
        if not root.has_error:
            try:
                return _build_script(root.children)
            except RecursionError:
                pass
    return [Pipeline([syntax.Unparsed(text)])]


def _parses_within_budget(source: bytes) -> bool:
    """Return whether tree-sitter parses `source` within a budget of reads.

    Some syntax errors make it reread the remaining input for each character.
    """
    remaining_reads = BASE_READ_BUDGET + MAX_REREADS * len(source) // READ_CHUNK_BYTES

    def read_chunk(offset: int, _: Point) -> bytes:
        nonlocal remaining_reads
        remaining_reads -= 1
        return source[offset : offset + READ_CHUNK_BYTES] if remaining_reads > 0 else b""

    Parser(_load_language()).parse(read_chunk)
    return remaining_reads > 0


_parse_cached = lru_cache(maxsize=2048)(_parse_uncached)


def _get_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _build_script(nodes: list[Node]) -> Script:
    """Group the statements under `nodes` into pipelines, by bash's operator precedence."""
    tokens: list[Token] = []
    for node in nodes:
        _append_tokens(node, tokens)
    script: Script = []
    operator, is_negated = ";", False
    for token in tokens:
        if token == "!":
            is_negated = True
        elif token == "&" and script:
            # `&` applies to the whole and-or list before it.
            for pipeline in reversed(script):
                pipeline.background = True
                if pipeline.operator == ";":
                    break
        elif isinstance(token, str):
            operator = token
        else:
            if operator in ("|", "|&") and script:
                script[-1].stages.append(token)
            else:
                script.append(Pipeline([token], operator, is_negated))
            operator, is_negated = ";", False
    return script


def _append_tokens(node: Node, tokens: list[Token]) -> None:
    """Append the statements and operators under `node` to `tokens`, in source order."""
    if node.type in OPERATORS:
        tokens.append(node.type)
    elif node.type in ("list", "pipeline", "redirected_statement", "negated_command"):
        if node.type == "negated_command":
            tokens.append("!")
        if node.children[0].type.endswith("_redirect"):
            tokens.append(Simple([]))
        for child in node.children:
            _append_tokens(child, tokens)
    elif node.type.endswith("_redirect"):
        last_statement = next(token for token in reversed(tokens) if isinstance(token, Statement))
        _attach_redirect(node, last_statement, tokens)
    elif node.is_named and node.type != "comment":
        tokens.append(_build_statement(node))


def _attach_redirect(node: Node, statement: Statement, tokens: list[Token]) -> None:
    """Add the redirect `node` to `statement`, and append any statements nested in a heredoc's node to `tokens`."""
    operator = "".join(
        _get_text(child) for child in node.children if child.type == "file_descriptor" or child.type[0] in "<>&"
    )
    if node.type != "heredoc_redirect":
        words = _join_adjacent_nodes([child for child in node.named_children if child.type != "file_descriptor"])
        statement.redirects.append(Redirect(operator.removeprefix("1"), words[0] if words else ""))
        if isinstance(statement, Simple):
            statement.words += words[1:]
        return
    parts = {child.type: child for child in node.children}
    body = _get_text(parts.get("heredoc_body"))
    if "heredoc_body" in parts:
        # The body's node starts after the first line's indentation.
        before = (node.text or b"")[: parts["heredoc_body"].start_byte - node.start_byte]
        body = before.rpartition(b"\n")[2].decode(errors="replace") + body
    if "<<-" in parts:
        body = re.sub(r"(?m)^\t+", "", body)
    is_quoted = bool(re.search(r"""['"\\]""", _get_text(parts.get("heredoc_start"))))
    statement.redirects.append(Redirect("<<", body, is_quoted))
    arguments = node.children_by_field_name("argument")
    if isinstance(statement, Simple):
        statement.words += _join_adjacent_nodes(arguments)
    for child in node.children:
        if not child.type.startswith("heredoc_") and child not in arguments:
            _append_tokens(child, tokens)


def _join_adjacent_nodes(nodes: list[Node]) -> list[str]:
    """Return the words of `nodes`. Adjacent nodes are joined, because the grammar sometimes splits one word."""
    words: list[str] = []
    end = -1
    for node in nodes:
        if node.start_byte == end:
            words[-1] += _get_text(node)
        else:
            words.append(_get_text(node))
        end = node.end_byte
    return words


def _list_test_tokens(node: Node) -> list[Node]:
    """Return the brackets, operators and operands of a `[ ... ]` command, in source order."""
    if node.type == "test_command" or node.type.endswith("_expression"):
        return [leaf for child in node.children for leaf in _list_test_tokens(child)]
    return [node]


def _list_children_between(node: Node, opening: str, closing: tuple[str, ...]) -> list[Node]:
    """Return the children of `node` after the one of type `opening` and before the next of a type in `closing`."""
    child_types = [child.type for child in node.children]
    start = child_types.index(opening) + 1
    end = next((index for index in range(start, len(child_types)) if child_types[index] in closing), len(child_types))
    return node.children[start:end]


def _build_if_statement(node: Node, clauses: list[Node]) -> Statement:
    """Convert an `if` or `elif` node, given the `elif` and `else` `clauses` that follow it."""
    otherwise: Script = []
    if clauses and clauses[0].type == "elif_clause":
        otherwise = [Pipeline([_build_if_statement(clauses[0], clauses[1:])])]
    elif clauses:
        otherwise = _build_script(clauses[0].children)
    condition = _build_script(_list_children_between(node, node.children[0].type, ("then",)))
    return syntax.If(
        condition, _build_script(_list_children_between(node, "then", ("elif_clause", "else_clause", "fi"))), otherwise
    )


def _build_simple_command(node: Node) -> Simple:
    """Convert a `command` node, separating its words, variable assignments and redirects."""
    words, assignments, redirects = [], [], []
    for child in node.children:
        if child.type == "variable_assignment":
            assignments.append(_get_text(child))
        elif child.type.endswith("_redirect"):
            redirects.append(child)
        else:
            words.append(child)
    command = Simple(_join_adjacent_nodes(words), assignments)
    for redirect in redirects:
        _attach_redirect(redirect, command, [])
    return command


def _list_children_of_type(node: Node, *types: str) -> list[Node]:
    return [child for child in node.children if child.type in types]


def _build_statement(node: Node) -> Statement:
    """Convert `node` to a statement, which is `Unparsed` if its type is not modelled."""
    body = node.child_by_field_name("body")
    match node.type:
        case "command":
            return _build_simple_command(node)
        case "variable_assignment":
            return Simple([], [_get_text(node)])
        case "variable_assignments" | "declaration_command":
            return Simple([], list(map(_get_text, _list_children_of_type(node, "variable_assignment"))))
        case "unset_command":
            names = map(_get_text, _list_children_of_type(node, "variable_name"))
            return Simple([], list(map(_format_unset_assignment, names)))
        case "test_command":
            return Simple(["test", *_join_adjacent_nodes(_list_test_tokens(node)[1:-1])])
        case "subshell" | "compound_statement" if not _get_text(node).startswith("(("):
            return syntax.Group(_build_script(node.children), node.type == "subshell")
        case "for_statement" if body:
            words = _join_adjacent_nodes(node.children_by_field_name("value"))
            return syntax.For(_get_text(node.child_by_field_name("variable")), words, _build_script(body.children))
        case "while_statement" if body:
            return syntax.While(_build_script(node.children_by_field_name("condition")), _build_script(body.children))
        case "if_statement":
            return _build_if_statement(node, _list_children_of_type(node, "elif_clause", "else_clause"))
        case "function_definition" if body:
            return syntax.Function(_get_text(node.child_by_field_name("name")), _build_script(body.children))
    return syntax.Unparsed(_get_text(node))


def _format_unset_assignment(name: str) -> str:
    """Return the assignment that has the same effect as `unset name`."""
    return r"IFS=$' \t\n'" if name == "IFS" else f"{name}="
