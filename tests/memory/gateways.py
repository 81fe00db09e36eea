"""All the in-memory gateways together. Several instances of the app can share them."""

from functools import partial

from shared.gateways.connections import Gateways
from tests.memory.blobs import MemoryBlobs
from tests.memory.calls import Calls
from tests.memory.centrifugo import MemoryCentrifugo
from tests.memory.clamd import MemoryClamd
from tests.memory.clock import ManualClock
from tests.memory.content_safety import MemoryContentSafety
from tests.memory.openai import MemoryModeration, MemoryTranscription
from tests.memory.origins import MemoryOrigins, MemoryWeb
from tests.memory.queues import MemoryQueues
from tests.memory.reading import MemoryReading
from tests.memory.runner import InlineRunner
from tests.memory.sandbox import MemorySandbox
from tests.memory.signing import MemorySigner
from tests.memory.tables import MemoryTable
from tests.memory.webhook import MemoryWebhook

OPTIONAL = ("centrifugo", "webhook", "content_safety", "moderation", "transcription", "clamd")


class MemoryGateways:
    def __init__(self, clock: ManualClock | None = None) -> None:
        self.clock = clock = clock or ManualClock()
        self.calls = calls = Calls()
        self.runner = InlineRunner(clock)
        self.blobs = MemoryBlobs(calls)
        self.signer = MemorySigner(calls, self.blobs, clock)
        self.queues = MemoryQueues(calls, clock)
        self.records = MemoryTable("records", calls, clock)
        self.pacing = MemoryTable("pacing", calls, clock)
        self.centrifugo = MemoryCentrifugo(calls, clock)
        self.webhook = MemoryWebhook(calls)
        self.content_safety = MemoryContentSafety(calls)
        self.moderation = MemoryModeration(calls)
        self.transcription = MemoryTranscription(calls)
        self.clamd = MemoryClamd(calls)
        self.web = MemoryWeb()
        self.origins = partial(MemoryOrigins, calls, self.web)
        self.sandbox = MemorySandbox(calls)
        self.reading = MemoryReading(calls)

    def connect(self, *optional: str) -> Gateways:
        """Return what `Services` takes, with those of the `OPTIONAL` services that are named."""
        return Gateways(
            blobs=self.blobs,
            signer=self.signer,
            queues=self.queues,
            records=self.records,
            pacing=self.pacing,
            origins=self.origins,
            sandbox=self.sandbox,
            reading=self.reading,
            **dict.fromkeys(OPTIONAL) | {name: getattr(self, name) for name in optional},
        )
