"""Makes a forwarded upload from its source's served copy, with no decoding and no paid call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from shared.errors import FaultCode, FileFault
from shared.formats.kinds import kind_of
from shared.gateways.blobs import BlobMissing, Blobs
from shared.pipeline.attempt import Attempt
from shared.pipeline.placement import Placement, Placer
from shared.pipeline.publish import Publisher
from shared.resources import Container
from shared.threads import in_parallel
from shared.uploads import paths
from shared.uploads.moderation import Contents, Moderation
from shared.uploads.record import Status, Upload
from shared.uploads.sections import Original, Served, Step
from shared.uploads.served import copy_served
from shared.uploads.store import UploadStore
from shared.uploads.transitions import SOURCE_WITHDRAWN, Verdict
from shared.uploads.views import ViewStore

# Narrowing moves a served copy, so one can vanish while its file stays approved.
ATTEMPTS = 3


@dataclass(frozen=True)
class Copier:
    store: UploadStore
    blobs: Blobs
    placer: Placer
    publisher: Publisher

    def copy(self, attempt: Attempt) -> None:
        """Give a claimed copy its blobs, and the verdict that its source's findings earn in its own place.

        The source is read after the copy's index row is written, so a takedown is seen or finds the row.
        """
        for _ in range(ATTEMPTS):
            source = self.store.get(attempt.upload.ancestors[-1])
            if not (source and source.served and source.original):
                break
            try:
                return self._copy_from(attempt, source, source.original, source.served)
            except BlobMissing:
                continue
        raise FileFault(FaultCode.SOURCE_WITHDRAWN, SOURCE_WITHDRAWN)

    def _copy_from(self, attempt: Attempt, source: Upload, of_source: Original, served: Served) -> None:
        upload, generation = attempt.upload, attempt.lease.token
        placement = Placement(self.placer, attempt)
        # The copy gets an original of its own, since it outlives its source and may be needed as evidence.
        self.blobs.copy(paths.served(source.id, served.generation), paths.original(upload.id, generation))
        if kind_of(served.content_type) != "image":
            ViewStore(self.blobs).copy(source.id, of_source.generation, upload.id, generation)
        is_picture = served.inline and kind_of(served.content_type) == "image"
        original = Original(
            generation=generation, content_type=served.content_type, inline=is_picture, pdq=of_source.pdq
        )
        own = served.model_copy(update={"generation": generation})

        def publish(verdict: Verdict, also: Callable[[Upload], object]) -> None:
            def seal(draft: Upload) -> None:
                also(draft)
                draft.original = original

            is_approved = verdict.status is Status.APPROVED
            if is_approved:
                copy_served(self.blobs, (source.id, served), (upload.id, own))
            else:
                in_parallel(self.blobs.delete, paths.in_generation(upload, Container.SERVED, generation))
            self.publisher.record(attempt.lease, verdict, own if is_approved else None, seal)

        verdict = Verdict(Status.APPROVED, _inherited(source, served), Step(action="copied"))
        placement.publish(verdict, partial(self.placer.decoder.passages_of, source), publish)


def _inherited(source: Upload, served: Served) -> Moderation:
    moderation = (source.moderation or Moderation(by="policy")).model_copy(deep=True)
    moderation.contents = moderation.contents or Contents(kind=kind_of(served.content_type))
    return moderation
