"""A link to a file that Airlock already has, as in a pasted result, gets a copy for its new document.

The copy is forwarded, so it keeps its source's evidence and lineage. It is also a file of the document, so it
has that document's audience, and is deleted with it.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from shared.errors import Code, FaultCode, FileFault, Refusal
from shared.pipeline.attempt import Attempt
from shared.pipeline.forwarded_copy import ForwardedCopyMaker
from shared.pipeline.forwarding import MOST_REMOVES, Forwarding, describe_copy, name_of_copy
from shared.threads import in_parallel
from shared.uploads import access, transitions
from shared.uploads.access import Caller
from shared.uploads.record import Upload
from shared.uploads.sections import Forward
from shared.uploads.states import Status


@dataclass(frozen=True)
class CopySources:
    forwarding: Forwarding

    def available_to(self, caller: Caller, upload_ids: Collection[str]) -> dict[str, str]:
        """Return the uploads that the caller may copy, each with the name that its copy would have.

        Roles do not count, or a moderator who imports a user's text would publish any file that it names.
        """
        member = replace(caller, roles=frozenset())
        return {
            source.id: name_of_copy(source)
            for source in in_parallel(self.forwarding.lineages.current, upload_ids)
            if source
            and source.served
            and access.level_of(member, source)
            and len(source.ancestors) < MOST_REMOVES
        }

    def lineage_for_copy_of(self, source_id: str) -> Forward:
        """Note that an upload has a copy, and return where that comes from.

        If the source has gone since the PUT, the copy's worker finds that, and fails the link.
        """
        store, request = self.forwarding.store, Forward(ancestors=[source_id])
        if source := store.get(source_id):
            with suppress(Refusal):  # It has just been erased.
                return self.forwarding.descending_from(store.update(source, _note_copy).after, request)
        return request


@dataclass(frozen=True)
class DocumentCopyMaker(ForwardedCopyMaker):
    """Does for a document's copy what a request has already done for any other forward."""

    join_document: Callable[[Upload], object]

    def make(self, attempt: Attempt) -> None:
        self.join_document(attempt.upload)
        source = self.lineages.current(attempt.upload.ancestors[-1])
        if not (source and source.served and source.was_forwarded):
            raise FileFault(FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN)
        try:
            attempt.lease.write(describe_copy, source)
        except Refusal as refusal:
            code = FaultCode.SUSPENDED if refusal.code is Code.SUSPENDED else FaultCode.QUOTA_EXCEEDED
            raise FileFault(code, refusal.detail) from None
        super().make(attempt)


def _note_copy(source: Upload, _: datetime) -> None:
    """Note it even on a source that is down, which may be restored before the copy is made."""
    source.was_forwarded |= source.status is not Status.DELETED
