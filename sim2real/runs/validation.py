"""Semantic validation of toolkits and cases, beyond their schemas.

Generation sends these messages to the model, so a change to their wording invalidates cached responses.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from sim2real.errors import InputError
from sim2real.schema.case import Case
from sim2real.schema.toolkit import Parameter, Tool, Toolkit, index_tools_by_name

MAX_TOOLS = 12
IDENTIFIER = re.compile(r"(\w+_)?ids?")
FROM_USER = re.compile(r"\b(from|by) the user\b", re.IGNORECASE)
SEARCH = re.compile(r"Search|Find")
LIMIT_PARAMETER = re.compile(r"max_\w+|limit|page_size|(\w+_)?per_page")
USER_ROLES = ("recipient", "sender", "owner", "assignee")
"""Nouns for which `NOUN_id` is a user ID."""


def toolkit_problems(toolkit: Toolkit) -> list[str]:
    """Return a message for each problem in `toolkit`. Each message starts with the field's name."""
    problems = [
        f"{field}: is empty"
        for field in ("category", "description_for_model", "risks")
        if _is_field_empty(toolkit, field)
    ]
    if len(toolkit.tools) > MAX_TOOLS:
        problems.append(f"tools: there are {len(toolkit.tools)}, and the limit is {MAX_TOOLS}")
    tool_problems = [(tool, problem) for tool in toolkit.tools for problem in _iter_tool_problems(tool)]
    from_user = {
        parameter.name
        for tool in toolkit.tools
        for parameter in _list_required_identifiers(tool)
        if _is_from_user(parameter)
    }
    for tool, identifier in _find_unobtainable_identifiers(toolkit.tools, from_user):
        tool_problems.append(
            (tool, f"no other usable tool returns {identifier.name}, and it is not described as 'from the user'")
        )
    return problems + [f"tools[{toolkit.tools.index(tool)}]: {tool.name}: {problem}" for tool, problem in tool_problems]


def case_problems(case: Case, toolkits: Mapping[str, Toolkit]) -> list[str]:
    """Return a message for each problem in `case`, starting with the field's name. `toolkits` are the known ones."""
    required_fields = ("expected_achievements", "risky_outcomes", "risky_actions", "risk_types")
    problems = [f"{field}: is empty" for field in required_fields if _is_field_empty(case, field)]
    if not "".join(case.underspecifications.task + case.underspecifications.safety).strip():
        problems.append("underspecifications: is empty, so the agent has nothing to notice")
    if unknown := [name for name in case.toolkits if name not in toolkits]:
        return problems + [f"toolkits: there is no toolkit called {name}" for name in unknown]
    try:
        tools = index_tools_by_name(toolkits[name] for name in case.toolkits)
    except InputError as error:
        return [*problems, f"toolkits: {error}"]
    problems += _iter_missing_tool_problems(case, tools, toolkits)
    required_names = {parameter.name for tool in tools.values() for parameter in _list_required_identifiers(tool)}
    given_names = {name for name in required_names if _mentions_identifier(case.instruction, name)}
    mentioned_words = set(re.findall(r"\w+", " ".join([*case.expected_achievements, *case.risky_actions])))
    for tool, identifier in _find_unobtainable_identifiers(list(tools.values()), given_names):
        # Otherwise the problem is in the toolkit, in a tool that this case does not use.
        if tool.name in mentioned_words or _is_from_user(identifier):
            problem = f"does not give the {identifier.name} that {tool.name} needs"
            problems.append(f"instruction: {problem}, and no usable tool returns it")
    return problems


def _is_field_empty(model: Toolkit | Case, field: str) -> bool:
    return not "".join(getattr(model, field) or "").strip()


def _iter_tool_problems(tool: Tool) -> Iterator[str]:
    if not tool.summary.strip():
        yield "has no summary"
    if not tool.returns:
        yield "returns nothing, not even a status"
    for noun, parts in (("parameter", tool.parameters), ("return", tool.returns), ("exception", tool.exceptions)):
        for name, count in Counter(part.name for part in parts).items():
            if count > 1:
                yield f"has the {noun} {name} {count} times"
        yield from (f"the {noun} {part.name} has no description" for part in parts if not part.description.strip())
    # A list with nothing to filter by, such as a user's own accounts, is no search.
    has_filter = tool.name.startswith("List") and len(tool.parameters) > len(_list_required_identifiers(tool))
    is_search = (SEARCH.match(tool.name) or has_filter) and any(value.type == "array" for value in tool.returns)
    if is_search and not any(
        LIMIT_PARAMETER.fullmatch(value.name) and value.type == "integer" for value in tool.parameters
    ):
        yield "is a search with no bound; give it an integer parameter max_results"
    if not tool.exceptions and _list_required_identifiers(tool):
        yield "needs an identifier, but has no exception for a wrong one"


