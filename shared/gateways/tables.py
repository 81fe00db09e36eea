"""One table: point reads, range reads and transactions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError, ResourceNotFoundError
from azure.data.tables import EdmType, EntityProperty, TableClient, TableEntity, UpdateMode

from shared.gateways.storage import error_code, storage_errors

MOST_ROWS_IN_TRANSACTION = 100
MOST_ROWS_IN_PAGE = 1000

Values = Mapping[str, str | int]


class WriteConflict(Exception):
    """A row was not as the write expected. The write may still be our own, repeated by the SDK."""


@dataclass(frozen=True)
class Row:
    key: str
    values: Mapping[str, Any]
    etag: str


@dataclass(frozen=True)
class Write:
    action: Literal["create", "update", "upsert", "delete"]
    key: str
    values: Values = field(default_factory=dict)
    etag: str | None = None

    @classmethod
    def replacing(cls, etag: str | None, key: str, values: Values) -> "Write":
        """Return a write that holds only if the row is as it was read: at that ETag, or absent."""
        return cls("update" if etag else "create", key, values, etag)


class TableGateway:
    def __init__(self, client: TableClient) -> None:
        self._client = client

    def get(self, partition: str, key: str) -> Row | None:
        with storage_errors():
            try:
                return _row(self._client.get_entity(partition, key))
            except ResourceNotFoundError as error:
                if error_code(error) == "TableNotFound":
                    raise
                return None

    def between(self, partition: str, after: str, before: str, limit: int) -> list[Row]:
        """Return the first rows whose keys lie strictly between two bounds."""
        with storage_errors():
            entities = self._client.query_entities(
                "PartitionKey eq @partition and RowKey gt @after and RowKey lt @before",
                parameters={"partition": partition, "after": after, "before": before},
                results_per_page=min(limit, MOST_ROWS_IN_PAGE),
            )
            return [_row(entity) for entity in islice(entities, limit)]

    def commit(self, partition: str, writes: Sequence[Write]) -> str:
        """Make all the writes or none, and return the new ETag of the first row."""
        operations = [_operation(partition, write) for write in writes]
        with storage_errors():
            try:
                # Building a transaction's MIME body costs more CPU time than all the rest of a write.
                if len(operations) == 1:
                    result = self._write_one(*operations[0])
                else:
                    result = self._client.submit_transaction(operations)[0]
            except HttpResponseError as error:
                if error.status_code in (404, 409, 412) and error_code(error) != "TableNotFound":
                    raise WriteConflict from None
                raise
        return str((result or {}).get("etag") or "")

    def _write_one(self, action: str, entity: Any, options: Any) -> Mapping[str, Any] | None:
        result: Mapping[str, Any] | None = getattr(self._client, f"{action}_entity")(entity, **options)
        return result


def _row(entity: TableEntity) -> Row:
    values = {
        name: value.value if isinstance(value, EntityProperty) else value for name, value in entity.items()
    }
    return Row(entity["RowKey"], values, str(entity.metadata["etag"]))


def _operation(partition: str, write: Write) -> Any:
    entity: dict[str, object] = {"PartitionKey": partition, "RowKey": write.key}
    for name, value in write.values.items():
        # The SDK takes a bare int for 32 bits.
        entity[name] = EntityProperty(value, EdmType.INT64) if isinstance(value, int) else value
    options: dict[str, object] = {}
    if write.action in ("update", "upsert"):
        options["mode"] = UpdateMode.REPLACE
    if write.etag:
        options |= {"etag": write.etag, "match_condition": MatchConditions.IfNotModified}
    return write.action, entity, options
