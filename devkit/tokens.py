"""Mints tokens from an app's settings."""

from collections.abc import Iterable, Mapping


def mint_token(
    settings: Mapping[str, str],
    sub: str,
    spaces: Iterable[str] = (),
    roles: Iterable[str] = (),
    seconds: int = 3600,
    moderates: Iterable[str] = (),
    quota_bytes: int | None = None,
) -> str:
    """Return a token that an app with these settings accepts."""
    import airlock_client

    return airlock_client.mint_token(
        settings["AUTH_JWT_SECRET"],
        sub,
        spaces=spaces,
        roles=roles,
        moderates=moderates,
        seconds=seconds,
        quota_bytes=quota_bytes,
        audience=settings.get("AUTH_AUDIENCE") or "airlock",
        issuer=settings.get("AUTH_ISSUER"),
    )
