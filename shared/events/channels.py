"""Which Centrifugo channel reaches whom.

Names hold only digests, since `#` and `,` in a channel's name change who may listen.
"""

from collections.abc import Iterable

from shared.events.outbox import MODERATORS, space_of
from shared.records.keys import digest

# Centrifugo must have both namespaces. The first keeps history, so that a client recovers after a gap.
_KEPT = "airlock"
_FLEETING = "airlock-progress"
_REVIEWS = f"{_KEPT}:reviews"


def reaching(audience: str, owner: str) -> str:
    if audience == MODERATORS:
        return _REVIEWS
    space = space_of(audience)
    return _user(owner) if space is None else _space(space)


def progress(user: str) -> str:
    return f"{_FLEETING}:user-{digest(user)}"


def subscriptions(user: str, spaces: Iterable[str], *, moderator: bool) -> list[str]:
    return [_user(user), progress(user), *sorted(map(_space, spaces)), *([_REVIEWS] if moderator else [])]


def _user(user: str) -> str:
    return f"{_KEPT}:user-{digest(user)}"


def _space(space: str) -> str:
    return f"{_KEPT}:space-{digest(space)}"
