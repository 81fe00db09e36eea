"""A loopback server that records what it is sent: the forum's webhook, or an identity provider's keys."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse

from devkit.serving import BackgroundServer


@dataclass
class Received:
    headers: dict[str, str]
    body: bytes
    status: int


class Receiver(BackgroundServer):
    """Answers every request with `status` and `answer`, which a test may change.

    A request that contains the bytes `always_takes` gets 200.
    """

    def __init__(self, answer=None):
        super().__init__(self)
        self.status, self.answer, self.received = 200, answer, []
        self.always_takes = None

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request, status = Request(scope, receive), self.status
            body = await request.body()
            status = 200 if self.always_takes and self.always_takes in body else status
            self.received.append(Received(dict(request.headers), body, status))
            await JSONResponse(self.answer, status)(scope, receive, send)
