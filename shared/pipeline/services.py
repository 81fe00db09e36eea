"""The parts of this package, and their duties."""

from functools import partial

from shared.checks.cache import Cache
from shared.checks.rate_limit import Limiter, LiveLimiter
from shared.infrastructure import Infrastructure
from shared.pipeline.check import Checker
from shared.pipeline.express import Express
from shared.pipeline.extract import Extractor, limits_of
from shared.pipeline.forwarded_copy import ForwardedCopyMaker
from shared.pipeline.forwarding import Forwarding
from shared.pipeline.intake import FromIncoming
from shared.pipeline.pipeline import Pipeline
from shared.pipeline.seal import Sealer
from shared.pipeline.turns import QUEUED_FILES_FOR_ONE_OWNER, HeavyTurns, OwnerShares
from shared.pipeline.worker import Worker
from shared.readers.registry import configured_readers
from shared.readers.transcripts import Transcripts
from shared.records.record import Duty
from shared.resources import Queue
from shared.uploads.services import UploadServices
from shared.usage.meter import Meters
from shared.verdicts.services import VerdictServices


class PipelineServices:
    def __init__(
        self, base: Infrastructure, uploads: UploadServices, judging: VerdictServices, meters: Meters
    ) -> None:
        self._base, self._judging, self._meters, store = base, judging, meters, uploads.store
        transcripts = Transcripts(base.records, base.clock)
        self._readers = configured_readers(base.settings, base.gateways, transcripts)
        self._cache = Cache(base.records, base.clock)
        self.live = self.with_limiters(LiveLimiter)
        self.forwarding = Forwarding(store, judging.lineages, self.live)
        self.express = Express(store, base.blobs, uploads.transfers, self.live)
        worker = partial(
            Worker, intake=FromIncoming(base.blobs), pipeline=self.live, store=store, queues=base.queues
        )
        self.worker = worker(Queue.MODERATION, turns=OwnerShares(QUEUED_FILES_FOR_ONE_OWNER, base.clock))
        self.heavy = worker(Queue.HEAVY, turns=HeavyTurns())
        base.sweep.serve(self._cache.store, {Duty.EXPIRY: self._cache.store.remove})
        base.sweep.serve(transcripts.store, {Duty.EXPIRY: transcripts.store.remove})

    def with_limiters(self, limiter_type: type[Limiter]) -> Pipeline:
        """Build a pipeline whose calls to each service pass a limiter of this type."""
        base, settings, verdicts = self._base, self._base.settings, self._judging.verdicts
        limiter = partial(limiter_type, pacing=base.gateways.pacing, clock=base.clock)
        limits = limits_of(settings, wants_sound=any(reader.medium == "sound" for reader in self._readers))
        checker = Checker(
            {check: limiter(check.name) for check in self._judging.checks},
            {reader: limiter(reader.name) for reader in self._readers},
            verdicts.rules,
            self._cache,
            verdicts.lookup.block_index,
            base.blobs,
        )
        return Pipeline(
            Sealer(base.blobs, base.gateways.sandbox, limits),
            Extractor(base.blobs, base.gateways.sandbox, limits),
            checker,
            ForwardedCopyMaker(verdicts, self._judging.lineages, base.blobs),
            verdicts,
            base.blobs,
            self._meters,
        )
