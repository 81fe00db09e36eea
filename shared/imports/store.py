"""The store of documents: a row, and for each revision of the text a blob that never changes.

The blob holds the manifest as JSON, and after that the payloads of its embedded files, in its order.
"""

import secrets
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain

from pydantic_core import to_json

from shared import logs
from shared.errors import Refusal
from shared.events.dispatcher import Dispatcher, Event, Transports
from shared.gateways.blobs import BlobChanged, BlobMissing, BlobPath, Blobs
from shared.gateways.tables import TableGateway
from shared.imports import embedded
from shared.imports.json_strings import tokens_in
from shared.imports.manifest import Manifest
from shared.imports.record import Document
from shared.records.store import Change, Store
from shared.resources import Container
from shared.settings import MIB
from shared.threads import KeyedLocks, in_parallel
from shared.timing import FUNCTION_TIMEOUT, Clock

# Every link's worker needs its manifest, and the queue brings one document's links together.
MANIFESTS_IN_MEMORY = 8
BLOCK_BYTES = 2 * MIB
_JSON = "application/json"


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
        self._readers = KeyedLocks()
        self.dispatcher = Dispatcher(self, compose_event, transports)

    def manifest(self, document: Document) -> Manifest:
        """Return the document's manifest. It is shared between threads, so it must not be changed."""
        if document.revision is None:
            return Manifest()
        try:
            with self._readers.holding(document.revision):
                return self._read(_path(document, document.revision), document.manifest_bytes)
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
        try:
            self._write_blob(_path(document, revision), content, manifest)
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

    def _write_blob(self, path: BlobPath, content: bytes, manifest: Manifest) -> None:
        if not manifest.embedded:
            self._blobs.write(path, content, _JSON)
            return
        block_ids: list[str] = []
        for block in _blocks(
            chain([content], (piece for _, piece in embedded.escaped_pieces(manifest.embedded)))
        ):
            block_ids.append(f"{len(block_ids):06}")
            self._blobs.stage_block(path, block_ids[-1], block)
        try:
            self._blobs.write_blocks(path, block_ids)
        except BlobChanged:
            raise Superseded from None  # An erasure has removed the blocks.

    def _read_blob(self, path: BlobPath, manifest_bytes: int) -> Manifest:
        read = partial(self._read_range, path)
        # The first release did not store the length.
        content = read(0, manifest_bytes) if manifest_bytes else b"".join(self._blobs.read(path))
        if not content.startswith(b'{"embedded":'):
            return _with_payloads_cut(content, read)
        manifest, start = Manifest.model_validate_json(content), len(content)
        for payload in manifest.embedded.values():
            payload.read, payload.start = read, start
            start += payload.size
        return manifest

    def _read_range(self, path: BlobPath, start: int, length: int) -> bytes:
        try:
            return self._blobs.read_range(path, start, length)
        except BlobMissing:
            raise Superseded from None


def _blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)


def _with_payloads_cut(content: bytes, read: embedded.Read) -> Manifest:
    """Open a manifest of format 1 or 2, which has its payloads in its text and in its entries."""
    spans = (
        span
        for key, start, end in filter(None, tokens_in(content))
        if key == b"markdown" or (key == b"url" and content[start : start + 5].lower() == b"data:")
        for span in embedded.payloads_in(content, start, end)
    )
    rest, payloads = embedded.cut(content, spans, (0, len(content)), read)
    return Manifest.model_validate_json(rest).model_copy(update={"embedded": payloads})


def _path(document: Document, revision: str) -> BlobPath:
    return BlobPath(Container.DOCUMENTS, f"{document.id}/{revision}")


def _log(change: Change[Document]) -> None:
    document = change.after
    if document.version != (change.before.version if change.before else 0):
        logs.info(
            "document.changed", document_id=document.id, version=document.version, status=document.status
        )
