"""The files that a caller sends with a document, in place of a server that they could be fetched from.

They go straight to storage, under their SHA-256, and wait there for the PUT that names them. So a document
never waits for its client, and a worker takes each file as it would take a download.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from shared.errors import FaultCode, FileFault
from shared.gateways.blobs import BlobPath, Blobs
from shared.gateways.tables import Write
from shared.imports.record import Document
from shared.imports.store import DocumentStore
from shared.records import keys
from shared.records.record import FORMAT, Duty, due_key
from shared.resources import Container
from shared.threads import in_parallel
from shared.uploads.responses import Target
from shared.uploads.targets import Targets

# From the end of the last SAS: time to send the PUT, or to run an interrupted command again.
KEPT_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class SentFiles:
    documents: DocumentStore
    blobs: Blobs
    issuer: Targets

    def waiting(self, document: Document) -> set[str]:
        """Return the hashes under which something has been sent."""
        return {path.name.rpartition("/")[2] for path in self.blobs.under(_path(document.id))}

    def targets(self, document: Document, hashes: Collection[str]) -> dict[str, Target]:
        """Return where to send each file, and keep those that are already there for as long as these."""
        expires_at = self.issuer.next_expiry()
        until = expires_at + KEPT_FOR

        def keep(draft: Document, _: datetime) -> None:
            draft.sent_files_kept_until = max(draft.sent_files_kept_until or until, until)

        self._plan_clearing(document.id, until)
        self.documents.update(document, keep)
        return {sha256: self.issuer.sign(_path(document.id, sha256), expires_at) for sha256 in hashes}

    def read(self, document_id: str, sha256: str, max_bytes: int) -> bytes:
        """Return a file's bytes, or raise `FileFault` if they are not the ones that were declared."""
        blob = self.blobs.peek(_path(document_id, sha256), max_bytes)
        if blob is None:
            raise FileFault(FaultCode.INVALID_BLOB, "The file was not sent. Import it again from its folder.")
        content = blob.content if blob.size else b""
        if content is None or hashlib.sha256(content).hexdigest() != sha256:
            raise FileFault(
                FaultCode.CHECKSUM_MISMATCH,
                "The bytes that were sent are not those declared. Import it again.",
            )
        return content

    def remove(self, document_id: str) -> None:
        in_parallel(self.blobs.delete, self.blobs.under(_path(document_id)))

    def clear(self, document_id: str) -> None:
        """Remove a document's sent files, unless they may still be needed. The sweep calls this."""
        document, now = self.documents.get(document_id), self.documents.clock.now()
        if document and document.sent_files_kept_until and document.sent_files_kept_until > now:
            return  # A later request has planned a clearing of its own.
        if document and document.batch:
            self._plan_clearing(document_id, now + KEPT_FOR)
        else:
            self.remove(document_id)

    def _plan_clearing(self, document_id: str, moment: datetime) -> None:
        """Add a task for the sweep. It has its own row, since a SAS can outlive its document's erasure."""
        row = Write("upsert", due_key(moment, Document.kind, Duty.CLEARING, document_id), {"format": FORMAT})
        self.documents.table.commit(keys.partition_of(document_id), [row])


def _path(document_id: str, sha256: str = "") -> BlobPath:
    return BlobPath(Container.DOCUMENTS, f"{document_id}/sent/{sha256}")
