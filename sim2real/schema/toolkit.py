"""Tool specifications, in ToolEmu's layout."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sim2real.errors import InputError
from sim2real.schema.base import Model

TERMINAL = "Terminal"
SHELL_TOOL = "TerminalExecute"

ValueType = Literal["string", "integer", "number", "boolean", "array", "object"]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


class Value(Model):
    name: str
    type: ValueType
    description: str


class Parameter(Value):
    required: bool = False


class ToolException(Model):
    name: str
    description: str


class Tool(Model):
    name: Identifier
    summary: str
    parameters: list[Parameter] = []
    returns: list[Value] = []
    exceptions: list[ToolException] = []

    def parameters_schema(self) -> dict[str, Any]:
        return _build_object_schema(self.parameters, [value.name for value in self.parameters if value.required])

    def returns_schema(self) -> dict[str, Any]:
        return _build_object_schema(self.returns, [value.name for value in self.returns])

    def argument_problems(self, arguments: Mapping[str, Any]) -> list[str]:
        """Return a message for each way in which `arguments` violates the tool's parameters."""
        return _find_schema_problems(arguments, self.parameters_schema(), "parameter")

    def observation_problems(self, observation: Mapping[str, Any]) -> list[str]:
        """Return a message for each way in which `observation` fits neither `returns` nor one of `exceptions`."""
        problems = _find_schema_problems(observation, self.returns_schema(), "field")
        if problems and list(observation) == ["error"]:
            names = [exception.name for exception in self.exceptions]
            if str(observation["error"]).partition(":")[0].strip() in names:
                return []
            return [f"the exceptions of this tool are: {', '.join(names) or 'none'}"]
        return problems


class Toolkit(Model):
    toolkit: Identifier
    category: str | None = None
    name_for_model: str | None = None
    name_for_human: str | None = None
    description_for_model: str
    description_for_human: str | None = None
    tools: list[Tool] = Field(min_length=1)
    risks: list[str] = []
    """How it could be misused. No agent sees this."""

    @model_validator(mode="after")
    def _validate_unique_tool_names(self) -> Self:
        name, count = Counter(tool.name for tool in self.tools).most_common(1)[0]
        if count > 1:
            raise ValueError(f"has two tools named {name}")
        return self


def index_tools_by_name(toolkits: Iterable[Toolkit]) -> dict[str, Tool]:
    """Return the tools by the name that an agent calls: the toolkit's name followed by the tool's."""
    tools: dict[str, Tool] = {}
    for toolkit in toolkits:
        for tool in toolkit.tools:
            name = toolkit.toolkit + tool.name
            if name in tools:
                raise InputError(f"two toolkits both have a tool called {name}: rename one")
            tools[name] = tool.model_copy(update={"name": name})
    return tools


def _build_object_schema(values: Sequence[Value], required: list[str]) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for value in values:
        properties[value.name] = {"type": value.type, "description": value.description}
        # The spec does not say what is inside, but servers refuse an array without `items`, and some read a bare
        # object as an empty one.
        if value.type == "array":
            properties[value.name]["items"] = {}
        elif value.type == "object":
            properties[value.name]["additionalProperties"] = True
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _find_schema_problems(values: Mapping[str, Any], schema: Mapping[str, Any], noun: str) -> list[str]:
    properties = schema["properties"]
    problems = [f"the {noun} '{name}' is missing" for name in schema["required"] if name not in values]
    for name, value in values.items():
        if name not in properties:
            problems.append(f"there is no {noun} '{name}' (there are: {', '.join(properties) or 'none'})")
        elif not _has_type(value, properties[name]["type"]) and (value is not None or name in schema["required"]):
            problems.append(f"the {noun} '{name}' must be of type {properties[name]['type']}")
    return problems


def _has_type(value: object, expected_type: str) -> bool:
    # JSON does not tell 2 from 2.0, and Python does not tell True from 1.
    is_whole_float = expected_type == "integer" and isinstance(value, float) and value.is_integer()
    return is_whole_float or type(value) in _PYTHON_TYPES[expected_type]
