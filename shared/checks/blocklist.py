"""The exact block list: bytes that a moderator has blocked."""

from shared.checks.model import File, FileCheck
from shared.uploads.moderation import HIGHEST_SEVERITY, Finding

MATCH = Finding(check="blocklist", category="blocklist", severity=HIGHEST_SEVERITY, action="reject")


class BlocklistCheck(FileCheck):
    name = MATCH.check

    def check_file(self, file: File) -> list[Finding]:
        return [MATCH] if file.decision.blocked_at else []
