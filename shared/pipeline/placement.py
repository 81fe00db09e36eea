"""Applies a space's policy: when a file is judged, and again when it or a copy of it enters a space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from shared.errors import Busy
from shared.formats.kinds import kind_of
from shared.pipeline.attempt import Attempt
from shared.pipeline.redecoding import Redecoder
from shared.policy.spaces import Post, SpacePolicy, SpaceRules, decide_in_place
from shared.records import keys
from shared.records.store import Store
from shared.uploads.record import Place, Status, Upload
from shared.uploads.transitions import Verdict

# An owner who keeps moving a file only delays its own verdict.
MOST_MOVES = 5

Passages = Callable[[], Sequence[str] | None]
# Writes a verdict, together with an edit that may refuse the write.
Publish = Callable[[Verdict, Callable[[Upload], object]], object]


class _Moved(Exception):
    def __init__(self, place: Place) -> None:
        self.place = place


@dataclass(frozen=True)
class Placer:
    policies: Store[SpacePolicy]
    decoder: Redecoder

    def rules_in(self, place: Place) -> SpaceRules | None:
        policy = None if place.posted_in is None else self.policies.get(keys.digest(place.posted_in))
        return policy.rules if policy else None

    def verdict_after_move(self, upload: Upload, place: Place) -> Verdict | None:
        """Return what a judged file deserves in a new place, or None if its verdict stands."""
        status, moderation = (
            Status.APPROVED if upload.is_being_published else upload.status,
            upload.moderation,
        )
        if not (
            moderation and upload.original and status in (Status.APPROVED, Status.REVIEW, Status.REJECTED)
        ):
            return None
        # No move undoes a person's rejection, or settles an appeal.
        if upload.open_appeal or (status is Status.REJECTED and moderation.by == "moderator"):
            return None
        if place.posted_in == upload.place.posted_in and not moderation.in_space:
            return None
        held = Verdict(status, moderation, upload.step)
        verdict = _decide(
            held, upload, place, self.rules_in(place), partial(self.decoder.passages_of, upload)
        )
        return None if verdict == held else verdict


class Placement:
    """Brings one attempt's verdict into the upload's space. The policy is read while the file is checked."""

    def __init__(self, placer: Placer, attempt: Attempt) -> None:
        self._placer, self._upload = placer, attempt.upload
        place = attempt.upload.place
        self._rules = None if place.posted_in is None else attempt.start(partial(placer.rules_in, place))

    def publish(self, verdict: Verdict, passages: Passages, publish: Publish) -> None:
        """Publish the verdict that holds where the file is, even if its owner has moved it meanwhile."""
        upload = self._upload
        # A move of a file that is approved already has been dealt with by that request.
        if (upload.is_being_published and not verdict.moderation.in_space) or upload.is_trusted:
            publish(verdict, lambda _: None)
            return
        if upload.is_being_published:
            passages = partial(self._placer.decoder.passages_of, upload)
        place, rules = upload.place, self._rules.result() if self._rules else None
        for _ in range(MOST_MOVES):
            try:
                publish(_decide(verdict, upload, place, rules, passages), partial(_require_place, place))
            except _Moved as moved:
                place, rules = moved.place, self._placer.rules_in(moved.place)
            else:
                return
        raise Busy("The upload", "its owner keeps moving it")


def _require_place(place: Place, draft: Upload) -> None:
    if draft.place != place:
        raise _Moved(draft.place)


def _decide(
    verdict: Verdict, upload: Upload, place: Place, rules: SpaceRules | None, passages: Passages
) -> Verdict:
    contents, original = verdict.moderation.contents, upload.original
    # Format 1 did not record the contents.
    kind = contents.kind if contents else kind_of(original.content_type) if original else "other"
    post = Post(place, kind, upload.size or 0, upload.name or "", passages() if rules and rules.words else ())
    return decide_in_place(verdict, post, rules)
