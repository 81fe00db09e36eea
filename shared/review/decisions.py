"""Carrying out a moderator's decision, and an owner's appeal."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from shared.checks import blocklist
from shared.errors import Code, FileFault, Refusal, Unavailable
from shared.jobs.runner import Jobs
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.examination import DecodingStopped
from shared.pipeline.express import LONGEST_WAIT_SECONDS, SMALL_FILE_BYTES
from shared.pipeline.pipeline import Conclusion, Pipeline
from shared.records import keys
from shared.records.lease import ClaimLost, Lease
from shared.review import consequences, transitions
from shared.review.transitions import Decision
from shared.uploads.record import Upload
from shared.uploads.rulings import REPORTED
from shared.uploads.sections import Step
from shared.uploads.states import Status
from shared.uploads.transitions import ask_for_decoding
from shared.verdicts.applying import Prepared, Verdicts

# A few copies are taken down before the answer. The queue does the rest.
SECONDS_FOR_THE_JOB = 2
# Other uploads of blocked bytes can be read until the job reaches them, so a block waits longer.
SECONDS_FOR_A_BLOCK = 20


@dataclass(frozen=True)
class Decisions:
    verdicts: Verdicts
    pipeline: Pipeline
    jobs: Jobs

    def decide(self, upload: Upload, decision: Decision) -> Upload:
        """Apply a decision. When a rejection returns, its URLs are dead and no copy can be read."""
        store, job_id = self.verdicts.store, keys.new_id_beside(upload.id)

        def conclude(draft: Upload, prepared: Prepared | None, now: datetime) -> None:
            transitions.rule(draft, decision, now)
            self.verdicts.apply(draft, decision.step, now, prepared)
            _refuse_if_overruled(draft, decision)
            if decision.verdict == "block" and not draft.evidence.is_extracted:
                ask_for_decoding(draft, now)
            # Dismissing the case of a file that nobody can see approves no bytes.
            if not (decision.approves and draft.status is Status.DELETED):
                draft.companions.append(consequences.job_for(job_id, draft, decision, now))

        transitions.check(upload, decision)
        needs_copy = decision.approves and not upload.served and upload.status is not Status.DELETED
        is_small = (upload.size or 0) <= SMALL_FILE_BYTES
        published = self._publish_now(upload, decision, conclude) if needs_copy and is_small else None
        with store.watching(upload.id) as outcome:
            upload = published or self.verdicts.write(upload, lambda draft, now: conclude(draft, None, now))
            self.jobs.run_now(
                job_id, SECONDS_FOR_A_BLOCK if decision.verdict == "block" else SECONDS_FOR_THE_JOB
            )
            # A worker makes a heavy file's copy, which is mostly quick for a small one.
            if is_small and upload.awaits_outcome:
                return store.wait_for_worker(upload, outcome, store.clock.monotonic() + LONGEST_WAIT_SECONDS)
        return upload

    def appeal(self, upload: Upload, message: str) -> Upload:
        def edit(draft: Upload, now: datetime) -> None:
            draft.was_appealed_before = self.verdicts.store.is_appealed(draft.owner, str(draft.sha256))
            transitions.appeal(draft, message, now)
            self.verdicts.apply(draft, Step(action="appealed", actor=draft.owner, note=message), now)

        return self.verdicts.write(upload, edit)

    def _publish_now(self, upload: Upload, decision: Decision, conclude: Conclusion) -> Upload | None:
        """Make the served copy in the request, and approve the file. Return None if that is heavy work."""
        lease = Lease(self.verdicts.store, upload)

        def check_and_claim(draft: Upload, token: str, now: datetime) -> None:
            transitions.check(draft, decision)
            draft.claim_for(token, now)

        try:
            if not lease.acquire(check_and_claim):
                raise ClaimLost
            with (
                suppress(HeavyWork),
                self.verdicts.cleanup.undoing_on_failure(lease),
                Attempt(lease) as attempt,
            ):
                self.pipeline.decode_again(attempt, self.pipeline.sealer.open(attempt), conclude)
                return lease.record
        except ClaimLost:
            raise Refusal(
                Code.STALE_VERSION, "The upload was decided or changed at the same moment."
            ) from None
        except FileFault as fault:
            raise Refusal(Code.TOO_LARGE, fault.message) from None
        except DecodingStopped:
            raise Unavailable("The sandbox", "it could not make the file's safe copy") from None
        return None


def _refuse_if_overruled(draft: Upload, decision: Decision) -> None:
    """Refuse an approval that today's lists and rulings do not let stand."""
    verdict = draft.verdict
    if not (decision.approves and verdict) or draft.status is Status.DELETED:
        return
    if decision.space is not None and (verdict.is_for_the_site or verdict.reason == REPORTED):
        raise transitions.for_the_site()
    if verdict.reason == blocklist.NAME:
        raise Refusal(Code.BLOCKLISTED, "These bytes are on the block list. Remove the entry first.")
