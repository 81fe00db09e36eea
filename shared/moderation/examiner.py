"""One attempt at a claimed upload: seal it, judge it, write its copies, and record the verdict."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from shared import threads
from shared.errors import FaultCode, FileFault, Refusal
from shared.formats.model import Coverage, ImageTooLarge, Rendition
from shared.gateways.blobs import Blobs
from shared.moderation import publishing
from shared.moderation.intake import Intake
from shared.moderation.judge import Judge
from shared.moderation.originals import Contents, Originals
from shared.moderation.policy import BLOCKED, Policy, Verdict
from shared.records.store import Change
from shared.review.blocking import Rulings
from shared.timing import now
from shared.uploads import claims
from shared.uploads.record import Original, Status, Step, Upload
from shared.uploads.store import UploadStore


@dataclass(frozen=True)
class Examiner:
    store: UploadStore
    blobs: Blobs
    originals: Originals
    rulings: Rulings
    judge: Judge
    policy: Policy
    retention: timedelta

    def examine(self, upload: Upload, token: str, intake: Intake) -> Change[Upload]:
        if upload.original is None:
            intake.take(upload, token)
        generation = upload.original.generation if upload.original else token
        with self.originals.open(upload, generation) as contents:
            if upload.original is None:
                upload = self._seal(upload, token, contents)
            ruling = self.rulings.on(contents.sha256)
            if ruling.blocked_at:
                return self.conclude(upload, token, BLOCKED)
            try:
                verdict, rendition = self._judge(upload, contents, rejected_before=ruling.rejected)
            except ImageTooLarge as error:
                raise FileFault(FaultCode.IMAGE_TOO_LARGE, str(error)) from None
        return self.conclude(upload, token, verdict, rendition)

    def conclude(
        self, upload: Upload, token: str, verdict: Verdict, rendition: Rendition | None = None
    ) -> Change[Upload]:
        served = preview = None
        if rendition:
            preview = publishing.keep_preview(self.blobs, upload, rendition, token)
            if verdict.status is Status.APPROVED:
                served = publishing.publish(self.blobs, upload, rendition, token)
        step = Step(action="published" if verdict.moderation.by == "moderator" else "judged")

        def record_verdict(draft: Upload) -> None:
            claims.require(draft, token)
            claims.conclude(
                draft,
                verdict.status,
                verdict.moderation,
                step,
                served=served,
                retention=self.retention,
                now=now(),
            )
            if draft.original and preview:
                draft.original.preview = preview

        return self.store.update(upload, record_verdict)

    def _seal(self, upload: Upload, token: str, contents: Contents) -> Upload:
        file_type = contents.file_type
        original = Original(generation=token, content_type=file_type.content_type, inline=file_type.inline)
        try:
            return self.store.update(
                upload, lambda draft: claims.seal(draft, original, size=contents.size, sha256=contents.sha256)
            ).after
        except Refusal as no_room:
            # Only an import is charged this late.
            raise FileFault(FaultCode.QUOTA_EXCEEDED, no_room.detail) from None

    def _judge(
        self, upload: Upload, contents: Contents, *, rejected_before: bool
    ) -> tuple[Verdict, Rendition]:
        if upload.moderation and upload.is_being_published:
            return Verdict(Status.APPROVED, upload.moderation), contents.extract().render()
        if contents.file_type.kind != "other":
            self.judge.lane.admit()
        extraction = contents.extract()
        inspection = extraction.view_set
        with ThreadPoolExecutor(1, "render") as aside:
            # The safe copy and the thumbnail are made while the service thinks.
            rendering = threads.start(aside, extraction.render)
            assessment = self.judge.assess(contents.sha256, inspection.views)
            coverage = Coverage.UNDECODABLE if assessment.is_incomplete else inspection.coverage
            verdict = self.policy.decide(
                assessment.findings, coverage, inspection.total, rejected_before=rejected_before
            )
            return verdict, rendering.result()
