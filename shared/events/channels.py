"""Which Centrifugo channel reaches whom.

Names hold only digests, since `#` and `,` in a channel's name change who may listen.
"""

from collections.abc import Iterable

from shared.events.outbox import MODERATORS, space_moderated_by, space_of
from shared.records.keys import digest

# Centrifugo must have both namespaces. The first keeps history, so that a client recovers after a gap.
_KEPT = "airlock"
_FLEETING = "airlock-progress"
_REVIEWS = f"{_KEPT}:reviews"


def reaching(audience: str, owner: str) -> str:
    if audience == MODERATORS:
        return _REVIEWS
    if (moderated := space_moderated_by(audience)) is not None:
        return _reviews_in(moderated)
    space = space_of(audience)
    return _user(owner) if space is None else _space(space)


def progress(user: str) -> str:
    return f"{_FLEETING}:user-{digest(user)}"


def subscriptions(
    user: str, spaces: Iterable[str], moderated: Iterable[str], *, is_site_moderator: bool
) -> list[str]:
    reviews = [_REVIEWS] if is_site_moderator else sorted(map(_reviews_in, moderated))
    return [_user(user), progress(user), *sorted(map(_space, spaces)), *reviews]


def _reviews_in(space: str) -> str:
    return f"{_REVIEWS}-{digest(space)}"


def _user(user: str) -> str:
    return f"{_KEPT}:user-{digest(user)}"


def _space(space: str) -> str:
    return f"{_KEPT}:space-{digest(space)}"
