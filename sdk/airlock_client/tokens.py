"""Mints the tokens that Airlock trusts."""

import time
from collections.abc import Iterable

import jwt

DEFAULT_AUDIENCE = "airlock"
# Someone who leaves a space sees its files until their token expires.
DEFAULT_SECONDS = 600

# An id may be a number in your database. Airlock knows it by its digits.
Id = str | int


def mint_token(
    secret: str,
    user: Id,
    *,
    spaces: Iterable[Id] = (),
    roles: Iterable[str] = (),
    moderates: Iterable[Id] = (),
    seconds: int = DEFAULT_SECONDS,
    audience: str = DEFAULT_AUDIENCE,
    issuer: str | None = None,
    quota_bytes: int | None = None,
) -> str:
    """Return a JWT for a user, signed with the app's AUTH_JWT_SECRET."""
    if user is None or user == "":
        raise ValueError("A token needs a user's id.")
    now = time.time()
    claims = {"sub": str(user), "aud": audience, "iat": now, "exp": int(now) + seconds}
    if quota_bytes is not None:
        claims["quota_bytes"] = quota_bytes
    optional = {
        "iss": issuer,
        "spaces": as_strings(spaces),
        "roles": as_strings(roles),
        "moderates": as_strings(moderates),
    }
    return jwt.encode(claims | {name: value for name, value in optional.items() if value}, secret, "HS256")


def as_strings(ids: Iterable[Id]) -> list[str]:
    """Return ids as a list of strings. A lone string is one id, and not one for each of its letters."""
    return [ids] if isinstance(ids, str) else [str(each) for each in ids]
