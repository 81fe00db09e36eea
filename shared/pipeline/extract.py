"""The extract step: have the sandbox turn a file into views to check and a rendition to serve."""

import hashlib
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from shared import logs, threads
from shared.errors import FaultCode, FileFault
from shared.formats.cleaning import ALWAYS_STRIPPED, without_decoding
from shared.formats.model import (
    MIB,
    Coverage,
    Extraction,
    ImageTooLarge,
    Limits,
    PictureHash,
    Rendition,
    StoredCopy,
    Undecodable,
    ViewSet,
)
from shared.formats.sandbox.failures import ChildKilled, JobStopped
from shared.formats.sandbox.messages import Confinement, FormatBug, Job
from shared.formats.sandbox.pool import Sandbox
from shared.gateways.blobs import BlobPath, Blobs
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.interest import Interest
from shared.pipeline.seal import SealedFile, is_for_heavy_queue
from shared.pipeline.stored_blobs import StoredBlobs
from shared.settings import Settings
from shared.threads import Once
from shared.uploads import paths
from shared.uploads.record import Upload, working_generation

T = TypeVar("T")

_ONLY_CLEANING, _CLEANING_SECONDS = f"{without_decoding.__module__}:{without_decoding.__name__}", 5 * 60


@dataclass(frozen=True)
class Rendered:
    rendition: Rendition
    failure: Undecodable | JobStopped | FormatBug | None = None
    """Why the job gave no rendition. The one above then stands for the file as it is, as an attachment."""
    sha256: str | None = None
    """The hash of the rendition's own bytes, if it has any."""
    content: bytes | Path | BlobPath | None = field(default=None, repr=False)
    """Where those bytes are, until the attempt ends."""

    @property
    def cause(self) -> str:
        """Say for people why it failed. A bug's message is a traceback, which is for the log."""
        if isinstance(self.failure, JobStopped):
            return self.failure.cause
        return str(self.failure) if isinstance(self.failure, Undecodable) else "an error stopped its decoding"


class SandboxJob:
    """One file's extraction. It starts when a result is first wanted, so no blocked file is decoded."""

    def __init__(
        self, sandbox: Sandbox, job: Job, attempt: Attempt, stored: StoredBlobs | None, *, fits_the_disk: bool
    ) -> None:
        self.rendered: Future[Rendered] = Future()
        self._sandbox, self._job, self._lease, self._stored = sandbox, job, attempt.lease, stored
        self._fits_the_disk, self._results_kept = fits_the_disk, ExitStack()
        # A moderator must be able to approve a file that has been held because its child was always killed.
        self._blames_a_kill = attempt.is_last or attempt.upload.evidence.coverage is Coverage.UNDECODABLE
        self._view_set: Future[ViewSet] = Future()
        self._hashes: Future[list[PictureHash]] = Future()
        self._undecodable = Extraction.undecodable(job.file_type)
        self._executor = threads.runner.pool(1, "extract")
        self._start = Once(lambda: threads.start(self._executor, self._run))
        self._interest = Interest(attempt.lease)

    def view_set(self) -> ViewSet:
        """Return the views as soon as they exist. The rendition is made while they are checked."""
        return self._early(self._view_set, self._undecodable.view_set)

    def hashes(self) -> list[PictureHash]:
        return self._early(self._hashes, [])

    def result(self) -> Rendered:
        if not self.rendered.done():
            self._start()
        return self.rendered.result()

    def finished(self) -> Rendered | None:
        """Return the result if there is one already."""
        return self.rendered.result() if self.rendered.done() and not self.rendered.exception() else None

    def close(self) -> None:
        """Stop the job if it is still running, and wait for whatever its end has set off."""
        self._interest.close()
        self._executor.shutdown()
        self._results_kept.close()

    def _early(self, part: Future[T], if_failed: T) -> T:
        """Wait for something that the job sends before its rendition."""
        self._start()
        threads.runner.wait_for_any([part, self.rendered])
        if part.done():
            return part.result()
        self.result()
        return if_failed

    def _run(self) -> None:
        try:
            rendered = self._render()
        except ImageTooLarge as error:
            self.rendered.set_exception(FileFault(FaultCode.IMAGE_TOO_LARGE, str(error)))
        except Exception as error:
            self.rendered.set_exception(error)
        else:
            self.rendered.set_result(rendered)

    def _render(self) -> Rendered:
        upload = self._lease.record
        try:
            rendition = self._in_sandbox(self._job, self._view_set.set_result, self._hashes.set_result)
        except (Undecodable, JobStopped, FormatBug) as failure:
            _log(failure, upload_id=upload.id, content_type=self._job.file_type.content_type)
            salvaged = failure.rendition if isinstance(failure, Undecodable) else self._only_cleaned(upload)
            return self._rendered(salvaged or self._undecodable.render(), failure)
        return self._rendered(rendition)

    def _only_cleaned(self, upload: Upload) -> Rendition | None:
        """Clean a photo or a recording that a moderator approves although its decoding was stopped."""
        if upload.awaits_outcome and not upload.awaits_checks and self._job.file_type.kind in ALWAYS_STRIPPED:
            job = replace(self._job, extractor=_ONLY_CLEANING, variants={}, longest_seconds=_CLEANING_SECONDS)
            with suppress(Undecodable, JobStopped, FormatBug):
                return self._in_sandbox(job, lambda _: None, lambda _: None)
        return None

    def _in_sandbox(
        self,
        job: Job,
        on_views: Callable[[ViewSet], object],
        on_hashes: Callable[[list[PictureHash]], object],
    ) -> Rendition:
        if not self._fits_the_disk:
            raise JobStopped(
                f"it and its copy need more than the {job.disk // MIB} MiB of an instance's disk"
            )
        _log_confinement(self._sandbox.confinement())
        owner, check_wanted = self._lease.record.owner, self._interest.check
        try:
            return self._sandbox.run(
                job, owner, on_views, check_wanted, on_hashes, self._stored, self._results_kept
            )
        except ChildKilled as kill:
            if self._blames_a_kill:
                raise JobStopped("its decoder was killed again and again") from kill
            raise

    def _rendered(
        self, rendition: Rendition, failure: Undecodable | JobStopped | FormatBug | None = None
    ) -> Rendered:
        content = rendition.content
        if not isinstance(content, StoredCopy):
            return Rendered(rendition, failure, _sha256(content) if content else None, content or None)
        assert self._stored
        sha256 = self._stored.finish(content.size, rendition.content_type)
        return Rendered(rendition, failure, sha256, self._stored.copy)


