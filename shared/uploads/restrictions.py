"""What a restore must know of the time after its backup: one line of text for each change.

The app logs these lines, and `airlock removals` works the same ones out from the tables. A line names users
and spaces only by digest and holds nobody's words. It has no comma and no quotation mark, so that it is the
same in any export of the log.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import quote, unquote

from pydantic import AwareDatetime, BaseModel, StringConstraints

from shared import logs
from shared.errors import FaultCode
from shared.records import keys
from shared.uploads.account import Account
from shared.uploads.record import Upload
from shared.uploads.states import Place, Status, Visibility

PREFIX = "since:"
# A message in Application Insights and a cell in Excel each hold about 32,000 characters.
HASHES_IN_A_LINE = 400

Id = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{32}){1,2}$")]
BlockedKind = Literal["sha256", "pdq", "centre"]


class Withdrawal(StrEnum):
    """How far an upload has been taken from view. Each step leaves fewer ways back than the one before."""

    NONE = auto()
    # Only its space objects, and its owner may move it elsewhere.
    KEPT_BACK = auto()
    HELD = auto()
    REJECTED_IN_A_SPACE = auto()
    REJECTED = auto()
    DELETED = auto()
    ERASED = auto()

    @property
    def rank(self) -> int:
        return list(Withdrawal).index(self)

    def removes(self, upload: Upload) -> bool:
        """Return whether this is a rejection or a deletion that the upload has not had."""
        return self.rank > max(Withdrawal.HELD.rank, withdrawal_of(upload).rank)


def withdrawal_of(upload: Upload) -> Withdrawal:
    verdict = upload.verdict
    if upload.status is Status.DELETED:
        return Withdrawal.ERASED if upload.erased or upload.awaits_erasure else Withdrawal.DELETED
    was_stopped = upload.error and upload.error.code in (FaultCode.SUSPENDED, FaultCode.SOURCE_WITHDRAWN)
    if was_stopped or (verdict and verdict.site_status is Status.REJECTED):
        return Withdrawal.REJECTED
    if upload.rulings.rejection:
        return Withdrawal.REJECTED_IN_A_SPACE
    if verdict is None:
        return Withdrawal.HELD if upload.had_verdict else Withdrawal.NONE
    if verdict.status is Status.APPROVED:
        return Withdrawal.NONE
    return Withdrawal.KEPT_BACK if verdict.site_status is Status.APPROVED else Withdrawal.HELD


class Restriction(BaseModel):
    """Every field is required, and None is written as nothing, so a line that is cut short is refused."""

    word: ClassVar[str]

    id: Id

    def __str__(self) -> str:
        fields = (
            f"{name}={'' if value is None else quote(str(value), safe=':')}"
            for name, value in self.model_dump(mode="json").items()
        )
        return " ".join([PREFIX + self.word, *fields])

    @classmethod
    def parse(cls, fields: str) -> Self:
        pairs = (each.partition("=") for each in fields.split())
        return cls.model_validate({name: unquote(value) or None for name, _, value in pairs})

    def log(self) -> None:
        logs.info("restriction.changed", line=str(self))


class Sharing(Restriction):
    version: int
    space: Id | None
    visibility: Visibility

    def narrow(self, earlier: Place) -> Place:
        """Return the widest place whose readers have the file both here and in the earlier place."""
        space = earlier.space if digest_of(earlier.space) == self.space else None
        visibility = min(earlier.visibility, self.visibility, key=list(Visibility).index)
        is_homeless = visibility is Visibility.SPACE and space is None
        return Place(space, Visibility.PRIVATE if is_homeless else visibility)


class UploadState(Sharing):
    word = "upload"

    withdrawal: Withdrawal
    reason: str | None
    at: AwareDatetime

    @classmethod
    def of(cls, upload: Upload) -> Self:
        return cls(
            id=upload.id,
            version=upload.version,
            space=digest_of(upload.space),
            visibility=upload.visibility,
            withdrawal=withdrawal_of(upload),
            reason=upload.verdict.reason if upload.verdict else None,
            at=upload.updated_at,
        )


class DocumentSharing(Sharing):
    """Its version is the document's `sharing_number`."""

    word = "document"


class AccountState(Restriction):
    word = "account"

    version: int
    held_at: AwareDatetime | None
    suspended_at: AwareDatetime | None
    until: AwareDatetime | None
    reason: str | None
    at: AwareDatetime

    @classmethod
    def of(cls, account: Account) -> Self:
        hold, suspension = account.hold, account.suspension
        return cls(
            id=account.id,
            version=account.version,
            held_at=hold.at if hold else None,
            suspended_at=suspension.at if suspension else None,
            until=suspension.until if suspension else None,
            reason=suspension.reason if suspension else None,
            at=account.updated_at,
        )


class Erasure(Restriction):
    """Its id is the digest of the owner or the space."""

    word = "erasure"

    of: Literal["owner", "space"]
    at: AwareDatetime


class CopiesTakedown(Restriction):
    """Its id is that of the upload whose forwarded copies are taken down."""

    word = "copies"

    at: AwareDatetime


class FilesTakedown(Restriction):
    """The takedown of all of one owner's files."""

    word = "takedown"

    owner: Id
    space: Id | None
    is_for_space: bool
    at: AwareDatetime
    is_undone: bool


class Precedent(Restriction):
    """A ruling on some bytes. Its id is their SHA-256."""

    word = "ruling"

    space: Id | None
    at: AwareDatetime
    approves: bool


class BlockedHashes(Restriction):
    """Some hashes of an entry on the block list. Lifting the block starts a new edition, which has none."""

    word = "block"

    edition: int
    blocked_at: AwareDatetime | None
    upload_id: Id | None
    is_list: bool
    # With a dot between two.
    hashes: Annotated[str, StringConstraints(pattern=r"^[0-9a-f.]+$")] | None
    kind: BlockedKind

    def with_hashes(self, kind: BlockedKind, hashes: Iterable[str]) -> Iterator[Self]:
        ordered = sorted(set(hashes))
        for start in range(0, len(ordered), HASHES_IN_A_LINE):
            some = ".".join(ordered[start : start + HASHES_IN_A_LINE])
            yield self.model_copy(update={"kind": kind, "hashes": some})


KINDS: tuple[type[Restriction], ...] = (
    UploadState,
    DocumentSharing,
    AccountState,
    Erasure,
    CopiesTakedown,
    FilesTakedown,
    Precedent,
    BlockedHashes,
)


def digest_of(name: str | None) -> str | None:
    return None if name is None else keys.digest(name)


def log_changes(before: Upload, after: Upload) -> None:
    """Log who may see an upload, if that has changed. A plain first approval needs no line."""
    origin = after.origin
    follows_document = origin and before.origin and origin.sharing_number > before.origin.sharing_number
    if origin and follows_document:
        DocumentSharing(
            id=origin.document_id,
            version=origin.sharing_number,
            space=digest_of(after.space),
            visibility=after.visibility,
        ).log()
    if follows_document or (withdrawal_of(before), before.place) != (withdrawal_of(after), after.place):
        UploadState.of(after).log()
