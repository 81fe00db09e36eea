"""The prefixes under which uploads are listed. Table Storage has no secondary indexes, so these are rows."""

from shared.records.keys import digest

WAITING = "waiting."
REVIEWS = "review."
REJECTIONS = "rejected."
RETRYABLE = "retryable."


def owned_by(owner: str) -> str:
    return f"owner.{digest(owner)}."


def ever_owned_by(owner_digest: str) -> str:
    return f"status.{owner_digest}."


def with_status(owner: str, status: str) -> str:
    return f"{ever_owned_by(digest(owner))}{status}."


def open_for(owner: str) -> str:
    return f"open.{digest(owner)}."


def created_with(owner: str, idempotency_key_digest: str) -> str:
    return f"key.{digest(owner)}.{idempotency_key_digest}."


def in_space(space: str) -> str:
    return f"space.{digest(space)}."


def live_copies(sha256: str) -> str:
    """Return the prefix for uploads of these bytes that are served, or may come to be."""
    return f"hash.{sha256}."
