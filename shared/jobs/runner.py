"""Runs jobs. Each kind is a list of stages, and a run goes on from the recorded stage and key."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from shared import logs
from shared.errors import Refusal, Unavailable
from shared.gateways.queues import Queues, WakeUp
from shared.gateways.tables import TableGateway
from shared.jobs.record import DEFERRED, GRACE, MOST_IDS_IN_SAMPLE, Job, JobKind, Progress
from shared.jobs.stages import Deferred, NotYet, Selection, Stage
from shared.records import index, keys
from shared.records.lease import ClaimLost, Lease
from shared.records.record import Duty
from shared.records.store import Store
from shared.resources import Queue
from shared.sweep import Sweep
from shared.threads import in_parallel
from shared.timing import Clock, back_off

# Then it goes to the back of the queue, so that no job waits for another to end.
SECONDS_FOR_ONE_RUN = 20
MOST_DEFERRED_JOBS_WOKEN = 1000
LONGEST_BACK_OFF_SECONDS = 300
# Each try has a new message, so a failing job never reaches the poison queue. These take four minutes.
FAILURES_BEFORE_AN_ALERT = 8


class Jobs:
    def __init__(self, table: TableGateway, queues: Queues, sweep: Sweep, clock: Clock) -> None:
        self.store = Store(table, Job, clock)
        self._queues, self._clock = queues, clock
        self._stages: dict[JobKind, Callable[[Job], Sequence[Stage]]] = {}
        sweep.serve(self.store, {Duty.WAKE: self._wake_if_overdue, Duty.EXPIRY: self._expire})

    def serve(self, action: JobKind, stages: Callable[[Job], Sequence[Stage]]) -> None:
        self._stages[action] = stages

    def start(self, job: Job, *, seconds_here: float = 0) -> Job:
        """Store a job, unless one with its id exists. It may run here first, and the queue does the rest."""
        change = self.store.insert(job)
        return self.launch(change.after, seconds_here) if change.written else change.after

    def start_or_repeat(
        self, job: Job, *, shared_for: timedelta = timedelta(), seconds_here: float = 0
    ) -> Job:
        """Start a job whose id may be in use. If that one is running, it makes one more pass.

        A job that waits at its start gives that time as `shared_for`, and requests within it share one pass.
        """

        def ask(draft: Job, now: datetime) -> None:
            if draft.etag and draft.is_running:
                draft.must_repeat |= now >= draft.created_at + shared_for
            else:
                draft.subject = job.subject
                draft.begin_again(now)

        change = self.store.update(self.store.get(job.id) or job, ask)
        is_new = change.before is None or not change.before.is_running
        return self.launch(change.after, seconds_here) if is_new else change.after

    def wake_deferred(self) -> None:
        def wake(draft: Job, now: datetime) -> None:
            if draft.is_deferred:
                draft.claim, draft.due_at, draft.wake = None, now + GRACE, draft.wake + 1

        for job in self.store.get_many(index.scan(self.store.table, DEFERRED, MOST_DEFERRED_JOBS_WOKEN)):
            self._send(self.store.update(job, wake).after)

    def run_now(self, job_id: str, seconds: float) -> None:
        """Run a job that a request has just stored, for about this long. The queue does the rest."""
        self._run(job_id, None, seconds)

    def handle(self, body: bytes) -> None:
        if message := WakeUp.parse(body):
            try:
                self._run(message.id, message.wake, SECONDS_FOR_ONE_RUN)
            except Unavailable as error:
                logs.warning("work.postponed", job_id=message.id, cause=error)

    def handle_poison(self, body: bytes) -> None:
        """Only log it. The job is still due, so the sweep wakes it."""
        message = WakeUp.parse(body)
        logs.warning("poison", queue=Queue.JOBS, job_id=message and message.id)

    def launch(self, job: Job, seconds_here: float = 0) -> Job:
        """Get a stored job going, and return it as it is after this many seconds of work."""
        logs.info("job.started", job_id=job.id, kind=job.action)
        if not seconds_here:
            self._send(job)
            return job
        try:
            self._run(job.id, job.wake, seconds_here)
            return self.store.get(job.id) or job
        except Unavailable as error:
            logs.warning("work.postponed", job_id=job.id, cause=error)
            return job

    def _run(self, job_id: str, wake: int | None, seconds: float) -> None:
        if (job := self.store.get(job_id)) is None:
            return
        lease = Lease(self.store, job)
        with suppress(Refusal):  # Another run has just completed it.
            lease.acquire(_claim, wake)
        if not lease.record.is_held_by(lease.token):
            return
        with suppress(ClaimLost):
            try:
                with lease.kept_alive():
                    self._advance(lease, self._clock.monotonic() + seconds)
            except NotYet as pause:
                delay = timedelta(seconds=pause.seconds)
                self._resume_after(lease, delay, failures=0, is_deferred=isinstance(pause, Deferred))
            except Exception:
                if job.failures >= FAILURES_BEFORE_AN_ALERT:
                    logs.warning("poison", queue=Queue.JOBS, job_id=job_id)
                delay = back_off(job.failures, first=1, longest=LONGEST_BACK_OFF_SECONDS)
                self._resume_after(lease, delay, failures=job.failures + 1)
                raise
            else:
                self._complete(lease)

    def _advance(self, lease: Lease[Job], deadline: float) -> None:
        stages, progress = self._stages[lease.record.action](lease.record), lease.record.progress.model_copy()

        def note_progress(draft: Job, _: datetime) -> None:
            draft.progress = progress.model_copy()

        try:
            while progress.stage < len(stages):
                stage = stages[progress.stage]
                if not isinstance(stage, Selection):
                    stage()
                    progress.stage += 1
                elif self._clock.monotonic() >= deadline:
                    raise NotYet(0)
                elif _do_round(stage, progress):
                    lease.write(note_progress)
        except NotYet:
            lease.write(note_progress)
            raise

    def _complete(self, lease: Lease[Job]) -> None:
        job = lease.record
        logs.info("job.completed", job_id=job.id, kind=job.action, changed=job.progress.changed)
        if not job.has_receipt:
            self.store.remove(job)
        elif lease.write(Job.complete).is_running:
            self._send(lease.record)

    def _expire(self, job: Job) -> None:
        if job.progress.sample:
            self.store.update(job, Job.drop_sample)
        else:
            self.store.remove(job)

    def _resume_after(
        self, lease: Lease[Job], delay: timedelta, failures: int, *, is_deferred: bool = False
    ) -> None:
        def release(draft: Job, now: datetime) -> None:
            draft.claim, draft.due_at, draft.failures = None, now + delay + GRACE, failures
            draft.wake, draft.is_deferred = draft.wake + 1, is_deferred

        self._send(lease.write(release), delay)

    def _wake_if_overdue(self, job: Job) -> None:
        def postpone(draft: Job, now: datetime) -> None:
            if draft.is_running and not draft.is_claimed(now):
                draft.claim, draft.due_at = None, now + GRACE

        self._send(self.store.update(job, postpone).after)

    def _send(self, job: Job, delay: timedelta = timedelta()) -> None:
        message = WakeUp(kind=Job.kind, id=job.id, wake=job.wake)
        try:
            self._queues.send(Queue.JOBS, message, delay_seconds=delay.total_seconds())
        except Unavailable as error:
            logs.warning("message.left_to_sweep", job_id=job.id, cause=error)


def _claim(job: Job, token: str, wake: int | None, now: datetime) -> None:
    """Claim a job. A request, which has no wake number, must not answer before the first stages are done."""
    if job.is_running and (wake is None or (wake == job.wake and not job.is_claimed(now))):
        job.claim_for(token, now)


def _do_round(stage: Selection, progress: Progress) -> bool:
    """Act on the next keys, and return whether there were any. If not, the pass is over."""
    found = stage.select(progress.cursor)
    if not found:
        progress.stage += not (stage.until_unchanged and progress.has_changed)
        progress.cursor, progress.has_changed = "", False
        return False
    ids = list(map(keys.id_in, found))
    results = in_parallel(stage.apply_to, ids, at_once=stage.at_once)
    changed = [each for each, is_changed in zip(ids, results, strict=True) if is_changed]
    progress.cursor, progress.has_changed = found[-1], progress.has_changed or bool(changed)
    progress.seen, progress.changed = progress.seen + len(ids), progress.changed + len(changed)
    progress.sample = [*progress.sample, *changed][:MOST_IDS_IN_SAMPLE]
    return True
