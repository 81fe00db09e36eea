"""The polling Blob trigger.

As in the real host, a scan writes a receipt for each version of a blob and queues a message for it. So
several hosts share the work, a restart repeats none, and retries and poison follow the rules of a queue.
"""

import base64
import json
import threading
from contextlib import suppress

import azure.functions as func
from azure.core.exceptions import AzureError, ResourceExistsError, ResourceNotFoundError
from azure.storage.blob import BlobClient, BlobProperties, BlobServiceClient

from devkit.host.config import QueueConfig
from devkit.host.listener import HOST_CONTAINER, Listener, client_options
from devkit.host.queues import QueueListener, send
from devkit.host.worker import Function, Worker

SCAN_SECONDS = 2
# A longer listing earns a longer rest, so that the cost of scanning does not grow with a backlog.
BLOBS_IN_SHORT_SCAN = 100
ATTEMPTS = 5
POISON_QUEUE = "webjobs-blobtrigger-poison"


class BlobScanner(Listener):
    def __init__(self, function: Function, worker: Worker, config: QueueConfig, stopping: threading.Event):
        container, _, pattern = function.trigger["path"].partition("/")
        super().__init__(f"The trigger on container {container}", stopping)
        service = BlobServiceClient.from_connection_string(function.connection_string, **client_options())
        self._function, self._worker = function, worker
        self._container = service.get_container_client(container)
        self._prefix = pattern.partition("{")[0] or None
        self._receipts = service.get_container_client(HOST_CONTAINER)
        self._seen: set[tuple[str, str]] = set()
        self.messages = QueueListener(
            f"azure-webjobs-blobtrigger-{function.name.lower().replace('_', '-')}",
            function.connection_string,
            config.model_copy(update={"max_dequeue_count": ATTEMPTS, "message_encoding": "base64"}),
            self._deliver,
            stopping,
            POISON_QUEUE,
        )

    def step(self) -> float:
        try:
            blobs = {(blob.name, blob.etag): blob for blob in self._container.list_blobs(self._prefix)}
        except ResourceNotFoundError:
            blobs = {}
        self._seen &= blobs.keys()
        for version, blob in blobs.items():
            if version not in self._seen and not self.stopping.is_set():
                self._announce(blob)
                self._seen.add(version)
        return SCAN_SECONDS * max(1, len(blobs) / BLOBS_IN_SHORT_SCAN)

    def _announce(self, blob: BlobProperties) -> None:
        container, etag = self._container.container_name, blob.etag.strip('"')
        receipt = f"blobreceipts/{self._function.name}/{etag}/{container}/{blob.name}"[:1024]
        try:
            self._receipts.upload_blob(receipt, b"")
        except ResourceExistsError:
            return
        except ResourceNotFoundError:
            with suppress(ResourceExistsError):
                self._receipts.create_container()
            self._announce(blob)
            return
        message = {
            "Type": "BlobTrigger",
            "FunctionId": f"Host.Functions.{self._function.name}",
            "BlobType": blob.blob_type.value,
            "ContainerName": container,
            "BlobName": blob.name,
            "ETag": f'"{etag}"',
        }
        try:
            send(self.messages.queue, base64.b64encode(json.dumps(message).encode()).decode())
        except AzureError:
            self._receipts.delete_blob(receipt)
            raise

    def _deliver(self, message: func.QueueMessage) -> None:
        name = message.get_json()["BlobName"]
        if self._container.get_blob_client(name).exists():
            path = f"{self._container.container_name}/{name}"
            self._worker.call(self._function, blob_client(self._function, path))


def blob_client(function: Function, path: str) -> BlobClient:
    """What the blob extension hands to a function: a client with the SDK's defaults, and no bytes."""
    container, _, name = path.partition("/")
    return BlobClient.from_connection_string(function.connection_string, container, name)
