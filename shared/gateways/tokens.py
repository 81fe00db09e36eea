"""Verifies callers' tokens, with a shared secret or an identity provider's published keys."""

from typing import Any

import jwt

from shared.errors import Code, Refusal, Unavailable
from shared.settings import Settings
from shared.timing import Clock

JWKS_TIMEOUT_SECONDS = 5
_PUBLIC_KEY_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]
# Ours, not the library's, whose messages can quote the token.
_CAUSES: list[tuple[type[Exception], str]] = [
    (jwt.ExpiredSignatureError, "The token has expired."),
    (jwt.ImmatureSignatureError, "The token is not valid yet."),
    (jwt.InvalidAudienceError, "The token's aud is not this app's AUTH_AUDIENCE."),
    (jwt.InvalidIssuerError, "The token's iss is not this app's AUTH_ISSUER."),
    (jwt.InvalidSignatureError, "The token's signature is wrong."),
    (jwt.InvalidAlgorithmError, "The token is not signed in a way that this app accepts."),
    (jwt.exceptions.InvalidSubjectError, "The token's sub must be a string."),
    (jwt.PyJWKClientError, "The token's key is not among those at AUTH_JWKS_URL."),
]


class TokenVerifier:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        url = settings.auth_jwks_url
        self._jwks = jwt.PyJWKClient(url, timeout=JWKS_TIMEOUT_SECONDS) if url else None

    def claims(self, token: str) -> dict[str, Any]:
        try:
            claims = self._verified(token)
            if int(claims.get("nbf", 0)) > (now := self._clock.now().timestamp()):
                raise jwt.ImmatureSignatureError
            if int(claims["exp"]) <= now:
                raise jwt.ExpiredSignatureError
            return claims
        except jwt.PyJWKClientConnectionError:
            raise Unavailable("AUTH_JWKS_URL", "the keys could not be fetched") from None
        except jwt.MissingRequiredClaimError as error:
            raise Refusal(Code.UNAUTHORIZED, f"The token lacks the claim {error.claim}.") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
            cause = next(
                (text for kind, text in _CAUSES if isinstance(error, kind)), "The token is malformed."
            )
            raise Refusal(Code.UNAUTHORIZED, cause) from None

    def _verified(self, token: str) -> dict[str, Any]:
        """Check the signature. Only the secrets serve HS256, so no published key passes for one."""
        algorithm = jwt.get_unverified_header(token).get("alg")
        if algorithm in _PUBLIC_KEY_ALGORITHMS and self._jwks:
            return self._decode(token, self._jwks.get_signing_key_from_jwt(token).key, algorithm)
        secret, previous = self._settings.auth_jwt_secret, self._settings.auth_jwt_secret_previous
        if algorithm != "HS256" or not secret:
            raise jwt.InvalidAlgorithmError
        try:
            return self._decode(token, secret.get_secret_value(), algorithm)
        except jwt.InvalidSignatureError:
            if not previous:
                raise
            return self._decode(token, previous.get_secret_value(), algorithm)

    def _decode(self, token: str, key: Any, algorithm: str) -> dict[str, Any]:
        return jwt.decode(
            token,
            key,
            [algorithm],
            audience=self._settings.auth_audience,
            issuer=self._settings.auth_issuer,
            # The library would read the real time. `iat` is not checked at all, or an issuer whose clock is a
            # second ahead would have every fresh token refused.
            options={
                "require": ["sub", "exp", "aud"],
                "verify_iat": False,
                "verify_exp": False,
                "verify_nbf": False,
            },
        )
