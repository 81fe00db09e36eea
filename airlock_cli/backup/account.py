"""A storage account as a whole: listing and copying its rows and blobs, through short outages."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError, ResourceNotFoundError
from azure.data.tables import EntityProperty
from azure.storage.blob import BlobClient, ContentSettings

from devkit.errors import CommandError
from shared.errors import Unavailable
from shared.gateways import storage
from shared.gateways.blobs import BlobPath
from shared.gateways.queues import Queues
from shared.gateways.tables import MOST_ROWS_IN_PAGE, Row, TableGateway, Write, WriteConflict
from shared.records import keys
from shared.resources import Container, Table
from shared.timing import Clock, patiently

T = TypeVar("T")

# The app allows a few seconds for sending a block, which suits Azure's network and no office's.
SECONDS_TO_SEND_A_BLOCK = 300
_ACCOUNT_NAME = re.compile(r"[a-z0-9]{3,24}")
_GONE_OR_CHANGED = {"BlobNotFound", "ConditionNotMet", "BlobArchived"}


@dataclass(frozen=True)
class TableRow(Row):
    partition: str
    table: Table = Table.RECORDS


@dataclass(frozen=True)
class ListedBlob:
    path: BlobPath
    etag: str
    size: int
    content_type: str | None


class Account:
    def __init__(self, clients: storage.StorageAccount) -> None:
        self._clients, self.clock = clients, Clock()
        self._tables = {table: TableGateway(clients.tables.get_table_client(table)) for table in Table}
        self.queues = Queues(clients.queues)

    @classmethod
    def open(cls, name_or_connection: str) -> Self:
        """Connect by a connection string, or by an account's name as the user of `az login`."""
        account = cls(_connect(name_or_connection.strip()))
        try:
            account._tables[Table.RECORDS].between(keys.PARTITIONS[0], "", keys.END, 1)
            with storage.storage_errors():
                next(iter(account._clients.blobs.list_containers()), None)
        except Unavailable as error:
            raise CommandError(
                f"{error}. The account must be reachable and have Airlock's tables. For one on Azure, run "
                "`az login` as someone with the roles in docs/run/backup.md."
            ) from None
        return account

    def row(self, partition: str, key: str, table: Table = Table.RECORDS) -> TableRow | None:
        row = patiently(self.clock, partial(self._tables[table].get, partition, key))
        return _placed(row, table) if row else None

    def rows_under(self, partition: str, prefix: str) -> Iterator[TableRow]:
        """Yield the rows of `records` whose keys continue this prefix."""
        read = partial(self._tables[Table.RECORDS].between, partition)
        after, count = prefix, MOST_ROWS_IN_PAGE
        while count == MOST_ROWS_IN_PAGE:
            rows = patiently(self.clock, partial(read, after, prefix + keys.END, MOST_ROWS_IN_PAGE))
            yield from (_placed(row, Table.RECORDS) for row in rows)
            after, count = rows[-1].key if rows else after, len(rows)

    def rows(self, table: Table) -> Iterator[TableRow]:
        for page in _pages(self._clients.tables.get_table_client(table).list_entities().by_page()):
            for entity in page:
                yield _placed(Row(entity["RowKey"], entity, str(entity.metadata["etag"])), table)

    def commit(self, partition: str, writes: Sequence[Write], table: Table = Table.RECORDS) -> None:
        """Make all the writes, or none if a row to create is there already or one to delete is not."""
        with suppress(WriteConflict):
            patiently(self.clock, partial(self._tables[table].commit, partition, writes))

    def blobs(self, container: Container, prefix: str | None = None) -> Iterator[list[ListedBlob]]:
        """Yield a container's blobs, a page at a time."""
        listing = self._clients.blobs.get_container_client(container).list_blobs(prefix)
        for page in _pages(listing.by_page()):
            yield [
                ListedBlob(BlobPath(container, b.name), b.etag, b.size, b.content_settings.content_type)
                for b in page
            ]

    def has_blob(self, path: BlobPath) -> bool:
        return _call(self._blob(path).exists)

    def download(self, blob: ListedBlob, take: Callable[[Iterable[bytes]], T]) -> T | None:
        """Hand the listed bytes to `take`. Return None if they have been removed or replaced."""
        pinned: dict[str, Any] = {"etag": blob.etag, "match_condition": MatchConditions.IfNotModified}

        def download() -> T | None:
            try:
                return take(self._blob(blob.path).download_blob(decompress=False, **pinned).chunks())
            except HttpResponseError as error:
                if storage.error_code(error) in _GONE_OR_CHANGED:
                    return None
                raise

        return _call(download)

    def upload(self, path: BlobPath, source: Path, content_type: str | None) -> None:
        def upload() -> None:
            with source.open("rb") as file:
                self._blob(path).upload_blob(
                    file,
                    overwrite=True,
                    content_settings=ContentSettings(content_type=content_type),
                    connection_timeout=SECONDS_TO_SEND_A_BLOCK,
                )

        _call(upload)

    def _blob(self, path: BlobPath) -> BlobClient:
        return self._clients.blobs.get_blob_client(path.container, path.name)


def _connect(name_or_connection: str) -> storage.StorageAccount:
    if _ACCOUNT_NAME.fullmatch(name_or_connection):
        from azure.identity import AzureCliCredential

        return storage.by_credential(AzureCliCredential(), name_or_connection)
    try:
        return storage.by_connection_string(name_or_connection)
    except ValueError:
        raise CommandError(
            "--account must be a storage account's name, or a connection string for blobs, queues and tables."
        ) from None


def _call(action: Callable[[], T]) -> T:
    return patiently(Clock(), storage.storage_errors()(action))


def _pages(pages: Iterator[Iterator[T]]) -> Iterator[list[T]]:
    def read_next() -> list[T] | None:
        # An older release's account lacks the containers and tables that came later.
        with suppress(StopIteration, ResourceNotFoundError):
            return list(next(pages))
        return None

    return iter(partial(_call, read_next), None)


def _placed(row: Row, table: Table) -> TableRow:
    values = {
        name: value.value if isinstance(value, EntityProperty) else value
        for name, value in row.values.items()
        if name not in ("PartitionKey", "RowKey")
    }
    return TableRow(row.key, values, row.etag, row.values["PartitionKey"], table)
