"""The store of documents: a row, and for each revision of the text a blob that never changes."""

import secrets
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache

from pydantic_core import to_json

from shared import logs
from shared.errors import Refusal
from shared.events.dispatcher import Dispatcher, Event, Transports
from shared.gateways.blobs import BlobMissing, BlobPath, Blobs
from shared.gateways.tables import TableGateway
from shared.imports.manifest import Manifest
from shared.imports.record import Document
from shared.records.store import Change, Store
from shared.resources import Container
from shared.settings import MIB
from shared.threads import KeyedLocks, in_parallel
from shared.timing import FUNCTION_TIMEOUT, Clock

# Every link's worker needs its manifest, and the queue brings one document's links together.
MANIFESTS_IN_MEMORY = 8
# Only embedded files make a manifest larger than this, and only one of those is kept.
LARGE_MANIFEST_BYTES = 16 * MIB


class Superseded(Exception):
    """The document has a newer version than the one that was worked on."""


class DocumentStore(Store[Document]):
    def __init__(
        self,
        table: TableGateway,
        blobs: Blobs,
        transports: Transports,
        compose_event: Callable[[Document, str], Event],
        clock: Clock,
    ) -> None:
        super().__init__(table, Document, clock)
        self._blobs = blobs
        self._read = lru_cache(MANIFESTS_IN_MEMORY)(self._read_blob)
        self._read_large = lru_cache(1)(self._read_blob)
        self._readers = KeyedLocks()
        self.dispatcher = Dispatcher(self, compose_event, transports)

    def manifest(self, document: Document) -> Manifest:
        """Return the document's manifest. It is shared between threads, so it must not be changed."""
        if document.revision is None:
            return Manifest()
        read = self._read_large if document.manifest_bytes > LARGE_MANIFEST_BYTES else self._read
        try:
            with self._readers.holding(document.revision):
                return read(_path(document, document.revision))
        except BlobMissing:
            raise Superseded from None

    def update_same_version(
        self, document: Document, edit: Callable[[Document, datetime], object]
    ) -> Document:
        """Write an edit, or raise `Superseded` if the document has a newer version."""

        def edit_if_current(draft: Document, now: datetime) -> None:
            if draft.version != document.version:
                raise Superseded
            edit(draft, now)

        try:
            return self.update(document, edit_if_current).after
        except Refusal:
            raise Superseded from None  # Erased meanwhile.

    def revise(
        self, document: Document, manifest: Manifest, adopt: Callable[[Document, str, datetime], None]
    ) -> Document:
        """Store a manifest, and let `adopt` make that revision the document's.

        The row names the blob before it is written, so no crash leaves text that nothing would remove.
        """
        revision, content = secrets.token_hex(8), to_json(manifest)

        def announce(draft: Document, now: datetime) -> None:
            draft.loose_revisions[revision] = now + FUNCTION_TIMEOUT

        def switch(draft: Document, now: datetime) -> None:
            if draft.loose_revisions.pop(revision, None) is None:
                raise Superseded
            draft.manifest_bytes = len(content)
            adopt(draft, revision, now)

        document = self.update_same_version(document, announce)
        self._blobs.write(_path(document, revision), content, "application/json")
        try:
            return self.update_same_version(document, switch)
        except Superseded:
            self.remove_blobs(document, [revision])
            raise

    def remove_blobs(self, document: Document, revisions: Iterable[str]) -> None:
        in_parallel(self._blobs.delete, [_path(document, revision) for revision in revisions])

    def remove_loose(self, document: Document) -> None:
        """Remove the blobs of revisions that are no longer in use. The sweep calls this."""
        due = [
            revision for revision, moment in document.loose_revisions.items() if moment <= self.clock.now()
        ]
        self.remove_blobs(document, due)
        self.update(
            document, lambda draft, _: [draft.loose_revisions.pop(revision, None) for revision in due]
        )

    def _announce(self, change: Change[Document]) -> None:
        _log(change)
        self.dispatcher.send_new(change)

    def _read_blob(self, path: BlobPath) -> Manifest:
        content = bytearray()  # Joining the chunks would hold a large manifest twice.
        for chunk in self._blobs.read(path):
            content += chunk
        return Manifest.model_validate_json(content)


def _path(document: Document, revision: str) -> BlobPath:
    return BlobPath(Container.DOCUMENTS, f"{document.id}/{revision}")


def _log(change: Change[Document]) -> None:
    document = change.after
    if document.version != (change.before.version if change.before else 0):
        logs.info(
            "document.changed", document_id=document.id, version=document.version, status=document.status
        )
