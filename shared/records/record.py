"""What every stored record has, and how one is laid out in a row."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum, auto
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from shared.gateways.tables import Row, Values
from shared.records import keys

# Stored in every row. A new field needs no new format. A change that older rows do not fit raises this
# number, and adds a step to `shared/migration`.
FORMAT = 3
DUE_INDEX = "due."
# A property holds 32,768 UTF-16 units, and a character can take two.
_CHARACTERS_IN_PROPERTY = 16_000


class Duty(StrEnum):
    """What the sweep does for a record when its time comes. Those of one record are done in this order."""

    WAKE = auto()
    INCOMING = auto()
    DISCARD = auto()
    EVIDENCE = auto()
    RETIRED = auto()
    BATCH = auto()
    REVISIONS = auto()
    EVENTS = auto()
    EXPIRY = auto()
    FORGET = auto()
    # It has a due row of its own, which no record lists, since a SAS can outlive its record.
    CLEARING = auto()


class Stored(BaseModel):
    """A record, or a part of one.

    It keeps fields that it does not know, because two releases run side by side during a deployment.
    """

    # A cold start builds only the validators that its first request needs.
    model_config = ConfigDict(extra="allow", defer_build=True)

    def drop_unknown_fields(self) -> None:
        """Remove such fields, here and in every nested part."""
        self.__pydantic_extra__ = {}
        for part in vars(self).values():
            if isinstance(part, Stored):
                part.drop_unknown_fields()


class Record(Stored):
    kind: ClassVar[str]

    id: str
    # The last few writes, by which a writer recognises its own after a timeout.
    operations: list[str] = Field(default_factory=list)
    # The row as it was read. Listing its index rows lets a release change the indexes with no migration.
    etag: str | None = Field(None, exclude=True)
    stored_index_keys: frozenset[str] = Field(frozenset(), exclude=True)
    # New records of the same partition, which the next write creates in its transaction.
    companions: "list[Record]" = Field(default_factory=list, exclude=True)

    def index_prefixes(self) -> Iterable[str]:
        """Return where this record is listed, in its present state. Each prefix ends with a dot."""
        return ()

    def duties(self) -> dict[Duty, datetime]:
        """Return what the sweep must do for this record, and from when."""
        return {}

    def index_keys(self) -> frozenset[str]:
        listed = {prefix + self.id for prefix in self.index_prefixes()}
        if duties := self.duties():
            first = min(duties, key=duties.__getitem__)
            listed.add(due_key(duties[first], self.kind, first, self.id))
        return frozenset(listed)

    @classmethod
    def row_key(cls, record_id: str) -> str:
        return f"{cls.kind}.{record_id}"

    def to_values(self) -> Values:
        return values_of(self.model_dump_json(exclude_none=True), self.index_keys())

    @classmethod
    def from_row(cls, row: Row) -> Self:
        record = cls.model_validate_json(json_in(row))
        record.etag = row.etag
        record.stored_index_keys = index_keys_in(row.values)
        return record


def values_of(text: str, index_keys: Iterable[str]) -> Values:
    """Lay out a record's JSON, and the keys of its index rows, as a row."""
    starts = range(0, len(text), _CHARACTERS_IN_PROPERTY)
    pieces = {f"json{n:02}": text[at : at + _CHARACTERS_IN_PROPERTY] for n, at in enumerate(starts)}
    return {"format": FORMAT, "indexes": " ".join(sorted(index_keys)), **pieces}


def index_keys_in(values: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(values["indexes"].split())


def due_key(moment: datetime, kind: str, duty: str, record_id: str) -> str:
    return f"{DUE_INDEX}{keys.oldest_first(moment)}.{kind}.{duty}.{record_id}"


def json_in(row: Row) -> str:
    if row.values["format"] > FORMAT:
        raise ValueError(f"{row.key} was written by a newer release, in format {row.values['format']}")
    return "".join(row.values[name] for name in sorted(row.values) if name.startswith("json"))
