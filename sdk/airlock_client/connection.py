"""Sends requests to the API and to Blob Storage, and repeats them through passing trouble."""

import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx

from airlock_client.errors import UNREACHABLE, AirlockError, ApiError
from airlock_client.transport import Sink, Transport

DEFAULT_ATTEMPTS = 6
# This allows for a cold start on top of `complete`'s own wait.
DEFAULT_TIMEOUT_SECONDS = 60
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
LONGEST_BACKOFF_SECONDS = 10

Token = str | Callable[[], str] | None
RateLimitHandler = Callable[[ApiError], object]


def api_url(url: str) -> str:
    """Return the API's address, given the app's with or without `/api`."""
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(f"The app's URL must be one such as https://NAME.azurewebsites.net, not {url}")
    return url if parts.path.endswith("/api") else f"{url}/api"


def is_path_segment(text: str) -> bool:
    return re.fullmatch(r"(?!\.\.?$)[A-Za-z0-9._~-]{1,128}", text) is not None


def segment(identifier: str) -> str:
    """Return an id for use in a path. It may come from a browser, and must not lead to another route."""
    if not is_path_segment(identifier):
        raise ApiError("not_found", "Nothing has such an id.", 404)
    return identifier


def without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True, repr=False)
class Connection:
    transport: Transport
    api_url: str
    token: Token
    attempts: int
    timeout: float
    on_rate_limit: RateLimitHandler | None

    async def json(self, method: str, path: str, body: object = None, **options: Any) -> Any:
        """Return the JSON that the API answers with, or None if there is no body."""
        response = await self.to_api(method, path, body, **options)
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        if not (response.is_success and "json" in response.headers.get("content-type", "")):
            raise ApiError.from_response(response)
        return response.json()

    async def to_api(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        def build() -> httpx.Request:
            token = self.token() if callable(self.token) else self.token
            authorization = {"Authorization": f"Bearer {token}"} if token else {}
            return httpx.Request(
                method,
                self.api_url + path,
                json=body,
                params=without_none(params or {}) or None,
                headers={**authorization, **(headers or {})},
            )

        while True:
            response = await self._with_retries(build, self.api_url)
            if not (self.on_rate_limit and (refusal := _rate_limit(response))):
                return response
            self.on_rate_limit(refusal)
            await self.transport.sleep(refusal.retry_after or 1)

    async def to_storage(
        self, build: Callable[[], httpx.Request], sink: Sink | None = None
    ) -> httpx.Response:
        """Send a request to a signed URL, with no token. Raise `AirlockError` if storage refuses it."""
        response = await self._with_retries(build, "Blob Storage", sink)
        if not response.is_success:
            cause = response.headers.get("x-ms-error-code", response.reason_phrase)
            detail = f"Blob Storage answered {response.status_code} {cause}."
            raise AirlockError("storage_refused", detail, response.status_code)
        return response

    async def _with_retries(
        self, build: Callable[[], httpx.Request], peer: str, sink: Sink | None = None
    ) -> httpx.Response:
        attempt = 0
        while True:
            attempt += 1
            is_last, backoff = attempt >= self.attempts, random.uniform(0.1, 0.2) * 2 ** min(attempt, 10)
            request = build()
            request.extensions["timeout"] = httpx.Timeout(self.timeout).as_dict()
            try:
                response = await self.transport.send(request, sink)
            except httpx.RequestError as error:
                if is_last:
                    detail = f"Cannot reach {peer} ({type(error).__name__})."
                    raise AirlockError(UNREACHABLE, detail, 503) from None
            else:
                if is_last or response.status_code not in TRANSIENT_STATUSES or _rate_limit(response):
                    return response
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    backoff = int(asked)
            await self.transport.sleep(min(backoff, LONGEST_BACKOFF_SECONDS))


def _rate_limit(response: httpx.Response) -> ApiError | None:
    """Return the refusal if the caller has reached one of Airlock's own hourly limits."""
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return None
    refusal = ApiError.from_response(response)
    return refusal if refusal.code == "rate_limited" else None
