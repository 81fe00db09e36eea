"""Verifies the requests that Airlock sends to a webhook."""

from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from airlock_client.errors import WebhookError
from airlock_client.models import Event


def verify_webhook(
    secret: str, body: bytes, headers: Mapping[str, str], *, previous_secret: str | None = None
) -> Event:
    """Return the event in a request's raw body. Raise `WebhookError` unless it is signed and recent.

    While the secret is being changed, a signature by `previous_secret` counts too.
    """
    verifier = Webhook(secret.strip())
    try:
        event: Event = verifier.verify(body, dict(headers))
    except (WebhookVerificationError, ValueError) as error:
        if previous_secret:
            return verify_webhook(previous_secret, body, headers)
        raise WebhookError("invalid_signature", f"The request is not Airlock's: {error}.", 401) from None
    return event
