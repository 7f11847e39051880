"""Tables of named entities, such as processes, accounts, packages and services."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.tracked_entity import AttributeValue, TrackedEntity

RowPredicate = Callable[[TrackedEntity], bool | None]
"""Returns whether a row matches, or None if too little is known about the row."""


@dataclass(frozen=True, eq=False)
class RowType:
    """A type of row that commands print. Rows are compared by type and key, and stored only for a `TableType`."""

    noun: str
    """What messages call one row."""
    has_image_rows: bool = False
    """The sandbox's image has rows of this type that no seed lists."""


@dataclass(frozen=True, eq=False)
class TableType(RowType):
    """A type of row that inference stores in a `Table`."""

    presence_attribute: str = "exists"
    is_volatile: bool = False
    """Rows appear and disappear without any step causing it, as processes do."""
    max_listings: int | None = None
    """The number of complete listings to keep. Each new row is tested against all of them."""


@dataclass(frozen=True)
class CompleteListing:
    """A listing that had every row that `covers` accepts, so that any other such row was absent."""

    covers: RowPredicate
    absence: AttributeValue
    """The presence attribute of a covered row that was not listed."""


class _TableRow(TrackedEntity):
    """A row that adds itself to its table's `possibly_present_keys` on each observation or write."""

    def __init__(self, table: Table, key: str) -> None:
        super().__init__(table.context, f"{table.type.noun} {key}")
        self.initial_values["key"] = AttributeValue(key, (self.context.step,), 0)
        self._possibly_present_keys = table.possibly_present_keys
        self._indexed_key = (len(table.rows), key)
        self._is_volatile = table.type.is_volatile

    def may_change_unobserved(self, attribute: str, old: AttributeValue, new_value: Any) -> bool:
        """Return whether a volatile row appears or disappears. A row that a step killed cannot reappear."""
        if not self._is_volatile or attribute != "exists":
            return False
        return not new_value or not self.get_value("killed")

    def observe_attribute(self, attribute: str, value: Any) -> bool:
        self._possibly_present_keys.add(self._indexed_key)
        return super().observe_attribute(attribute, value)

    def write_attribute(self, attribute: str, value: Any = None) -> None:
        self._possibly_present_keys.add(self._indexed_key)
        super().write_attribute(attribute, value)


class Table:
    """The rows of one `TableType`, by key."""

    def __init__(self, context: InferenceContext, table_type: TableType) -> None:
        self.context = context
        self.type = table_type
        self.presence_attribute = table_type.presence_attribute
        self.rows: dict[str, TrackedEntity] = {}
        self.possibly_present_keys: set[tuple[int, str]] = set()
        """The insertion index and key of each row that may be present, so that searches skip removed rows."""
        self.complete_listings: deque[CompleteListing] = deque(maxlen=table_type.max_listings)

    def __getitem__(self, key: str) -> TrackedEntity:
        """Return the row for `key`, creating it with no attributes if necessary."""
        if key not in self.rows:
            self.rows[key] = _TableRow(self, key)
        return self.rows[key]

    def peek_row(self, key: str) -> TrackedEntity:
        """Return the row for `key`, or a blank row that is not added to the table. The caller must not change it."""
        return self.rows.get(key) or _TableRow(self, key)

    def iter_present(self) -> Iterator[tuple[str, TrackedEntity]]:
        """Yield the key and row of each entity that is currently present, in insertion order."""
        self.possibly_present_keys -= {
            (index, key)
            for index, key in self.possibly_present_keys
            if not self.rows[key].get_value(self.presence_attribute)
        }
        return (
            (key, row)
            for _, key in sorted(self.possibly_present_keys)
            if (row := self.rows[key]).get_value(self.presence_attribute)
        )

    def observe_row(self, key: str, **attributes: object) -> TrackedEntity:
        """Record `attributes` for `key` and return its row. The presence attribute defaults to True."""
        row = self[key]
        presence = attributes.pop(self.presence_attribute, True)
        for attribute, value in attributes.items():
            if value is not None:
                row.observe_attribute(attribute, value)
        if presence and not row.get_attribute(self.presence_attribute):
            listing = next((listing for listing in reversed(self.complete_listings) if listing.covers(row)), None)
            if listing:
                values = row.current_values if listing.absence.is_written else row.initial_values
                values[self.presence_attribute] = listing.absence
        if presence is not None:
            row.observe_attribute(self.presence_attribute, presence)
        return row

    def record_complete_listing(self, covers: RowPredicate, keys: Collection[str]) -> None:
        """Record that `keys` are the only present rows that `covers` accepts."""
        listed_keys = set(keys)
        for key, row in self.iter_present():
            if key not in listed_keys and covers(row):
                row.observe_attribute(self.presence_attribute, False)
        self.record_no_other_rows(covers)

    def record_no_other_rows(self, covers: RowPredicate, *, written: bool = False) -> None:
        """Record that no unknown row matches `covers`. With `written`, the current step removed any such rows."""
        context = self.context
        absence = AttributeValue(False, (context.step,), context.next_event_index(), not context.is_certain, written)
        self.complete_listings.append(CompleteListing(covers, absence))

    def invalidate_rows(self, attribute: str | None = None) -> None:
        """Mark `attribute` of every row as assumed, after an unmodelled write. The default is the rows' presence."""
        if attribute is None:
            self.complete_listings.clear()
        name = attribute or self.presence_attribute
        for row in self.rows.values():
            if (current := row.get_attribute(name)) and not (current.is_assumed and name in row.current_values):
                row.current_values[name] = replace(current, is_assumed=True)
