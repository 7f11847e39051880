"""The interface between one kind of machine state and the solver, the repair loop and the comparator."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import ValidationError

from sim2real.replay.model.access import AccessSolver
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.contradictions import Claim
from sim2real.replay.model.facts import Fact
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.node import Node
from sim2real.replay.model.table import RowType, TableType
from sim2real.replay.model.tracked_entity import TrackedEntity, describe_source
from sim2real.replay.shell.error_messages import CommandError
from sim2real.schema.base import Model
from sim2real.schema.seed import Seed

REGISTRY: dict[str, type[ResourceModel]] = {}

type RowAttributes = dict[str, Any]


@dataclass(frozen=True)
class SeedDraft:
    """A seed under construction. Each resource model adds its section to `seed`, and may append to both lists."""

    seed: Seed
    render_body: Callable[[Blob], dict[str, Any]]
    """Returns the fields of a seed `Body` for a blob."""
    access: AccessSolver
    """Has chosen the owner and mode of each of `seed.files`."""
    seed_errors: list[str]
    """State that the trajectory implies and the seed cannot express."""
    stand_ins: list[str]
    """Descriptions of the substitutes that the seed uses for real state."""


@dataclass(frozen=True)
class FailedCommand:
    """A command that printed `error` in the sandbox, but not in the trajectory."""

    error: CommandError
    cwd: str
    may_write: bool


class ResourceModel:
    """One kind of machine state. A subclass overrides only the methods that apply to it.

    It stores facts in `state.get_table(...)`, or in its own attributes, which commands reach through
    `state.get_resource(...)`. Only `record_assumptions` and the facts from `build_repair` may change `state`.
    """

    row_types: ClassVar[tuple[RowType, ...]] = ()
    """The row types that `is_image_row` and `find_equivalent_row` apply to."""
    effect_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of claim that `get_claim_target` and `is_claim_observed` apply to."""
    seed_order: ClassVar[int] = 100
    """Sections are added in ascending order, after the files. A model can read the sections before its own."""

    def __init_subclass__(cls) -> None:
        REGISTRY[cls.__name__] = cls

    def __init__(self, state: MachineState) -> None:
        self.state = state

    def record_assumptions(self, seeded_nodes: Sequence[Node]) -> None:
        """Add default values to `state` after the last step. `seeded_nodes` are the files that the seed will have."""

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        """Add the initial state of this resource to `draft.seed`."""

    def owns_path(self, path: str) -> bool:
        """Return whether `path` is this resource's storage, and so must be left out of `seed.files`."""
        return False

    def contribute_owned_file(self, node: Node, draft: SeedDraft) -> None:
        """Add to `draft.seed` what `node` stores. It is called for each seeded node that `owns_path` accepts."""

    def replaces_image_file(self, node: Node) -> bool:
        """Return whether the seed may overwrite `node`, although it is a vital file of the image."""
        return False

    def requires_image_directory(self, path: str) -> bool:
        """Return whether the image's files in the directory `path` must be kept, even if no listing has them."""
        return False

    def get_default_content(self, node: Node) -> str | None:
        """Return the content for a file that no step reads or runs, or None to use filler."""
        return None

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        """Return a fact that would prevent `failure`, or None if the error is not about this resource."""
        return None

    def get_claim_target(self, claim: Claim) -> str:
        """Return the `target` of the effect that `claim` predicts."""
        return claim.target

    def is_claim_observed(self, claim: Claim, targets: Set[str]) -> bool:
        """Return whether `claim` holds, given the `targets` of the effects that have its step and kind."""
        return claim.target in targets or self.get_claim_target(claim) in targets

    def is_image_row(self, table: RowType, key: str) -> bool:
        """Return whether a row of real output belongs to the sandbox's image, rather than to the scenario."""
        if not isinstance(table, TableType) or not table.has_image_rows:
            return table.has_image_rows
        row = self.state.find_row(table, key)
        return row is None or row.get_value(table.presence_attribute) is None

    def find_equivalent_row(
        self, key: str, attributes: RowAttributes, real_rows: Iterable[RowAttributes]
    ) -> RowAttributes | None:
        """Return the one of `real_rows` that is the recorded row `key` under another key, or None."""
        return None


def build_seed_entry[M: Model](
    entry_class: Callable[..., M], row: TrackedEntity, attributes: Iterable[str], fields: Mapping[str, Any]
) -> M | None:
    """Build a seed entry from `fields` and the initial values of `attributes` in `row`.

    Values that fail validation are dropped. Return None if a required field is among them.
    """
    initial_values = {name: value for name in attributes if (value := row.get_initial_value(name)) is not None}
    values = {**initial_values, **fields}
    name_source = describe_source(row.initial_values.get("exists") or row.initial_values.get("key"))
    for _ in range(2):
        sources = row.describe_sources(**{name: name for name in initial_values if name in values})
        try:
            return entry_class(**values, sources={"name": name_source, **sources})
        except ValidationError as error:
            invalid_names = {detail["loc"][0] for detail in error.errors()}
            values = {name: value for name, value in values.items() if name not in invalid_names}
    return None


def list_prefixed_attributes(row: TrackedEntity, prefix: str) -> list[str]:
    """Return the rest of the name of each initial attribute of `row` that starts with `prefix`, as in `port 80`."""
    return [name.removeprefix(prefix) for name in row.initial_values if name.startswith(prefix)]
