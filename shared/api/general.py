"""Routes for the permanent link, the realtime token, the limits and health."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import RedirectResponse

from shared.api.dependencies import Anyone, App, Id, User
from shared.api.schemas import (
    MAX_METADATA_BYTES,
    Health,
    Limits,
    QuotaUse,
    RealtimeScope,
    RealtimeToken,
    Thresholds,
)
from shared.errors import Code, Refusal, Unavailable
from shared.events import channels
from shared.records.keys import digest
from shared.settings import KINDS
from shared.uploads import access
from shared.uploads.access import Role

# Centrifugo allows one connection 128 channels.
MOST_SPACES_SUBSCRIBED = 120
# Bounds how long a long-lived caller's token keeps a removed member subscribed without asking again.
LONGEST_REALTIME_TOKEN = timedelta(hours=1)

router = APIRouter(tags=["general"])


@router.api_route("/preview/{id}", methods=["HEAD"], include_in_schema=False)
@router.get(
    "/preview/{id}", status_code=302, response_class=RedirectResponse, openapi_extra={"security": [{}]}
)
def preview(
    app: App,
    caller: Anyone,
    id_and_extension: Id,
    variant: Annotated[str | None, Query(description="thumbnail, or one of the file's variants.")] = None,
) -> RedirectResponse:
    """Redirect a permanent link to a short-lived read URL.

    An extension after the id is ignored. The answer is 404 unless the file is approved. A public file needs
    no token.
    """
    upload = access.visible(caller, app.judging.lineages.current(id_and_extension.partition(".")[0]))
    if upload.served is None:
        raise access.not_found()
    file = app.uploads.presenter.file(upload, upload.served)
    urls: dict[str | None, str | None] = {
        None: file.url,
        "thumbnail": file.thumbnail_url,
        **{name: each.url for name, each in file.variants.items()},
    }
    if variant not in (*urls, *app.settings.image_variants):
        raise Refusal(
            Code.INVALID_REQUEST, f"variant: choose from thumbnail, {', '.join(app.settings.image_variants)}."
        )
    if (url := urls.get(variant)) is None:
        raise Refusal(
            Code.NOT_FOUND,
            "This file has no thumbnail." if variant == "thumbnail" else "This file has no such variant.",
        )
    return RedirectResponse(url, 302)


@router.post("/realtime/token")
def create_realtime_token(app: App, caller: User, body: RealtimeScope | None = None) -> RealtimeToken:
    """Return Centrifugo's address, and a token that subscribes to the caller's events.

    Those are their own, their spaces' and, for a moderator, the review lists'. The token ends with the
    caller's, and within an hour. `spaces` narrows it, and is required past 120 spaces, of which a moderated
    one counts twice. Without Centrifugo the answer is 503.
    """
    if app.gateways.centrifugo is None:
        raise Unavailable("Push", "no Centrifugo is configured, so poll instead", retry_after=3600)
    named = (
        caller.spaces | caller.moderates if body is None or body.spaces is None else frozenset(body.spaces)
    )
    moderated = named & caller.moderates
    for space in named - moderated:
        caller.require_space(space)
    if len(named) + len(moderated) > MOST_SPACES_SUBSCRIBED:
        raise Refusal(
            Code.INVALID_REQUEST,
            f"spaces: name at most {MOST_SPACES_SUBSCRIBED} to listen to. A moderated one counts twice.",
        )
    subscriptions = channels.subscriptions(
        caller.id, named, moderated, is_site_moderator=Role.MODERATOR in caller.roles
    )
    # Centrifugo keeps a connection's channels when its token is refreshed, and refuses a token for another
    # user. With the channels in the user's id, a removed member cannot refresh their way into staying.
    listener = digest(" ".join(subscriptions))
    expires_at = min(caller.expires_at, app.clock.now() + LONGEST_REALTIME_TOKEN)
    token = app.gateways.centrifugo.token(listener, subscriptions, int(expires_at.timestamp()))
    return RealtimeToken(url=app.gateways.centrifugo.websocket_url, token=token)


@router.get("/limits")
def get_limits(app: App, caller: User) -> Limits:
    """Return the limits in force, and the caller's quota."""
    site = app.review.policies.site
    thresholds = {
        name: Thresholds(general=each.general, by_category=dict(each.by_category))
        for name, each in (("review", site.review), ("reject", site.reject))
    }
    runs_site = Role.MODERATOR in caller.roles or Role.ADMIN in caller.roles
    sets_policies, quota = runs_site or caller.moderates, app.uploads.store.quota
    budget = app.stats.budget() if runs_site else None
    return Limits(
        **app.settings.model_dump(include=set(Limits.model_fields)),
        max_metadata_bytes=MAX_METADATA_BYTES,
        variants=list(app.settings.image_variants),
        scans_for_malware=app.settings.clamd_address is not None,
        kinds=[kind for kind in KINDS if kind in app.settings.allowed_kinds],
        thresholds=thresholds if sets_policies else None,
        quota=QuotaUse(limit=quota.limit(caller.quota_bytes), used=quota.used(caller.id)),
        budget_is_nearly_used=budget.is_nearly_used if budget else None,
    )


@router.get("/health")
async def get_health(app: App) -> Health:
    """Answer 200 if the app has loaded and its settings are valid.

    This needs no token, and calls no dependency.
    """
    return Health(status="ok")
