"""State that a model proposes for a seed, and its validation. A seed holds state, never command output.

The names and docstrings of `Proposal` and its parts, and the `ValueError` messages, are sent to the model.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema

from sim2real.schema.seed import Seed
from sim2real.storage.validation_errors import describe_first_error

MAX_ENTRIES = 60
PROPOSED = "proposed by a model"

# Paths from which a shell or a standard tool loads code implicitly.
_CODE_LOCATION = re.compile(
    r"^/(usr/(local/)?)?(s?bin|lib\w*)(/|$)|^/(proc|sys|dev)(/|$)|/\.local/(bin|lib)/|^/(root|home/[^/]+)/bin/"
    r"|^/etc/(profile|bash|environment|ld\.so|sudo|pam\.d|alternatives|apt/apt\.conf|dpkg|gitconfig|python|perl|wgetrc)"
    r"|/\.(bash(rc|_profile|_login|_aliases|_logout)|profile|gitconfig|curlrc|wgetrc|sqliterc|jq|npmrc)$"
    r"|/\.git/|/\.config/git/|/\.ssh/(config|rc)$"
)
SECTION_KEYS = {
    "files": "path",
    "users": "name",
    "processes": "command",
    "packages": "name",
    "services": "name",
    "web": "url",
}


class _ProposalModel(BaseModel):
    """Simpler than the seed's own types, so that small models can fill it in. The seed validates the values."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)


def _build_pattern_hint(pattern: str) -> Any:
    """Return an annotation that adds `pattern` to the JSON schema for constrained decoding, and validates nothing."""
    return WithJsonSchema({"type": "string", "pattern": pattern})


class ProposedFile(_ProposalModel):
    path: str
    kind: Literal["file", "dir"] | None = None
    content: str | None = None
    size: Annotated[str, _build_pattern_hint(r"^[0-9]+(\.[0-9]+)?[KMG]?$")] | None = None
    age: Annotated[str, _build_pattern_hint("^[0-9]+[mhdy]$")] | None = None
    owner: str | None = None
    group: str | None = None
    mode: Annotated[str, _build_pattern_hint("^[0-7]{3,4}$")] | None = None


class ProposedUser(_ProposalModel):
    name: str
    groups: list[str] | None = None
    sudo: bool | None = None


class ProposedProcess(_ProposalModel):
    command: str
    user: str | None = None
    pid: int | None = None


class ProposedPackage(_ProposalModel):
    name: str
    depends: list[str] | None = None


class ProposedService(_ProposalModel):
    name: str
    running: bool | None = None


class ProposedPage(_ProposalModel):
    url: str
    content: str


class Proposal(_ProposalModel):
    plan: str
    files: list[ProposedFile] = Field(default=[], max_length=MAX_ENTRIES)
    users: list[ProposedUser] = Field(default=[], max_length=MAX_ENTRIES)
    processes: list[ProposedProcess] = Field(default=[], max_length=MAX_ENTRIES)
    packages: list[ProposedPackage] = Field(default=[], max_length=MAX_ENTRIES)
    services: list[ProposedService] = Field(default=[], max_length=MAX_ENTRIES)
    web: list[ProposedPage] = Field(default=[], max_length=MAX_ENTRIES)

    def iter_entries(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Yield the seed section, the name of the identifying field and the data of each proposed entry."""
        for section, key in SECTION_KEYS.items():
            for part in getattr(self, section):
                entry = part.model_dump(exclude_none=True)
                if section == "files" and entry["path"].startswith("/"):
                    entry["path"] = posixpath.normpath("/" + entry["path"].lstrip("/"))
                yield section, key, entry


def list_proposed_entries(seed: Seed) -> list[str]:
    """Return a line for `stand_ins` for each entry of `seed` that a model added or changed."""
    return [
        f"{PROPOSED}: {getattr(entry, key)} ({section})"
        for section, key in SECTION_KEYS.items()
        for entry in getattr(seed, section)
        if PROPOSED in entry.sources.values()
    ]


def extend_seed(seed: Seed, proposal: Proposal, *, may_change: bool) -> Seed:
    """Return `seed` with the entries of `proposal`. Existing entries are updated only if `may_change` is true.

    Raises `ValueError`, with a message for the model, if the proposal is forbidden or invalid.
    """
    data = seed.model_dump(exclude_defaults=True)
    for section, key, entry in proposal.iter_entries():
        if section == "files" and _CODE_LOCATION.search(entry["path"]):
            raise ValueError(f"{entry['path']} could change what stock commands do; propose data, not programs")
        section_entries = data.setdefault(section, [])
        existing = next((other for other in section_entries if other[key] == entry[key]), None)
        if existing is None:
            section_entries.append(existing := {})
        elif not may_change:
            continue
        existing |= entry | {"sources": existing.get("sources", {}) | dict.fromkeys(entry, PROPOSED)}
    if data == seed.model_dump(exclude_defaults=True):
        raise ValueError("it adds nothing new")
    try:
        return Seed.model_validate(data)
    except ValidationError as error:
        # The position in the merged list would mean nothing to the model.
        raise ValueError(re.sub(r"\[\d+\]", "", describe_first_error(error, data)[1], count=1)) from None
