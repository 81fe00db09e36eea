"""What a moderator needs to decide one file, beyond its record: its views, its history and any block."""

from dataclasses import dataclass

from shared import logs
from shared.errors import Unavailable
from shared.pipeline.redecoding import Redecoder
from shared.review.blocking import BlockList, describe
from shared.uploads import responses
from shared.uploads.history import Entry
from shared.uploads.moderation import SIMILAR
from shared.uploads.presenter import Presenter
from shared.uploads.record import Status, Upload
from shared.uploads.sections import Original

_BY_OWNER = ("created", "started", "paused", "resumed", "shared", "appealed")


@dataclass(frozen=True)
class Cases:
    decoder: Redecoder
    block_list: BlockList
    presenter: Presenter

    def complete(self, review: responses.Review, upload: Upload, *, for_site: bool) -> None:
        """Add the views and the block, if the upload has an open case or is rejected."""
        has_case = upload.awaits_moderator or upload.status is Status.REJECTED
        if not (upload.original and has_case and review.can_decide):
            return
        if for_site:
            self._add_entries(review, upload)
        try:
            self._add_views(review, upload, upload.original)
        except Unavailable as error:
            logs.warning("views.unavailable", upload_id=upload.id, cause=error)

    def _add_entries(self, review: responses.Review, upload: Upload) -> None:
        if entry := self.block_list.entry_for(upload):
            review.block = describe(entry, self.presenter.clock.now())
        findings = upload.moderation.findings if upload.moderation else []
        if entry := self.block_list.first_in_force(
            str(each.match) for each in findings if each.category == SIMILAR
        ):
            review.resembles = describe(entry, self.presenter.clock.now())

    def _add_views(self, review: responses.Review, upload: Upload, original: Original) -> None:
        if (kept := self.decoder.views_of(upload, original)) is None:
            raise Unavailable("The sandbox", "it could not make the views again")
        review.views = self.presenter.views(upload, original, kept)
        if review.url is None and original.content_type.startswith("image/") and review.views:
            # A held picture has no stripped copy yet, and a space's moderator may not see its original.
            review.url = review.views[0].url
            review.content_type = next(
                view.content_type for view in kept if view.label == review.views[0].name
            )


def as_seen_in_space(entry: Entry, upload: Upload) -> Entry:
    """Leave out who acted for the site or for another space, and their notes."""
    in_space = entry.moderation.in_space if entry.moderation else None
    if in_space and in_space.space == upload.space:
        return entry
    return entry.model_copy(
        update={"actor": entry.actor if entry.action in _BY_OWNER else None, "note": None}
    )
