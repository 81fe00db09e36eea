"""The parts of this package."""

from shared.checks.block_index import BlockIndex
from shared.checks.model import ListCheck
from shared.checks.registry import configured_checks
from shared.infrastructure import Infrastructure
from shared.policy.rules import Rules
from shared.policy.spaces import SpacePolicy
from shared.records.store import Store
from shared.uploads.extracts import ExtractStore
from shared.uploads.services import UploadServices
from shared.verdicts.applying import Verdicts
from shared.verdicts.lineages import Lineages
from shared.verdicts.lookup import Lookup
from shared.verdicts.precedents import Precedents
from shared.verdicts.sharing import Sharing


class VerdictServices:
    def __init__(self, base: Infrastructure, uploads: UploadServices) -> None:
        block_index = BlockIndex(base.records, base.clock)
        self.checks = configured_checks(base.settings, base.gateways, block_index)
        self.lookup = Lookup(
            [check for check in self.checks if isinstance(check, ListCheck)],
            block_index,
            Precedents(block_index.entries),
            Store(base.records, SpacePolicy, base.clock),
            ExtractStore(base.blobs),
        )
        self.verdicts = Verdicts(uploads.store, uploads.cleanup, self.lookup, Rules.of_site(base.settings))
        self.lineages = Lineages(self.verdicts)
        self.sharing = Sharing(self.verdicts, base.blobs)
