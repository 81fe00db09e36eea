"""Calls that send a file and wait for its verdict."""

import os
import time
from functools import partial
from typing import Unpack

import httpx

from airlock_client.calls.reading import ReadingCalls
from airlock_client.connection import segment, without_none
from airlock_client.models import OUTCOMES, UNFINISHED, Target, Upload, UploadOptions, UploadWithTarget
from airlock_client.parts import PartSender, ProgressHandler, Source, name_of, opened, sha256_of

DEFAULT_WAIT_SECONDS = 120
PARTS_AT_ONCE = 4


class SendingCalls(ReadingCalls):
    async def upload(
        self,
        source: Source,
        *,
        name: str | None = None,
        idempotency_key: str | None = None,
        on_progress: ProgressHandler | None = None,
        parallel: int = PARTS_AT_ONCE,
        wait: float = DEFAULT_WAIT_SECONDS,
        **options: Unpack[UploadOptions],
    ) -> Upload:
        """Send a file, and return the upload once it has an outcome, or as it stands after `wait` seconds.

        A second call with the same `idempotency_key` continues that upload, and sends only what is missing.
        """
        name = name or name_of(source)
        with opened(source) as file:
            if not options.get("sha256"):
                options["sha256"] = await self._connection.transport.call(partial(sha256_of, file))
            size = file.seek(0, os.SEEK_END)
            created = await self.create_upload(name, size, idempotency_key=idempotency_key, **options)
            await self.send_parts(created, file, on_progress=on_progress, parallel=parallel)
        return await self.complete(created, wait=wait)

    async def create_upload(
        self, name: str, size: int, *, idempotency_key: str | None = None, **options: Unpack[UploadOptions]
    ) -> UploadWithTarget:
        """Start an upload, or find the one that was started with this key."""
        body = without_none({"name": name, "size": size, **options})
        if created_at := options.get("created_at"):
            body["created_at"] = created_at.isoformat()
        return await self._create(UploadWithTarget, "/uploads", body, idempotency_key)

    async def send_parts(
        self,
        upload: UploadWithTarget,
        source: Source,
        *,
        on_progress: ProgressHandler | None = None,
        parallel: int = PARTS_AT_ONCE,
    ) -> None:
        """Send the parts that an unfinished upload lacks. Its URL is renewed if it expires."""
        if upload["status"] == "paused":
            upload = await self.resume(upload["id"])
        if upload["status"] in UNFINISHED:
            with opened(source) as file:
                await PartSender(self._connection, upload, file, on_progress).send(parallel)

    async def send_whole(self, target: Target, content: bytes) -> None:
        """Send a small file to its target in one request."""
        await self._connection.to_storage(
            partial(httpx.Request, "PUT", target["url"], content=content, headers=target["headers"])
        )

    async def complete(self, upload: Upload, *, wait: float = DEFAULT_WAIT_SECONDS) -> Upload:
        """Submit an upload whose bytes are sent, and wait for its outcome as `upload` does."""
        started, path = time.monotonic(), f"/uploads/{segment(upload['id'])}"
        if upload["status"] in UNFINISHED:
            upload = await self._ask(Upload, "POST", f"{path}/complete", wait=wait > 0)
        else:
            upload = await self.get_upload(upload["id"])
        return await self.wait_for_outcome(upload, wait - (time.monotonic() - started))

    async def wait_for_outcome(self, upload: Upload | str, seconds: float = DEFAULT_WAIT_SECONDS) -> Upload:
        """Return an upload, given it or its id, once it has an outcome or as it stands when time is up."""
        latest = await self.get_upload(upload) if isinstance(upload, str) else upload
        read = partial(self.get_upload, latest["id"])
        return await self._poll(latest, read, lambda each: each["status"] in OUTCOMES, seconds)

    async def pause(self, upload_id: str) -> Upload:
        """Mark an unfinished upload as paused, for the owner's other devices to see."""
        return await self._ask(Upload, "POST", f"/uploads/{segment(upload_id)}/pause")

    async def resume(self, upload_id: str) -> UploadWithTarget:
        """Return an unfinished upload with its missing parts and a fresh target, for `send_parts`."""
        return await self._ask(UploadWithTarget, "POST", f"/uploads/{segment(upload_id)}/resume")
