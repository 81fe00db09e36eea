"""Carrying out a moderator's decision."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shared.errors import Code, FileFault, Refusal, Unavailable
from shared.gateways.blobs import BlobMissing, Blobs
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.express import LONGEST_WAIT_SECONDS, SMALL_FILE_BYTES, wait_for_outcome
from shared.pipeline.extract import Extractor
from shared.pipeline.publish import NoSafeCopy, Publisher
from shared.pipeline.seal import Sealer
from shared.records.lease import ClaimLost, Lease
from shared.review import transitions
from shared.review.blocking import BlockList
from shared.review.transitions import Decision
from shared.uploads.cleanup import Cleanup
from shared.uploads.record import Status, Upload
from shared.uploads.served import served_sha256
from shared.uploads.store import UploadStore


@dataclass(frozen=True)
class Decisions:
    store: UploadStore
    blobs: Blobs
    sealer: Sealer
    extractor: Extractor
    publisher: Publisher
    block_list: BlockList
    cleanup: Cleanup

    def decide(self, upload: Upload, decision: Decision) -> Upload:
        """Apply a decision. When a rejection returns, every URL that was issued for the file is dead."""
        transitions.check(upload, decision)
        if decision.space is not None and decision.verdict == "approve" and not upload.served:
            self._refuse_if_rejected_by_site(upload)
        retention = self.cleanup.retention
        if decision.verdict != "approve":
            upload = self._reject(upload, decision)
        elif upload.status is Status.DELETED:
            upload = self._write(
                upload, lambda draft: transitions.close_deleted(draft, decision, self.store.clock.now())
            )
        elif served := upload.served:
            upload = self._write(
                upload,
                lambda draft: transitions.approve(draft, decision, served, retention, self.store.clock.now()),
            )
        elif (upload.size or 0) > SMALL_FILE_BYTES:
            upload = self._approve_for_worker(upload, decision)
        else:
            try:
                upload = self._approve_now(upload, decision)
            except HeavyWork:
                upload = self._approve_heavy_file(upload, decision)
        self.cleanup.withdraw(upload)
        self.block_list.apply_pending(upload)
        return upload

    def _write(self, upload: Upload, edit: Callable[[Upload], None]) -> Upload:
        return self.store.update(upload, edit).after

    def _reject(self, upload: Upload, decision: Decision) -> Upload:
        copy_sha256 = None
        if decision.verdict == "block" and upload.served:
            with suppress(BlobMissing):
                copy_sha256 = served_sha256(self.blobs, upload, upload.served)

        def reject(draft: Upload) -> None:
            if draft.original and copy_sha256:
                draft.original.copy_sha256 = copy_sha256
            transitions.reject(draft, decision, self.cleanup.retention, self.store.clock.now())

        return self._write(upload, reject)

    def _approve_for_worker(self, upload: Upload, decision: Decision) -> Upload:
        self._refuse_if_blocked(upload)
        return self._write(
            upload, lambda draft: transitions.approve_for_worker(draft, decision, self.store.clock.now())
        )

    def _approve_heavy_file(self, upload: Upload, decision: Decision) -> Upload:
        """Leave the copy to a worker, and wait a little, since a small file's is mostly quick to make."""
        deadline = self.store.clock.monotonic() + LONGEST_WAIT_SECONDS
        with self.store.watching(upload.id) as outcome:
            return wait_for_outcome(self.store, self._approve_for_worker(upload, decision), outcome, deadline)

    def _approve_now(self, upload: Upload, decision: Decision) -> Upload:
        lease = Lease(self.store, upload)

        def check_and_claim(draft: Upload) -> None:
            transitions.check(draft, decision)
            draft.claim_for(lease.token, self.store.clock.now())

        try:
            if not lease.acquire(check_and_claim):
                raise ClaimLost
            with self.cleanup.undoing_on_failure(lease), Attempt(lease) as attempt:
                original = self.sealer.open(attempt)
                extraction = self.extractor.extract(attempt, original)
                self._refuse_if_blocked(upload, extraction.result().sha256)
                copies = self.publisher.prepare(attempt, original, extraction)
                verdict = decision.verdict_on(attempt.upload)
                return self.publisher.publish(
                    copies, verdict, lambda draft: transitions.note(draft, decision, self.store.clock.now())
                )
        except ClaimLost:
            raise Refusal(
                Code.STALE_VERSION, "The upload was decided or changed at the same moment."
            ) from None
        except FileFault as fault:
            raise Refusal(Code.TOO_LARGE, fault.message) from None
        except NoSafeCopy:
            raise Unavailable("The sandbox", "it could not make the file's safe copy") from None

    def _refuse_if_rejected_by_site(self, upload: Upload) -> None:
        """A site moderator may have rejected another upload of these bytes since this one was held."""
        if any(self.block_list.decision_on(sha256).rejected for sha256 in upload.hashes):
            raise transitions.for_the_site()

    def _refuse_if_blocked(self, upload: Upload, copy_sha256: str | None = None) -> None:
        if self.block_list.entry_for(upload, copy_sha256):
            raise Refusal(Code.BLOCKLISTED, "These bytes are on the block list. Remove the entry first.")
