"""The store of uploads: each write carries its quota and history, and the winner sends the wake-up."""

from contextlib import AbstractContextManager, nullcontext

from shared import logs
from shared.errors import Unavailable
from shared.events.outbox import Destinations
from shared.gateways.queues import Queues, WakeUp
from shared.gateways.tables import TableGateway, Write
from shared.records.store import Change, Store
from shared.settings import Settings
from shared.threads import KeyedLocks
from shared.timing import now
from shared.uploads import claims
from shared.uploads.history import History
from shared.uploads.quota import Quota
from shared.uploads.record import Upload
from shared.uploads.side_effects import add_side_effects


class UploadStore(Store[Upload]):
    def __init__(
        self, table: TableGateway, queues: Queues, destinations: Destinations, settings: Settings
    ) -> None:
        super().__init__(table, Upload)
        self.quota = Quota(table, settings)
        self.history = History(table)
        self._queues = queues
        self._destinations = destinations
        self._owners = KeyedLocks()
        self.listeners += [_log, self._wake_worker]

    def wake_if_overdue(self, upload: Upload) -> None:
        """The sweep's duty."""
        self.update(upload, lambda draft: claims.wake_if_overdue(draft, now()))

    def _complete(self, change: Change[Upload]) -> None:
        add_side_effects(change.before, change.after, self._destinations, now())

    def _companions(self, change: Change[Upload]) -> list[Write]:
        writes = [self.quota.adjust(change.before, change.after)] if _changes_charge(change) else []
        return [*writes, self.history.append(change.after)] if _is_new_version(change) else writes

    def _turn(self, change: Change[Upload]) -> AbstractContextManager[None]:
        return self._owners.holding(change.after.owner) if _changes_charge(change) else nullcontext()

    def _wake_worker(self, change: Change[Upload]) -> None:
        upload, work = change.after, change.after.work
        earlier = (change.before.work.wake, change.before.work.reminders) if change.before else None
        if upload.awaits_worker and upload.claim is None and (work.wake, work.reminders) != earlier:
            delay = (work.not_before - now()).total_seconds() if work.not_before else 0
            try:
                self._queues.send(upload.queue, WakeUp(id=upload.id, wake=work.wake), delay_seconds=delay)
            except Unavailable as error:
                logs.warning("message.left_to_sweep", upload_id=upload.id, cause=error)


def _changes_charge(change: Change[Upload]) -> bool:
    return change.after.charge != (change.before.charge if change.before else 0)


def _is_new_version(change: Change[Upload]) -> bool:
    return change.before is None or change.before.version != change.after.version


def _log(change: Change[Upload]) -> None:
    upload = change.after
    if _is_new_version(change):
        logs.info(
            "upload.changed",
            upload_id=upload.id,
            version=upload.version,
            status=upload.status,
            action=upload.step.action,
            reason=upload.error.code if upload.error else upload.moderation and upload.moderation.reason,
        )
