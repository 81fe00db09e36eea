"""Compares a backup with its account, to list what has since been removed or restricted."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import get_args

from airlock_cli.backup import layout
from airlock_cli.backup.account import Account
from airlock_cli.backup.amending_uploads import sharing_of
from airlock_cli.backup.catalog import Catalog
from airlock_cli.backup.catalog_table import CatalogTable
from airlock_cli.backup.layout import ITEM_TYPES
from airlock_cli.backup.removal_list import RemovalList
from devkit.errors import CommandError
from shared.admin import erasure
from shared.checks import block_index
from shared.checks.block_index import BlockIndex
from shared.checks.hash_records import HashRecord
from shared.imports.record import Document
from shared.jobs.record import Job, JobKind
from shared.migration.rows import record_in
from shared.policy.spaces import SpacePolicy
from shared.records import keys
from shared.records.store import R
from shared.review import blocking
from shared.review.takedown_record import OwnerTakedown
from shared.uploads.account import Account as UserAccount
from shared.uploads.record import Upload
from shared.uploads.restrictions import (
    AccountState,
    BlockedKind,
    Erasure,
    Precedent,
    Restriction,
    UploadState,
    Withdrawal,
    withdrawal_of,
)
from shared.uploads.states import Status
from shared.verdicts.lineages import Lineage
from shared.verdicts.precedents import SpaceRuling

_DIGEST_LENGTH = len(keys.digest(""))


def removed_since(catalog: Catalog, account: Account, *, allow_loss: bool = False) -> RemovalList:
    """Return all that a restore of the backup would wrongly bring back, share or allow."""
    listed, absent = RemovalList(), 0
    lineages = {each.id: each for each in _every(account, Lineage)}
    # A space loses its policy and its rulings when it is erased.
    for record_type in (*ITEM_TYPES, SpacePolicy, SpaceRuling):
        prefix = record_type.row_key("")
        for partition in keys.PARTITIONS:
            present = {row.key: row for row in account.rows_under(partition, prefix)}
            for row in catalog.rows(prefix + partition):
                if (latest := present.get(row.key)) is None:
                    absent += record_type in ITEM_TYPES
                    listed.ids.add(keys.id_in(row.key))
                elif record_type is Upload:
                    _compare_uploads(record_in(row, Upload), record_in(latest, Upload), lineages, listed)
                elif record_type is Document:
                    _compare_documents(record_in(row, Document), record_in(latest, Document), listed)
    if not allow_loss:
        refuse_great_loss(catalog, absent)
    jobs = {job.id: job for job in _every(account, Job) if job.is_running}
    hashes = list(_every(account, HashRecord))
    listed.add(*_accounts(catalog, account, jobs), *_blocks(catalog, account, hashes))
    listed.add(*_rejected_bytes(catalog, account, hashes))
    listed.add(
        *(each.as_of(jobs[each.id].created_at) for each in _every(account, OwnerTakedown) if each.id in jobs)
    )
    return listed


def refuse_great_loss(backup: Catalog, absent: int) -> None:
    """Refuse to take a damaged account, or the wrong one, for one where most things have been erased."""
    if 2 * absent > (held := sum(1 for _ in layout.item_rows(backup))):
        raise CommandError(
            f"This account lacks {absent:,} of the backup's {held:,} uploads and documents, so it may be "
            "damaged, or the wrong one. Nothing was changed. If they were erased, pass --allow-loss."
        )


def _every(account: Account, record_type: type[R]) -> Iterator[R]:
    for partition in keys.PARTITIONS:
        rows = account.rows_under(partition, record_type.row_key(""))
        # Cached answers lie beside a hash's record, under its key.
        yield from (record_in(row, record_type) for row in rows if row.key.count(".") == 1)


def _compare_uploads(
    then: Upload, latest: Upload, lineages: Mapping[str, Lineage], listed: RemovalList
) -> None:
    state = UploadState.of(latest)
    # A takedown counts from when its lineage has it, even if its job has yet to reach this copy.
    lineage = lineages.get(latest.ancestors[0]) if latest.forward else None
    is_taken_down = lineage and lineage.pending_for(latest) and Withdrawal.REJECTED.removes(then)
    # A file that was waiting for a worker would be judged without what has held it since.
    earlier = Withdrawal.NONE if then.status is Status.PROCESSING else withdrawal_of(then)
    has_followed = then.origin and latest.origin and then.origin.sharing_number < latest.origin.sharing_number
    is_withheld = state.version > then.version and state.withdrawal.rank > earlier.rank
    if is_taken_down or state.withdrawal.removes(then):
        listed.ids.add(then.id)
    elif then.place != latest.place or has_followed or is_withheld:
        listed.add(state)


def _compare_documents(then: Document, latest: Document, listed: RemovalList) -> None:
    if then.series not in (None, latest.series):
        listed.ids.add(then.id)
    elif latest.sharing_number > then.sharing_number:
        listed.add(sharing_of(latest))


def _accounts(catalog: Catalog, account: Account, jobs: Mapping[str, Job]) -> Iterator[Restriction]:
    """Yield the new holds, suspensions and erasures."""
    running = [erasure.restriction_of(job) for job in jobs.values() if job.action is JobKind.ERASURE]
    yield from running
    for latest in _every(account, UserAccount):
        then = layout.find(catalog, UserAccount, latest.id) or UserAccount(
            id=latest.id, updated_at=latest.updated_at
        )
        if (latest.hold and not then.hold) or latest.suspension not in (None, then.suspension):
            yield AccountState.of(latest)
        # While an erasure runs, the account has a later time than that of its start.
        is_running = any(each.id == latest.id for each in running)
        if latest.erased_at and latest.erased_at != then.erased_at and not is_running:
            yield Erasure(id=latest.id, of="owner", at=latest.erased_at)


def _blocks(catalog: Catalog, account: Account, hashes: list[HashRecord]) -> Iterator[Restriction]:
    """Yield the hashes that the account blocks and the backup does not."""
    with closing(Catalog(None)) as copy:
        copy.add_rows(account.rows_under(block_index.PARTITION, block_index.PARTITION))
        earlier, latest = (
            BlockIndex(CatalogTable(each, account.clock), account.clock) for each in (catalog, copy)
        )
        for entry in filter(lambda each: each.blocked_at, hashes):
            then, line = layout.find(catalog, HashRecord, entry.id), blocking.restriction_of(entry)
            if not (then and then.blocked_at):
                yield line
            for kind in get_args(BlockedKind):
                known = earlier.hashes_of(then, kind) if then and then.blocked_at else set()
                yield from line.with_hashes(kind, latest.hashes_of(entry, kind) - known)


def _rejected_bytes(catalog: Catalog, account: Account, hashes: list[HashRecord]) -> Iterator[Restriction]:
    # The id of a space's ruling is the space's digest and the start of the hash.
    by_start = {each.id[:_DIGEST_LENGTH]: each.id for each in hashes if each.has_space_rulings}
    records: list[HashRecord | SpaceRuling] = [*hashes, *_every(account, SpaceRuling)]
    for record in records:
        if record.ruling is None or record.ruling.approves:
            continue
        then = layout.find(catalog, type(record), record.id)
        if then and then.ruling and then.ruling.at >= record.ruling.at:
            continue
        space, start = record.id[:_DIGEST_LENGTH], record.id[_DIGEST_LENGTH:]
        if isinstance(record, HashRecord):
            yield Precedent(id=record.id, space=None, at=record.ruling.at, approves=False)
        elif start in by_start:
            yield Precedent(id=by_start[start], space=space, at=record.ruling.at, approves=False)
