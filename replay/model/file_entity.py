"""The interface through which criteria and selections read and update a file."""

from collections.abc import Mapping
from typing import Any, Protocol

from sim2real.replay.model.blob import Blob
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.tracked_entity import AttributeValue


class FileEntity(Protocol):
    """The part of `Node` that criteria use. A `Node` stores selections, so they cannot import that class."""

    context: InferenceContext
    blob: Blob
    avoided_values: list[tuple[str, Any]]

    @property
    def path(self) -> str: ...

    @property
    def is_dir(self) -> bool: ...

    @property
    def parent(self) -> FileEntity | None: ...

    @property
    def children(self) -> Mapping[str, FileEntity]: ...

    def get_attribute(self, attribute: str) -> AttributeValue | None: ...

    def get_value(self, attribute: str) -> Any: ...

    def get_certain_value(self, attribute: str) -> Any: ...

    def observe_attribute(self, attribute: str, value: Any) -> bool: ...

    def assume_attribute(self, attribute: str, value: Any) -> None: ...
