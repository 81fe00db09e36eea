"""The job that follows an upgrade. It rewrites every older record, and extracts what it lacks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from shared.checks.hash_records import HashRecord
from shared.gateways.tables import Write, WriteConflict
from shared.imports.record import Document
from shared.infrastructure import Infrastructure
from shared.jobs.record import Job, JobKind
from shared.jobs.stages import KEYS_IN_ONE_ROUND, NotYet, Selection, Stage
from shared.migration.table import UpgradingTable
from shared.pipeline.intake import FromIncoming
from shared.pipeline.pipeline import Pipeline
from shared.records import keys
from shared.records.index import PageRequest
from shared.records.lease import Lease
from shared.records.record import FORMAT
from shared.resources import Queue
from shared.uploads import claims, indexes, transitions
from shared.uploads.record import Upload
from shared.uploads.states import VERDICTS

JOB_ID = f"{FORMAT:032x}"
# Old videos join the heavy queue only while it is this short, so that a new one never waits for long.
LONGEST_HEAVY_QUEUE = 4
SECONDS_BETWEEN_LOOKS = 2
_STAGES_THAT_LIST = 2


class Subject(BaseModel):
    format: int = FORMAT


class Migration:
    def __init__(self, base: Infrastructure, table: UpgradingTable, pipeline: Pipeline) -> None:
        self._jobs, self._queues, self._clock = base.jobs, base.queues, base.clock
        self._table, self._pipeline, self._uploads = table, pipeline, pipeline.verdicts.store
        self._is_started = self._has_listed_rows = False
        self.last_stages: list[Stage] = []
        """What other packages do once every file has its extracts."""
        base.jobs.serve(JobKind.MIGRATION, self._stages)
        # The duties that no record has any more. Reading the record turns each into a job.
        base.sweep.serve_task("erasure", "erase", partial(self._read, Job.kind))
        base.sweep.serve_task(HashRecord.kind, "copies", partial(self._read, HashRecord.kind))
        base.sweep.serve_task("scores", "expiry", self._remove_scores)

    def start(self) -> None:
        """Start the job, once for each account. An empty one stays empty, as a restore needs it to be."""
        if not self._is_started and (
            self._jobs.store.get(JOB_ID)
            or self._keys_after(Upload.kind, "")
            or self._keys_after(Document.kind, "")
        ):
            job = Job.new(JOB_ID, JobKind.MIGRATION, Subject(), self._clock.now())
            job.has_receipt = True
            self._jobs.start(job)
            self._is_started = True

    def wait_for_rows(self) -> None:
        """Raise `NotYet` until every upload and document is listed wherever this release looks for it."""
        if not self._are_rows_listed():
            raise NotYet(SECONDS_BETWEEN_LOOKS)

    def list_by_sharing(self, space: str, request: PageRequest) -> None:
        """Upgrade the older files that belong on this page. Each was shared when it was created."""
        if not self._are_rows_listed():
            self._uploads.page(indexes.in_space(space), replace(request, limit=2 * request.limit + 1))

    def _are_rows_listed(self) -> bool:
        if not self._has_listed_rows:
            self.start()
            if (job := self._jobs.store.get(JOB_ID)) is None:
                return True
            self._has_listed_rows = not job.is_running or job.progress.stage >= _STAGES_THAT_LIST
        return self._has_listed_rows

    def _stages(self, _: Job) -> list[Stage]:
        def over(kind: str, act: Callable[[str], bool] | None = None) -> Selection:
            return Selection(partial(self._keys_after, kind), act or partial(self._read, kind))

        return [
            over(Document.kind),
            over(Upload.kind),
            over(HashRecord.kind),
            over(Upload.kind, self._extract),
            *self.last_stages,
        ]

    def _keys_after(self, kind: str, cursor: str) -> list[str]:
        """Return the next keys of one kind of record. They are in order, as ids start with a partition."""
        # "/" sorts after the dot of any row that is kept beside a record, and before the next id.
        after = f"{cursor}/" if cursor else f"{kind}."
        for partition in keys.PARTITIONS:
            end = f"{kind}.{partition}{keys.END}"
            if after < end and (rows := self._table.stored.between(partition, after, end, KEYS_IN_ONE_ROUND)):
                return list(dict.fromkeys(f"{kind}.{row.key.split('.')[1]}" for row in rows))
        return []

    def _read(self, kind: str, record_id: str) -> bool:
        self._table.get(keys.partition_of(record_id), f"{kind}.{record_id}")
        return False

    def _remove_scores(self, record_id: str) -> None:
        """Remove a row of format 1's cache."""
        with suppress(WriteConflict):
            self._table.commit(keys.partition_of(record_id), [Write("delete", f"scores.{record_id}")])

    def _extract(self, upload_id: str) -> bool:
        """Decode a file that may be served again, with no paid call. Its verdict stays."""
        upload = self._uploads.get(upload_id)
        if not (upload and _lacks_extracts(upload)):
            return False
        if self._queues.length(Queue.HEAVY) >= LONGEST_HEAVY_QUEUE:
            raise NotYet(SECONDS_BETWEEN_LOOKS)

        def claim(draft: Upload, token: str, now: datetime) -> None:
            if _lacks_extracts(draft):
                transitions.ask_for_decoding(draft, now)
                claims.claim(draft, token, draft.work.wake, now)

        lease = Lease(self._uploads, upload)
        if is_claimed := lease.acquire(claim):
            # A failure is logged, and the queue then tries again. One bad file must not stop the job.
            with suppress(Exception):
                self._pipeline.process(lease, FromIncoming(self._pipeline.blobs))
        return is_claimed


def _lacks_extracts(upload: Upload) -> bool:
    is_kept = upload.status in VERDICTS and not upload.is_rejected_by_site
    return (
        is_kept and upload.original is not None and not (upload.evidence.is_extracted or upload.awaits_worker)
    )
