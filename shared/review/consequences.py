"""What a decision means beyond its own upload: for the same bytes, forwarded copies and the block list.

That is a job, which is stored in the same transaction as the decision, so it cannot be lost.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from shared.checks import blocklist
from shared.jobs.record import Job, JobKind
from shared.jobs.stages import NotYet, Selection, Stage
from shared.records import keys
from shared.review.blocking import SECONDS_BETWEEN_LOOKS, Block, BlockList
from shared.review.transitions import Decision
from shared.uploads import indexes
from shared.uploads.record import Upload
from shared.uploads.restrictions import CopiesTakedown, Precedent
from shared.uploads.rulings import Ruling
from shared.verdicts.applying import Verdicts
from shared.verdicts.lineages import Lineages, Takedown


class Subject(BaseModel):
    ruling: Ruling
    hashes: list[str]
    # Set for a space's ruling.
    space_digest: str | None = None
    # The upload whose forwarded copies are taken down, after its own ancestors.
    lineage: list[str] = []
    # What the owners of those copies are told.
    reason: str = "other"
    moderator: str | None = None
    block: Block | None = None
    # The upload, if a worker has yet to decode it. That may bring more hashes and objections to light.
    undecoded: str | None = None


def job_for(job_id: str, upload: Upload, decision: Decision, now: datetime) -> Job:
    rulings = upload.rulings
    ruling = rulings.rejection or (
        rulings.site_approval if decision.space is None else rulings.space_approval
    )
    assert ruling
    subject = Subject(ruling=ruling.as_precedent(), hashes=upload.hashes, moderator=decision.moderator)
    subject.undecoded = upload.id if upload.awaits_worker else None
    if decision.space is not None:
        subject.space_digest = keys.digest(decision.space)
    elif decision.verdict == "block":
        subject.block = Block(
            sha256=str(upload.sha256),
            upload_id=upload.id,
            moderator=decision.moderator,
            note=decision.note,
            at=now,
        )
        subject.lineage = upload.ancestors[:1] or ([upload.id] if upload.was_forwarded else [])
    elif decision.verdict == "reject" and upload.was_forwarded:
        subject.lineage, subject.reason = [*upload.ancestors, upload.id], decision.reason or "other"
    return Job.new(job_id, JobKind.DECISION, subject, now)


@dataclass(frozen=True)
class Consequences:
    verdicts: Verdicts
    lineages: Lineages
    block_list: BlockList

    def stages(self, job: Job) -> list[Stage]:
        """Return the stages. Those that bar every reader come first, since a request waits only for them."""
        subject = Subject.model_validate(job.subject)
        first: list[Stage] = [
            partial(self._note, subject.ruling, each, subject.space_digest) for each in subject.hashes
        ]
        later: list[Stage] = []
        if subject.block:
            first.insert(0, partial(self.block_list.add_file, subject.block, subject.hashes))
            later += self.block_list.takedown_stages(subject.block, job)
        if subject.lineage:
            told = (
                {"by": blocklist.NAME, "reason": blocklist.NAME}
                if subject.block
                else {"reason": subject.reason}
            )
            takedown = Takedown(
                source=subject.lineage[-1],
                ruling=subject.ruling.model_copy(update=told),
                moderator=subject.moderator,
            )
            first.append(partial(self._add_takedown, subject.lineage[0], takedown))
            prefix = indexes.forwarded_from(subject.lineage)
            later.insert(0, Selection.of(self.verdicts.store, prefix, self._take_down))
        return [*first, *later, partial(self._note_once_decoded, subject)]

    def _note_once_decoded(self, subject: Subject) -> None:
        if not (upload := self.verdicts.store.get(subject.undecoded or "")):
            return
        if upload.awaits_worker:
            raise NotYet(SECONDS_BETWEEN_LOOKS)
        ruling = next((each for each in upload.rulings.approvals if each.id == subject.ruling.id), None)
        for each in upload.hashes:
            self._note((ruling or subject.ruling).as_precedent(), each, subject.space_digest)

    def _note(self, ruling: Ruling, sha256: str, space_digest: str | None) -> None:
        self.verdicts.lookup.precedents.note(ruling, sha256, space_digest)
        Precedent(id=sha256, space=space_digest, at=ruling.at, approves=ruling.approves).log()

    def _add_takedown(self, first_id: str, takedown: Takedown) -> None:
        self.lineages.add(first_id, takedown)
        CopiesTakedown(id=takedown.source, at=takedown.ruling.at).log()

    def _take_down(self, copy: Upload) -> bool:
        return self.lineages.enforce(copy).version != copy.version
