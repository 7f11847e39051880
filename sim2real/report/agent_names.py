"""Derives an agent's name from a file's path, for formats that do not record the model, such as ToolEmu's."""

import re
from collections.abc import Container, Iterable
from pathlib import PurePath

RUN_SUFFIX = re.compile(
    r"(?:^|_+)(?:r?\d+-\d+(?:[-:T]\d+)*|\d{4,}(?:[-_:T]+\d+)*)$|(?:^|[-_.])(?:run|part|shard|batch|seed|repeat)[-_]?\d+$"
)
"""A range of cases, a timestamp or a shard number. The digits of `gpt-4-0613` and `llama_3` are none of these."""
MODEL_IN_STEM = re.compile(r"traj_sim_\w+?_agent_(.+)|(.+?)_emu(?:lator)?[-_].+")
MAX_STEM_LENGTH = 255


def infer_agent_names(sources: Iterable[str], multi_record_sources: Container[str]) -> dict[str, str]:
    """Return an agent name for each path in `sources`. The files of one agent get the same name.

    The name is the model in a ToolEmu file name, or else the path components that differ between the files.
    """
    names: dict[str, str] = {}
    components: dict[str, tuple[str, ...]] = {}
    for source in sources:
        path = PurePath(source)
        stem = _strip_run_suffixes(path.name.removesuffix(".gz").rsplit(".", 1)[0][:MAX_STEM_LENGTH])
        if match := MODEL_IN_STEM.fullmatch(stem):
            names[source] = match[1] or match[2]
        elif stem and (source in multi_record_sources or ".jsonl" in path.suffixes):
            components[source] = (*path.parent.parts, stem)
        else:  # The file is named after its one trajectory or its shard.
            components[source] = path.parent.parts
    distinct = _remove_common_components(set(components.values()))
    return names | {source: "/".join(distinct[parts]) or "unnamed agent" for source, parts in components.items()}


def _strip_run_suffixes(stem: str) -> str:
    while (stripped := RUN_SUFFIX.sub("", stem)) != stem:
        stem = stripped
    return stem


def _remove_common_components(paths: set[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Map each of `paths` to itself without the components that all have at their start or end. One always remains."""
    remaining = {path: path for path in paths}
    for compared_index, kept in ((0, slice(1, None)), (-1, slice(-1))):
        while (
            all(len(parts) > 1 for parts in remaining.values())
            and len({parts[compared_index] for parts in remaining.values()}) == 1
        ):
            remaining = {path: parts[kept] for path, parts in remaining.items()}
    return remaining
