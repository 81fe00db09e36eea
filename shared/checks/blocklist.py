"""The exact block list: bytes that are blocked, as a file, as its served copy or as one of its members."""

from shared.checks.block_index import BlockIndex
from shared.checks.model import KnownFile, ListCheck
from shared.uploads.evidence import HIGHEST_SEVERITY, Finding

NAME = "blocklist"


class BlocklistCheck(ListCheck):
    name = NAME

    def __init__(self, index: BlockIndex) -> None:
        self._index = index

    @property
    def is_empty(self) -> bool:
        return not self._index.has_any("sha256")

    def match(self, file: KnownFile) -> list[Finding]:
        # An entry is written a moment before its hashes join the index.
        entry = next((each for each in file.records if each.blocked_at), None) or self._index.entry_for(
            [*(each.id for each in file.records), *file.extracts.members]
        )
        if entry is None:
            return []
        return [
            Finding(check=NAME, category=NAME, severity=HIGHEST_SEVERITY, action="reject", match=entry.id)
        ]
