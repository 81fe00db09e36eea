"""Verifies the requests that Airlock sends to a webhook."""

from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from airlock_client.errors import WebhookError
from airlock_client.models import Event


def verify_webhook(secret: str, body: bytes, headers: Mapping[str, str]) -> Event:
    """Return the event in a request's raw body. Raise `WebhookError` unless it is signed and recent."""
    verifier = Webhook(secret.strip())
    try:
        event: Event = verifier.verify(body, dict(headers))
    except (WebhookVerificationError, ValueError) as error:
        raise WebhookError("invalid_signature", f"The request is not Airlock's: {error}.", 401) from None
    return event
