"""Makes a forwarded upload from its source's served copy and evidence, with no decoding and no paid call."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from shared.errors import FaultCode, FileFault
from shared.formats.kinds import kind_of
from shared.gateways.blobs import BlobMissing, Blobs
from shared.pipeline.attempt import Attempt
from shared.threads import Once
from shared.uploads import claims, paths, transitions
from shared.uploads.evidence import Extracts
from shared.uploads.record import Upload
from shared.uploads.sections import Original, Served, Step
from shared.uploads.states import Status
from shared.uploads.verdict import Verdict
from shared.uploads.views import ViewStore
from shared.verdicts.applying import Prepared, Verdicts
from shared.verdicts.lineages import Lineages

# Narrowing moves a served copy, so one can vanish while its file stays approved.
ATTEMPTS = 3


@dataclass(frozen=True)
class ForwardedCopyMaker:
    verdicts: Verdicts
    lineages: Lineages
    blobs: Blobs

    def make(self, attempt: Attempt) -> None:
        """Give a claimed copy its blobs, and the verdict that its source's evidence earns in its own place.

        A takedown never misses a copy that is being made. The copy is stored first, and only then checks that
        its source is still up.
        """
        for _ in range(ATTEMPTS):
            source = self.lineages.current(attempt.upload.ancestors[-1])
            if not (source and source.served and source.original):
                break
            with suppress(BlobMissing):
                return self._copy_from(attempt, source, source.original, source.served)
        raise FileFault(FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN)

    def _copy_from(self, attempt: Attempt, source: Upload, of_source: Original, served: Served) -> None:
        upload, generation, lookup = attempt.upload, attempt.lease.token, self.verdicts.lookup
        extracts = lookup.extracts.read(source)
        # The copy gets an original of its own, since it outlives its source and may be needed as evidence.
        self.blobs.copy(paths.served(source.id, served.generation), paths.original(upload.id, generation))
        is_picture = kind_of(served.content_type) == "image"
        original = Original(
            generation=generation,
            content_type=served.content_type,
            inline=served.inline and is_picture,
            has_views=not is_picture
            and ViewStore(self.blobs).copy(source.id, of_source.generation, upload.id, generation),
        )
        evidence = source.evidence.model_copy(
            update={"hashes": [each for each in source.hashes if each != served.sha256]}
        )
        evidence.is_extracted &= extracts is not None
        lookup.extracts.write(upload.id, generation, evidence, extracts or Extracts())
        own = served.model_copy(update={"generation": generation})
        copy_served = Once(partial(paths.copy_served, self.blobs, (source.id, served), (upload.id, own)))

        def write_blobs(draft: Upload, verdict: Verdict | None) -> None:
            if verdict and verdict.status is Status.APPROVED:
                copy_served()
                draft.served = own

        def record(draft: Upload, now: datetime) -> None:
            claims.seal(draft, original.model_copy(), served.size, str(served.sha256), now)
            draft.evidence, draft.rulings = evidence, source.rulings.model_copy(deep=True)
            transitions.end_work(draft)
            prepared = Prepared(partial(lookup.facts_of, extracts=extracts), write_blobs)
            self.verdicts.apply(draft, Step(action="copied"), now, prepared)

        attempt.lease.write(record)
