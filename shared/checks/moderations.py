"""Any classifier that speaks OpenAI's `/moderations`. Each category that it scores can be a finding."""

from shared.checks.model import NotApplicable, ViewCheck
from shared.gateways.openai import OpenAiService
from shared.settings import Settings
from shared.uploads.evidence import Finding


class ModerationsCheck(ViewCheck):
    name = "moderations"

    def __init__(self, service: OpenAiService, settings: Settings) -> None:
        self._service = service
        review, reject = settings.moderation_review_score, settings.moderation_reject_score
        # Severities are on Content Safety's scale, so that one set of thresholds serves both.
        self._lowest_scores = {6: reject, 4: review, 2: review / 2}
        self.configuration = f"{settings.moderation_url} {settings.moderation_model} {review} {reject}"

    def check_view(self, content: bytes | str) -> list[Finding]:
        if not (scores := self._service.moderate(content)):
            raise NotApplicable
        return [
            Finding(check=self.name, category=category.lower().replace("-", "_"), severity=severity)
            for category, score in scores.items()
            if (severity := self._severity(score))
        ]

    def _severity(self, score: float) -> int:
        return next((severity for severity, lowest in self._lowest_scores.items() if score >= lowest), 0)
