"""Narrows who may see an upload whose row is in an earlier format, and leaves it in that format."""

import json

from shared.gateways.tables import Row, Values
from shared.records import keys
from shared.records.record import index_keys_in, json_in
from shared.uploads import indexes
from shared.uploads.states import Place

# Every character is ASCII, and a property holds 32,768.
_CHARACTERS_IN_PROPERTY = 32_000


def narrowed(row: Row, place: Place) -> Values:
    """Return the row's values for a place that is in the same space, or in none."""
    fields, listed = json.loads(json_in(row)), index_keys_in(row.values)
    if (earlier := fields.pop("space", None)) is not None and place.posted_in is None:
        digest = keys.digest(earlier)
        kept = () if place.space is None else indexes.naming_space(digest)
        listed = frozenset(
            key for key in listed if key.startswith(kept) or not (key.startswith("space") and digest in key)
        )
    fields |= {name: value for name, value in place._asdict().items() if value is not None}
    text = json.dumps(fields)
    starts = range(0, len(text), _CHARACTERS_IN_PROPERTY)
    pieces = {f"json{n:02}": text[at : at + _CHARACTERS_IN_PROPERTY] for n, at in enumerate(starts)}
    return {"format": row.values["format"], "indexes": " ".join(sorted(listed)), **pieces}
