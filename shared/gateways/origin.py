"""One GET from somebody else's web server: to a checked address, with limits on size and time."""

import asyncio
import gzip
import io
import ssl
import zlib
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_network

import httpx
from ssrfguard import DEFAULT_DENIED, AddressTable, Block, Policy, Reach, Resolver, SSRFGuardError
from ssrfguard.httpx import AsyncSafeTransport

# It looks public, but on Azure it is the platform's own agent.
_AZURE_PLATFORM = Block(ip_network("168.63.129.16/32"), "Azure platform", "Azure", Reach.DENIED)
PUBLIC_ONLY = Policy(
    denied_networks=AddressTable((*DEFAULT_DENIED.blocks, _AZURE_PLATFORM)),
    allowed_ports=frozenset(range(1, 2**16)),
)

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_HEADERS = {"User-Agent": "Airlock (file import)", "Accept": "*/*", "Accept-Encoding": "gzip"}
_SILENCE = httpx.Timeout(15, connect=5)


class DownloadError(Exception):
    """Its message names the cause, and is shown to the file's owner."""


class PassingError(DownloadError):
    """Asking again may help."""


@dataclass(frozen=True, slots=True)
class Redirect:
    location: str


@dataclass(frozen=True, slots=True)
class Body:
    data: bytes
    declared_type: str | None


class Origins:
    def __init__(
        self, max_bytes: int, policy: Policy = PUBLIC_ONLY, resolver: Resolver | None = None
    ) -> None:
        self._max_bytes = max_bytes
        self._policy = policy
        self._resolver = resolver

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        # Loading the certificates takes time that an instance which never imports should not spend.
        return httpx.create_ssl_context()

    def get(self, url: str, *, may_be_private: bool, seconds: float) -> Body | Redirect:
        """Fetch an address. Raise `TimeoutError` after `seconds`, and `DownloadError` for other failures."""
        try:
            # A blocking client limits each read alone, so a trickle of header bytes could hold it for ever.
            return asyncio.run(asyncio.wait_for(self._get(url, may_be_private), seconds))
        except SSRFGuardError:
            # The guard's own words would tell a stranger what a name resolves to inside the network.
            raise DownloadError(
                "The address is not a plain, public http(s) one, so it was refused."
            ) from None
        except (httpx.InvalidURL, UnicodeError):
            raise DownloadError("The address is malformed.") from None
        except httpx.TimeoutException:
            raise PassingError("The server stopped answering.") from None
        except httpx.ConnectError as error:
            cause = "its certificate is not valid" if "CERTIFICATE" in str(error) else "it cannot be reached"
            raise PassingError(f"There is no connection to the server: {cause}.") from None
        except httpx.TransportError:
            raise PassingError("The connection broke before the reply was complete.") from None

    async def _get(self, url: str, may_be_private: bool) -> Body | Redirect:
        # A bare transport takes no proxy from the environment, keeps no cookie and follows no redirect.
        transport = (
            httpx.AsyncHTTPTransport(verify=self._tls)
            if may_be_private
            else AsyncSafeTransport(policy=self._policy, resolver=self._resolver, verify=self._tls)
        )
        request = httpx.Request("GET", url, headers=_HEADERS, extensions={"timeout": _SILENCE.as_dict()})
        async with transport:
            response = await transport.handle_async_request(request)
            try:
                if response.status_code in _REDIRECTS and "Location" in response.headers:
                    return Redirect(response.headers["Location"])
                _check_status(response.status_code)
                return Body(await self._read(response), response.headers.get("Content-Type"))
            finally:
                await response.aclose()

    async def _read(self, response: httpx.Response) -> bytes:
        self._check_size(int(response.headers.get("Content-Length", 0)))
        received = io.BytesIO()
        # Raw, because httpx inflates each piece whole: 64 KiB could become 64 MiB.
        async for piece in response.aiter_raw():
            received.write(piece)
            self._check_size(received.tell())
        data = _inflated(
            received.getvalue(), response.headers.get("Content-Encoding", ""), self._max_bytes + 1
        )
        self._check_size(len(data))
        return data

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise DownloadError(f"The file is over the limit of {self._max_bytes:,} bytes.")


def _check_status(status: int) -> None:
    if status in (200, 203):
        return
    kind = PassingError if status in (408, 429) or status >= 500 else DownloadError
    raise kind(f"The server answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip() + ".")


def _inflated(data: bytes, encoding: str, most: int) -> bytes:
    match encoding.strip().lower():
        case "gzip" | "x-gzip":
            try:
                return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
            except (OSError, EOFError, zlib.error):
                raise DownloadError("The reply's gzip data is damaged.") from None
        case name if name in ("br", "compress", "deflate", "zstd") or "," in name:
            raise DownloadError("The reply is compressed in a way that was not asked for.")
        case _:
            return data  # Servers put `none` or `UTF-8` here, and browsers ignore it.
