"""The site's words: those of `BLOCKED_WORDS`, and the list that moderators edit."""

import base64
import threading
import zlib
from collections.abc import Sequence
from typing import ClassVar

from shared.checks.block_index import PARTITION, WORDS_VERSION_KEY, BlockIndex
from shared.checks.model import KnownFile, ListCheck
from shared.checks.words import WordsCheck
from shared.errors import Code, Refusal, Unavailable
from shared.gateways.tables import TableGateway, Write, WriteConflict
from shared.records.record import FORMAT, Record
from shared.records.store import MOST_RIVALS
from shared.uploads.evidence import Finding

# It sorts before the block index's rows, so the query that reads those leaves it out.
_KEY = "all.words"
# The list is one row, so that no reader and no backup sees half of a save. A row holds 1 MiB of UTF-16.
MOST_COMPRESSED_BYTES = 360_000


class WordList(Record):
    kind: ClassVar[str] = "words"

    id: str = "site"
    version: int = 0
    # One word on each line, compressed, in base64.
    packed: str = ""

    @property
    def words(self) -> list[str]:
        return zlib.decompress(base64.b64decode(self.packed)).decode().splitlines() if self.packed else []


class WordStore:
    def __init__(self, table: TableGateway) -> None:
        self._table = table

    def get(self) -> WordList:
        row = self._table.get(PARTITION, _KEY)
        return WordList.from_row(row) if row else WordList()

    def put(self, words: list[str], version: int | None) -> WordList:
        """Replace the list, unless it has changed since `version`. Repeating a save changes nothing."""
        packed = _packed(words)
        for _ in range(MOST_RIVALS):
            if (stored := self.get()).words == words:
                return stored
            if version not in (None, stored.version):
                raise Refusal(
                    Code.STALE_VERSION, f"The words are at version {stored.version}. Read them again."
                )
            stored.packed, stored.version = packed, stored.version + 1
            announcement = Write("upsert", WORDS_VERSION_KEY, {"format": FORMAT, "version": stored.version})
            try:
                self._table.commit(
                    PARTITION, [Write.replacing(stored.etag, _KEY, stored.to_values()), announcement]
                )
            except WriteConflict:
                continue
            return stored
        raise Unavailable("Storage", "too many writers for one record")


class SiteWordsCheck(ListCheck):
    """Reads the list only when the block index, which every verdict refreshes, has seen a newer version."""

    name = WordsCheck.name

    def __init__(self, fixed: Sequence[str], store: WordStore, index: BlockIndex) -> None:
        self._fixed, self._store, self._index = fixed, store, index
        self._lock = threading.Lock()
        self._version, self._check = 0, WordsCheck(fixed)

    def current(self) -> WordsCheck:
        """Return the words as of the block index's last refresh."""
        with self._lock:
            if self._version < self._index.words_version:
                stored = self._store.get()
                self._version, self._check = stored.version, WordsCheck([*self._fixed, *stored.words])
            return self._check

    @property
    def is_empty(self) -> bool:
        return self.current().is_empty

    def match(self, file: KnownFile) -> list[Finding]:
        return self.current().match(file)


def _packed(words: list[str]) -> str:
    if (size := len(compressed := zlib.compress("\n".join(words).encode()))) > MOST_COMPRESSED_BYTES:
        raise Refusal(
            Code.TOO_LARGE,
            f"The words take {size} bytes compressed, and the limit is {MOST_COMPRESSED_BYTES}.",
        )
    return base64.b64encode(compressed).decode()
