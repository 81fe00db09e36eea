"""What routes ask for: the services, the caller, the upload in the path, and a page."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from shared import wiring
from shared.errors import Code, Refusal
from shared.records.index import PageRequest
from shared.uploads import access
from shared.uploads.access import Caller, Role
from shared.uploads.record import Upload

DEFAULT_PAGE = 50
LARGEST_PAGE = 100
_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

_bearer = HTTPBearer(auto_error=False, bearerFormat="JWT")


# A constraint also makes pydantic refuse half of a surrogate pair, which could not be hashed.
_Text = Annotated[str, Field(min_length=1)]


class _Claims(BaseModel):
    # Forums often number their groups.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    sub: _Text
    exp: float
    iat: object = None
    spaces: frozenset[_Text] | None = None
    roles: frozenset[str] | None = None
    moderates: frozenset[_Text] | None = None
    # A JWT library may write a large number as a string.
    quota_bytes: Annotated[int, Field(ge=0, lt=2**63)] | None = None


async def _services(request: Request) -> wiring.Services:
    services: wiring.Services = request.app.state.services()
    return services


App = Annotated[wiring.Services, Depends(_services)]


def _optional_caller(
    app: App, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller | None:
    if credentials is None:
        return None
    try:
        claims = _Claims.model_validate(app.tokens.claims(credentials.credentials))
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(
            Code.UNAUTHORIZED, f"The token's claim {problem['loc'][0]}: {problem['msg']}."
        ) from None
    expires_at = datetime.fromtimestamp(min(claims.exp, _LAST_SECOND), UTC)
    return Caller(
        claims.sub,
        claims.spaces or frozenset(),
        claims.roles or frozenset(),
        expires_at,
        claims.moderates or frozenset(),
        claims.iat if isinstance(claims.iat, int | float) else None,
        claims.quota_bytes,
    )


async def authenticate(request: Request) -> Caller:
    """Return the caller before a route is chosen. FastAPI parses a body before it runs any dependency."""
    caller = await run_in_threadpool(_optional_caller, await _services(request), await _bearer(request))
    return await _caller(caller)


Anyone = Annotated[Caller | None, Depends(_optional_caller)]


async def _caller(caller: Anyone) -> Caller:
    if caller is None:
        raise Refusal(Code.UNAUTHORIZED, "Send a token, as 'Authorization: Bearer <JWT>'.")
    return caller


User = Annotated[Caller, Depends(_caller)]


def _active(app: App, caller: User) -> None:
    app.uploads.store.accounts.require_active(caller)


# Refuses a suspended caller. A create needs none, since the write of the quota makes the same check.
UNLESS_SUSPENDED = [Depends(_active)]


def _with_role(*any_of: Role) -> Callable[[Caller], Awaitable[Caller]]:
    async def check(caller: User) -> Caller:
        caller.require_role(*any_of)
        return caller

    return check


Importer = Annotated[Caller, Depends(_with_role(Role.IMPORTER))]
Moderator = Annotated[Caller, Depends(_with_role(Role.MODERATOR))]
Admin = Annotated[Caller, Depends(_with_role(Role.ADMIN))]
ModeratorOrAdmin = Annotated[Caller, Depends(_with_role(Role.MODERATOR, Role.ADMIN))]
Service = Annotated[Caller, Depends(_with_role(Role.SERVICE))]


async def _any_moderator(caller: User) -> Caller:
    if not caller.moderates:
        caller.require_role(Role.MODERATOR)
    return caller


# Of the site, or of some spaces.
AnyModerator = Annotated[Caller, Depends(_any_moderator)]

Id = Annotated[str, Path(alias="id")]
Owner = Annotated[str, Query(min_length=1, description="A user's id.")]


def _visible_upload(app: App, caller: User, upload_id: Id) -> Upload:
    return access.visible(caller, app.judging.lineages.current(upload_id))


def _own_upload(app: App, caller: User, upload_id: Id) -> Upload:
    return access.owned(caller, app.judging.lineages.current(upload_id))


def _upload_being_sent(app: App, caller: User, upload_id: Id) -> Upload:
    return access.being_sent_by(caller, app.judging.lineages.current(upload_id))


UploadBeingSent = Annotated[Upload, Depends(_upload_being_sent)]
VisibleUpload = Annotated[Upload, Depends(_visible_upload)]
OwnUpload = Annotated[Upload, Depends(_own_upload)]


async def _page(
    cursor: Annotated[str | None, Query(description="The previous page's next_cursor.")] = None,
    limit: Annotated[int, Query(ge=1, description=f"At most {LARGEST_PAGE} are returned.")] = DEFAULT_PAGE,
) -> PageRequest:
    return PageRequest(min(limit, LARGEST_PAGE), cursor)


Paging = Annotated[PageRequest, Depends(_page)]
