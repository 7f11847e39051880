"""JSON Schemas of the files that people write, for their editors.

Pydantic's own describe a field after it is read. These describe what may be typed: `1.5G` for a size, or one pattern
for a list of them.
"""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from sim2real.schema.case import Case
from sim2real.schema.seed import Seed
from sim2real.schema.toolkit import Toolkit
from sim2real.schema.units import AGE, parse_age, parse_size

MODELS: dict[str, type[BaseModel]] = {"case": Case, "toolkit": Toolkit, "seed": Seed}
INPUT_PATTERNS = {
    parse_size: r"^\d+(\.\d+)? ?([KMGTPkmgtp][iI]?)?[Bb]?$",
    parse_age: f"^{AGE.pattern}$",
}


class _EditorSchemaGenerator(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        # We read `version: 1.10` and `content: no` as text, which an editor's YAML parser does not.
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        return {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d"}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        parsed_schema = super().function_before_schema(schema)
        function: Any = schema["function"]["function"]
        if function in INPUT_PATTERNS:
            return {"type": ["number", "string"], "pattern": INPUT_PATTERNS[function]}
        return (
            {"anyOf": [parsed_schema["items"], parsed_schema]}
            if parsed_schema.get("type") == "array"
            else parsed_schema
        )

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        json_schema = super().model_schema(schema)
        for base in reversed(schema["cls"].__mro__):
            if base.__module__.startswith("sim2real."):
                for name, text in _read_field_docstrings(base).items():
                    json_schema["properties"][name]["description"] = text
        return json_schema

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _read_field_docstrings(model: type) -> dict[str, str]:
    """Return the docstring of each field of `model`. Pydantic's option for this would slow every command's start."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    return {
        ast.unparse(field.target): inspect.cleandoc(str(next_node.value.value))
        for field, next_node in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign)
        and isinstance(next_node, ast.Expr)
        and isinstance(next_node.value, ast.Constant)
    }


def build_schema_files() -> dict[str, str]:
    """Return the text of each JSON Schema, by file name."""
    return {
        f"{name}.schema.json": json.dumps(
            {"$schema": _EditorSchemaGenerator.schema_dialect}
            | model.model_json_schema(schema_generator=_EditorSchemaGenerator),
            indent=1,
        )
        + "\n"
        for name, model in MODELS.items()
    }
