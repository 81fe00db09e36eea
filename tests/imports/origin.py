"""A real web server on a loopback port, which answers as it is told and records what it is asked."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Asked:
    path: str
    host: str
    at: float


def reply(body=b"", status=200, **headers):
    """Without `Content_Length` among the headers, the body ends when the connection does."""

    def send(request):
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), str(value))
        request.end_headers()
        request.wfile.write(body)

    return send


def redirect(location):
    return reply(status=302, Location=location)


def hang_up(request):
    request.connection.shutdown(socket.SHUT_RDWR)


def trickle(start):
    """Sends `start`, then a byte now and then until the client gives up."""

    def send(request):
        request.wfile.write(start)
        while True:
            time.sleep(0.02)
            request.wfile.write(b"x")

    return send


def held(gate, then):
    def send(request):
        gate.wait(60)
        then(request)

    return send


class Origin(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked = []
        # The body and headers of each POST, for a test in which this is also the webhook.
        self.posted = []
        self.replies = {}
        self.otherwise = reply(status=404)

    def serve(self, path, *replies):
        """The replies are used in turn, and the last for ever. Plain bytes are a 200."""
        self.replies[path] = [reply(each) if isinstance(each, bytes) else each for each in replies]

    def paths(self, prefix=""):
        return [asked.path for asked in self.asked if asked.path.startswith(prefix)]

    def times(self, prefix=""):
        return [asked.at for asked in self.asked if asked.path.startswith(prefix)]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(Asked(self.path, self.headers["Host"], time.monotonic()))
        replies = self.server.replies.get(self.path, [self.server.otherwise])
        with suppress(OSError):
            (replies.pop(0) if len(replies) > 1 else replies[0])(self)

    def do_POST(self):
        self.server.posted.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
        reply(status=204)(self)

    def log_message(self, *_):
        pass
