"""The record of a document. Its text and its links are too large for a row, and are in a blob."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import ClassVar

from pydantic import Field

from shared.events.outbox import OWNER, SERVICE, Destinations, OutboxRecord
from shared.records import keys
from shared.records.lease import Claimable
from shared.records.record import Duty, Stored
from shared.uploads.states import Place, Visibility

# Long enough for a request that has just read the record to read the blob that it names.
REPLACED_BLOB_STAYS = timedelta(minutes=1)
# A batch whose expansion has not moved for this long may have lost its message.
EXPANSION_GRACE = timedelta(seconds=30)
# The first release stored no date, so its documents are listed last.
_UNDATED = datetime(2000, 1, 1, tzinfo=UTC)


class DocumentStatus(StrEnum):
    IMPORTING = "importing"
    COMPLETED = "completed"
    DELETED = "deleted"


class Options(Stored):
    """The fields of a PUT that hold until a later one changes them."""

    space: str | None = None
    visibility: Visibility = Visibility.PRIVATE
    remote: bool = False
    source_prefix: str | None = None
    base: str | None = None
    link_template: str | None = None
    keep_failed_links: bool = False

    @property
    def place(self) -> Place:
        return Place(self.space, self.visibility)


class SentFile(Stored):
    """A file that lies beside the document, and that its owner sends with it."""

    path: str
    size: int
    sha256: str


class Counts(Stored):
    total: int = 0
    pending: int = 0
    approved: int = 0
    review: int = 0
    rejected: int = 0
    failed: int = 0


class Batch(Stored):
    """The open work of the latest PUT."""

    since: datetime
    check_at: datetime
    # Whether the files that exist already have yet to be given the document's space and visibility.
    reshare: bool = False
    # How many of the manifest's `to_expand` have their uploads.
    released: int = 0
    # Whether every link has its upload, as this PUT wants it.
    expanded: bool = False


class Document(OutboxRecord, Claimable):
    """A claim on a document is the right to expand its batch into uploads."""

    kind: ClassVar[str] = "document"

    key: str
    title: str | None = None
    created_at: datetime | None = None
    options: Options = Options()
    # As they were at the last new version, which is what an event tells.
    counts: Counts = Counts()
    # These two are None before the first PUT and after a deletion.
    series: str | None = None
    revision: str | None = None
    # The length of the JSON with which the revision's blob starts.
    manifest_bytes: int = 0
    batch: Batch | None = None
    # Revisions whose blobs may exist but are not in use, and when to remove each.
    loose_revisions: dict[str, datetime] = Field(default_factory=dict)
    # Rises with each PUT that sets who may see the files. A file with a lower number has yet to follow.
    sharing_number: int = 0
    # The highest version of any of its files that was erased. A link that is imported again gets the same id,
    # so new files start above this, or a back end would take their events for old ones.
    erased_file_version: int = 0
    # The version that the latest edit made, and that edit's digest. An import's end also makes a version.
    edited_version: int | None = None
    edit_digest: str | None = None
    # Until when the files that were sent for it wait for a PUT.
    sent_files_kept_until: datetime | None = None
    # What the token of the latest change said. The document's new uploads take these over.
    is_metered: bool = False
    quota_bytes: int | None = None

    @property
    def status(self) -> DocumentStatus:
        if self.revision is None:
            return DocumentStatus.DELETED
        return DocumentStatus.IMPORTING if self.batch else DocumentStatus.COMPLETED

    def is_unedited_since(self, version: int) -> bool:
        """Return whether nobody has edited or deleted it since this version. 0 stands for no document."""
        if self.revision is None and version == 0:
            return True
        return (self.edited_version or self.version) <= version <= self.version

    def index_prefixes(self) -> Iterator[str]:
        yield documents_of(keys.digest(self.owner))
        if self.revision:
            yield f"{listed_for(self.owner)}{keys.newest_first(self.created_at or _UNDATED)}."
        if self.options.space is not None:
            yield documents_in(keys.digest(self.options.space))

    def duties(self) -> dict[Duty, datetime]:
        check_at = self.batch.check_at if self.batch else None
        moments = {
            Duty.BATCH: self.claim.until if self.claim else check_at,
            Duty.REVISIONS: min(self.loose_revisions.values(), default=None),
        }
        return super().duties() | {duty: moment for duty, moment in moments.items() if moment}

    def advance(
        self, revision: str | None, batch: Batch | None, destinations: Destinations, now: datetime
    ) -> None:
        """Make a new version, which ends any claim on the earlier one."""
        if self.revision:
            self.loose_revisions[self.revision] = now + REPLACED_BLOB_STAYS
        self.revision, self.batch, self.claim = revision, batch, None
        self.version += 1
        self.add_event(OWNER, destinations, now)
        # The webhook hears only of completions, and a coming one gets an entry of its own.
        self.outbox.pop(SERVICE, None)
        if self.status is DocumentStatus.COMPLETED:
            self.add_event(SERVICE, destinations, now)

    def delete(self, destinations: Destinations, now: datetime) -> None:
        """Delete the document. The record stays, so that the key's version never restarts."""
        if self.series:
            self.advance(None, None, destinations, now)
            self.series, self.options, self.counts = None, Options(), Counts()
            self.title = self.created_at = self.edited_version = self.edit_digest = None


def document_id(owner: str, key: str) -> str:
    """Return an id in the owner's partition, beside the document's files."""
    return keys.partition_of(keys.digest(owner)) + keys.digest(f"{key} {owner}")[1:]


def documents_of(owner_digest: str) -> str:
    return f"documents.{owner_digest}."


def listed_for(owner: str) -> str:
    """Return the prefix for an owner's list, which leaves out the deleted documents."""
    return f"documents-listed.{keys.digest(owner)}."


def documents_in(space_digest: str) -> str:
    return f"documents-in.{space_digest}."
