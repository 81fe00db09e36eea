"""What a moderator needs to decide one file, beyond its record: its views, and any block on its bytes."""

from dataclasses import dataclass

from shared import logs
from shared.checks.edited_copies import SIMILAR
from shared.errors import Unavailable
from shared.review.blocking import BlockList, describe
from shared.review.redecoding import Redecoder
from shared.uploads import responses
from shared.uploads.presenter import Presenter
from shared.uploads.record import Original, Status, Upload
from shared.uploads.views import KeptView, ViewStore


@dataclass(frozen=True)
class Cases:
    views: ViewStore
    decoder: Redecoder
    block_list: BlockList
    presenter: Presenter

    def complete(self, review: responses.Review, upload: Upload) -> None:
        """Add the views and the block, if the upload has an open case or is rejected."""
        if not (upload.original and (upload.awaits_moderator or upload.status is Status.REJECTED)):
            return
        if entry := self.block_list.entry_for(upload):
            review.block = describe(entry)
        findings = upload.moderation.findings if upload.moderation else []
        if entry := self.block_list.first_in_force(
            str(each.match) for each in findings if each.category == SIMILAR
        ):
            review.resembles = describe(entry)
        try:
            review.views = self.presenter.views(upload, upload.original, self._views(upload, upload.original))
        except Unavailable as error:
            logs.warning("views.unavailable", upload_id=upload.id, cause=error)

    def _views(self, upload: Upload, original: Original) -> list[KeptView]:
        """Return the kept views. Few files are ever reported or appealed, so theirs are made only now."""
        if (kept := self.views.read(upload.id, original.generation)) is not None:
            return kept
        if views := self.decoder.views_of(upload):
            # No claim is needed: whoever retires the generation removes it again once this has surely ended.
            return self.views.write(upload.id, original.generation, views)
        if upload.moderation and upload.moderation.views.checked:
            raise Unavailable("The sandbox", "it could not make the views again")
        return []
