"""What a moderator needs to decide one file, beyond its record: its views, and any block on its bytes."""

from contextlib import suppress
from dataclasses import dataclass

from shared import logs
from shared.errors import FileFault, Unavailable
from shared.formats.model import Coverage
from shared.gateways.blobs import BlobMissing
from shared.pipeline.attempt import Attempt, HeavyWork
from shared.pipeline.extract import Extractor
from shared.pipeline.seal import Sealer
from shared.records.lease import Lease
from shared.review.blocking import BlockList, describe
from shared.uploads import responses
from shared.uploads.presenter import Presenter
from shared.uploads.record import Original, Status, Upload
from shared.uploads.store import UploadStore
from shared.uploads.views import KeptView, ViewStore


@dataclass(frozen=True)
class Cases:
    store: UploadStore
    views: ViewStore
    sealer: Sealer
    extractor: Extractor
    block_list: BlockList
    presenter: Presenter

    def complete(self, review: responses.Review, upload: Upload) -> None:
        """Add the views and the block, if the upload has an open case or is rejected."""
        if not (upload.original and (upload.awaits_moderator or upload.status is Status.REJECTED)):
            return
        if entry := self.block_list.entry_for(upload):
            review.block = describe(entry)
        try:
            with suppress(BlobMissing):  # The evidence has just been removed.
                review.views = self.presenter.views(
                    upload, upload.original, self._views(upload, upload.original)
                )
        except Unavailable as error:
            logs.warning("views.unavailable", upload_id=upload.id, cause=error)

    def _views(self, upload: Upload, original: Original) -> list[KeptView]:
        """Return the kept views. Few files are ever reported or appealed, so theirs are made only now.

        The pipeline keeps those of every heavy file, which no request could wait for.
        """
        if (kept := self.views.read(upload.id, original.generation)) is not None:
            return kept
        known = upload.moderation
        if known and known.coverage is Coverage.UNDECODABLE and not known.views.checked:
            return []
        # No claim is needed: whoever retires the generation removes it again once this has surely ended.
        with Attempt(Lease(self.store, upload)) as attempt, suppress(FileFault, HeavyWork):
            views = self.extractor.extract(attempt, self.sealer.open(attempt)).view_set().views
            if not views and known and known.views.checked:
                raise Unavailable("The sandbox", "it could not make the views again")
            return self.views.write(upload.id, original.generation, views)
        return []
