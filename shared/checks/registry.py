"""The checks that Airlock knows."""

from collections.abc import Callable

from shared.checks.blocklist import BlocklistCheck
from shared.checks.content_safety import ContentSafetyCheck
from shared.checks.model import Check
from shared.settings import Settings

# Each builds a check, or returns None if the settings turn it off. The cheap ones come first.
CHECKS: list[Callable[[Settings], Check | None]] = [
    lambda _: BlocklistCheck(),
    ContentSafetyCheck,
]


def configured_checks(settings: Settings) -> list[Check]:
    return [check for build in CHECKS if (check := build(settings))]
