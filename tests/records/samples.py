"""Saves a storage account as a JSON sample, and loads one."""

import base64
import json

from azure.data.tables import EdmType, EntityProperty, TableClient

from shared.resources import Container, Queue, Table
from tests.support.backstage import Backstage


def save(sample, backstage, **notes):
    """Write the rows, the committed blobs and the visible messages. The messages leave their queues."""
    rows = [
        {name: value.value if isinstance(value, EntityProperty) else value for name, value in row.items()}
        for row in backstage.rows().values()
    ]
    blobs = {
        f"{container}/{name}": base64.b64encode(blob.download_blob().readall()).decode()
        for container in Container
        for name in backstage.blobs(container)
        if (blob := backstage.blob(container, name)).exists()
    }
    messages = {queue: backstage.take_messages(queue) for queue in Queue}
    stored = notes | {"rows": rows, "blobs": blobs, "messages": messages}
    sample.write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def load(sample, storage):
    """Fill an empty account from a sample, and return the sample's JSON."""
    stored, backstage = json.loads(sample.read_text()), Backstage(storage)
    with TableClient.from_connection_string(storage, Table.RECORDS) as table:
        for row in stored["rows"]:
            wide = {name: EntityProperty(n, EdmType.INT64) for name, n in row.items() if isinstance(n, int)}
            table.create_entity(row | wide)
    for path, content in stored["blobs"].items():
        backstage.blob(*path.split("/", 1)).upload_blob(base64.b64decode(content))
    for queue, texts in stored.get("messages", {}).items():
        for text in texts:
            backstage.send_message(queue, text.encode())
    return stored


def formats_in(sample):
    return {row["format"] for row in json.loads(sample.read_text())["rows"]}
