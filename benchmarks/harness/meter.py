"""Counts an app's calls from outside it, with a loopback proxy before each service.

The proxy costs time, so no timed figure is taken through it.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from devkit.errors import CommandError
from devkit.serving import LOOPBACK, local_url

STORAGE_SERVICES = ("blob", "queue", "table")
_KEY_RANGE = re.compile(r"PartitionKey eq '[^']*' and RowKey gt '[^']*' and RowKey lt '[^']*'")
_CONFLICT_IN_A_BATCH = re.compile(rb"^HTTP/1\.1 (409|412)", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    service: str
    method: str
    # With no query but its `comp`, since the rest can hold a signature.
    path: str
    status: int
    # By `time.perf_counter`.
    started: float
    ended: float
    rows_read: int
    # A table query on anything but a range of keys, for which Azure reads more rows than it returns.
    is_table_scan: bool
    # An empty receive, or the local Blob trigger's scan. They follow the clock.
    is_poll: bool
    # A conditional write of a row that somebody else had changed.
    is_lost_race: bool


def storage_work(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if call.service in STORAGE_SERVICES and not call.is_poll]


def rows_read(calls: Sequence[Call]) -> int:
    if any(call.is_table_scan for call in calls):
        raise CommandError("A table query was not a range of keys, so the rows that it read are unknown.")
    return sum(call.rows_read for call in calls)


class Meter(ExitStack):
    """Its proxies run for the length of a `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[Call] = []

    def proxy(self, service: str, port: int) -> str:
        """An address that stands in for a loopback port."""
        server = self.enter_context(_Proxy(service, port, self._calls.append))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.callback(server.shutdown)
        return local_url(server.server_port)

    @contextmanager
    def recording(self, settle_seconds: float = 0) -> Iterator[list[Call]]:
        """The list is filled at the end of the block, once only polls have come for `settle_seconds`."""
        first = len(self._calls)
        recorded: list[Call] = []
        yield recorded
        self.settle(settle_seconds)
        recorded += sorted(self._calls[first:], key=lambda call: call.started)

    def settle(self, seconds: float) -> None:
        since = time.perf_counter()
        while (remaining := since + seconds - time.perf_counter()) > 0:
            time.sleep(remaining)
            since = max([since, *(call.ended for call in self._calls if not call.is_poll)])


class _Proxy(ThreadingHTTPServer):
    # A scan asks all 16 partitions at once.
    request_queue_size = 128

    def __init__(self, service: str, target_port: int, record: Callable[[Call], None]) -> None:
        super().__init__((LOOPBACK, 0), _Forwarder)
        self.service, self.target_port, self.record = service, target_port, record


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Proxy

    def handle(self) -> None:
        self._target = HTTPConnection(LOOPBACK, self.server.target_port)
        try:
            super().handle()
        except ConnectionError:
            pass  # The caller has been stopped.
        finally:
            self._target.close()

    def _forward(self) -> None:
        started = time.perf_counter()
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._target.request(self.command, self.path, sent or None, dict(self.headers))
        response = self._target.getresponse()
        body = response.read()
        # Before the answer leaves, so that a caller who has it finds the call recorded.
        self.server.record(self._describe(response.status, body, started))
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        if response.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = _forward

    def _describe(self, status: int, body: bytes, started: float) -> Call:
        address = urlsplit(self.path)
        operation, condition = (parse_qs(address.query).get(name, [""])[0] for name in ("comp", "$filter"))
        service, is_read = self.server.service, self.command == "GET"
        is_query = service == "table" and address.path.endswith("()")
        rows = 0
        if service == "table" and is_read and status == 200:
            rows = len(json.loads(body)["value"]) if is_query else 1
        is_empty_receive = is_read and address.path.endswith("/messages") and b"<MessageId>" not in body
        is_scan = operation == "list" and address.path.endswith("/incoming")
        path = unquote(address.path) + (f"?comp={operation}" if operation else "")
        return Call(
            service,
            self.command,
            path,
            status,
            started,
            time.perf_counter(),
            rows,
            is_query and not _KEY_RANGE.fullmatch(condition),
            is_empty_receive or is_scan,
            service == "table" and (status in (409, 412) or bool(_CONFLICT_IN_A_BATCH.search(body))),
        )
