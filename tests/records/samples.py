"""Saves a storage account as a JSON sample, and loads one."""

import base64
import json
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from azure.data.tables import EntityProperty

from shared.gateways.tables import MOST_ROWS_IN_TRANSACTION, Write
from shared.resources import Container, Queue
from tests.support.backstage import Backstage

MOMENT = re.compile(r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d")
LAST_CHANGE = re.compile(rf'updated_at\\":\\"({MOMENT.pattern})')
# A time in a row key, which counts up or down.
STAMP = re.compile(r"(?<=\.)(01|02|97|98)\d{15}(?=\.)")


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


def load(sample, storage, age=timedelta(hours=1)):
    """Fill an empty account from a sample, and return the sample's JSON."""
    stored, backstage = json.loads(aged(sample.read_text(), age)), Backstage(storage)
    writes = defaultdict(list)
    for row in map(dict, stored["rows"]):
        writes[row.pop("PartitionKey")].append(Write("create", row.pop("RowKey"), row))
    for partition, rows in writes.items():
        for start in range(0, len(rows), MOST_ROWS_IN_TRANSACTION):
            backstage.table.commit(partition, rows[start : start + MOST_ROWS_IN_TRANSACTION])
    for path, content in stored["blobs"].items():
        backstage.blob(*path.split("/", 1)).upload_blob(base64.b64decode(content))
    for queue, texts in stored.get("messages", {}).items():
        for text in texts:
            backstage.send_message(queue, text.encode())
    return stored


def aged(text, age):
    """Move every time in a sample, so that it has this age whenever the tests run."""
    saved_at = datetime.fromisoformat(max(LAST_CHANGE.findall(text))).replace(tzinfo=UTC)
    shift = datetime.now(UTC).replace(microsecond=0) - age - saved_at
    microseconds = shift // timedelta.resolution
    text = MOMENT.sub(lambda found: (datetime.fromisoformat(found[0]) + shift).isoformat(), text)
    return STAMP.sub(
        lambda found: f"{int(found[0]) + (microseconds if found[0][0] == '0' else -microseconds):017}", text
    )


def without_signed_urls(value):
    if isinstance(value, dict):
        fleeting = ("url", "thumbnail_url", "expires_at")
        return {name: without_signed_urls(item) for name, item in value.items() if name not in fleeting}
    return [without_signed_urls(item) for item in value] if isinstance(value, list) else value


def shared_part(now, then):
    """Return an answer without the fields that a later release has added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: shared_part(now[name], item) for name, item in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(shared_part, now, then))
    return now


def formats_in(sample):
    return {row["format"] for row in json.loads(sample.read_text())["rows"]}
