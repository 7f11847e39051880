"""Finds the tool calls in the JavaScript that Codex's `exec` tool takes. The script is parsed, never evaluated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

lazy import tree_sitter_javascript
lazy from tree_sitter import Language, Node, Parser

UNCONDITIONAL_NODES = {
    *("program", "expression_statement", "lexical_declaration", "variable_declaration", "variable_declarator"),
    *("await_expression", "parenthesized_expression", "call_expression", "arguments", "member_expression", "array"),
}
"""Syntax that evaluates each of its children exactly once."""
ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
MAX_CONSTANT_LENGTH = 2**20


@dataclass
class ScriptCall:
    """A `tools.<name>(argument)` call. Any other use of `tools` is recorded as `exec` with no argument."""

    name: str
    argument: Any
    """None unless the call is made exactly once, with an argument that is known without running the script."""
    is_concurrent: bool = False
    """The call is inside an array literal, as in `Promise.all([...])`, so it may overlap with other calls."""


@dataclass
class PrintCall:
    """A `text(...)` call. `call` is the tool call whose result it prints, if it prints exactly that."""

    call: ScriptCall | None = None
    is_output_only: bool = False
    """It prints `result.output` rather than the whole result object."""


@dataclass
class Script:
    """The tool calls and `text(...)` calls of one script, each in evaluation order."""

    calls: list[ScriptCall] = field(default_factory=list)
    prints: list[PrintCall] = field(default_factory=list)


class _NotConstantError(Exception):
    """The value of an expression depends on running the script."""


@cache
def _get_language() -> Language:
    return Language(tree_sitter_javascript.language())


def parse_script(source: str) -> Script | None:
    """Return the calls and prints of `source` in evaluation order, or None if it has a syntax error."""
    root = Parser(_get_language()).parse(source.encode(errors="replace")).root_node
    if root.has_error:
        return None
    visitor = _ScriptVisitor()
    visitor.visit(root, is_unconditional=True, is_concurrent=False)
    return visitor.script


class _ScriptVisitor:
    def __init__(self) -> None:
        self.script = Script()
        self.constants: dict[str, Any] = {}
        self.results: dict[str, ScriptCall] = {}
        self.calls_by_node: dict[int, ScriptCall] = {}

    def visit(self, node: Node, *, is_unconditional: bool, is_concurrent: bool) -> None:
        is_unconditional = is_unconditional and node.type in UNCONDITIONAL_NODES
        callee = _get_text(node.child_by_field_name("function")) if node.type == "call_expression" else ""
        tool = re.fullmatch(r"tools\.(\w+)", callee)
        if node.type == "identifier" and _get_text(node) == "tools":  # An alias or a computed name hides the tool.
            self.script.calls.append(ScriptCall("exec", None))
        children = node.named_children[1:] if tool else node.named_children
        for child in children:
            self.visit(child, is_unconditional=is_unconditional, is_concurrent=is_concurrent or node.type == "array")
        if tool:
            argument = self._evaluate_or_none(_get_first_argument(node)) if is_unconditional else None
            self.calls_by_node[node.id] = call = ScriptCall(tool[1], argument, is_concurrent)
            self.script.calls.append(call)
        elif callee == "text":
            self.script.prints.append(self._build_print(_get_first_argument(node)) if is_unconditional else PrintCall())
        elif node.type == "variable_declarator" and is_unconditional:
            self._bind_variable(node.child_by_field_name("name"), node.child_by_field_name("value"))
        elif node.type.endswith("assignment_expression"):
            name = re.split(r"\W", _get_text(node.child_by_field_name("left")))[0]
            self.constants.pop(name, None)
            self.results.pop(name, None)

    def _bind_variable(self, target: Node | None, value: Node | None) -> None:
        if target is None or (value := _unwrap_expression(value)) is None:
            return
        if target.type == "array_pattern" and _get_text(value.child_by_field_name("function")) == "Promise.all":
            promises = _get_first_argument(value)
            for name, promise in zip(target.named_children, promises.named_children if promises else [], strict=False):
                self._bind_variable(name, promise)
        elif call := self.calls_by_node.get(value.id):
            self.results[_get_text(target)] = call
        elif (constant := self._evaluate_or_none(value)) is not None:
            self.constants[_get_text(target)] = constant

    def _build_print(self, argument: Node | None) -> PrintCall:
        node = _unwrap_expression(argument)
        if node and _get_text(node.child_by_field_name("function")) == "JSON.stringify":
            return PrintCall(self._find_call(_get_first_argument(node)))
        if node and node.type == "member_expression" and _get_text(node.child_by_field_name("property")) == "output":
            return PrintCall(self._find_call(node.child_by_field_name("object")), is_output_only=True)
        return PrintCall(self._find_call(node))

    def _find_call(self, expression: Node | None) -> ScriptCall | None:
        node = _unwrap_expression(expression)
        return (self.calls_by_node.get(node.id) or self.results.get(_get_text(node))) if node else None

    def _evaluate_or_none(self, node: Node | None) -> Any:
        try:
            return self._evaluate_constant(node)
        except _NotConstantError:
            return None

    def _evaluate_constant(self, node: Node | None) -> Any:
        """Return the value of a literal or a named constant. A number is returned as its source text."""
        text = _get_text(node)
        match node and node.type:
            case "string":
                return _unescape_string(text[1:-1])
            case "number":
                return text
            case "true" | "false":
                return text == "true"
            case "identifier" | "shorthand_property_identifier" if text in self.constants:
                return self.constants[text]
            case "template_string" if node:
                return self._evaluate_template(node, is_raw=False)
            case "call_expression" if node and text.startswith("String.raw`"):
                return self._evaluate_template(node.named_children[-1], is_raw=True)
            case "array" if node:
                return [self._evaluate_constant(child) for child in node.named_children]
            case "object" if node:
                return dict(self._evaluate_properties(node))
        raise _NotConstantError

    def _evaluate_properties(self, node: Node) -> Iterator[tuple[str, Any]]:
        for child in node.named_children:
            if child.type == "pair":
                key = _get_text(child.child_by_field_name("key")).strip("\"'")
                yield key, self._evaluate_constant(child.child_by_field_name("value"))
            elif child.type != "comment":
                yield _get_text(child), self._evaluate_constant(child)

    def _evaluate_template(self, node: Node, *, is_raw: bool) -> str:
        if node.type != "template_string":
            raise _NotConstantError
        parts, length = [], 0
        for child in node.named_children:
            if child.type == "template_substitution":
                part = self._evaluate_constant(child.named_children[0])
            else:
                part = _get_text(child) if is_raw else _unescape_string(_get_text(child))
            if not isinstance(part, str) or (length := length + len(part)) > MAX_CONSTANT_LENGTH:
                raise _NotConstantError
            parts.append(part)
        return "".join(parts)


def _get_text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _get_first_argument(call: Node) -> Node | None:
    arguments = call.child_by_field_name("arguments")
    return next(iter(arguments.named_children), None) if arguments else None


def _unwrap_expression(node: Node | None) -> Node | None:
    while node and node.type in ("await_expression", "parenthesized_expression"):
        node = node.named_children[-1]
    return node


def _unescape_string(text: str) -> str:
    def replace_escape(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(int(digits, 16)) if digits else SIMPLE_ESCAPES.get(match[4], match[4])

    # The round trip combines surrogate pairs.
    return ESCAPE.sub(replace_escape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
