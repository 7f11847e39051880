"""Conversion between pydantic models and editable YAML.

YAML's implicit typing corrupts values: `mode: 0644` becomes 420, `version: 1.10` becomes 1.1 and `no` becomes false.
So a scalar stays text, and the field's type decides what it means.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from sim2real.errors import InputError
from sim2real.schema.units import SECONDS, get_unit_bytes, parse_age, parse_size
from sim2real.storage.validation_errors import Location, describe_first_error

MAX_BYTES = 64 * 2**20
MAX_VALUES = 3_000_000
MAX_ALIASED_VALUES = 300_000
"""How many of `MAX_VALUES` may come from expanding aliases."""
MAX_DEPTH = 64
NULLS = ("", "~", "null", "Null", "NULL")
JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d+)?")
FIRST_KEYS = ("path", "name", "url")
MAX_INLINE_LIST = 60


def load_yaml[M: BaseModel](path: str | os.PathLike[str], model: type[M]) -> M:
    """Read the file `path` as `model`. An `InputError` names the file, the line and the field."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return parse_yaml(data, model, os.fspath(path))


def parse_yaml[M: BaseModel](text: str | bytes, model: type[M], source: str = "YAML") -> M:
    """Parse `text` as `model`. An `InputError` names `source`, the line and the field."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        root = _Composer(text).compose_document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        context_mark = error.context_mark
        context = f" ({error.context} from line {context_mark.line + 1})" if context_mark and error.context else ""
        line = mark.line if mark else 0
        cause = _diagnose_syntax_error(text, line) or f"{error.problem}{context}"
        raise InputError(f"{source}: line {line + 1}: {cause}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{source}: not UTF-8 text: {error.reason} at byte {error.position}") from None
    if root is None:
        raise InputError(f"{source}: the file is empty")
    data = _to_python(root, _flatten_annotations(model))
    try:
        return model.model_validate(data)
    except ValidationError as error:
        location, message = describe_first_error(error, data)
        raise InputError(f"{source}: line {_find_line(root, location)}: {message}") from None


def dump_yaml(model: BaseModel) -> str:
    """Return `model` as YAML without default values, which `parse_yaml` reads back to an equal model."""
    data = model.model_dump(mode="json", exclude_defaults=True, by_alias=True)
    text: str = yaml.serialize(
        _to_node(data, _flatten_annotations(type(model))), Dumper=yaml.CSafeDumper, allow_unicode=True, width=2**30
    )
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


@dataclass(slots=True)
class _Node:
    value: str | list[_Node] | dict[str, _Node]
    line: int
    is_plain: bool = False


class _Composer:
    """Builds the node tree from parser events. PyYAML's composer has no limits, and can overflow the C stack."""

    def __init__(self, text: str | bytes) -> None:
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, tuple[_Node, int, int, int]] = {}
        self.value_count = self.aliased_value_count = self.character_count = self.max_depth = 0

    def compose_document(self) -> _Node | None:
        root = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.compose_node(event, 0)
                if node.is_plain and node.value == "":
                    continue
                if root is not None:
                    raise _build_yaml_error(event, "a second document starts here; a file holds one")
                root = node
        return root

    def compose_node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _build_yaml_error(
                    event, f"*{event.anchor} names no earlier anchor; quote text that starts with *"
                )
            node, values, characters, height = self.anchors[event.anchor]
            self.aliased_value_count += values
            if self.aliased_value_count > MAX_ALIASED_VALUES:
                raise _build_yaml_error(
                    event, f"with its aliases, it expands to more than {MAX_ALIASED_VALUES:,} further values"
                )
            self.consume_budget(event, values, characters, depth + height)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _build_yaml_error(event, f"the tag {event.tag} is not allowed; quote text that starts with !")
        values, characters = self.value_count, self.character_count
        self.consume_budget(event, 1, len(getattr(event, "value", "")), depth)
        node = _Node("", event.start_mark.line + 1)
        if isinstance(event, yaml.ScalarEvent):
            node.value, node.is_plain = event.value, not event.style and not event.tag
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = [self.compose_node(child, depth + 1) for child in self.iter_child_events()]
        else:
            node.value = self.compose_mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (
                node,
                self.value_count - values,
                self.character_count - characters,
                self.max_depth - depth,
            )
        return node

    def iter_child_events(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def compose_mapping(self, depth: int) -> dict[str, _Node]:
        explicit: dict[str, _Node] = {}
        merged: dict[str, _Node] = {}
        for event in self.iter_child_events():
            key, value = self.compose_node(event, depth), self.compose_node(next(self.events), depth)
            if not isinstance(key.value, str):
                raise _build_yaml_error(event, "a key must be text; quote text that starts with { or [")
            if key.value in explicit:
                raise _build_yaml_error(event, f"{key.value} is given twice, first on line {explicit[key.value].line}")
            if key.is_plain and key.value == "<<":
                bases = value.value if isinstance(value.value, list) else [value]
                for base in bases:
                    if not isinstance(base.value, dict):
                        raise _build_yaml_error(event, "<< merges only mappings")
                    for name, node in base.value.items():
                        merged.setdefault(name, node)
            else:
                explicit[key.value] = _Node(value.value, key.line, value.is_plain)
        return merged | explicit

    def consume_budget(self, event: Any, values: int, characters: int, depth: int) -> None:
        self.value_count += values
        self.character_count += characters
        self.max_depth = max(self.max_depth, depth)
        if depth > MAX_DEPTH:
            raise _build_yaml_error(event, f"nested more than {MAX_DEPTH} levels deep")
        if self.value_count > MAX_VALUES or self.character_count > MAX_BYTES:
            raise _build_yaml_error(event, f"expands to more than {MAX_VALUES:,} values or {MAX_BYTES >> 20} MiB")


def _diagnose_syntax_error(text: str | bytes, line: int) -> str | None:
    """Return the cause of a common mistake near the zero-based `line`, for which the parser's message is unclear."""
    lines = (text if isinstance(text, str) else text.decode("utf-8-sig", errors="replace")).split("\n", line + 1)
    current_line = lines[min(line, len(lines) - 1)]
    if current_line.startswith("```"):
        return "remove the Markdown fence"
    if current_line.lstrip(" ").startswith("\t"):
        return "indent with spaces, not tabs"
    if any(
        ":\xa0" in nearby_line or nearby_line.lstrip(" ").startswith("\xa0")
        for nearby_line in lines[max(line - 1, 0) : line + 1]
    ):
        return "this line or the one before has a no-break space; use an ordinary space"
    return None


def _build_yaml_error(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _find_line(node: _Node, location: Location) -> int:
    for part in location:
        children: Any = node.value
        node = children[part]
    return node.line


def _flatten_annotations(*annotations: Any) -> tuple[Any, ...]:
    """Return the options of `annotations`: each type that they allow, and each validator function."""
    options: list[Any] = []
    for annotation in annotations:
        if get_origin(annotation) in (Union, UnionType, Annotated):
            options += _flatten_annotations(*get_args(annotation))
        elif get_origin(annotation) or isinstance(annotation, type):
            options.append(annotation)
        elif function := getattr(annotation, "func", None):
            options.append(function)
    return tuple(options)


@cache
def _get_field_options(model: type[BaseModel]) -> dict[str, tuple[Any, ...]]:
    model.model_rebuild()
    return {
        field.alias or name: _flatten_annotations(field.annotation, *field.metadata)
        for name, field in model.model_fields.items()
    }


def _is_model(option: Any) -> bool:
    return isinstance(option, type) and issubclass(option, BaseModel)


def _get_child_options(options: tuple[Any, ...], key: str | None) -> tuple[Any, ...]:
    """Return the options for the value under `key`, or for a list item if `key` is None."""
    child_options: tuple[Any, ...] = ()
    for option in options:
        if option is Any:
            child_options += (Any,)
        elif _is_model(option):
            child_options += _get_field_options(option).get(key or "", ())
        elif get_origin(option) is dict and key is not None:
            child_options += _flatten_annotations(get_args(option)[1])
        elif get_origin(option) in (list, tuple, set, frozenset) and key is None:
            child_options += _flatten_annotations(*get_args(option))
    return child_options


def _to_python(node: _Node, options: tuple[Any, ...]) -> Any:
    """Convert `node` to Python data. A scalar stays a string unless `options` require another type."""
    if isinstance(node.value, list):
        child_options = _get_child_options(options, None)
        return [_to_python(item, child_options) for item in node.value]
    if isinstance(node.value, dict):
        return _mapping_to_python(node.value, options)
    if node.is_plain and node.value in NULLS:
        return None
    if node.is_plain and JSON_SCALAR.fullmatch(node.value):
        # Pydantic coerces text except where text is also allowed, or a Literal is expected.
        value = json.loads(node.value)
        is_literal = any(get_origin(option) is Literal and value in get_args(option) for option in options)
        if is_literal or Any in options or (str in options and type(value) in options):
            return value
    return node.value


def _mapping_to_python(children: dict[str, _Node], options: tuple[Any, ...]) -> dict[str, Any]:
    """Convert a mapping. An empty section of a model, such as `files:` with no entries, is omitted."""
    is_model = any(map(_is_model, options))
    data = {}
    for key, child in children.items():
        child_options = _get_child_options(options, key)
        value = _to_python(child, child_options)
        is_empty = child.value == "" and value is None
        rejects_none = child_options and NoneType not in child_options and Any not in child_options
        if not (is_model and is_empty and rejects_none):
            data[key] = value
    return data


def _to_node(value: Any, options: tuple[Any, ...], inline: bool = False) -> yaml.Node:
    """Convert the JSON data `value` to a YAML node. `inline` selects the flow style for a mapping."""
    if isinstance(value, dict):
        is_model = any(map(_is_model, options))
        keys = sorted(value, key=lambda key: (key == "sources") - (key in FIRST_KEYS)) if is_model else value
        pairs = [
            (_to_node(key, ()), _to_node(value[key], _get_child_options(options, key), is_model and key == "sources"))
            for key in keys
        ]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=inline)
    if isinstance(value, list):
        child_options = _get_child_options(options, None)
        has_only_words = all(
            isinstance(item, int) or (isinstance(item, str) and item.split() == [item]) for item in value
        )
        inline = has_only_words and len(str(value)) <= MAX_INLINE_LIST
        return yaml.SequenceNode(
            "tag:yaml.org,2002:seq", [_to_node(item, child_options) for item in value], flow_style=inline
        )
    if isinstance(value, int) and (parse_size in options or parse_age in options):
        value = _format_size(value) if parse_size in options else _format_age(value)
    if isinstance(value, str):
        return yaml.ScalarNode("tag:yaml.org,2002:str", value, style=_choose_scalar_style(value))
    return yaml.representer.SafeRepresenter().represent_data(value)


def _choose_scalar_style(text: str) -> str | None:
    if re.search("[\x85\u2028\u2029\ufeff]", text):  # Parsers treat these as line breaks, or drop them.
        return '"'
    if JSON_SCALAR.fullmatch(text):
        return "'"
    return "|" if "\n" in text else None


def _format_size(size: int) -> int | str:
    for letter in "TGMK":
        text = f"{round(size / get_unit_bytes(letter), 0 if letter == 'K' else 1):g}{letter}"
        if 1 <= size / get_unit_bytes(letter) < 10_000 and parse_size(text) == size:
            return text
    return size


def _format_age(age: int) -> int | str:
    return next((f"{age // SECONDS[unit]}{unit}" for unit in "dhm" if age and age % SECONDS[unit] == 0), age)
