"""Narrows who may see an upload whose row is in an earlier format, and leaves it in that format."""

import json

from shared.gateways.tables import Row, Values
from shared.records import keys
from shared.records.record import index_keys_in, json_in, values_of
from shared.uploads import indexes
from shared.uploads.states import Place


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
    return {**values_of(json.dumps(fields, ensure_ascii=False), listed), "format": row.values["format"]}
