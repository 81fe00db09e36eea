"""The prefixes under which uploads are listed. Table Storage has no secondary indexes, so these are rows."""

from collections.abc import Sequence

from shared.records.keys import digest

WAITING = "waiting."
OVER_LIMIT = "over-limit."
REVIEWS = "review."
RETRYABLE = "retryable."
# A key may have 512 characters, so it names only the first of a copy's ancestors, and those in short.
_ANCESTORS_IN_A_KEY, _DIGITS_OF_AN_ANCESTOR = 40, 8
_TAG_DIGITS = 8


def owned_by(owner: str) -> str:
    return f"owner.{digest(owner)}."


def ever_owned_by(owner_digest: str) -> str:
    return f"status.{owner_digest}."


def with_status(owner: str, status: str) -> str:
    return f"{ever_owned_by(digest(owner))}{status}."


def unread_by(owner: str) -> str:
    return f"unread.{digest(owner)}."


def open_for(owner: str) -> str:
    return f"open.{digest(owner)}."


def created_with(owner: str, idempotency_key_digest: str) -> str:
    return f"key.{digest(owner)}.{idempotency_key_digest}."


def appealed(owner: str, sha256: str) -> str:
    return f"appealed.{digest(owner)}.{sha256}."


def rejected_of(owner: str) -> str:
    """Return the prefix for an owner's uploads that are rejected, or were when they were deleted."""
    return f"owner-rejected.{digest(owner)}."


def sources_of(owner: str) -> str:
    """Return the prefix for an owner's uploads that have been forwarded, deleted ones included."""
    return f"sources.{digest(owner)}."


def preserved_for(owner_digest: str) -> str:
    return f"preserved.{owner_digest}."


def taken_down_by(takedown_id: str) -> str:
    return f"taken-down.{takedown_id}."


def posted_by(owner: str, space: str) -> str:
    return f"member.{digest(space)}.{digest(owner)}."


def in_space(space: str) -> str:
    return f"space.{digest(space)}."


def shared_in(space: str) -> str:
    return f"space-shared.{digest(space)}."


def under_budget(millionths: int) -> str:
    """Return the part of a key by which the uploads that wait for a limit are ordered."""
    return f"{millionths:016}."


def naming_space(space_digest: str) -> str:
    """Return the prefix for every upload that has this `space`, whatever its status and visibility."""
    return f"space-all.{space_digest}."


def reviews(space: str | None) -> str:
    return REVIEWS if space is None else f"space-review.{digest(space)}."


def reviews_by_priority(space: str | None) -> str:
    return "priority." if space is None else f"space-priority.{digest(space)}."


def rejections(space: str | None) -> str:
    return "rejected." if space is None else f"space-rejected.{digest(space)}."


def tags(owner: str | None, reason: str | None, kind: str | None) -> str:
    """Return what a list is filtered by, as a part of a key. As a pattern, None matches any value."""
    return "".join(
        digest(each)[:_TAG_DIGITS] if each else rf"\w{{{_TAG_DIGITS}}}" for each in (owner, reason, kind)
    )


def forwarded_from(ancestors: Sequence[str]) -> str:
    """Return the prefix for the copies of the last of these uploads, at any remove. It may list more."""
    first, *later = ancestors[:_ANCESTORS_IN_A_KEY]
    return ".".join(["forwarded", first, *(each[:_DIGITS_OF_AN_ANCESTOR] for each in later), ""])


def live_copies(sha256: str) -> str:
    """Return the prefix for uploads of these bytes that are served, or may come to be."""
    return f"hash.{sha256}."
