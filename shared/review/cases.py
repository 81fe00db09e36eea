"""What a moderator needs to decide one file, beyond its record: its views, its history and any block."""

from contextlib import suppress
from dataclasses import dataclass

from shared import logs
from shared.checks import blocklist
from shared.checks.edited_copies import SIMILAR
from shared.checks.words import WordsCheck
from shared.errors import Refusal, Unavailable
from shared.pipeline.excerpts import excerpts
from shared.review.blocking import BlockList, describe
from shared.uploads import responses, transitions
from shared.uploads.history import Entry
from shared.uploads.presenter import Presenter
from shared.uploads.record import Upload
from shared.uploads.sections import Original
from shared.uploads.states import Status
from shared.uploads.verdict import Verdict
from shared.uploads.views import KeptView, ViewStore
from shared.verdicts.applying import Verdicts

# A worker makes the views of a file that was approved at first. A photo's take well under a second.
LONGEST_WAIT_FOR_VIEWS_SECONDS = 5

_BY_OWNER = ("created", "started", "paused", "resumed", "shared", "appealed")


@dataclass(frozen=True)
class Cases:
    verdicts: Verdicts
    views: ViewStore
    block_list: BlockList
    presenter: Presenter

    def complete(self, review: responses.Review, upload: Upload, *, for_site: bool) -> None:
        """Add the views and the block, if the upload has an open case or a person has decided it."""
        if not (upload.original and review.can_decide):
            return
        # A moderator who reopens an approval sees what they saw when they gave it.
        if not (upload.has_case or (upload.rulings.approvals and upload.original.has_views)):
            return
        if for_site:
            matches = self.verdicts.lookup.facts_of(upload).matches
            entries = {each.category: str(each.match) for each in reversed(matches)}
            review.block, review.resembles = (
                self._entry(entries.get(each)) for each in (blocklist.NAME, SIMILAR)
            )
        try:
            self._add_views(review, upload, upload.original)
        except Unavailable as error:
            logs.warning("views.unavailable", upload_id=upload.id, cause=error)

    def _entry(self, entry_id: str | None) -> responses.BlocklistEntry | None:
        entry = self.block_list.in_force(entry_id) if entry_id else None
        return describe(entry, self.presenter.clock.now()) if entry else None

    def _add_views(self, review: responses.Review, upload: Upload, original: Original) -> None:
        if (kept := self._kept_views(upload, original)) is None:
            raise Unavailable("The worker", "it has not made the views yet")
        # These are only the words that this moderator is told of.
        found = WordsCheck(review.matches)
        if review.matches and (extracts := self.verdicts.lookup.extracts.read(upload)):
            cut_out = excerpts(review.matches, extracts, {view.label for view in kept})
            kept = [*kept, *(KeptView(label=view.label, text=str(view.content)) for view in cut_out)]
        views = self.presenter.views(upload, original, kept)
        for view in views:
            spans = found.spans_in(view.name, view.text or "")
            view.marks = [responses.Mark(start=start, end=end) for start, end in spans]
        deciding = self._deciding_view(upload.verdict, views) if upload.verdict else None
        review.views = sorted(views, key=lambda view: view.name != deciding)
        picture = next((view for view in review.views if view.url), None)
        if review.url is None and original.content_type.startswith("image/") and picture:
            # A held picture has no stripped copy yet, and a space's moderator may not see its original.
            review.url = picture.url
            review.content_type = next(view.content_type for view in kept if view.label == picture.name)

    def _deciding_view(self, verdict: Verdict, views: list[responses.View]) -> str | None:
        """Return the verdict's view or, if it names none, as for `rejected_before`, the gravest one."""
        rules, names = self.verdicts.rules, {view.name for view in views}
        candidates = [
            verdict.view,
            *(each.view for each in verdict.findings if rules.status_for(each) is not Status.APPROVED),
            *(view.name for view in views if view.marks),
            *(each.view for each in verdict.findings),
        ]
        return next((name for name in candidates if name in names), None)

    def _kept_views(self, upload: Upload, original: Original) -> list[KeptView] | None:
        if (kept := self.views.read(upload.id, original.generation)) is not None:
            return kept
        store = self.verdicts.store
        with suppress(Refusal), store.watching(upload.id) as made:  # A refusal: it has just been erased.
            asked = store.update(upload, transitions.ask_for_decoding).after
            store.wait_for_worker(asked, made, store.clock.monotonic() + LONGEST_WAIT_FOR_VIEWS_SECONDS)
        return self.views.read(upload.id, original.generation)


def as_seen_in_space(entry: Entry, upload: Upload) -> Entry:
    """Leave out who acted for the site or for another space, and their notes."""
    if entry.space == upload.space:
        return entry
    actor = entry.actor if entry.action in _BY_OWNER else None
    moderation = entry.moderation and entry.moderation.model_copy(update={"message": None})
    return entry.model_copy(update={"actor": actor, "note": None, "moderation": moderation})
