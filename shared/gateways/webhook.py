"""The forum's webhook, signed as Standard Webhooks."""

from dataclasses import dataclass
from functools import partial

import requests
from standardwebhooks import Webhook as Signer

from shared.errors import Unavailable
from shared.settings import Settings, SettingsError, variable_name
from shared.timing import Clock

TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Webhook:
    _url: str
    _signers: list[Signer]
    _clock: Clock

    @classmethod
    def configured(cls, settings: Settings, clock: Clock) -> "Webhook | None":
        if not (settings.webhook_url and settings.webhook_secret):
            return None
        fields = filter(partial(getattr, settings), ("webhook_secret", "webhook_secret_previous"))
        return cls(settings.webhook_url, [_signer(settings, field) for field in fields], clock)

    def post(self, delivery_id: str, body: str) -> None:
        sent_at = self._clock.now()
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": " ".join(each.sign(delivery_id, sent_at, body) for each in self._signers),
        }
        try:
            # Streamed, so that the answer's body is never read.
            with requests.post(
                self._url,
                body.encode(),
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as response:
                status = response.status_code
        except requests.RequestException as error:
            raise Unavailable("The webhook", type(error).__name__) from None
        if not 200 <= status < 300:
            raise Unavailable("The webhook", f"status {status}")


def _signer(settings: Settings, field: str) -> Signer:
    try:
        return Signer(getattr(settings, field).get_secret_value().strip())
    except Exception:  # The library's errors share no base class.
        raise SettingsError(
            f"{variable_name(field)}: must be base64, with or without the prefix whsec_"
        ) from None
