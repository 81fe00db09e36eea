"""Which rows and blobs belong to which record, and which rows are derived from others.

A table, a container or a kind of row that is not named here is copied whole, and restored as it was.
"""

from collections.abc import Iterator

from airlock_cli.backup.account import ListedBlob, TableRow
from airlock_cli.backup.catalog import Catalog
from shared.gateways.blobs import BlobPath
from shared.imports.record import Document
from shared.migration.rows import record_in
from shared.records import tallies, totals
from shared.records.store import R
from shared.resources import Container, Table
from shared.uploads import allowances, counts, paths
from shared.uploads.preservation import all_originals
from shared.uploads.record import Upload

Item = Document | Upload
"""A record that has blobs."""

# Documents are read first, so that none is newer than its files and counts on one that the backup lacks.
ITEM_TYPES: tuple[type[Item], ...] = (Document, Upload)
# The rows `PREFIX.ID.…`, which are written in one transaction with the upload of that id.
PART_PREFIXES = ("history.", "report.")
# A backup adds the tallies that wait for the sweep to the days' counts. The rest of them is worked out.
_DERIVED_PREFIXES = (allowances.PREFIX, totals.PREFIX, tallies.PREFIX, counts.STORED)
# `pacing` holds only rate limits and the day's budget, which start again by themselves.
TABLES = tuple(table for table in Table if table is not Table.PACING)
ITEM_TYPE_OF: dict[Container, type[Item]] = {
    Container.INCOMING: Upload,
    Container.ORIGINALS: Upload,
    Container.SERVED: Upload,
    Container.VIEWS: Upload,
    Container.DOCUMENTS: Document,
}


def is_derived(row: TableRow) -> bool:
    """Return whether a restore works this row out from the records: an index row, a quota or a total."""
    return row.values.keys() == {"format"} or row.key.startswith(_DERIVED_PREFIXES)


def belongs_to_an_item(row: TableRow) -> bool:
    return row.key.startswith((*(item_type.row_key("") for item_type in ITEM_TYPES), *PART_PREFIXES))


def part_prefixes(item_id: str) -> list[str]:
    return [f"{prefix}{item_id}." for prefix in PART_PREFIXES]


def find(catalog: Catalog, item_type: type[R], item_id: str) -> R | None:
    row = catalog.row(item_type.row_key(item_id))
    return record_in(row, item_type) if row else None


def every(catalog: Catalog, item_type: type[R]) -> Iterator[R]:
    return (record_in(row, item_type) for row in catalog.rows(item_type.row_key("")))


def item_rows(catalog: Catalog) -> Iterator[TableRow]:
    for item_type in ITEM_TYPES:
        yield from catalog.rows(item_type.row_key(""))


def remove(catalog: Catalog, item_type: type[Item], item_id: str) -> None:
    for prefix in (item_type.row_key(item_id), *part_prefixes(item_id)):
        catalog.remove_rows(prefix)


def is_in_use(catalog: Catalog, blob: ListedBlob) -> bool:
    """Return whether a blob's record, as the catalog has it, has a use for the blob."""
    container, (item_id, *folders) = blob.path.container, blob.path.name.split("/")
    if container not in ITEM_TYPE_OF:
        return True
    item, generation = find(catalog, ITEM_TYPE_OF[container], item_id), next(iter(folders), "")
    if item is None:
        return False
    if isinstance(item, Document):
        return generation == item.revision
    if container is Container.INCOMING:
        # Its uploader can make it any size, and only the declared one would be taken.
        return item.needs_incoming and not folders and blob.size == item.size
    # Whoever holds the claim does not outlive a restore, and so neither does what they are writing.
    item.claim = None
    return (
        Container.ORIGINALS if container is Container.VIEWS else container,
        generation,
    ) in item.generations()


def remove_unused_blobs(catalog: Catalog) -> None:
    for path in [blob.path for blob in catalog.blobs() if not is_in_use(catalog, blob)]:
        catalog.remove_blob(path)


def essential_blobs(item: Item) -> Iterator[BlobPath]:
    """Yield the blobs that the record says exist, and that the app could not make again."""
    if isinstance(item, Document):
        if item.revision:
            yield BlobPath(Container.DOCUMENTS, f"{item.id}/{item.revision}")
        return
    for original in all_originals(item):
        yield paths.original(item.id, original.generation)
    # What was heard in a file is kept nowhere else.
    if generation := item.evidence.extracts_generation:
        yield paths.extracts(item.id, generation)
    if item.served:
        yield from paths.served_copies(item.id, item.served)
