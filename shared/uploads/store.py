"""The store of uploads. It says what is written with each change, and who is told of it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta

from shared import logs, threads
from shared.errors import Unavailable
from shared.events.dispatcher import Dispatcher, Event, Transports
from shared.gateways.queues import WakeUp
from shared.gateways.tables import TableGateway, Write
from shared.records import index, keys, tallies, totals
from shared.records.record import FORMAT, Duty, due_key
from shared.records.store import Change, Store
from shared.settings import Settings
from shared.threads import KeyedLocks
from shared.timing import Clock
from shared.uploads import claims, counts, indexes, preservation, restrictions
from shared.uploads.account_store import AccountStore
from shared.uploads.history import History
from shared.uploads.listings import counted_in
from shared.uploads.quota import Quota
from shared.uploads.record import Upload
from shared.uploads.reports import ReportRows
from shared.uploads.side_effects import add_side_effects, time_to_clear_incoming

# A message is sent a moment after the write that asks for it, and storage has a clock of its own.
SENDING_MARGIN = timedelta(seconds=5)
# The pause doubles after each read, so a request that waits for another instance reads six times at most.
FIRST_POLL_SECONDS = 0.25


class UploadStore(Store[Upload]):
    def __init__(
        self,
        table: TableGateway,
        transports: Transports,
        compose_event: Callable[[Upload, str], Event],
        settings: Settings,
        clock: Clock,
    ) -> None:
        super().__init__(table, Upload, clock)
        self.quota = Quota(table, settings, clock)
        self.accounts = AccountStore(table, self.quota, transports, clock)
        self.history = History(table)
        self.reports = ReportRows(table)
        self.dispatcher = Dispatcher(self, compose_event, transports)
        self._transports = transports
        self.outcome_listeners: list[Callable[[Upload], object]] = []
        self._picture, self._partitions = settings.prices.of_picture, KeyedLocks()
        self._watchers: dict[Future[Upload], str] = {}

    def wake_if_overdue(self, upload: Upload) -> None:
        """Make good a dead worker or a lost message. The sweep calls this."""
        self.update(upload, claims.wake_if_overdue, upload.claim is None and self._is_behind_backlog(upload))

    def is_appealed(self, owner: str, sha256: str) -> bool:
        """Return whether this owner has appealed an upload of these bytes."""
        prefix = indexes.appealed(owner, sha256)
        return bool(index.scan(self.table, prefix, 1, partitions=keys.partitions_of(owner)))

    @contextmanager
    def watching(self, upload_id: str) -> Iterator[Future[Upload]]:
        """Give a future for the end of the upload's work. It is set only if this instance writes that."""
        outcome: Future[Upload] = Future()
        self._watchers[outcome] = upload_id
        try:
            yield outcome
        finally:
            del self._watchers[outcome]

    def wait_for_worker(self, upload: Upload, outcome: Future[Upload], deadline: float) -> Upload:
        """Return the upload once its work has ended, in this instance or another, or at the deadline."""
        pause = FIRST_POLL_SECONDS
        while upload.is_ready_for_worker and (remaining := deadline - self.clock.monotonic()) > 0:
            if threads.runner.wait_for_any([outcome], min(pause, remaining)):
                break
            upload, pause = self.get(upload.id) or upload, 2 * pause
        return outcome.result() if outcome.done() else upload

    def _commit(self, change: Change[Upload]) -> None:
        before, upload = change.before, change.after
        # Writers of one quota row or one total take turns, or they would keep spoiling each other's ETag.
        with ExitStack() as turns:
            rows = self._quota_rows(before, upload, turns)
            add_side_effects(before, upload, self._transports.destinations, now := self.clock.now())
            rows += tallies.writes(counts.count(before, upload, self._picture, now), now)
            if added := totals.changes(counted_in(before), counted_in(upload)):
                turns.enter_context(self._partitions.holding(partition := keys.partition_of(upload.id)))
                rows += totals.writes(self.table, partition, added)
            rows += [self.history.append(upload)] if _is_new_version(change) else []
            rows += self.reports.append(upload)
            upload.reports.new = []
            if before and (moment := time_to_clear_incoming(before, upload, now)):
                key = due_key(moment, Upload.kind, Duty.CLEARING, upload.id)
                rows.append(Write("upsert", key, {"format": FORMAT}))
            self._write_rows(upload, rows)

    def _quota_rows(self, before: Upload | None, upload: Upload, turns: ExitStack) -> list[Write]:
        """Return the write of the owner's row, if this change needs one, and apply their legal hold."""
        at_risk = preservation.at_risk(before, upload) if before else []
        if not at_risk and upload.charge == (before.charge if before else 0):
            return []
        turns.enter_context(self.quota.allowances.turn(upload.owner))
        standing = self.quota.standing(upload.owner)
        if standing.account and standing.account.hold:
            upload.preserved += at_risk
        return [self.quota.adjust(standing, before, upload)]

    def _announce(self, change: Change[Upload]) -> None:
        if _is_new_version(change):
            _log(change.after)
        if change.before:
            restrictions.log_changes(change.before, change.after)
        self.dispatcher.send_new(change)
        self._wake_worker(change)
        if change.before and change.before.awaits_worker and not change.after.awaits_worker:
            self._announce_outcome(change.after)

    def _wake_worker(self, change: Change[Upload]) -> None:
        upload, work = change.after, change.after.work
        earlier = (change.before.work.wake, change.before.work.reminders) if change.before else None
        if upload.awaits_worker and upload.claim is None and (work.wake, work.reminders) != earlier:
            message = WakeUp(id=upload.id, wake=work.wake)
            delay = (work.not_before - self.clock.now()).total_seconds() if work.not_before else 0
            try:
                self._transports.queues.send(upload.queue, message, delay_seconds=delay)
            except Unavailable as error:
                logs.warning("message.left_to_sweep", upload_id=upload.id, cause=error)

    def _announce_outcome(self, upload: Upload) -> None:
        for outcome, upload_id in self._watchers.copy().items():
            if upload_id == upload.id:
                with suppress(InvalidStateError):
                    outcome.set_result(upload)
        for listener in self.outcome_listeners:
            listener(upload)

    def _is_behind_backlog(self, upload: Upload) -> bool:
        """Return whether the queue has yet to get past the place where the upload's message should be."""
        queued_at = upload.work.queued_at or upload.work.since
        head_sent_at = self._transports.queues.head_sent_at(upload.queue)
        return bool(queued_at and head_sent_at and head_sent_at <= queued_at + SENDING_MARGIN)


def _is_new_version(change: Change[Upload]) -> bool:
    return change.before is None or change.before.version != change.after.version


def _log(upload: Upload) -> None:
    logs.info(
        "upload.changed",
        upload_id=upload.id,
        version=upload.version,
        status=upload.status,
        action=upload.step.action,
        by=upload.verdict and upload.verdict.by,
        reason=upload.error.code if upload.error else upload.verdict and upload.verdict.reason,
    )
