"""The checks that Airlock knows."""

from collections.abc import Callable

from shared.checks.block_index import BlockIndex
from shared.checks.blocklist import BlocklistCheck
from shared.checks.content_safety import ContentSafetyCheck
from shared.checks.model import Check
from shared.settings import Settings

# Each builds a check, or returns None if the settings turn it off. The cheap ones come first.
CHECKS: list[Callable[[Settings, BlockIndex], Check | None]] = [
    lambda _, index: BlocklistCheck(index),
    lambda settings, _: ContentSafetyCheck(settings),
]


def configured_checks(settings: Settings, index: BlockIndex) -> list[Check]:
    return [check for build in CHECKS if (check := build(settings, index))]
