"""The exact block list: bytes that a moderator has blocked, as an original or as its served copy."""

from shared.checks.block_index import BlockIndex
from shared.checks.hash_decisions import HashDecision, first_in_force
from shared.checks.model import File, FileCheck
from shared.uploads.moderation import HIGHEST_SEVERITY, Finding

MATCH = Finding(check="blocklist", category="blocklist", severity=HIGHEST_SEVERITY, action="reject")


class BlocklistCheck(FileCheck):
    name = MATCH.check

    def __init__(self, index: BlockIndex) -> None:
        self._index = index

    def check_file(self, file: File) -> list[Finding]:
        return [MATCH] if blocking_entry(self._index, file.decision) else []


def blocking_entry(index: BlockIndex, decision: HashDecision) -> HashDecision | None:
    """Return the entry that blocks the bytes of this decision, if one does."""
    if decision.blocked_at:
        return decision
    return first_in_force(index.entries, decision.copy_of) or index.entry_for(decision.id)
