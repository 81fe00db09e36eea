"""Applying today's words, lists and policies to stored files, as jobs that make no paid call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from pydantic import BaseModel

from shared.jobs.record import Job, JobKind
from shared.jobs.runner import Jobs
from shared.jobs.stages import Selection, Stage, wait_until
from shared.pipeline.early_lookup import FRESH_SECONDS
from shared.policy.decide import decide
from shared.policy.grounds import GRAVITY
from shared.records import keys
from shared.uploads import indexes
from shared.uploads.record import Upload
from shared.uploads.sections import Step
from shared.uploads.states import VERDICTS, Status
from shared.verdicts.applying import Verdicts
from shared.verdicts.lineages import Lineages

BLOCK_RESCAN_ID = keys.digest(JobKind.BLOCK_RESCAN)
# Blocks within this time share one pass. All that come later share the next.
BLOCKS_GATHERED_FOR = timedelta(seconds=5)
# A file that is being judged may go by rules that were read this long ago, so a pass waits for it.
STALE_RULES = timedelta(seconds=FRESH_SECONDS)
# A small site's dry run is over by the time of the answer.
SECONDS_IN_THE_REQUEST = 2
# A rescan is never urgent, and shares storage with new uploads.
FILES_AT_ONCE = 1


class Subject(BaseModel):
    space: str | None = None
    owner: str | None = None
    since: datetime | None = None
    dry_run: bool = False
    # Whether a space's moderator has asked, who has no say over its public files.
    is_for_space: bool = False
    # A block must never be the cause for which another file is shown, or charged for, again.
    only_tightens: bool = False

    def covers(self, upload: Upload) -> bool:
        space = upload.moderated_in if self.is_for_space else upload.place.posted_in
        return (
            upload.status in VERDICTS
            and upload.original is not None
            and not upload.rulings.is_rejected_by_site
            and self.space in (None, space)
            and self.owner in (None, upload.owner)
            and (self.since is None or upload.created_at >= self.since)
        )


def block_rescan(now: datetime) -> Job:
    job = Job.new(BLOCK_RESCAN_ID, JobKind.BLOCK_RESCAN, Subject(), now)
    job.has_receipt = True
    return job


@dataclass(frozen=True)
class Rescans:
    jobs: Jobs
    verdicts: Verdicts
    lineages: Lineages
    wait_for_lists: Callable[[], object]

    def start(self, subject: Subject, moderator: str) -> Job:
        now = self.jobs.store.clock.now()
        job = Job.new(keys.new_id(moderator), JobKind.RESCAN, subject, now, starter=moderator)
        return self.jobs.start(job, seconds_here=SECONDS_IN_THE_REQUEST)

    def apply_block_list(self) -> None:
        """Have every stored file matched against what is on the block list now."""
        self.jobs.start_or_repeat(block_rescan(self.jobs.store.clock.now()), shared_for=BLOCKS_GATHERED_FOR)

    def stages(self, job: Job) -> list[Stage]:
        subject, store = Subject.model_validate(job.subject), self.verdicts.store
        act = partial(self._would_change if subject.dry_run else self._rescan, subject)
        if subject.owner is not None:
            files = Selection.of(
                store, indexes.owned_by(subject.owner), act, keys.partitions_of(subject.owner)
            )
        elif subject.space is not None:
            files = Selection.of(store, indexes.naming_space(keys.digest(subject.space)), act)
        else:
            files = Selection.of_all(store, act)
        begins_at = job.created_at + (timedelta() if subject.dry_run else STALE_RULES)
        wait = partial(wait_until, begins_at, store.clock)
        return [wait, self.wait_for_lists, replace(files, at_once=FILES_AT_ONCE)]

    def block_stages(self, job: Job) -> list[Stage]:
        """Return the stages. They touch only what matches, since nobody has asked for a full rescan."""
        lookup, store, everything = self.verdicts.lookup, self.verdicts.store, Subject(only_tightens=True)

        def rescan_if_listed(upload: Upload) -> bool:
            is_listed = everything.covers(upload) and lookup.is_blocked_or_similar(upload)
            return is_listed and self._rescan(everything, upload)

        def select(after: str) -> Sequence[str]:
            lookup.block_index.refresh()
            return files.select(after)

        files = Selection.of_all(store, rescan_if_listed)
        wait = partial(wait_until, job.created_at + BLOCKS_GATHERED_FOR + STALE_RULES, store.clock)
        return [wait, replace(files, select=select, at_once=FILES_AT_ONCE)]

    def _rescan(self, subject: Subject, upload: Upload) -> bool:
        if not subject.covers(upload):
            return False
        upload = self.lineages.enforce(upload)
        return self.verdicts.write(upload, partial(self._judge, subject)).version != upload.version

    def _would_change(self, subject: Subject, upload: Upload) -> bool:
        self._judge(subject, draft := upload.model_copy(deep=True), self.jobs.store.clock.now())
        return draft.version != upload.version

    def _judge(self, subject: Subject, draft: Upload, now: datetime) -> None:
        if subject.covers(draft) and not (subject.only_tightens and self._may_loosen(draft)):
            self.verdicts.apply(draft, Step(action="rescanned"), now, if_changed=True)

    def _may_loosen(self, upload: Upload) -> bool:
        old, new = upload.verdict, decide(self.verdicts.lookup.facts_of(upload), self.verdicts.rules)
        if old is None or new is None:
            return upload.status is not Status.APPROVED
        return (
            GRAVITY[new.status] < GRAVITY[old.status] or GRAVITY[new.site_status] < GRAVITY[old.site_status]
        )
