"""The imports queue, whose messages wake either a link's upload or a whole document."""

from shared import logs
from shared.errors import Unavailable
from shared.gateways.queues import WakeUp
from shared.imports.batches import Batches
from shared.imports.record import Document
from shared.pipeline.worker import Worker
from shared.resources import Queue


class ImportMessages:
    def __init__(self, worker: Worker, batches: Batches) -> None:
        self._worker = worker
        self._batches = batches

    def handle_poison(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        if message and message.kind == Document.kind:
            # The batch is still open on the record, so the sweep queues it again.
            logs.warning("poison", queue=Queue.IMPORTS, document_id=message.id)
        else:
            self._worker.handle_poison(body)

    def handle(self, body: bytes) -> None:
        message = WakeUp.parse(body)
        if message and message.kind == Document.kind:
            try:
                self._batches.handle(message)
            except Unavailable as error:
                logs.warning("work.left_to_sweep", document_id=message.id, cause=error)
        elif message:
            self._worker.handle(body)
