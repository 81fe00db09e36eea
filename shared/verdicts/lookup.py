"""Gathers the facts about an upload: its record, and what today's lists, rulings and policies say of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from shared import threads
from shared.checks.block_index import BlockIndex
from shared.checks.hash_records import HashRecord
from shared.checks.model import KnownFile, ListCheck
from shared.checks.words import WordsCheck
from shared.policy.facts import Circumstances, Facts
from shared.policy.spaces import SpacePolicy, SpaceRules
from shared.records import keys
from shared.records.store import Store
from shared.threads import in_parallel
from shared.uploads.evidence import Extracts
from shared.uploads.extracts import ExtractStore
from shared.uploads.record import Upload
from shared.verdicts.precedents import Precedents


@dataclass(frozen=True)
class Lookup:
    lists: Sequence[ListCheck]
    block_index: BlockIndex
    precedents: Precedents
    policies: Store[SpacePolicy]
    extracts: ExtractStore

    def facts_of(
        self, upload: Upload, extracts: Extracts | None = None, own: HashRecord | None = None
    ) -> Facts:
        """Read the facts. A worker passes the extracts and the original's record, which it has already.

        A block never misses a file that is being judged. The file's hash is indexed before the list is read
        here, and a block joins the list before it searches that index.
        """
        space = upload.place.posted_in

        def record_of(sha256: str) -> HashRecord:
            return own if own and own.id == sha256 else self.precedents.record_of(sha256)

        with threads.runner.pool(2, "lookup") as aside:
            refreshed = threads.start(aside, self.block_index.refresh)
            policy = threads.start(aside, partial(self._rules_in, None if upload.is_trusted else space))
            records = in_parallel(record_of, upload.hashes)
            extracts = extracts or self.extracts.read(upload)
        refreshed.result()
        file = KnownFile(upload.name or "", records, extracts or Extracts(), upload.is_trusted)
        space_words = WordsCheck(policy.result().words)
        is_whole = upload.evidence.is_extracted and extracts is not None
        return Facts(
            upload.evidence,
            upload.rulings,
            Circumstances(upload.place, upload.size or 0, is_appealed=upload.open_appeal is not None),
            precedents=self.precedents.among(records, space),
            matches=[finding for check in self.lists for finding in check.match(file)],
            space_rules=policy.result(),
            space_matches=space_words.match(file),
            lacks_extracts=not (is_whole or all(check.is_empty for check in (*self.lists, space_words))),
        )

    def _rules_in(self, space: str | None) -> SpaceRules:
        policy = None if space is None else self.policies.get(keys.digest(space))
        return policy.rules if policy else SpaceRules()
