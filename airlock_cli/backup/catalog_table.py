"""A catalog as the app's table of records, so that the app's own code can read and change what it holds."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from airlock_cli.backup import layout
from airlock_cli.backup.account import TableRow
from airlock_cli.backup.catalog import Catalog
from shared.gateways.tables import Row, TableGateway, Write
from shared.migration.rows import upgrade_of
from shared.records.store import writes_of
from shared.timing import Clock

# Nothing else writes to a catalog meanwhile, so no write needs a condition.
_ETAG = "any"


class StoppedClock(Clock):
    def __init__(self, moment: datetime) -> None:
        self._moment = moment

    def now(self) -> datetime:
        return self._moment


class CatalogTable(TableGateway):
    """Do not read uploads through it: the upgrade of an older one needs its blobs."""

    def __init__(self, catalog: Catalog, clock: Clock) -> None:
        self._catalog, self._clock = catalog, clock

    def get(self, partition: str, key: str) -> Row | None:
        if (row := self._catalog.row(key)) and (upgrade := upgrade_of(row, self._clock.now())):
            self.commit(partition, writes_of(upgrade.record))
        return self._catalog.row(key)

    def between(self, partition: str, after: str, before: str, limit: int) -> list[Row]:
        rows = self._catalog.rows_between(after, before)
        return list(islice((row for row in rows if row.partition == partition), limit))

    def commit(self, partition: str, writes: Sequence[Write]) -> str:
        """Store the rows, less those that a restore works out. Only such rows are ever deleted."""
        rows = (
            TableRow(each.key, each.values, _ETAG, partition) for each in writes if each.action != "delete"
        )
        self._catalog.add_rows(row for row in rows if not layout.is_derived(row))
        return _ETAG
