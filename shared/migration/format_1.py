"""Turns the fields of format 1 into those of format 2."""

from typing import Any

Fields = dict[str, Any]


def upgrade(kind: str, fields: Fields) -> None:
    for old, new in (("debts", "outbox"), ("owed_ruling", "pending_decision")):
        if old in fields:
            fields[new] = fields.pop(old)
    if kind == "document" and "batch" in fields:
        # An expansion that was under way is taken up by the sweep, at the batch's `check_at`.
        fields["batch"].pop("expanding_until", None)
    if kind == "upload":
        reports = [report | {"revision": number} for number, report in enumerate(fields["reports"], 1)]
        dismissed = fields.pop("past_reporters")
        fields["reports"] = {"made": len(reports), "first": reports, "dismissed_in_format_1": dismissed}
    if moderation := fields.get("moderation"):
        moderation["findings"] = _findings_in(moderation, moderation.pop("severities", None) or {})
        moderation["coverage"] = _coverage_of(moderation)


def _findings_in(moderation: Fields, severities: dict[str, int]) -> list[Fields]:
    """Format 1 kept each category's highest severity, and the view of the category that decided."""
    reason, view = moderation.get("reason"), moderation.get("view")
    findings = [
        {"check": "content_safety", "category": category, "severity": severity}
        | ({"view": view} if category == reason else {})
        for category, severity in severities.items()
        if severity
    ]
    if reason == "blocklist":
        check = "blocklist" if moderation["by"] == "blocklist" else "content_safety"
        findings.append({"check": check, "category": reason, "severity": 7, "view": view, "action": "reject"})
    return findings


def _coverage_of(moderation: Fields) -> str | None:
    """Format 1 kept no coverage, but the reason and the number of views mostly tell it."""
    reason, views = moderation.get("reason"), moderation["views"]
    if reason in ("partly_checked", "unscannable", "undecodable"):
        return str(reason)
    if not views["checked"]:
        return None
    if views["checked"] == views["total"]:
        return "complete"
    return "sampled" if moderation["by"] == "service" and reason is None else "partly_checked"
