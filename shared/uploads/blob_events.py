"""Watches `incoming`: submits what has arrived, expires what never will, and clears what is left over."""

from datetime import datetime, timedelta

from pydantic import BaseModel, Field, ValidationError

from shared import logs
from shared.errors import Unavailable
from shared.gateways.blobs import Blobs
from shared.resources import Container, Queue
from shared.settings import Settings
from shared.timing import patiently
from shared.uploads import paths, transitions
from shared.uploads.parts import read_parts
from shared.uploads.record import Upload
from shared.uploads.store import UploadStore


class _PoisonedBlob(BaseModel):
    container: str = Field(alias="ContainerName")
    name: str = Field(alias="BlobName", min_length=1)


class BlobEvents:
    def __init__(self, store: UploadStore, blobs: Blobs, settings: Settings) -> None:
        self._store = store
        self._blobs = blobs
        self._idle_limit = timedelta(seconds=settings.upload_expiry_seconds)

    def handle_event(self, blob_name: str) -> None:
        try:
            patiently(self._store.clock, lambda: self._on_blob(blob_name))
        except Unavailable as error:
            logs.warning("blob.left_to_sweep", upload_id=blob_name, cause=error)

    def handle_poison(self, body: bytes) -> None:
        try:
            blob = _PoisonedBlob.model_validate_json(body)
        except ValidationError:
            logs.warning("poison", queue=Queue.BLOB_POISON)
            return
        logs.warning("poison", queue=Queue.BLOB_POISON, upload_id=blob.name)
        if blob.container == Container.INCOMING:
            self.handle_event(blob.name)

    def check(self, upload: Upload) -> None:
        """Submit an upload whose blob event was lost, or expire one that is idle. The sweep calls this."""
        started, parts = self._store.clock.now(), read_parts(self._blobs, upload)

        def submit_or_expire(draft: Upload, _: datetime) -> None:
            if parts.blob:
                transitions.submit(draft, started)
            else:
                transitions.expire_if_idle(draft, parts.bytes_received, self._idle_limit, started)
            transitions.plan_check(draft, self._idle_limit, started)

        if not self._store.update(upload, submit_or_expire).after.needs_incoming:
            self.clear(upload.id)

    def clear(self, upload_id: str) -> None:
        """Remove whatever is in `incoming` for an upload that will never need it again."""
        self._blobs.delete(paths.incoming(upload_id))

    def _on_blob(self, blob_name: str) -> None:
        path = paths.incoming(blob_name)
        upload = self._store.get(blob_name)
        if upload is None or upload.transfer is None:
            logs.warning("blob.stray", name=blob_name)
            self._blobs.delete(path)
        elif upload.awaits_client:
            if self._blobs.facts(path):
                self._store.update(upload, transitions.submit)
        elif not upload.needs_incoming and upload.transfer.url_expires_at <= self._store.clock.now():
            # A PUT that began before its SAS expired can end after the last clearing.
            self._blobs.delete(path)
