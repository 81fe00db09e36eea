"""The one access rule, which serves every route, list and event."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import Protocol

from shared.errors import Code, Refusal
from shared.uploads.record import Upload
from shared.uploads.states import Place, Status, Visibility


class Role(StrEnum):
    IMPORTER = "importer"
    MODERATOR = "moderator"
    ADMIN = "admin"
    SERVICE = "service"


_READ_EVERYTHING = {Role.MODERATOR, Role.ADMIN, Role.SERVICE}
_IN_EVERY_SPACE = {Role.MODERATOR, Role.ADMIN}


@dataclass(frozen=True)
class Caller:
    id: str
    spaces: frozenset[str]
    roles: frozenset[str]
    expires_at: datetime
    moderates: frozenset[str] = frozenset()
    """The spaces that the caller moderates."""
    issued_at: float | None = None
    quota_bytes: int | None = None
    """Takes the place of QUOTA_BYTES."""

    @property
    def is_metered(self) -> bool:
        """Whether the hourly limit and a share of the day's budget bound the calls that the caller causes."""
        return Role.ADMIN not in self.roles

    def require_role(self, *any_of: Role) -> None:
        if self.roles.isdisjoint(any_of):
            raise Refusal(Code.FORBIDDEN, f"The token lacks the role {' or '.join(any_of)}.")

    def acts_for_space(self, space: str | None, *site_roles: Role) -> bool:
        """Return whether the caller acts only as this space's moderator. Refuse one who is not even that."""
        if self.roles.isdisjoint(site_roles) and space in self.moderates:
            return True
        self.require_role(*site_roles)
        return False

    def require_space(self, space: str | None) -> None:
        if space is not None and space not in self.spaces and not self.roles & _IN_EVERY_SPACE:
            raise Refusal(Code.FORBIDDEN, "The token does not list this space in its spaces claim.")


class Shared(Protocol):
    """An upload, or a document's options."""

    space: str | None
    visibility: Visibility


class AccessLevel(Enum):
    """How much of an upload someone sees."""

    FILE = auto()
    RECORD = auto()
    SPACE_REVIEW = auto()
    """The record, and as much of the case as its space's moderators may see."""
    RECORD_AND_REVIEW = auto()


def level_of(caller: Caller | None, upload: Upload) -> AccessLevel | None:
    if upload.erased or upload.awaits_erasure:
        return None
    if caller and Role.MODERATOR in caller.roles:
        return AccessLevel.RECORD_AND_REVIEW
    if caller and upload.moderated_in in caller.moderates:
        return AccessLevel.SPACE_REVIEW
    if caller and (caller.id == upload.owner or caller.roles & _READ_EVERYTHING):
        return AccessLevel.RECORD
    is_public = upload.status is Status.APPROVED and upload.visibility is Visibility.PUBLIC
    return AccessLevel.FILE if is_public or (caller and upload.shown_in_space in caller.spaces) else None


def not_found() -> Refusal:
    """Return the one refusal for what does not exist and for what the caller may not see."""
    return Refusal(Code.NOT_FOUND, "There is no such upload.")


def visible(caller: Caller | None, upload: Upload | None) -> Upload:
    if upload is None or level_of(caller, upload) is None:
        raise not_found()
    return upload


def owned(caller: Caller, upload: Upload | None) -> Upload:
    upload = visible(caller, upload)
    if upload.owner != caller.id:
        raise Refusal(Code.FORBIDDEN, "Only the upload's owner may do this.")
    return upload


def being_sent_by(caller: Caller, upload: Upload | None) -> Upload:
    """Return an upload that is the caller's own, or that they send as an admin in its owner's name."""
    if upload and upload.transfer and upload.transfer.sender == caller.id and Role.ADMIN in caller.roles:
        return upload
    return owned(caller, upload)


def deletable(caller: Caller, upload: Upload | None) -> Upload:
    return visible(caller, upload) if Role.ADMIN in caller.roles else owned(caller, upload)


def moderating_space(caller: Caller, upload: Upload) -> str | None:
    """Return the space for which the caller moderates this upload, or None if they do so for the site."""
    level = level_of(caller, upload)
    if level not in (AccessLevel.SPACE_REVIEW, AccessLevel.RECORD_AND_REVIEW):
        raise Refusal(Code.FORBIDDEN, "This upload is not shared with just a space that the token moderates.")
    return upload.space if level is AccessLevel.SPACE_REVIEW else None


def require_owner_reader(caller: Caller, owner: str) -> None:
    if owner != caller.id and not caller.roles & _READ_EVERYTHING:
        raise Refusal(Code.FORBIDDEN, "Only a moderator, an admin or a service may ask about another user.")


def sets_policy_of(caller: Caller, space: str) -> bool:
    return space in caller.moderates or bool(caller.roles & _IN_EVERY_SPACE)


def require_space_reader(caller: Caller, space: str) -> None:
    if Role.SERVICE not in caller.roles and space not in caller.moderates:
        caller.require_space(space)


def require_membership(
    caller: Caller, space: str | None, visibility: Visibility, *, before: Shared | None = None
) -> None:
    """Refuse to put a file in a space, or to first show it there, unless the caller belongs to the space.

    Leaving a space, or staying in one, needs no membership.
    """
    if (
        before is None
        or space != before.space
        or (before.visibility is Visibility.PRIVATE and visibility is not Visibility.PRIVATE)
    ):
        caller.require_space(space)


def choose_visibility(space: str | None, visibility: Visibility | None) -> Visibility:
    if visibility is Visibility.SPACE and space is None:
        raise Refusal(Code.INVALID_REQUEST, "visibility: 'space' needs a space.")
    return visibility or (Visibility.PRIVATE if space is None else Visibility.SPACE)


def narrows(upload: Upload, place: Place) -> bool:
    """Return whether someone who may see the file now would lose it."""
    if upload.visibility is Visibility.PRIVATE or place.visibility is Visibility.PUBLIC:
        return False
    return place != upload.place


def widens(upload: Upload, place: Place) -> bool:
    """Return whether the file would be shown to someone new, or be listed in a new space."""
    if upload.status is not Status.APPROVED:
        # Nobody sees it yet, and leaving a strict space can get it approved.
        return place != upload.place and place.visibility is not Visibility.PRIVATE
    return place.has_readers_beyond(upload.place)
