"""Writes the request for a table transaction, and reads its answer.

The SDK does both through the `email` package and a pool of threads, at five times the CPU time of the call
itself. `tests/records/test_table_batch.py` holds this module to the bytes that the SDK would send.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote
from uuid import uuid4
from wsgiref.handlers import format_date_time

from azure.core.rest import HttpRequest

Values = Mapping[str, str | int]

_JSON, _JSON_WITH_METADATA = "application/json", "application/json;odata=minimalmetadata"
_STATUS = re.compile(r"^HTTP/1\.1 (\d{3})", re.MULTILINE)
_ETAG = re.compile(r"^ETag: *([^\r\n]+)", re.MULTILINE | re.IGNORECASE)
_ERROR_CODE = re.compile(r'"code" *: *"(\w+)"')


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


class BatchFailed(Exception):
    def __init__(self, status: int, code: str) -> None:
        self.status, self.code = status, code


def batch_request(
    account_url: str, table: str, version: str, partition: str, writes: Sequence[Write]
) -> HttpRequest:
    batch, changeset, date = f"batch_{uuid4()}", f"changeset_{uuid4()}", format_date_time(time.time())
    versions = {"x-ms-version": version, "DataServiceVersion": "3.0"}
    lines = [f"--{batch}", f"Content-Type: multipart/mixed; boundary={changeset}", ""]
    for number, write in enumerate(writes):
        lines += [f"--{changeset}", "Content-Type: application/http", "Content-Transfer-Encoding: binary"]
        lines += [f"Content-ID: {number}", ""]
        lines += _operation(f"{account_url}/{table}", partition, write, versions, date)
    lines += [f"--{changeset}--", "", f"--{batch}--", ""]
    headers = versions | {
        "MaxDataServiceVersion": "3.0;NetFx",
        "Content-Type": f"multipart/mixed; boundary={batch}",
        "Accept": _JSON,
    }
    return HttpRequest("POST", f"{account_url}/$batch", headers=headers, content="\r\n".join(lines).encode())


def first_etag(status: int, answer: str, writes: int) -> str:
    """Return the new ETag of the first row. Raise `BatchFailed` unless every write is confirmed."""
    statuses = [int(each) for each in _STATUS.findall(answer)]
    failures = [each for each in (status, *statuses) if not 200 <= each < 300]
    if failures or len(statuses) != writes:
        code = _ERROR_CODE.search(answer)
        raise BatchFailed(failures[0] if failures else status, code[1] if code else "")
    etag = _ETAG.search(answer)
    return etag[1] if etag else ""


def _operation(
    table_url: str, partition: str, write: Write, versions: dict[str, str], date: str
) -> list[str]:
    """Return the lines of one write's own HTTP request."""
    row_url = f"{table_url}(PartitionKey='{_escaped(partition)}',RowKey='{_escaped(write.key)}')"
    method, url, accepted = {
        "create": ("POST", table_url, _JSON_WITH_METADATA),
        "delete": ("DELETE", row_url, _JSON_WITH_METADATA),
    }.get(write.action, ("PUT", row_url, _JSON))
    body = (
        ""
        if write.action == "delete"
        else _entity({"PartitionKey": partition, "RowKey": write.key, **write.values})
    )
    headers = {"Content-Type": _JSON, "Content-Length": str(len(body))} if body else {}
    headers |= versions | {"Accept": accepted}
    if write.action in ("update", "delete"):
        headers["If-Match"] = write.etag or "*"
    headers |= {"x-ms-date": date, "Date": date}
    return [f"{method} {url} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]


def _escaped(key: str) -> str:
    return quote(key.replace("'", "''"), safe="")


def _entity(values: Values) -> str:
    fields = {}
    for name, value in values.items():
        fields[name] = str(value)
        fields[f"{name}@odata.type"] = "Edm.Int64" if isinstance(value, int) else "Edm.String"
    return json.dumps(fields)