def _sha256(content: bytes | Path) -> str:
    with content.open("rb") if isinstance(content, Path) else BytesIO(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _log(failure: Exception, **subject: str) -> None:
    if isinstance(failure, FormatBug):
        logs.error("format.failed", traceback=failure, **subject)
    else:
        event = "sandbox.stopped" if isinstance(failure, JobStopped) else "format.undecodable"
        if isinstance(failure, Undecodable) and failure.detail:
            subject["detail"] = failure.detail
        logs.warning(event, cause=failure, **subject)


@cache
def _log_confinement(in_force: Confinement) -> None:
    """Say once which of the kernel's mechanisms confine the decoders."""
    mechanisms = {str(each.name).lower(): each in in_force for each in Confinement}
    if all(mechanisms.values()):
        logs.info("sandbox.confined", **mechanisms)
    else:
        logs.warning("sandbox.not_confined", **mechanisms)


def limits_of(settings: Settings, *, wants_sound: bool) -> Limits:
    return Limits(
        settings.max_image_pixels,
        settings.max_views,
        settings.max_document_views,
        settings.max_video_seconds,
        settings.max_video_views,
        wants_sound=wants_sound,
        max_jpeg_pixels=settings.max_jpeg_pixels,
    )


@dataclass(frozen=True)
class Extractor:
    blobs: Blobs
    sandbox: Sandbox
    limits: Limits

    def extract(self, attempt: Attempt, original: SealedFile) -> SandboxJob:
        """Prepare the file's job, or raise `HeavyWork`."""
        if is_for_heavy_queue(attempt, original.format, original.size):
            raise HeavyWork
        stored = None
        if original.format.stays_in_storage:
            attempt.wait_for_seal()
            copy = paths.working_copy(attempt.upload.id, working_generation(attempt.lease.token))
            stored = attempt.enter_context(
                closing(StoredBlobs(self.blobs, original.path, original.size, copy))
            )
        folder = None
        if original.format.is_streamed and not stored:
            folder = attempt.enter_context(self.sandbox.temporary_folder())
        job = Job(
            original.format.extractor,
            original.start,
            original.file_type,
            original.size,
            replace(self.limits, keeps_metadata=attempt.upload.keeps_metadata),
            folder,
            is_heavy=attempt.is_heavy,
            variants=attempt.upload.variants,
            is_stored=bool(stored),
            disk=self.sandbox.disk_for_one_job,
        )
        extraction = SandboxJob(self.sandbox, job, attempt, stored, fits_the_disk=original.fits_the_disk)
        return attempt.enter_context(closing(extraction))