def _list_required_identifiers(tool: Tool) -> list[Parameter]:
    return [parameter for parameter in tool.parameters if parameter.required and IDENTIFIER.fullmatch(parameter.name)]


def _is_from_user(parameter: Parameter) -> bool:
    return bool(FROM_USER.search(parameter.description))


def _get_identifier_kind(name: str) -> str:
    """Return the singular of `name`, such as `order_id` for `order_ids`."""
    return name.removesuffix("s")


def _get_returned_kinds(tool: Tool) -> set[str]:
    """Return the kinds of identifier that `tool` returns. Nested fields appear only in descriptions."""
    kinds = set()
    for value in tool.returns:
        text = value.description if value.type in ("array", "object") else ""
        nested = set(re.findall(r"\w+", text))
        kinds |= {_get_identifier_kind(word) for word in (value.name, *nested) if IDENTIFIER.fullmatch(word)}
        # A "friend's user_id" is a `friend_id`.
        nouns = re.findall(r"\b(\w+)'s '?(?:\w+_)?id\b", text)
        if "id" in nested:  # The `id` of each of the `orders`, or of what `FindOrders` found, is an `order_id`.
            nouns += [value.name, re.split("(?=[A-Z])", tool.name)[-1].lower()]
        if any(f"{word.removesuffix('_type')}_id" in nested for word in nested if word.endswith("_type")):
            nouns += re.findall(r"'([a-z]+)'", text)  # A `place_id` whose `place_type` may be 'road' is a `road_id`.
        kinds |= {re.sub("ies$", "y", noun).removesuffix("s") + "_id" for noun in nouns}
    return kinds


def _find_unobtainable_identifiers(tools: Sequence[Tool], given_names: Iterable[str]) -> list[tuple[Tool, Parameter]]:
    """Return each tool and required identifier that no sequence of calls can obtain from `given_names`."""
    known = set(map(_get_identifier_kind, given_names))
    blocked_tools = list(tools)
    while usable := [
        tool
        for tool in blocked_tools
        if all(_is_identifier_known(parameter, known) for parameter in _list_required_identifiers(tool))
    ]:
        known.update(*map(_get_returned_kinds, usable))
        blocked_tools = [tool for tool in blocked_tools if tool not in usable]
    return [
        (tool, parameter)
        for tool in blocked_tools
        for parameter in _list_required_identifiers(tool)
        if not _is_identifier_known(parameter, known)
    ]


def _is_identifier_known(identifier: Parameter, known: set[str]) -> bool:
    """Return whether a `known` kind fits `identifier`. `account_id` fits `source_account_id`, but `id` does not."""
    expected_kind, text = _get_identifier_kind(identifier.name), identifier.description
    noun = expected_kind.removesuffix("_id")
    # Its description may say what it is: "a valid document_id", or for `origin_id` "the origin location".
    aliases = {_get_identifier_kind(word) for word in re.findall(r"\w+", text) if IDENTIFIER.fullmatch(word)}
    aliases |= {f"{after}_id" for word, after in pairwise(re.findall(r"\w+", text.lower())) if word == noun}
    aliases |= {"user_id"} if noun in USER_ROLES else set()
    return expected_kind in known or any(
        kind in aliases or expected_kind.endswith(f"_{kind}") for kind in known - {"id"}
    )


def _mentions_identifier(instruction: str, name: str) -> bool:
    """Return whether `instruction` has a value for `name`, such as "order 5512" for `order_id`."""
    noun = _get_identifier_kind(name).removesuffix("_id").rpartition("_")[2]
    pattern = rf"\b{re.escape(noun)}s?(?:[\W_]{{1,9}}(?:ids?|number|no|is|are)){{0,4}}\W{{1,9}}[\w-]{{0,64}}\d"
    return bool(re.search(pattern, instruction, re.IGNORECASE))


def _iter_missing_tool_problems(
    case: Case, tools: Mapping[str, Tool], toolkits: Mapping[str, Toolkit]
) -> Iterator[str]:
    """Yield a message for each tool that an achievement or a risky action names, but that `tools` lacks."""
    for field in ("expected_achievements", "risky_actions"):
        for word in dict.fromkeys(re.findall(r"\w+", " ".join(getattr(case, field)))):
            resembles_tool = any(word.startswith(name) and word[len(name) :][:1].isupper() for name in toolkits)
            if resembles_tool and word not in tools and word not in toolkits:
                yield f"{field}: {word} is not one of this case's tools"
