"""The client's side of an upload: create, progress, pause, resume and complete."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from shared.errors import Code, Refusal, Unavailable
from shared.events import channels
from shared.events.dispatcher import Event
from shared.events.outbox import OWNER
from shared.gateways.blobs import Blobs
from shared.gateways.centrifugo import Centrifugo
from shared.records import keys
from shared.settings import Settings
from shared.sizes import VariantSize
from shared.uploads import access, names, paths, responses, transitions
from shared.uploads.access import Caller, Role
from shared.uploads.parts import Parts, block_id, part_size_for, read_parts
from shared.uploads.presenter import progress
from shared.uploads.quota import AlreadyCreated
from shared.uploads.record import Upload
from shared.uploads.sections import Step, Transfer
from shared.uploads.states import Status, Visibility
from shared.uploads.store import UploadStore
from shared.uploads.targets import Targets

MOST_MISSING_PARTS_NAMED = 10


@dataclass(frozen=True)
class Declaration:
    """What a client says about the file that it is about to send."""

    name: str
    size: int
    sha256: str | None
    md5: str | None
    space: str | None
    visibility: Visibility | None
    metadata: dict[str, Any] | None
    variants: list[str] | None
    discard_after: int | None
    keep_metadata: bool
    # These three are for an admin who moves old files in.
    owner: str | None
    created_at: datetime | None
    trusted: bool
    # A digest of the whole request, to tell a repeat from a reused key.
    digest: str


class Transfers:
    def __init__(
        self,
        store: UploadStore,
        blobs: Blobs,
        targets: Targets,
        centrifugo: Centrifugo | None,
        warm_sandbox: Callable[[], None],
        settings: Settings,
    ) -> None:
        self._store = store
        self._blobs = blobs
        self._targets = targets
        self._centrifugo = centrifugo
        self._warm_sandbox = warm_sandbox
        self._settings = settings
        self._idle_limit = timedelta(seconds=settings.upload_expiry_seconds)

    def create(
        self, caller: Caller, file: Declaration, idempotency_key: str | None
    ) -> tuple[Upload, Parts, responses.Target]:
        visibility = access.choose_visibility(file.space, file.visibility)
        access.require_membership(caller, file.space, visibility)
        if file.owner or file.created_at or file.trusted:
            caller.require_role(Role.ADMIN)
        self._check_size(file.size)
        moment, expires_at = self._store.clock.now(), self._targets.next_expiry()
        owner = file.owner or caller.id
        upload = Upload(
            id=keys.new_id(owner),
            version=1,
            owner=owner,
            space=file.space,
            visibility=visibility,
            name=names.safe_name(file.name),
            size=file.size,
            metadata=file.metadata,
            created_at=file.created_at or moment,
            updated_at=moment,
            shared_at=file.created_at,
            step=Step(action="created", actor=caller.id, note="trusted" if file.trusted else None),
            variants=self._sizes_of(file.variants or []),
            keeps_metadata=file.keep_metadata,
            discard_at=moment + timedelta(seconds=file.discard_after) if file.discard_after else None,
            is_metered=caller.is_metered,
            quota_bytes=caller.quota_bytes if owner == caller.id else None,
            is_trusted=file.trusted,
            token_issued_at=caller.issued_at,
            transfer=Transfer(
                part_size=part_size_for(file.size),
                declared_sha256=file.sha256,
                declared_md5=file.md5,
                idempotency_key=keys.digest(idempotency_key) if idempotency_key else None,
                request_digest=file.digest if idempotency_key else None,
                url_expires_at=expires_at,
                active_at=moment,
                sender=None if owner == caller.id else caller.id,
            ),
        )
        transitions.plan_check(upload, self._idle_limit, moment)
        try:
            upload = self._store.insert(upload).after
        except AlreadyCreated as repeat:
            return self._create_again(access.being_sent_by(caller, self._store.get(repeat.upload_id)), file)
        # The children then load their decoders and models while the bytes are on their way.
        self._warm_sandbox()
        return upload, Parts.among(upload, {}), self._target(upload, expires_at)

    def note_progress(self, upload: Upload) -> tuple[Upload, Parts]:
        def edit(draft: Upload, now: datetime) -> None:
            transitions.set_transfer_status(draft, Status.UPLOADING, "started", now)
            # Rarely, so that reporting each part costs no write.
            if draft.transfer and now - draft.transfer.active_at > self._idle_limit / 4:
                draft.transfer.active_at = now

        upload = self._store.update(upload, edit).after
        parts = read_parts(self._blobs, upload)
        self._push_progress(upload, parts)
        return upload, parts

    def pause(self, upload: Upload) -> Upload:
        return self._store.update(upload, transitions.set_transfer_status, Status.PAUSED, "paused").after

    def resume(self, upload: Upload) -> tuple[Upload, responses.Target]:
        expires_at = self._targets.next_expiry()

        def edit(draft: Upload, now: datetime) -> None:
            transitions.set_transfer_status(draft, Status.UPLOADING, "resumed", now)
            transitions.issue_url(draft, expires_at, self._idle_limit, now)

        upload = self._store.update(upload, edit).after
        return upload, self._target(upload, expires_at)

    def commit(self, upload: Upload, *, blob_exists: bool = False) -> Upload:
        """Make sure that the blob exists, if the upload still waits for it. The caller then submits it."""
        if not upload.awaits_client:
            transitions.check_completable(upload)
            return upload
        if blob_exists or (parts := read_parts(self._blobs, upload)).blob:
            return upload
        path, block_ids = paths.incoming(upload.id), [block_id(part) for part in range(parts.count)]
        if (not parts.missing and self._blobs.commit_blocks(path, block_ids)) or self._blobs.facts(path):
            return upload
        # A racing `complete` may have committed the parts, and its worker removed the blob.
        latest = self._store.get(upload.id)
        if latest and not latest.awaits_client:
            return self.commit(latest)
        named = ", ".join(map(str, parts.missing[:MOST_MISSING_PARTS_NAMED]))
        raise Refusal(
            Code.PARTS_MISSING,
            f"{len(parts.missing)} of {parts.count} parts are missing or of the wrong length: {named}.",
        )

    def submit(self, upload: Upload) -> Upload:
        return self._store.update(upload, transitions.complete).after

    def _sizes_of(self, names: list[str]) -> dict[str, VariantSize]:
        known = self._settings.image_variants
        if not known.keys() >= set(names):
            raise Refusal(Code.INVALID_REQUEST, f"variants: choose from {', '.join(known)}.")
        return {name: known[name] for name in names}

    def _check_size(self, size: int) -> None:
        if size == 0:
            raise Refusal(Code.EMPTY_FILE, "The file has no bytes.")
        if size > (limit := self._settings.max_upload_bytes):
            raise Refusal(Code.TOO_LARGE, f"The file has {size} bytes, and the limit is {limit}.")

    def _create_again(self, upload: Upload, file: Declaration) -> tuple[Upload, Parts, responses.Target]:
        if upload.transfer is None or upload.transfer.request_digest != file.digest:
            raise Refusal(Code.KEY_REUSED, "This Idempotency-Key was used before, with another body.")
        expires_at = self._targets.next_expiry()
        upload = self._store.update(upload, transitions.issue_url, expires_at, self._idle_limit).after
        return upload, read_parts(self._blobs, upload), self._target(upload, expires_at)

    def _target(self, upload: Upload, expires_at: datetime) -> responses.Target:
        return self._targets.sign(paths.incoming(upload.id), expires_at)

    def _push_progress(self, upload: Upload, parts: Parts) -> None:
        """Push the progress, without the outbox: the next report supersedes a lost one."""
        if self._centrifugo:
            data = {
                "id": upload.id,
                "version": upload.version,
                "progress": progress(upload, parts).model_dump(),
            }
            event = Event.of("upload.progress", OWNER, data, self._store.clock.now())
            with suppress(Unavailable):
                self._centrifugo.publish(channels.progress(upload.owner), event.model_dump(mode="json"))
