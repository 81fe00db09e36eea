"""Mints the tokens that a forum's back end would."""

import time
from collections.abc import Iterable, Mapping

import jwt


def mint_token(
    settings: Mapping[str, str],
    sub: str,
    spaces: Iterable[str] = (),
    roles: Iterable[str] = (),
    seconds: int = 3600,
    moderates: Iterable[str] = (),
) -> str:
    """A token that an app with these settings accepts."""
    claims = {
        "sub": sub,
        "aud": settings.get("AUTH_AUDIENCE") or "airlock",
        "exp": int(time.time()) + seconds,
    }
    optional = {
        "iss": settings.get("AUTH_ISSUER"),
        "spaces": list(spaces),
        "roles": list(roles),
        "moderates": list(moderates),
    }
    claims |= {name: value for name, value in optional.items() if value}
    return jwt.encode(claims, settings["AUTH_JWT_SECRET"], "HS256")
