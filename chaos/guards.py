"""The app's guards, each with an edit that breaks it and the check that must then fail."""

from dataclasses import dataclass, replace
from pathlib import Path

from chaos.plan import ODDS, Plan
from devkit.errors import CommandError

# Each guard's run is small, so it is made of the traffic that the guard is for.
_WHOLE = Plan(uploads=16, imports=0, ways={"whole": 1})
_SWAPS = replace(_WHOLE, ways={"swapped": 1})
_TWICE = replace(_WHOLE, ways={"twice": 1})
_COPIES = replace(_WHOLE, uploads=32, ways={"popular": 1}, blocking=1)
_SLOW_VERDICTS = replace(_WHOLE, judging_seconds=6)
_LOSSES = replace(_WHOLE, odds=replace(ODDS, dropped_message=0.8))


@dataclass(frozen=True)
class Guard:
    check: str
    file: str
    sound: str
    broken: str
    plan: Plan = _WHOLE

    def break_in(self, app: Path) -> None:
        """`app` is a copy of the app, never the checkout."""
        path = app / "shared" / self.file
        source = path.read_text()
        if source.count(self.sound) != 1:
            raise CommandError(f"chaos/guards.py expects shared/{self.file} to say once: {self.sound}")
        path.write_text(source.replace(self.sound, self.broken))


GUARDS = {
    "complete-answer": Guard(
        "nothing is served unjudged",
        "gateways/content_safety.py",
        "severities[name] for",
        "severities.get(name, 0) for",
    ),
    "review-threshold": Guard(
        "nothing is served unjudged",
        "moderation/policy.py",
        'severity >= self._threshold("review"',
        'severity > self._threshold("review"',
    ),
    "sealed-original": Guard(
        "what is served was judged",
        "moderation/publishing.py",
        "blobs.copy(paths.original(upload.id, upload.original.generation), target)",
        "blobs.copy(paths.incoming(upload.id), target)",
        _SWAPS,
    ),
    "lost-message": Guard(
        "every upload has its outcome",
        "uploads/store.py",
        "(work.wake, work.reminders) != earlier",
        "(not earlier or work.wake != earlier[0])",
        _LOSSES,
    ),
    "lost-blob-event": Guard(
        "every upload has its outcome",
        "uploads/arrivals.py",
        "if parts.blob:",
        "if False:",
        _LOSSES,
    ),
    "dead-worker": Guard(
        "every upload has its outcome",
        "uploads/claims.py",
        "if upload.claim.until <= now:",
        "if False:",
        _SLOW_VERDICTS,
    ),
    "idempotency-key": Guard(
        "repeats are harmless",
        "uploads/quota.py",
        "raise AlreadyCreated(earlier)",
        "pass",
        _TWICE,
    ),
    "conditional-write": Guard(
        "no orphan row",
        "gateways/tables.py",
        "if write.etag:",
        "if False:",
        _TWICE,
    ),
    "claim": Guard(
        "people's decisions hold",
        "moderation/examiner.py",
        "claims.require(draft, token)",
        "pass",
        replace(_WHOLE, ways={"overruled": 1}),
    ),
    "takedown": Guard(
        "people's decisions hold",
        "moderation/desk.py",
        "self.cleanup.withdraw(upload)",
        "pass",
        replace(_WHOLE, uploads=32),
    ),
    "block-list": Guard(
        "people's decisions hold",
        "moderation/rulings.py",
        "if ruling.blocked_at and not self._take_down_copies(ruling):",
        "if False:",
        _COPIES,
    ),
    "owed-event": Guard(
        "every audience is told",
        "events/dispatcher.py",
        "if self._pay(record, audience, debt)}\n\n        def note_results",
        "}\n\n        def note_results",
    ),
    "exact-rewrite": Guard(
        "imports change only links",
        "imports/links.py",
        'b"".join([*pieces, text[position:]])',
        'b"".join([*pieces, text[position:]]).replace(b"\\r", b"")',
        replace(_WHOLE, uploads=0, imports=2),
    ),
    "refund": Guard(
        "quotas are exact",
        "uploads/quota.py",
        '"used": used + added',
        '"used": used + max(0, added)',
    ),
    "last-clearing": Guard(
        "no orphan blob",
        "uploads/arrivals.py",
        "if not upload.needs_incoming:",
        "if False:",
        _SWAPS,
    ),
    "index-rows": Guard(
        "no orphan row",
        "records/store.py",
        "for key in listed - wanted)",
        "for key in listed - wanted if key.startswith(('due.', 'files.', 'hash.', 'status.')))",
    ),
    "storage-outage": Guard(
        "no unexpected error",
        "gateways/storage.py",
        'raise Unavailable("Storage", type(error).__name__) from None',
        "raise",
    ),
}
