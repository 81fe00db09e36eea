"""What is known about a file's bytes: the moderators' ruling, and the answers that checks have given."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import ClassVar, Self

from pydantic import Field

from shared import logs
from shared.checks.hash_records import HashRecord
from shared.checks.model import ViewCheck
from shared.errors import Refusal, Unavailable
from shared.gateways.tables import TableGateway
from shared.records import keys
from shared.records.record import Duty, Record
from shared.records.store import Store
from shared.timing import REMEMBERED_FOR, Clock
from shared.uploads.evidence import Finding

# The findings in each view, by `answer_key`.
Answers = dict[str, list[Finding]]


class CachedAnswers(Record):
    """The answers about one file. It names no upload and no owner, so it tells nobody who uploaded what."""

    kind: ClassVar[str] = "answers"

    expires_at: datetime
    answers: Answers = Field(default_factory=dict)

    @classmethod
    def row_key(cls, record_id: str) -> str:
        """Return a key next to the hash's record, so that one range read finds both."""
        return f"{HashRecord.row_key(record_id)}.{cls.kind}"

    def duties(self) -> dict[Duty, datetime]:
        return {Duty.EXPIRY: self.expires_at}

    def forget_if_expired(self, now: datetime) -> None:
        if self.expires_at <= now:
            self.answers, self.expires_at = {}, now + REMEMBERED_FOR


@dataclass
class FreshAnswers:
    """Answers that may not be stored yet. The copies of a file that are in this instance share them."""

    answers: Answers = field(default_factory=dict)
    # Held while asking, so that the copies take turns and only the first one pays.
    turn: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0


@dataclass(frozen=True)
class CacheEntry:
    record: HashRecord
    stored: CachedAnswers
    fresh: FreshAnswers
    to_store: Answers = field(default_factory=dict)

    @classmethod
    def unstored(cls) -> Self:
        """Return an entry for content of which nothing is kept."""
        return cls(
            HashRecord(id=""),
            CachedAnswers(id="", expires_at=datetime.max.replace(tzinfo=UTC)),
            FreshAnswers(),
        )

    def get(self, key: str) -> list[Finding] | None:
        return self.fresh.answers.get(key, self.stored.answers.get(key))

    def add(self, key: str, findings: list[Finding]) -> None:
        self.fresh.answers[key] = self.to_store[key] = findings


class Cache:
    def __init__(self, table: TableGateway, clock: Clock) -> None:
        self.store = Store(table, CachedAnswers, clock)
        self._lock = threading.Lock()
        self._fresh: dict[str, FreshAnswers] = {}

    @contextmanager
    def open(self, sha256: str) -> Iterator[CacheEntry]:
        """Read what is known about these bytes. Added answers are stored at the end, after the verdict."""
        with self._shared(sha256) as fresh:
            entry = CacheEntry(*self._read(sha256), fresh)
            try:
                yield entry
            finally:
                self._store_answers(entry)

    @contextmanager
    def _shared(self, sha256: str) -> Iterator[FreshAnswers]:
        with self._lock:
            fresh = self._fresh.setdefault(sha256, FreshAnswers())
            fresh.users += 1
        try:
            yield fresh
        finally:
            with self._lock:
                fresh.users -= 1
                if not fresh.users:
                    del self._fresh[sha256]

    def _read(self, sha256: str) -> tuple[HashRecord, CachedAnswers]:
        record = HashRecord(id=sha256)
        stored = CachedAnswers(id=sha256, expires_at=self.store.clock.now() + REMEMBERED_FOR)
        key = HashRecord.row_key(sha256)
        # The bounds themselves are left out of a range, so the lower one is the key less its last digit.
        for row in self.store.table.between(keys.partition_of(sha256), key[:-1], key + keys.END, 10):
            if row.key == key:
                record = HashRecord.from_row(row)
            elif row.key == CachedAnswers.row_key(sha256):
                stored = CachedAnswers.from_row(row)
        stored.forget_if_expired(self.store.clock.now())
        return record, stored

    def _store_answers(self, entry: CacheEntry) -> None:
        def add(draft: CachedAnswers, now: datetime) -> None:
            draft.forget_if_expired(now)
            draft.answers |= entry.to_store

        try:
            if entry.to_store:
                self.store.update(entry.stored, add)
        except (Unavailable, Refusal) as error:  # A refusal: the sweep has just removed the expired row.
            logs.warning("answers.not_cached", cause=error)


def answer_key(check: ViewCheck, content: bytes | str) -> str:
    """Return a key made of what is sent, so that a change of limits never reuses an answer that is wrong."""
    digest = hashlib.sha256(f"{check.name} {check.configuration}\n".encode())
    digest.update(content if isinstance(content, bytes) else content.encode())
    return digest.hexdigest()[:32]
