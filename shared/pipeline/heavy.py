"""The heavy queue's way into the pipeline: video, sound, archives and long documents."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from shared import logs, threads
from shared.errors import Busy, Unavailable
from shared.formats.sandbox.budget import Budget
from shared.formats.sandbox.pool import SLOTS_FOR_ONE_OWNER, for_a_while
from shared.gateways.queues import MESSAGES_AT_ONCE, WakeUp
from shared.pipeline.worker import Worker
from shared.timing import now
from shared.uploads import claims


class HeavyWorker:
    """Lets a few files in at a time, and one of each owner, before anything is claimed or downloaded."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self._turns = Budget(SLOTS_FOR_ONE_OWNER, share=1)
        # Most of these threads only wait. The host's own are left to other work.
        self._threads = ThreadPoolExecutor(MESSAGES_AT_ONCE, "heavy")

    async def handle(self, body: bytes) -> None:
        await asyncio.wrap_future(threads.start(self._threads, lambda: self._handle(body)))

    def _handle(self, body: bytes) -> None:
        if message := WakeUp.parse(body):
            try:
                self._process_in_turn(message, body)
            except Unavailable as error:
                logs.warning("work.left_to_sweep", upload_id=message.id, cause=error)

    def _process_in_turn(self, message: WakeUp, body: bytes) -> None:
        upload = self.worker.store.get(message.id)
        if not (upload and claims.can_claim(upload, message.wake, now())):
            return
        try:
            with self._turns.reserve(1, upload.owner, for_a_while(lambda: None, "no turn")):
                self.worker.handle(body)
        except Busy:
            # To the back of the queue, so that other owners' files and other instances get their chance.
            self.worker.queues.send(self.worker.queue, message)
