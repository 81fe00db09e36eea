"""Forwarding's way into the pipeline: the request creates the copy, claims it and makes it."""

from dataclasses import dataclass
from datetime import datetime

from shared.errors import Code, Refusal
from shared.pipeline.intake import FromIncoming
from shared.pipeline.pipeline import Pipeline
from shared.records import keys
from shared.records.lease import Lease
from shared.uploads import access, claims, names, transitions
from shared.uploads.access import Caller
from shared.uploads.evidence import Evidence
from shared.uploads.quota import AlreadyCreated
from shared.uploads.record import Upload
from shared.uploads.sections import Forward, Step
from shared.uploads.states import Place, Status
from shared.uploads.store import UploadStore
from shared.verdicts.lineages import Lineages

# A copy's record lists its ancestors, and a row has a size limit.
MOST_REMOVES = 1000


@dataclass(frozen=True)
class Forwarding:
    store: UploadStore
    lineages: Lineages
    pipeline: Pipeline

    def forward(self, caller: Caller, source_id: str, place: Place, idempotency_key: str | None) -> Upload:
        """Return a new upload of the caller's. It is still `processing` only if storage has failed."""
        request = Forward(ancestors=[])
        if idempotency_key:
            request.idempotency_key = keys.digest(idempotency_key)
            request.request_digest = keys.digest(repr((source_id, place.space, str(place.visibility))))
            # First, since a repeat is answered even if its source has gone since.
            if earlier := self.store.quota.created_with(caller.id, request.idempotency_key):
                return self._made_before(caller, earlier, request)
        source = access.visible(caller, self.lineages.current(source_id))
        access.require_membership(caller, place.space, place.visibility)
        source = self.store.update(source, _note_forward).after
        lease = Lease(self.store, self._new_copy(caller, source, place, request))
        try:
            lease.acquire(claims.claim, lease.record.work.wake)
        except AlreadyCreated as repeat:
            return self._made_before(caller, repeat.upload_id, request)
        self.pipeline.process(lease, FromIncoming(self.pipeline.blobs))
        return lease.record if lease.record.claim is None else self.store.get(lease.record.id) or lease.record

    def descending_from(self, source: Upload, request: Forward) -> Forward:
        """Return the request with the lineage of a new copy of this upload."""
        ancestors = [*source.ancestors, source.id]
        takedowns_seen = len(self.lineages.of(ancestors[0]).takedowns)
        return request.model_copy(update={"ancestors": ancestors, "takedowns_seen": takedowns_seen})

    def _new_copy(self, caller: Caller, source: Upload, place: Place, request: Forward) -> Upload:
        moment = self.store.clock.now()
        copy = Upload(
            id=keys.new_id(caller.id),
            version=1,
            status=Status.PROCESSING,
            owner=caller.id,
            space=place.space,
            visibility=place.visibility,
            name=name_of_copy(source),
            created_at=moment,
            updated_at=moment,
            step=Step(action="created", actor=caller.id),
            forward=self.descending_from(source, request),
            is_metered=caller.is_metered,
            quota_bytes=caller.quota_bytes,
            token_issued_at=caller.issued_at,
        )
        describe_copy(copy, source, moment)
        transitions.open_work(copy, moment)
        return copy

    def _made_before(self, caller: Caller, upload_id: str, request: Forward) -> Upload:
        upload = access.owned(caller, self.lineages.current(upload_id))
        if upload.forward is None or upload.forward.request_digest != request.request_digest:
            raise Refusal(Code.KEY_REUSED, "This Idempotency-Key was used before, with another request.")
        return upload


def name_of_copy(source: Upload) -> str:
    assert source.served
    return names.download_name(
        source.name or names.NAMELESS, source.served.content_type, source.served.extension
    )


def describe_copy(copy: Upload, source: Upload, _: datetime) -> None:
    """Give a copy what is known of it before it is made. The store charges the quota for its size."""
    assert source.served
    copy.size, copy.sha256 = source.served.size, source.served.sha256
    copy.evidence = Evidence(hashes=source.hashes)
    copy.variants, copy.keeps_metadata = source.variants, source.keeps_metadata


def _note_forward(source: Upload, _: datetime) -> None:
    """Note on the source that a takedown has copies to look for."""
    if source.served is None:
        raise transitions.wrong_status(source, "be forwarded")
    if len(source.ancestors) >= MOST_REMOVES:
        raise Refusal(
            Code.WRONG_STATUS, f"This file is a copy at {MOST_REMOVES} removes, which is the limit."
        )
    source.was_forwarded = True
