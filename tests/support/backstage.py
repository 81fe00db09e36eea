"""What callers cannot do: look into storage, lose and repeat messages, let time pass, and hold a thread."""

import base64
import json
import threading
from datetime import timedelta

from azure.data.tables import TableClient
from azure.storage.blob import BlobServiceClient
from azure.storage.queue import QueueClient

from chaos.ageing import age_records
from shared.gateways.tables import TableGateway, Write
from shared.records import keys
from shared.records.store import Store
from shared.resources import Table
from shared.timing import Clock
from shared.uploads.record import Upload
from tests.support.memory_tables import MEMORY_TABLES
from tests.support.waiting import wait_for


class Backstage:
    def __init__(self, connection):
        self._connection = connection
        self._blobs = BlobServiceClient.from_connection_string(connection)
        self._rows = TableClient.from_connection_string(connection, Table.RECORDS)
        self._in_memory = MEMORY_TABLES.get(connection)
        self.table = self._in_memory.records if self._in_memory else TableGateway(self._rows)

    def blobs(self, container, upload=None):
        """The names in a container, with those that have only uncommitted blocks."""
        listed = self._blobs.get_container_client(container).list_blobs(
            upload and upload["id"], include=["uncommittedblobs", "snapshots"]
        )
        return [blob.name for blob in listed]

    def blob(self, container, name):
        return self._blobs.get_blob_client(container, name)

    def rows(self):
        """The whole table, by row key."""
        if self._in_memory:
            return self._in_memory.rows()
        return {entity["RowKey"]: entity for entity in self._rows.list_entities()}

    def record(self, upload):
        return Store(self.table, Upload, Clock()).get(upload["id"])

    def store_as_format_2(self, upload, **moderation):
        """Rewrites an approved picture's record as an earlier release left it, with only one hash."""
        self.wait_until_told(upload)
        record = self.record(upload)
        newer = {"evidence": True, "rulings": True, "verdict": True, "served": {"sha256"}}
        fields = record.model_dump(mode="json", exclude_none=True, exclude=newer)
        fields["moderation"] = {"by": "service", "views": {"checked": 1, "total": 1}, "coverage": "complete"}
        fields["moderation"] |= moderation
        values = record.to_values() | {"format": 2, "json00": json.dumps(fields)}
        newer_rows = {key for key in record.stored_index_keys if key.startswith("space-shared.")}
        values["indexes"] = " ".join(sorted(record.stored_index_keys - newer_rows))
        writes = [
            Write("upsert", Upload.row_key(record.id), values),
            *(Write("delete", key) for key in newer_rows),
        ]
        self.table.commit(keys.partition_of(record.id), writes)

    def wait_until_told(self, upload):
        """Until no event is owed, after which an audience that has heard nothing will hear nothing."""
        wait_for(lambda: not self.record(upload).outbox, "every event to be delivered")

    def running_jobs(self):
        return [keys.id_in(key) for key in self.rows() if key.startswith("due.") and ".job.wake." in key]

    def wait_for_jobs(self):
        """The first sweep starts one, and letting time pass would end its claim."""
        wait_for(lambda: not self.running_jobs(), "every job to end", timeout=60, interval=0.2)

    def queue(self, name):
        return QueueClient.from_connection_string(self._connection, name)

    def queue_length(self, name):
        return self.queue(name).get_queue_properties().approximate_message_count

    def take_messages(self, name):
        """Empties a queue of its visible messages, and gives their texts."""
        queue = self.queue(name)
        messages = list(queue.receive_messages())
        for message in messages:
            queue.delete_message(message)
        return [base64.b64decode(message.content).decode() for message in messages]

    def send_message(self, name, content):
        text = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.queue(name).send_message(base64.b64encode(text).decode())

    def let_pass(self, upload=None, **duration):
        """As if this `timedelta` had passed for one upload, or else for every record."""
        row_keys = [Upload.row_key(upload["id"])] if upload else self.rows()
        age_records(self.table, row_keys, timedelta(**duration))


class Gate:
    """Holds the first thread to call a method, just before the call, so that a test can act in between.

    With `every_thread`, it also holds those that come after.
    """

    def __init__(self, monkeypatch, owner, method, when=lambda *_: True, every_thread=False):
        self._reached, self._opened, self._passed = threading.Event(), threading.Event(), threading.Event()
        first = threading.Lock()
        real = getattr(owner, method)

        def held(*arguments, **keywords):
            if not (when(*arguments) and (every_thread or first.acquire(blocking=False))):
                return real(*arguments, **keywords)
            self._reached.set()
            self._opened.wait()
            try:
                return real(*arguments, **keywords)
            finally:
                self._passed.set()

        monkeypatch.setattr(owner, method, held)

    def wait_until_reached(self):
        assert self._reached.wait(30), "No thread reached the gate"

    def open(self):
        """Lets the thread go on, and waits for the end of its call."""
        self._opened.set()
        if self._reached.is_set():
            self._passed.wait(30)
