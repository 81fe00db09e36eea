"""The checks that Airlock knows."""

from collections.abc import Callable

from shared.checks.block_index import BlockIndex
from shared.checks.blocklist import BlocklistCheck
from shared.checks.content_safety import ContentSafetyCheck
from shared.checks.edited_copies import EditedCopiesCheck
from shared.checks.malware import MalwareCheck
from shared.checks.model import Check, ViewCheck
from shared.checks.moderations import ModerationsCheck
from shared.checks.words import WordsCheck
from shared.settings import Settings

# Each builds a check, or returns None if the settings turn it off. The cheap ones come first.
CHECKS: list[Callable[[Settings, BlockIndex], Check | None]] = [
    lambda _, index: BlocklistCheck(index),
    lambda settings, _: WordsCheck(settings.words) if settings.words else None,
    lambda settings, _: (
        MalwareCheck(settings.clamd_address, settings.clamd_max_bytes) if settings.clamd_address else None
    ),
    lambda settings, _: ModerationsCheck(url, settings) if (url := settings.moderation_url) else None,
    lambda settings, _: (
        ContentSafetyCheck(url, settings) if (url := settings.content_safety_endpoint) else None
    ),
    lambda _, index: EditedCopiesCheck(index),
]


def configured_checks(settings: Settings, index: BlockIndex) -> list[Check]:
    checks = [check for build in CHECKS if (check := build(settings, index))]
    if settings.classifier == "none":
        return [check for check in checks if not (isinstance(check, ViewCheck) and check.is_classifier)]
    return checks
