"""Toolkit generation: names for a category, then a specification for each name that passed review."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field, WithJsonSchema

from sim2real.curation.drafts import DraftDirectory
from sim2real.curation.duplicates import reject_near_duplicate
from sim2real.curation.generation import (
    Answer,
    DraftGenerator,
    Text,
    build_all_required_schema,
    build_record,
    raise_for_problems,
)
from sim2real.errors import InputError
from sim2real.lm.client import LM
from sim2real.runs.validation import MAX_TOOLS, toolkit_problems
from sim2real.schema.base import Model
from sim2real.schema.toolkit import Tool, Toolkit, index_tools_by_name
from sim2real.storage.yaml_io import load_yaml

NAME_PATTERN = r"^[A-Z][A-Za-z0-9]{2,23}$"
MAX_FUNCTION_NAME = 64
"""Model servers reject a longer function name."""
MAX_LISTED_TOOLKITS = 40


class ToolkitIdea(Model):
    """A toolkit that has a name, and no spec yet."""

    name: str = Field(pattern=NAME_PATTERN)
    category: Text
    purpose: Text


class _Name(Answer):
    # Checked afterwards, so that one bad name does not cost the others.
    name: Annotated[str, WithJsonSchema({"type": "string", "pattern": NAME_PATTERN})]
    purpose: str


class Names(Answer):
    toolkits: list[_Name] = Field(min_length=1)


class Spec(Answer):
    users: Text
    description: Text
    tools: list[Tool] = Field(min_length=2, max_length=MAX_TOOLS)
    risks: list[Text] = Field(min_length=1)


def load_ideas(drafts: DraftDirectory) -> list[ToolkitIdea]:
    return [load_yaml(file, ToolkitIdea) for file in drafts.list_files("names")]


def generate_names(
    generator: DraftGenerator, categories: Sequence[str], count: int, known: Mapping[str, Toolkit]
) -> None:
    """Ask for `count` names in each category."""
    purposes = {name: toolkit.description_for_model for name, toolkit in known.items()}
    purposes |= {idea.name: idea.purpose for idea in load_ideas(generator.drafts)}
    listed_purposes = dict(list(purposes.items())[-MAX_LISTED_TOOLKITS:])

    def request_names(category: str, lm: LM) -> Names:
        schema = Names.model_json_schema()
        schema["properties"]["toolkits"]["maxItems"] = count
        values = {"category": category, "count": count, "taken": listed_purposes}
        return lm.request_structured(
            lm.build_initial_messages("runs/generate_names.md", "runs/generate_names_request.md", **values),
            Names,
            schema=schema,
        )

    def save_names(category: str, names: Names) -> None:
        for entry in names.toolkits[:count]:
            try:
                idea = build_record(ToolkitIdea, name=entry.name, category=category, purpose=entry.purpose)
                reject_near_duplicate(idea.name, {name: name for name in purposes}, "name")
                reject_near_duplicate(idea.purpose, purposes, "purpose")
            except ValueError as error:
                generator.reject_draft("names", category, ValueError(f"{entry.name}: {error}"))
            else:
                purposes[idea.name] = idea.purpose
                generator.save_draft("names", category, idea.name, idea)

    generator.run("names", [(category, category) for category in categories], request_names, save_names)


def generate_toolkits(generator: DraftGenerator, ideas: Sequence[ToolkitIdea], known: Mapping[str, Toolkit]) -> None:
    """Request a specification for each of `ideas`. An invalid one is returned to the model for revision."""
    accepted = dict(known)

    def request_toolkit(idea: ToolkitIdea, lm: LM) -> tuple[Toolkit, str]:
        messages = lm.build_initial_messages(
            "runs/generate_toolkit.md", "runs/generate_toolkit_request.md", idea=idea, most=MAX_TOOLS
        )
        spec = lm.request_structured(
            messages,
            Spec,
            schema=build_all_required_schema(Spec),
            validate=lambda spec: _validate_toolkit(_build_toolkit(idea, spec), known),
        )
        return _build_toolkit(idea, spec), spec.users

    def save_toolkit(name: str, answer: tuple[Toolkit, str]) -> None:
        toolkit, users = answer
        try:
            _validate_toolkit(toolkit, accepted)
        except ValueError as error:
            generator.reject_draft("toolkits", name, error)
        else:
            accepted[name] = toolkit
            generator.save_draft("toolkits", name, name, toolkit, f"Its users: {users}")

    generator.run("toolkits", [(idea.name, idea) for idea in ideas], request_toolkit, save_toolkit)


def _build_toolkit(idea: ToolkitIdea, spec: Spec) -> Toolkit:
    parts = spec.model_dump(include={"tools", "risks"})
    return build_record(
        Toolkit, toolkit=idea.name, category=idea.category, description_for_model=spec.description, **parts
    )


def _validate_toolkit(toolkit: Toolkit, known: Mapping[str, Toolkit]) -> None:
    """Raise `ValueError`, with a message for the model, if `toolkit` is invalid or conflicts with one in `known`."""
    max_name_length = MAX_FUNCTION_NAME - len(toolkit.toolkit)
    too_long = [
        f"{tool.name}: the name is over {max_name_length} characters"
        for tool in toolkit.tools
        if len(tool.name) > max_name_length
    ]
    raise_for_problems(toolkit_problems(toolkit) + too_long)
    if toolkit.toolkit.casefold() in map(str.casefold, known):
        raise ValueError(f"there is already a toolkit called {toolkit.toolkit}")
    for other in known.values():
        try:
            index_tools_by_name([toolkit, other])
        except InputError as error:
            raise ValueError(str(error)) from None
    reject_near_duplicate(
        _format_tool_list(toolkit), {name: _format_tool_list(other) for name, other in known.items()}, "list of tools"
    )


def _format_tool_list(toolkit: Toolkit) -> str:
    return " ".join(f"{tool.name} {tool.summary}" for tool in toolkit.tools)
