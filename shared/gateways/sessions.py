"""The HTTP connections that the gateways keep open."""

import os
from typing import Any
from urllib.request import getproxies

import requests
from azure.core.pipeline.transport import RequestsTransport
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

CONNECT_SECONDS = 3
# Above the calls that one instance makes at once, so that no connection is thrown away after a single use.
# The most are those of a queue's worker: host.json lets in 24 files, and each has 4 views checked at a time.
POOLED_CONNECTIONS = 128
# An answer is read in pieces of this size. The transport's default of 4 KiB makes a download much dearer.
_READ_BYTES = 256 * 1024


class PooledSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        # Read once, since requests would search the whole environment twice in every call.
        self.trust_env = bool(getproxies())
        self.verify = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or True
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(pool_maxsize=POOLED_CONNECTIONS))


class _SdkSession(PooledSession):
    """Sends an SDK's request as it is. Preparing it a second time would add a seventh to the CPU time."""

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        request = requests.PreparedRequest()
        request.method, request.url, request.headers = method, url, CaseInsensitiveDict(options["headers"])
        request.prepare_body(options["data"], options["files"])
        proxies = requests.utils.get_environ_proxies(url) if self.trust_env else {}
        return self.get_adapter(url).send(
            request, timeout=options["timeout"], verify=options["verify"], proxies=proxies
        )


def sdk_transport(read_seconds: float) -> RequestsTransport:
    session = _SdkSession()
    return RequestsTransport(
        session=session,
        connection_verify=session.verify,
        connection_timeout=CONNECT_SECONDS,
        read_timeout=read_seconds,
        connection_data_block_size=_READ_BYTES,
    )
