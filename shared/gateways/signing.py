"""SAS URLs, signed with the account's key or, under a managed identity, a user-delegation key."""

import threading
from datetime import datetime, timedelta
from typing import Any

from azure.storage.blob import BlobServiceClient, UserDelegationKey, generate_blob_sas

from shared.gateways.blobs import BlobPath
from shared.gateways.storage import storage_errors
from shared.timing import Clock

DAY = timedelta(days=1)


class UrlSigner:
    def __init__(self, service: BlobServiceClient, clock: Clock) -> None:
        self._service, self._clock = service, clock
        self._lock = threading.Lock()
        self._delegation: tuple[datetime, UserDelegationKey] | None = None

    def write_url(self, path: BlobPath, expires_at: datetime) -> str:
        return self._sign(path, "w", expires_at)

    def read_url(
        self, path: BlobPath, expires_at: datetime, *, content_type: str, disposition: str, cache_control: str
    ) -> str:
        return self._sign(
            path,
            "r",
            expires_at,
            content_type=content_type,
            content_disposition=disposition,
            cache_control=cache_control,
        )

    def _sign(self, path: BlobPath, permission: str, expires_at: datetime, **headers: Any) -> str:
        account_key = getattr(self._service.credential, "account_key", None)
        signature = generate_blob_sas(
            str(self._service.account_name),
            path.container,
            path.name,
            account_key=account_key,
            user_delegation_key=None if account_key else self._delegation_key(),
            permission=permission,
            expiry=expires_at,
            protocol="https" if self._service.scheme == "https" else None,
            **headers,
        )
        # Our blob names hold nothing that needs escaping.
        return f"{self._service.url.rstrip('/')}/{path.container}/{path.name}?{signature}"

    def _delegation_key(self) -> UserDelegationKey:
        """Return the day's key. Every instance asks for it alike, so that URLs can be cached."""
        today = self._clock.now().replace(hour=0, minute=0, second=0, microsecond=0)
        with self._lock:
            if self._delegation is None or self._delegation[0] != today:
                with storage_errors():
                    # From yesterday, for clocks that differ; to beyond the longest URL signed tonight.
                    key = self._service.get_user_delegation_key(today - DAY, today + 3 * DAY)
                self._delegation = today, key
            return self._delegation[1]
