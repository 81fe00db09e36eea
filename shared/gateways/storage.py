"""Clients for the storage account, by connection string or by managed identity."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from azure.core.credentials import TokenCredential
from azure.core.exceptions import AzureError, HttpResponseError
from azure.data.tables import TableServiceClient
from azure.storage.blob import BlobServiceClient, LinearRetry
from azure.storage.queue import LinearRetry as QueueLinearRetry
from azure.storage.queue import QueueServiceClient

from shared.errors import Unavailable
from shared.gateways.sessions import sdk_transport
from shared.settings import MIB, Settings

# The SDKs' own defaults hang for minutes on a dead connection.
READ_SECONDS = 20
RETRIES = 2
RETRY_SECONDS = 0.2
# What one transfer holds in memory, whatever the size of the blob.
CHUNK_BYTES = 8 * MIB


@dataclass(frozen=True)
class StorageAccount:
    blobs: BlobServiceClient
    queues: QueueServiceClient
    tables: TableServiceClient


def managed_identity(client_id: str | None) -> TokenCredential:
    # Imported here because it is slow to load, and a connection string needs none of it.
    from azure.identity import ManagedIdentityCredential

    return ManagedIdentityCredential(client_id=client_id)


def connect(settings: Settings) -> StorageAccount:
    if settings.storage_connection:
        return by_connection_string(settings.storage_connection.get_secret_value())
    return by_credential(
        managed_identity(settings.storage_client_id or settings.azure_client_id),
        settings.storage_account,
        blob=settings.blob_service_uri,
        queue=settings.queue_service_uri,
        table=settings.table_service_uri,
    )


def by_connection_string(connection: str) -> StorageAccount:
    blobs, queues, tables = _client_options()
    return StorageAccount(
        BlobServiceClient.from_connection_string(connection, **blobs),
        QueueServiceClient.from_connection_string(connection, **queues),
        TableServiceClient.from_connection_string(connection, **tables),
    )


def by_credential(
    credential: TokenCredential, account: str | None, **addresses: str | None
) -> StorageAccount:
    """Connect to the services of the named account, or to those whose addresses are given."""

    def address(service: str) -> str:
        return addresses.get(service) or f"https://{account}.{service}.core.windows.net"

    blobs, queues, tables = _client_options()
    return StorageAccount(
        BlobServiceClient(address("blob"), credential=credential, **blobs),
        QueueServiceClient(address("queue"), credential=credential, **queues),
        TableServiceClient(address("table"), credential=credential, **tables),
    )


def _client_options() -> tuple[dict[str, Any], ...]:
    """Return the options of the clients for blobs, queues and tables."""
    retry: dict[str, Any] = {"retry_total": RETRIES, "backoff": RETRY_SECONDS, "random_jitter_range": 0.1}
    blobs = {
        "retry_policy": LinearRetry(**retry),
        "max_single_get_size": CHUNK_BYTES,
        "max_chunk_get_size": CHUNK_BYTES,
        "max_single_put_size": CHUNK_BYTES,
    }
    queues = {"retry_policy": QueueLinearRetry(**retry)}
    tables = {"retry_total": RETRIES, "retry_backoff_factor": RETRY_SECONDS}
    return tuple({"transport": sdk_transport(READ_SECONDS), **options} for options in (blobs, queues, tables))


def error_code(error: HttpResponseError) -> str:
    code = getattr(error, "error_code", None) or ""
    return str(getattr(code, "value", code))


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn whatever the SDK raises into `Unavailable`, without its text, which can quote an address."""
    try:
        yield
    except HttpResponseError as error:
        raise Unavailable("Storage", f"status {error.status_code} {error_code(error)}".strip()) from None
    except AzureError as error:
        raise Unavailable("Storage", type(error).__name__) from None
