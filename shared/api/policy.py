"""Routes for a space's policy."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field, StrictBool, StringConstraints

from shared.api.dependencies import App, User
from shared.api.schemas import ListedWord, ReadVersion, Request
from shared.errors import Code, Refusal
from shared.policy.spaces import Severity, SpacePolicy, SpaceRules
from shared.settings import Kind
from shared.uploads import access

# Each instance keeps the compiled words of many spaces.
MOST_WORDS, MOST_CATEGORIES = 500, 50

router = APIRouter(prefix="/policy", tags=["moderation"])

Space = Annotated[str, Query(min_length=1, max_length=1024)]
_Category = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]{1,100}$")]
_Holds = Annotated[int, Field(ge=0, le=8, strict=True)]
_Rejects = Annotated[int, Field(ge=1, le=8, strict=True)]


class NewPolicy(Request):
    """It replaces the whole policy. A severity is one number, or a number for each of some categories."""

    review_severity: _Holds | Annotated[dict[_Category, _Holds], Field(max_length=MOST_CATEGORIES)] | None = (
        None
    )
    reject_severity: (
        _Rejects | Annotated[dict[_Category, _Rejects], Field(max_length=MOST_CATEGORIES)] | None
    ) = None
    hold_all: StrictBool | None = Field(None, description="Hold every file for a moderator.")
    hold_qr_codes: StrictBool | None = Field(None, description="Hold every file that shows a QR code.")
    kinds: list[Kind] | None = Field(None, description="Files of any other kind are rejected.")
    max_bytes: int | None = Field(None, ge=1, strict=True, description="Larger files are rejected.")
    words: list[ListedWord] | None = Field(
        None, max_length=MOST_WORDS, description="One in a name or a passage holds the file."
    )
    version: ReadVersion = None


class Policy(BaseModel):
    """A member sees only `kinds` and `max_bytes`, and the other fields are null."""

    review_severity: Severity | None = None
    reject_severity: Severity | None = None
    hold_all: bool | None = None
    hold_qr_codes: bool | None = None
    kinds: list[str] | None = None
    max_bytes: int | None = None
    words: list[str] | None = None
    version: int | None = None


async def _own_space(caller: User, space: Space) -> str:
    if not access.sets_policy_of(caller, space):
        raise Refusal(Code.FORBIDDEN, "Only the space's moderators, a moderator or an admin may do this.")
    return space


OwnSpace = Annotated[str, Depends(_own_space)]


@router.get("")
def get_policy(app: App, caller: User, space: Space) -> Policy:
    """Return a space's rules.

    A space that has set none has nulls, and follows the site's.
    """
    access.require_space_reader(caller, space)
    policy = app.review.policies.get(space)
    if access.sets_policy_of(caller, space):
        return _present(policy)
    return Policy(kinds=policy.rules.kinds, max_bytes=policy.rules.max_bytes)


@router.put("")
def put_policy(app: App, space: OwnSpace, body: NewPolicy) -> Policy:
    """Replace a space's rules.

    They apply to what is judged in the space, or enters it, from now on. A threshold or a size that would be
    looser than the site's gets 422.
    """
    rules = SpaceRules(**body.model_dump(exclude_none=True, exclude={"version"}))
    return _present(app.review.policies.put(space, rules, body.version))


@router.delete("", status_code=204)
def delete_policy(app: App, space: OwnSpace) -> None:
    """Remove a space's rules."""
    # The version goes on counting, so that a save from before this cannot pass for a current one.
    app.review.policies.put(space, SpaceRules())


def _present(policy: SpacePolicy) -> Policy:
    return Policy(**policy.rules.model_dump(), version=policy.version)
