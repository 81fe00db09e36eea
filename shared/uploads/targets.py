"""Targets: the short-lived addresses to which a client sends its bytes."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from shared.gateways.blobs import BlobPath
from shared.gateways.signing import UrlSigner
from shared.timing import Clock
from shared.uploads.responses import Target


@dataclass(frozen=True)
class Targets:
    signer: UrlSigner
    seconds: int
    clock: Clock

    def next_expiry(self) -> datetime:
        """Return when a target that is issued now expires. The caller records that before it signs one."""
        # A SAS counts in whole seconds.
        return self.clock.now().replace(microsecond=0) + timedelta(seconds=self.seconds)

    def sign(self, path: BlobPath, expires_at: datetime) -> Target:
        return Target(
            url=self.signer.write_url(path, expires_at),
            headers={"x-ms-blob-type": "BlockBlob"},
            expires_at=expires_at,
        )
