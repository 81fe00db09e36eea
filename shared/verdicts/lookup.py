"""Gathers the facts about an upload: its record, and what today's lists, rulings and policies say of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from shared import threads
from shared.checks.block_index import BlockIndex
from shared.checks.blocklist import BlocklistCheck
from shared.checks.edited_copies import EditedCopiesCheck
from shared.checks.hash_records import HashRecord
from shared.checks.model import KnownFile, ListCheck
from shared.checks.words import reused_check
from shared.policy.facts import Circumstances, Facts
from shared.policy.spaces import SpacePolicy, SpaceRules
from shared.records import keys
from shared.records.store import Store
from shared.threads import in_parallel
from shared.uploads.evidence import Extracts
from shared.uploads.extracts import ExtractStore
from shared.uploads.record import Upload
from shared.uploads.space_cases import has_own_reports
from shared.verdicts.precedents import Precedents


@dataclass(frozen=True)
class Listings:
    """What the table says of a file's hashes, and of the space where it is posted."""

    records: list[HashRecord]
    space_rules: SpaceRules


@dataclass(frozen=True)
class Lookup:
    lists: Sequence[ListCheck]
    block_index: BlockIndex
    precedents: Precedents
    policies: Store[SpacePolicy]
    extracts: ExtractStore

    def listings(self, upload: Upload, hashes: Sequence[str], own: HashRecord | None = None) -> Listings:
        """Read the listings, and what is new on the block list. A worker has the original's record already.

        A block never misses a file that is being judged. The file's hash is indexed before the list is read
        here, and a block joins the list before it searches that index.
        """

        def record_of(sha256: str) -> HashRecord:
            return own if own and own.id == sha256 else self.precedents.record_of(sha256)

        with threads.runner.pool(2, "lookup") as aside:
            refreshed = threads.start(aside, self.block_index.refresh)
            rules = threads.start(aside, partial(self._rules_for, upload))
            records = in_parallel(record_of, hashes)
        refreshed.result()
        return Listings(records, rules.result())

    def facts_of(
        self, upload: Upload, extracts: Extracts | None = None, listings: Listings | None = None
    ) -> Facts:
        """Gather the facts. A worker passes those that it has."""
        if listings is None or [each.id for each in listings.records] != upload.hashes:
            listings = self.listings(upload, upload.hashes)
        extracts = extracts or self.extracts.read(upload)
        file = KnownFile(upload.name or "", listings.records, extracts or Extracts(), upload.is_trusted)
        space_words = reused_check(tuple(listings.space_rules.words))
        is_whole = upload.evidence.is_extracted and extracts is not None and extracts.is_whole
        return Facts(
            upload.evidence,
            upload.rulings,
            Circumstances(
                upload.place,
                upload.size or 0,
                is_appealed=upload.open_appeal is not None,
                reporters=upload.reports.unanswered,
                was_reported_elsewhere=not has_own_reports(upload),
            ),
            precedents=self.precedents.among(listings.records, upload.place.posted_in),
            matches=[finding for check in self.lists for finding in check.match(file)],
            space_rules=listings.space_rules,
            space_matches=space_words.match(file),
            lacks_extracts=not (is_whole or all(check.is_empty for check in (*self.lists, space_words))),
        )

    def is_blocked_or_similar(self, upload: Upload) -> bool:
        """Match a file against the block index as of its last refresh, with as few reads as will do."""
        records = [HashRecord(id=each) for each in upload.hashes]
        file = KnownFile("", records, self.extracts.read(upload) or Extracts())
        checks = BlocklistCheck(self.block_index), EditedCopiesCheck(self.block_index)
        return any(check.match(file) for check in checks)

    def _rules_for(self, upload: Upload) -> SpaceRules:
        space = None if upload.is_trusted else upload.place.posted_in
        policy = None if space is None else self.policies.get(keys.digest(space))
        return policy.rules if policy else SpaceRules()
