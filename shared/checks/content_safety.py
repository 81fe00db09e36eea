"""Azure Content Safety, which rates four categories of harm and matches passages against its blocklists."""

from shared.checks.model import ViewCheck
from shared.gateways.content_safety import ContentSafety, pieces_of
from shared.uploads.evidence import HIGHEST_SEVERITY, Finding


class ContentSafetyCheck(ViewCheck):
    name = "content_safety"

    def __init__(self, service: ContentSafety) -> None:
        self._service = service
        self.configuration = " ".join(self._service.blocklists)

    def requests_for(self, content: bytes | str) -> list[bytes | str]:
        return pieces_of(content)

    def check_view(self, content: bytes | str) -> list[Finding]:
        score = self._service.score(content)
        findings = [
            Finding(check=self.name, category=category, severity=severity)
            for category, severity in score.severities.items()
            if severity
        ]
        if score.on_blocklist:
            findings.append(
                Finding(check=self.name, category="blocklist", severity=HIGHEST_SEVERITY, action="reject")
            )
        return findings
