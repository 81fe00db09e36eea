"""Remembers the Idempotency-Key of each unfinished upload, so that a later run continues it."""

import hashlib
import json
import uuid
from pathlib import Path

from airlock_client import Client
from airlock_client.models import UploadOptions, UploadWithTarget
from airlock_client.parts import name_of, sha256_of
from devkit.stack.state import cache_folder, write_private


class ResumableFile:
    def __init__(self, client: Client, path: Path, sharing: UploadOptions) -> None:
        self._client, self._name = client, name_of(path)
        with path.open("rb") as file:
            self._options: UploadOptions = {**sharing, "sha256": sha256_of(file)}
            self._size = file.tell()
        # A later run finds the key only if the name, the bytes and the sharing are the same.
        request = json.dumps({"name": self._name, "size": self._size, **self._options}, sort_keys=True)
        self._key_file = cache_folder() / "uploads" / hashlib.sha256(request.encode()).hexdigest()

    def begin(self) -> UploadWithTarget:
        """Create the upload, or find the one that was begun before."""
        resuming = self._key_file.exists()
        key = self._key_file.read_text().strip() if resuming else str(uuid.uuid4())
        if not resuming:
            self._key_file.parent.mkdir(parents=True, exist_ok=True)
            write_private(self._key_file, key)
        upload = self._client.create_upload(self._name, self._size, idempotency_key=key, **self._options)
        if resuming and upload["status"] in ("failed", "deleted"):
            self.forget()
            return self.begin()
        return upload

    def forget(self) -> None:
        """Make the same file a new upload from now on."""
        self._key_file.unlink(missing_ok=True)
