"""Reading and changing a space's policy."""

from dataclasses import dataclass
from datetime import datetime

from shared.errors import Code, Refusal
from shared.policy.rules import Rules, Thresholds
from shared.policy.spaces import Severity, SpacePolicy, SpaceRules
from shared.records import keys
from shared.records.store import Store


@dataclass(frozen=True)
class Policies:
    store: Store[SpacePolicy]
    site: Rules
    max_upload_bytes: int

    def get(self, space: str) -> SpacePolicy:
        return self.store.get(keys.digest(space)) or SpacePolicy(id=keys.digest(space))

    def put(self, space: str, rules: SpaceRules, version: int | None = None) -> SpacePolicy:
        """Replace the rules, unless they have changed since `version`. Repeating a save changes nothing."""
        _refuse_if_looser("review_severity", rules.review_severity, self.site.review)
        _refuse_if_looser("reject_severity", rules.reject_severity, self.site.reject)
        if rules.max_bytes and rules.max_bytes > self.max_upload_bytes:
            raise _looser("max_bytes", self.max_upload_bytes)

        def replace(draft: SpacePolicy, _: datetime) -> None:
            if draft.rules == rules:
                return
            if version not in (None, draft.version):
                raise Refusal(Code.STALE_VERSION, f"The policy is at version {draft.version}. Read it again.")
            draft.rules, draft.version = rules, draft.version + 1

        policy = self.get(space)
        return policy if policy.rules == rules else self.store.update(policy, replace).after

    def delete(self, space_digest: str) -> None:
        # A removal is skipped if the record has changed since it was read.
        while policy := self.store.get(space_digest):
            self.store.remove(policy)


def _refuse_if_looser(name: str, severity: Severity | None, site: Thresholds) -> None:
    """Refuse a threshold that could have no effect, since its author would rely on it."""
    if isinstance(severity, dict):
        for category, value in severity.items():
            if value > site.of(category):
                raise _looser(f"{name}.{category}", site.of(category))
    elif severity is not None and severity > (highest := max([site.general, *site.by_category.values()])):
        raise _looser(name, highest)


def _looser(field: str, limit: int) -> Refusal:
    return Refusal(
        Code.INVALID_REQUEST, f"{field}: a space can only be stricter than the site, which has {limit}."
    )
