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

    def get(self, space: str) -> SpaceRules:
        policy = self.store.get(keys.digest(space))
        return policy.rules if policy else SpaceRules()

    def put(self, space: str, rules: SpaceRules) -> None:
        """Replace the rules. They apply to what is judged or enters the space from now on."""
        _refuse_if_looser("review_severity", rules.review_severity, self.site.review)
        _refuse_if_looser("reject_severity", rules.reject_severity, self.site.reject)
        if rules.max_bytes and rules.max_bytes > self.max_upload_bytes:
            raise _looser("max_bytes", self.max_upload_bytes)

        def replace(draft: SpacePolicy, _: datetime) -> None:
            draft.rules = rules

        self.store.update(SpacePolicy(id=keys.digest(space)), replace)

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
