"""The checks that Airlock knows."""

from collections.abc import Callable

from shared.checks.block_index import BlockIndex
from shared.checks.blocklist import BlocklistCheck
from shared.checks.content_safety import ContentSafetyCheck
from shared.checks.edited_copies import EditedCopiesCheck
from shared.checks.malware import MalwareCheck
from shared.checks.model import Check, ViewCheck
from shared.checks.moderations import ModerationsCheck
from shared.checks.site_words import SiteWordsCheck, WordStore
from shared.gateways.connections import Gateways
from shared.settings import Settings

# Each builds a check, or returns None if it is turned off. The cheap ones come first.
CHECKS: list[Callable[[Settings, Gateways, BlockIndex], Check | None]] = [
    lambda _, __, index: BlocklistCheck(index),
    lambda settings, gateways, index: SiteWordsCheck(settings.words, WordStore(gateways.records), index),
    lambda settings, gateways, _: (
        MalwareCheck(gateways.clamd, settings.clamd_max_bytes) if gateways.clamd else None
    ),
    lambda settings, gateways, _: (
        ModerationsCheck(gateways.moderation, settings) if gateways.moderation else None
    ),
    lambda _, gateways, __: ContentSafetyCheck(gateways.content_safety) if gateways.content_safety else None,
    lambda _, __, index: EditedCopiesCheck(index),
]


def configured_checks(settings: Settings, gateways: Gateways, index: BlockIndex) -> list[Check]:
    checks = [check for build in CHECKS if (check := build(settings, gateways, index))]
    if settings.classifier == "none":
        return [check for check in checks if not isinstance(check, ViewCheck)]
    return checks
