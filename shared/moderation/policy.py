"""From scores to a verdict. Pure: thresholds are applied afresh, whenever the scores were bought."""

from collections.abc import Sequence
from dataclasses import dataclass

from shared.formats.model import Coverage
from shared.gateways.content_safety import Category, Score
from shared.settings import Settings
from shared.uploads.record import Moderation, Status, Views

_GRAVITY = {Status.APPROVED: 0, Status.REVIEW: 1, Status.REJECTED: 2}
_UNSCANNABLE = {"approve": Status.APPROVED, "review": Status.REVIEW, "reject": Status.REJECTED}


@dataclass(frozen=True)
class Verdict:
    status: Status
    moderation: Moderation


@dataclass(frozen=True)
class Finding:
    view: str
    score: Score


@dataclass(frozen=True)
class _Charge:
    """What one category of one view calls for."""

    status: Status
    severity: int
    reason: str
    view: str


BLOCKED = Verdict(Status.REJECTED, Moderation(by="blocklist", reason="blocklist"))
SERVICE_UNAVAILABLE = Verdict(Status.REVIEW, Moderation(by="policy", reason="service_unavailable"))


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def rejects(self, finding: Finding) -> bool:
        return any(charge.status is Status.REJECTED for charge in self._charges(finding))

    def decide(
        self, findings: Sequence[Finding], coverage: Coverage, total_views: int, *, rejected_before: bool
    ) -> Verdict:
        """The worst view decides. Where none objects, what was not seen may still hold the file."""
        scored = Moderation(
            by="service",
            views=Views(checked=len(findings), total=total_views),
            severities=_highest(findings),
        )
        charges = [charge for finding in findings for charge in self._charges(finding)]
        worst = max(charges, key=lambda charge: (_GRAVITY[charge.status], charge.severity), default=None)
        status, reason = self._for_coverage(coverage if findings else _unjudged(coverage))
        if worst and worst.status is Status.REJECTED:
            return _by_service(worst, scored)
        if rejected_before and status is not Status.REJECTED:
            status, reason = Status.REVIEW, "rejected_before"
        elif worst:
            return _by_service(worst, scored)
        return Verdict(status, scored.model_copy(update={"by": "policy", "reason": reason} if reason else {}))

    def _charges(self, finding: Finding) -> list[_Charge]:
        charges = []
        for category in Category:
            severity = finding.score.severities[category]
            if severity >= self._threshold("reject", category):
                charges.append(_Charge(Status.REJECTED, severity, category, finding.view))
            elif severity >= self._threshold("review", category):
                charges.append(_Charge(Status.REVIEW, severity, category, finding.view))
        if finding.score.on_blocklist:
            charges.append(_Charge(Status.REJECTED, 0, "blocklist", finding.view))
        return charges

    def _threshold(self, action: str, category: Category) -> int:
        own: int | None = getattr(self._settings, f"{action}_severity_{category}")
        general: int = getattr(self._settings, f"{action}_severity")
        return general if own is None else own

    def _for_coverage(self, coverage: Coverage) -> tuple[Status, str | None]:
        match coverage:
            case Coverage.COMPLETE:
                return Status.APPROVED, None
            case Coverage.SAMPLED if self._settings.long_animations == "sample":
                return Status.APPROVED, None
            case Coverage.SAMPLED | Coverage.PARTLY_CHECKED:
                return Status.REVIEW, "partly_checked"
            case Coverage.UNSCANNABLE:
                return _UNSCANNABLE[self._settings.unscannable], "unscannable"
            case Coverage.UNDECODABLE:
                return Status.REVIEW, "undecodable"


def _unjudged(coverage: Coverage) -> Coverage:
    """With no view judged, nothing counts as covered."""
    return Coverage.UNSCANNABLE if coverage in (Coverage.COMPLETE, Coverage.SAMPLED) else coverage


def _by_service(charge: _Charge, scored: Moderation) -> Verdict:
    return Verdict(
        charge.status, scored.model_copy(update={"reason": str(charge.reason), "view": charge.view})
    )


def _highest(findings: Sequence[Finding]) -> dict[Category, int] | None:
    if not findings:
        return None
    return {
        category: max(finding.score.severities[category] for finding in findings) for category in Category
    }
