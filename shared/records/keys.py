"""Ids, partitions and row keys.

A row key is dot-separated, and ends with the id of its record. Users' text enters only as a digest.
"""

import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta

PARTITIONS = tuple("0123456789abcdef")
# Sorts after every character of a key.
END = "~"

_ID = re.compile(r"[0-9a-f]{32,64}")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_STAMP_DIGITS = 17


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def partition_of(id_or_digest: str) -> str:
    return id_or_digest[0]


def partitions_of(owner: str) -> list[str]:
    """Return the one partition that has all of an owner's records, as a list to search."""
    return [partition_of(digest(owner))]


def new_id(owner: str) -> str:
    """Return a random id in the owner's partition, so that one transaction covers a record and its quota."""
    return new_id_beside(digest(owner))


def new_id_beside(record_id: str) -> str:
    """Return a random id in a record's partition, such as for a companion of that record."""
    return partition_of(record_id) + secrets.token_hex(16)[1:]


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def id_in(key: str) -> str:
    return key.rpartition(".")[2]


def oldest_first(moment: datetime) -> str:
    return f"{(moment - _EPOCH) // _MICROSECOND:0{_STAMP_DIGITS}}"


def newest_first(moment: datetime) -> str:
    return f"{10**_STAMP_DIGITS - 1 - int(oldest_first(moment)):0{_STAMP_DIGITS}}"


def moment_of(oldest_first_stamp: str) -> datetime:
    return _EPOCH + int(oldest_first_stamp) * _MICROSECOND
