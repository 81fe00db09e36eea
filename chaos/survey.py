"""What is there when a run has settled. Storage is read with the bare SDKs, and none of the app's code."""

import asyncio
import hashlib
import json
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from azure.data.tables import TableClient
from azure.storage.blob import BlobProperties, BlobServiceClient

from chaos.ledger import Json
from chaos.people import Cast, Owner
from chaos.specimens import has_secret, mark_of

CONTAINERS = ("incoming", "originals", "served", "documents", "views")
READS_AT_ONCE = 8
FORMAT = 3


@dataclass(frozen=True)
class Blob:
    sha256: str
    mark: str
    has_secret: bool


@dataclass
class Survey:
    # By kind and id.
    records: dict[str, dict[str, Json]] = field(default_factory=lambda: defaultdict(dict))
    # By upload, oldest first.
    histories: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    # By upload: the rows of its reports, which are two for each.
    report_rows: Counter[str] = field(default_factory=Counter)
    # Bytes used, by the digest of the owner.
    quotas: dict[str, int] = field(default_factory=dict)
    # Likewise: when the owner's hour began, and the checks that are counted in it.
    hours: dict[str, tuple[int, int]] = field(default_factory=dict)
    # The length of each list, by its name.
    totals: Counter[str] = field(default_factory=Counter)
    # By `owner` or `space` and its digest: the `bytes` and `files` that it is said to store.
    stored: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    index_keys: list[str] = field(default_factory=list)
    # The keys of uploads and documents that are still in an earlier format. They are not among the records.
    unmigrated: list[str] = field(default_factory=list)
    # By container and name, with a slash between. None where it is not one of an upload's copies.
    blobs: dict[str, Blob | None] = field(default_factory=dict)

    # From the API. By owner and key: each document that was ever PUT, or None if it is not found.
    documents: dict[tuple[str, str], Json | None] = field(default_factory=dict)
    # The uploads whose permanent link gives a file.
    reachable: set[str] = field(default_factory=set)
    # The calls for pictures and texts that `GET /usage` counts.
    counted_calls: int = 0
    # The site's list.
    words: set[str] = field(default_factory=set)

    @property
    def uploads(self) -> dict[str, Json]:
        return self.records["upload"]

    def copy_of(self, upload: Json, kind: str) -> Blob | None:
        """`original` or `served`, if the record names one and it exists."""
        return self.blobs.get(blob_name(upload, kind)) if kind in upload else None


def blob_name(upload: Json, kind: str) -> str:
    held, container, name = {
        "original": ("original", "originals", "original"),
        "served": ("served", "served", "file"),
        "thumbnail": ("served", "served", "thumbnail"),
    }[kind]
    return f"{container}/{upload['id']}/{upload[held]['generation']}/{name}"


async def take_survey(cast: Cast) -> Survey:
    survey, connection = Survey(), cast.rig.storage_connection
    await asyncio.to_thread(_read_table, connection, survey)
    await asyncio.to_thread(_read_blobs, connection, survey)
    for owner, key in cast.rig.ledger.documents:
        answer = await Owner(cast.rig, owner).call("GET", f"/documents/{key}", refusals=[404])
        survey.documents[owner, key] = answer.json if answer.ok else None
    days = (await cast.moderators[0].call("GET", "/usage")).json["days"]
    survey.counted_calls = sum(day["calls"]["image"] + day["calls"]["text"] for day in days)
    survey.words = set((await cast.moderators[0].call("GET", "/words")).json["words"])
    unread = list(survey.uploads.values())

    async def follow_links() -> None:
        while unread:
            if await cast.moderators[0].download(upload := unread.pop()):
                survey.reachable.add(upload["id"])

    await asyncio.gather(*(follow_links() for _ in range(READS_AT_ONCE)))
    return survey


def _read_table(connection: str, survey: Survey) -> None:
    with TableClient.from_connection_string(connection, "records") as table:
        rows = sorted(table.list_entities(), key=lambda row: str(row["RowKey"]))
    for row in rows:
        kind, name, *rest = row["RowKey"].split(".")
        text = "".join(row[column] for column in sorted(row) if column.startswith("json"))
        if kind == "history":
            survey.histories[name].append(json.loads(text))
        elif kind == "report":
            survey.report_rows[name] += 1
        elif kind == "total":
            survey.totals[".".join([name, *rest])] += row["count"].value
        elif kind == "stored":
            survey.stored[f"{name}.{rest[0]}"].update(json.loads(text))
        elif kind in ("usage", "tally", "words"):
            continue
        elif kind == "quota":
            survey.quotas[name] = row["used"].value
            # The first release counted no checks, so its users' hour has not begun.
            if "hour_ends_at" in row and row["hour_ends_at"].value:
                survey.hours[name] = row["hour_ends_at"].value - 3600, row["checks"].value
        elif kind in ("upload", "document") and row["format"].value != FORMAT:
            survey.unmigrated.append(row["RowKey"])
        elif text:
            # A record that is kept beside another has its own kind last.
            survey.records[rest[-1] if rest else kind][name] = json.loads(text)
        else:
            survey.index_keys.append(row["RowKey"])


def _read_blobs(connection: str, survey: Survey) -> None:
    with BlobServiceClient.from_connection_string(connection) as service:

        def read(listed: BlobProperties) -> Blob | None:
            if listed.container not in ("originals", "served"):
                return None
            data = service.get_blob_client(listed.container, listed.name).download_blob().readall()
            return Blob(hashlib.sha256(data).hexdigest(), mark_of(data), has_secret(data))

        blobs = [
            blob
            for container in CONTAINERS
            for blob in service.get_container_client(container).list_blobs(include=["uncommittedblobs"])
        ]
        with ThreadPoolExecutor(READS_AT_ONCE) as readers:
            for listed, blob in zip(blobs, readers.map(read, blobs), strict=True):
                survey.blobs[f"{listed.container}/{listed.name}"] = blob
