"""Taking down all of one owner's files with their forwarded copies, and undoing that. Each is a job.

It judges a person and not their bytes, so it notes nothing against any hash.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel

from shared.errors import FaultCode
from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import KEYS_IN_ONE_ROUND, Selection, Stage
from shared.records import index, keys
from shared.records.index import Page, PageRequest
from shared.records.store import Store
from shared.review.takedown_record import OwnerTakedown, takedowns_of
from shared.review.transitions import answers_reports_for_space
from shared.uploads import indexes, transitions
from shared.uploads.record import Upload
from shared.uploads.rulings import Ruling
from shared.uploads.sections import Step
from shared.verdicts.applying import Verdicts
from shared.verdicts.lineages import Lineages

# Most spammers' files are down by the time of the answer, even if the queue's worker has to start first.
SECONDS_IN_THE_REQUEST = 2
# The time of retention starts only when the job reaches a file.
TIME_FOR_THE_JOB = timedelta(days=1)
# One owner's writes take turns at their quota row, so more would only slow other users' requests.
OWN_FILES_AT_ONCE = 2
_LATEST = PageRequest(10)


class Subject(BaseModel):
    takedown: str
    # Who undoes it.
    moderator: str | None = None
    space: str | None = None


class Takedowns:
    def __init__(
        self, jobs: Jobs, verdicts: Verdicts, lineages: Lineages, wait_for_lists: Callable[[], object]
    ) -> None:
        self._jobs, self._verdicts, self._lineages, self._uploads = jobs, verdicts, lineages, verdicts.store
        self._clock, self._wait_for_lists = verdicts.store.clock, wait_for_lists
        self.store = Store(self._uploads.table, OwnerTakedown, self._clock)

    def page(self, owner: str, request: PageRequest) -> Page[OwnerTakedown]:
        return self.store.page(takedowns_of(keys.digest(owner)), request, keys.partitions_of(owner))

    def start(self, owner: str, **asked: object) -> Job:
        """Start a takedown. A repeat of one that stands runs it again, so that one undo takes back both."""
        now = self._clock.now()
        expires_at = now + self._verdicts.cleanup.retention + TIME_FOR_THE_JOB
        new = OwnerTakedown.model_validate(
            {"id": keys.new_id(owner), "owner": owner, "created_at": now, "expires_at": expires_at, **asked}
        )

        def keep_longer(draft: OwnerTakedown, _: datetime) -> None:
            draft.expires_at = expires_at

        earlier = filter(new.repeats, self.page(owner, _LATEST).items)
        takedown = self.store.update(next(earlier, new), keep_longer).after
        takedown.as_of(now).log()
        job = Job.new(
            takedown.id, JobKind.TAKEDOWN, Subject(takedown=takedown.id), now, starter=new.moderator
        )
        return self._jobs.start_or_repeat(job, seconds_here=SECONDS_IN_THE_REQUEST)

    def undo(self, takedown: OwnerTakedown, moderator: str, space: str | None) -> Job:
        subject = Subject(takedown=takedown.id, moderator=moderator, space=space)
        job = Job.new(
            keys.new_id_beside(takedown.id),
            JobKind.TAKEDOWN_UNDO,
            subject,
            self._clock.now(),
            starter=moderator,
        )

        def note_undone(draft: OwnerTakedown, _: datetime) -> None:
            draft.is_undone, draft.undo_job = True, job.id
            draft.companions.append(job)

        self.store.update(takedown, note_undone).after.as_of(job.created_at).log()
        return self._jobs.launch(job, SECONDS_IN_THE_REQUEST)

    def stages(self, job: Job) -> list[Stage]:
        """Return the stages. The owner's files go first, so that no new copy is made of them afterwards."""
        if (takedown := self.store.get(job.id)) is None:
            return []
        owner, own = takedown.owner, partial(self._take_down, takedown, is_copy=False)
        files = Selection.of(self._uploads, indexes.owned_by(owner), own, keys.partitions_of(owner))
        copies = partial(self._copies_after, takedown), partial(self._take_down_copy, takedown)
        return [
            replace(files, at_once=OWN_FILES_AT_ONCE),
            self._wait_for_lists,
            # A copy may be forwarded on before the job reaches it.
            Selection(*copies, until_unchanged=True),
        ]

    def undo_stages(self, job: Job) -> list[Stage]:
        subject = Subject.model_validate(job.subject)
        return [
            Selection.of(
                self._uploads, indexes.taken_down_by(subject.takedown), partial(self._restore, subject)
            )
        ]

    def _copies_after(self, takedown: OwnerTakedown, cursor: str) -> list[str]:
        """Return the next copies of the owner's files. Each key starts with the id of its source."""
        last_source, _, last_copy = cursor.partition(".")
        for source in self._sources_from(takedown, last_source):
            prefix = indexes.forwarded_from([*source.ancestors, source.id])
            after = last_copy if source.id == last_source else ""
            if found := index.scan(self._uploads.table, prefix, KEYS_IN_ONE_ROUND, after=after):
                return [f"{source.id}.{key}" for key in found]
        return []

    def _sources_from(self, takedown: OwnerTakedown, first_id: str) -> Iterator[Upload]:
        prefix, partitions = indexes.sources_of(takedown.owner), keys.partitions_of(takedown.owner)
        # Without its last digit, an id sorts just before itself.
        after = first_id[:-1]
        while found := index.scan(
            self._uploads.table, prefix, KEYS_IN_ONE_ROUND, after=after, partitions=partitions
        ):
            yield from (each for each in map(self._uploads.get, found) if each and takedown.names(each))
            after = found[-1]

    def _take_down_copy(self, takedown: OwnerTakedown, upload_id: str) -> bool:
        if (copy := self._uploads.get(upload_id)) is None:
            return False
        # The index may list more than the copies of one source.
        partition = keys.partition_of(takedown.id)
        sources = self._uploads.get_many(
            each for each in copy.ancestors if keys.partition_of(each) == partition
        )
        return any(map(takedown.names, sources)) and self._take_down(takedown, copy, is_copy=True)

    def _take_down(self, takedown: OwnerTakedown, upload: Upload, *, is_copy: bool) -> bool:
        space = takedown.space if takedown.is_for_space else None

        def take_down(draft: Upload, now: datetime) -> None:
            if not (takedown.reaches(draft) if is_copy else takedown.names(draft)):
                return
            if is_copy and draft.is_being_forwarded:
                transitions.fail(draft, FaultCode.SOURCE_WITHDRAWN, transitions.SOURCE_WITHDRAWN, now)
            elif takedown.rejects(draft):
                ruling = Ruling(
                    approves=False, scope="space" if space else "site", at=now, reason=takedown.reason
                )
                ruling.space = draft.place.posted_in
                ruling.message = takedown.message if draft.owner == takedown.owner else None
                transitions.rule_undoably(draft, ruling, takedown.id)
                if space and answers_reports_for_space(draft, takedown.moderator):
                    draft.reports.upheld = draft.reports.made
                self._verdicts.apply(
                    draft, Step(action="taken_down", actor=takedown.moderator, space=space), now
                )

        taken = upload if takedown.is_undone else self._verdicts.write(upload, take_down)
        # An undo never misses a file. It is noted before its job searches, and this looks after writing.
        if taken.rulings.undoable and (self.store.get(takedown.id) or takedown).is_undone:
            self._restore(Subject(takedown=takedown.id), taken)
        return taken.version != upload.version

    def _restore(self, subject: Subject, upload: Upload) -> bool:
        def restore(draft: Upload, now: datetime) -> None:
            if transitions.undo_ruling(draft, subject.takedown):
                step = Step(action="takedown_undone", actor=subject.moderator, space=subject.space)
                self._verdicts.apply(draft, step, now)

        upload = self._lineages.enforce(upload)
        return self._verdicts.write(upload, restore).version != upload.version
