"""One table: point reads, range reads and transactions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError, ResourceNotFoundError
from azure.data.tables import EdmType, EntityProperty, TableClient, TableEntity, UpdateMode

from shared.errors import Unavailable
from shared.gateways.storage import error_code, storage_errors
from shared.gateways.table_batch import BatchFailed, batch_request, first_etag
from shared.gateways.table_batch import Values as Values
from shared.gateways.table_batch import Write as Write

MOST_ROWS_IN_TRANSACTION = 100
MOST_ROWS_IN_PAGE = 1000


class WriteConflict(Exception):
    """A row was not as the write expected. The write may still be our own, repeated by the SDK."""


@dataclass(frozen=True)
class Row:
    key: str
    values: Mapping[str, Any]
    etag: str


class TableGateway:
    def __init__(self, client: TableClient) -> None:
        self._client = client
        self._account_url = client.url.rstrip("/")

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
        with storage_errors():
            try:
                if len(writes) == 1:
                    return self._write_one(partition, writes[0])
                return self._write_batch(partition, writes)
            except HttpResponseError as error:
                raise _failure(error.status_code, error_code(error)) from None
            except BatchFailed as error:
                raise _failure(error.status, error.code) from None

    def _write_one(self, partition: str, write: Write) -> str:
        action, entity, options = sdk_operation(partition, write)
        result = getattr(self._client, f"{action}_entity")(entity, **options)
        return str((result or {}).get("etag") or "")

    def _write_batch(self, partition: str, writes: Sequence[Write]) -> str:
        client = self._client
        request = batch_request(self._account_url, client.table_name, client.api_version, partition, writes)
        # The SDK's pipeline signs and retries the request. `TableClient` has no public way into it.
        response = client._client._client.send_request(request, stream=True)
        return first_etag(response.status_code, response.read().decode(), len(writes))


def _failure(status: int | None, code: str) -> WriteConflict | Unavailable:
    if status in (404, 409, 412) and code != "TableNotFound":
        return WriteConflict()
    return Unavailable("Storage", f"status {status} {code}".strip())


def _row(entity: TableEntity) -> Row:
    values = {
        name: value.value if isinstance(value, EntityProperty) else value for name, value in entity.items()
    }
    return Row(entity["RowKey"], values, str(entity.metadata["etag"]))


def sdk_operation(partition: str, write: Write) -> Any:
    """Return a write as the SDK takes it: an action, an entity and options."""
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
