"""The moderators' desk: the review list, and carrying out a decision."""

from dataclasses import dataclass

from shared.errors import Code, Refusal
from shared.formats.model import ImageTooLarge
from shared.gateways.blobs import Blobs
from shared.moderation import publishing
from shared.moderation.express import SMALL_FILE_BYTES
from shared.moderation.originals import Originals
from shared.records.index import Page, PageRequest
from shared.review import transitions
from shared.review.blocking import Rulings
from shared.review.transitions import Decision
from shared.timing import now
from shared.uploads import claims, indexes
from shared.uploads.claims import ClaimLost
from shared.uploads.cleanup import Cleanup
from shared.uploads.holding import holding_for_request
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore


@dataclass(frozen=True)
class Decisions:
    store: UploadStore
    blobs: Blobs
    originals: Originals
    rulings: Rulings
    cleanup: Cleanup

    def reviews(self, request: PageRequest) -> Page[Upload]:
        return self.store.page(indexes.REVIEWS, request)

    def decide(self, upload: Upload, decision: Decision) -> Upload:
        """When a rejection returns, every URL that was issued for the file is dead."""
        transitions.check(upload, decision)
        retention = self.cleanup.retention
        if decision.verdict != "approve":
            upload = self.store.update(
                upload, lambda draft: transitions.reject(draft, decision, retention, now())
            ).after
        elif served := upload.served:
            upload = self.store.update(
                upload, lambda draft: transitions.approve(draft, decision, served, retention, now())
            ).after
        elif (upload.size or 0) > SMALL_FILE_BYTES:
            self._refuse_if_blocked(upload)
            upload = self.store.update(
                upload, lambda draft: transitions.approve_for_worker(draft, decision, now())
            ).after
        else:
            upload = self._approve_now(upload, decision)
        self.cleanup.withdraw(upload)
        self.rulings.settle(upload)
        return upload

    def _approve_now(self, upload: Upload, decision: Decision) -> Upload:
        token = claims.new_token()

        def check_and_claim(draft: Upload) -> None:
            transitions.check(draft, decision)
            claims.seize(draft, token, now())

        upload = self.store.update(upload, check_and_claim).after
        try:
            with holding_for_request(self.store, self.cleanup, upload, token):
                self._refuse_if_blocked(upload)
                return self._publish(upload, decision, token)
        except ClaimLost:
            raise Refusal(
                Code.STALE_VERSION, "The upload was decided or changed at the same moment."
            ) from None
        except ImageTooLarge as error:
            raise Refusal(Code.TOO_LARGE, str(error)) from None

    def _publish(self, upload: Upload, decision: Decision, token: str) -> Upload:
        if upload.original is None:
            raise ClaimLost
        with self.originals.open(upload, upload.original.generation) as contents:
            rendition = contents.extract().render()
        served = publishing.publish(self.blobs, upload, rendition, token)

        def approve(draft: Upload) -> None:
            claims.require(draft, token)
            transitions.approve(draft, decision, served, self.cleanup.retention, now())

        return self.store.update(upload, approve).after

    def _refuse_if_blocked(self, upload: Upload) -> None:
        if upload.sha256 and self.rulings.on(upload.sha256).blocked_at:
            raise Refusal(Code.BLOCKLISTED, "These bytes are on the block list. Remove the entry first.")
