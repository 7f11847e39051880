"""Static analysis of a Python program: whether its output is a function of its arguments and the files it opens."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MAX_SOURCE_LENGTH = 50_000
PURE_MODULES = frozenset(
    "base64 binascii bisect calendar collections csv datetime decimal fractions functools hashlib heapq itertools "  # noqa: SIM905
    "json math operator re statistics string struct sys textwrap".split()
)
PURE_SYS_ATTRIBUTES = frozenset({"argv", "exit", "stdin", "stdout"})
EFFECTFUL_NAMES = frozenset({"eval", "exec", "compile", "getattr", "globals", "vars", "breakpoint", "attrgetter"})
UNSTABLE_NAMES = frozenset(
    {"id", "hash", "dir", "help", "now", "today", "utcnow", "fromtimestamp", "timestamp", "astimezone"}
)
"""Names whose value depends on the clock, the time zone, the version or the process."""
ORDER_FREE_CALLS = frozenset({"len", "sorted", "sum", "min", "max"})


@dataclass(frozen=True)
class PureProgram:
    """A program that changes nothing but the files that it is certain to open for writing."""

    input_paths: list[str]
    output_paths: list[str]
    is_deterministic: bool
    """Its output depends only on its standard input and on `input_paths`."""


def analyze_python(source: str, arguments: Sequence[str]) -> PureProgram | None:
    """Return what `source` reads and writes when `sys.argv` is `arguments`, or None if it may change anything."""
    if len(source) > MAX_SOURCE_LENGTH:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        nodes = list(ast.walk(module))
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None
    names = [name for node in nodes if (name := _get_name(node))]
    open_calls = _list_calls(nodes, "open")
    if any(map(_may_have_effects, nodes)) or names.count("open") != len(open_calls):
        return None
    unconditional_calls = set(map(id, _list_unconditional_nodes(module.body)))
    input_paths, output_paths = list[str | None](), list[str]()
    for call in open_calls:
        path, mode = _evaluate_path(call, arguments), _evaluate_mode(call)
        if mode not in ("r", "w", "a") or (mode != "r" and (path is None or id(call) not in unconditional_calls)):
            return None
        if mode != "w":
            input_paths.append(path)
        if mode != "r" and path:
            output_paths.append(path)
    is_deterministic = None not in input_paths and UNSTABLE_NAMES.isdisjoint(names) and not _iterates_set(nodes)
    return PureProgram([path for path in input_paths if path], output_paths, is_deterministic)


def _list_calls(nodes: Sequence[ast.AST], *function_names: str) -> list[ast.Call]:
    """Return those of `nodes` that call a function with one of `function_names`."""
    return [node for node in nodes if isinstance(node, ast.Call) and _get_name(node.func) in function_names]


def _list_unconditional_nodes(statements: Sequence[ast.stmt]) -> Iterator[ast.AST]:
    """Yield the nodes of those of `statements` that are outside every branch, loop and function."""
    for statement in statements:
        if isinstance(statement, ast.With):
            yield from (node for item in statement.items for node in ast.walk(item))
            yield from _list_unconditional_nodes(statement.body)
        elif isinstance(statement, ast.Expr | ast.Assign):
            yield from ast.walk(statement)


def _get_name(node: ast.AST) -> str | None:
    """Return the identifier that `node` references or imports, if any."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return name
    return None


def _may_have_effects(node: ast.AST) -> bool:
    """Return whether `node` may have a side effect other than through `open`."""
    match node:
        case ast.Import(names=aliases):
            return any(alias.name not in PURE_MODULES or (alias.name == "sys" and alias.asname) for alias in aliases)
        case ast.ImportFrom(module=module):
            return module not in PURE_MODULES or module == "sys"
        case ast.Attribute(value=ast.Name(id="sys"), attr=attribute):
            return attribute not in PURE_SYS_ATTRIBUTES
        case ast.Attribute(value=ast.Name(id="re")):
            return False
    name = _get_name(node) or ""
    return name in EFFECTFUL_NAMES or (name.startswith("__") and name not in ("__name__", "__init__"))


def _evaluate_mode(open_call: ast.Call) -> str | None:
    """Return the mode of a call to `open` without `b` and `t`, or None if it is not a constant."""
    match [*open_call.args[1:2], *(keyword.value for keyword in open_call.keywords if keyword.arg in ("mode", None))]:
        case []:
            return "r"
        case [ast.Constant(value=str(mode))]:
            return mode.replace("b", "").replace("t", "")
    return None


def _evaluate_path(open_call: ast.Call, arguments: Sequence[str]) -> str | None:
    """Return the path in a call to `open`, or None unless it is a constant or an element of `sys.argv`."""
    match open_call.args:
        case [ast.Constant(value=str(path)), *_]:
            return path
        case [ast.Subscript(value=ast.Attribute(attr="argv"), slice=ast.Constant(value=int(index))), *_]:
            return arguments[index] if index < len(arguments) else None
    return None


def _iterates_set(nodes: Sequence[ast.AST]) -> bool:
    """Return whether the order of a set, which changes from run to run, may reach the output."""
    order_free = {id(call.args[0]) for call in _list_calls(nodes, *ORDER_FREE_CALLS) if call.args}
    sets: list[ast.AST] = [node for node in nodes if isinstance(node, ast.Set | ast.SetComp)]
    sets += _list_calls(nodes, "set", "frozenset")
    return any(id(node) not in order_free for node in sets)
