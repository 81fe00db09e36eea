"""Changing a row of plain numbers, which is no record, exactly once."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from shared.errors import Unavailable
from shared.gateways.tables import Row, TableGateway, Write, WriteConflict
from shared.records.store import REMEMBERED_OPERATIONS, step_aside
from shared.timing import Clock

T = TypeVar("T")

# Given the row as it is stored, returns a result and the writes of one transaction, the row's own first.
Edit = Callable[[Row | None], tuple[T, Sequence[Write]]]


def update_row(table: TableGateway, partition: str, key: str, edit: Edit[T], clock: Clock) -> T:
    """Write an edit, and repeat it if another write came first.

    The row keeps the ids of its last few writes, by which a writer recognises its own after a timeout.
    """
    operation, conflicts, row = secrets.token_hex(4), count(), table.get(partition, key)
    while True:
        result, (own, *others) = edit(row)
        operations = " ".join([*_operations_of(row), operation][-REMEMBERED_OPERATIONS:])
        try:
            table.commit(partition, [replace(own, values={**own.values, "operations": operations}), *others])
        except (WriteConflict, Unavailable) as error:
            if operation not in _operations_of(row := table.get(partition, key)):
                if isinstance(error, Unavailable):
                    raise
                step_aside(clock, next(conflicts))
                continue
        return result


def _operations_of(row: Row | None) -> list[str]:
    return str(row.values.get("operations", "")).split() if row else []
