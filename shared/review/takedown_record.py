"""The record of a takedown of all of one owner's files. It lasts as long as their evidence."""

from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar

from shared.records import keys
from shared.records.record import Duty, Record
from shared.uploads import space_cases
from shared.uploads.record import Upload
from shared.uploads.restrictions import FilesTakedown, digest_of
from shared.uploads.states import Status


def takedowns_of(owner_digest: str) -> str:
    return f"takedowns.{owner_digest}."


def takedowns_in(space_digest: str) -> str:
    return f"takedowns-in.{space_digest}."


class OwnerTakedown(Record):
    """Its job has the same id."""

    kind: ClassVar[str] = "takedown"

    owner: str
    space: str | None = None
    # Whether its moderator is the space's, and not the site's.
    is_for_space: bool = False
    reason: str
    message: str | None = None
    moderator: str
    created_at: datetime
    expires_at: datetime
    is_undone: bool = False
    undo_job: str | None = None

    def as_of(self, moment: datetime) -> FilesTakedown:
        """Return what a restore must know of it. It covers the files that exist at this moment."""
        return FilesTakedown(
            id=self.id,
            owner=keys.digest(self.owner),
            space=digest_of(self.space),
            is_for_space=self.is_for_space,
            at=moment,
            is_undone=self.is_undone,
        )

    def repeats(self, earlier: "OwnerTakedown") -> bool:
        asked = {"owner", "space", "is_for_space", "reason", "message", "moderator"}
        return not earlier.is_undone and self.model_dump(include=asked) == earlier.model_dump(include=asked)

    def names(self, upload: Upload) -> bool:
        """Return whether this is one of the owner's files that it is about, even if that has been deleted."""
        space = upload.moderated_in if self.is_for_space else upload.place.posted_in
        return upload.owner == self.owner and self.space in (None, space)

    def reaches(self, upload: Upload) -> bool:
        """Return whether its moderator has a say where this file, or a copy of one, is."""
        return not self.is_for_space or upload.moderated_in == self.space

    def rejects(self, upload: Upload) -> bool:
        """Return whether a file that it reaches could still be shown, or could be after another undo."""
        earlier = [each.takedown for each in upload.rulings.undoable]
        if upload.original is None or upload.status is Status.DELETED or self.id in earlier:
            return False
        if self.is_for_space:
            is_up = upload.status in (Status.APPROVED, Status.REVIEW)
            return (is_up or bool(earlier)) and not space_cases.is_for_the_site(upload)
        return bool(earlier) or not upload.is_rejected_by_site

    def index_prefixes(self) -> Iterator[str]:
        yield f"{takedowns_of(keys.digest(self.owner))}{keys.newest_first(self.created_at)}."
        if self.space is not None:
            yield takedowns_in(keys.digest(self.space))

    def duties(self) -> dict[Duty, datetime]:
        return {Duty.EXPIRY: self.expires_at}
