"""A client for Airlock's HTTP API, local or deployed."""

import random
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import httpx

from devkit.errors import CommandError
from devkit.terminal import printable

Json = dict[str, Any]

OUTCOMES = ("approved", "review", "rejected", "failed", "deleted")
ATTEMPTS = 6
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
LONGEST_BACKOFF_SECONDS = 10


class ApiError(CommandError):
    """The API refused a request. `code` is the problem's, or None if the answer was not one of Airlock's."""

    def __init__(self, response: httpx.Response) -> None:
        is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
        problem = response.json() if is_problem else {}
        self.status = response.status_code
        self.code: str | None = problem.get("code")
        if self.code:
            super().__init__(f"{problem.get('detail') or problem.get('title')} ({self.code})")
        else:
            address = response.url.copy_with(query=None)
            super().__init__(f"{address} answered {self.status}, and not as Airlock would. Check --url.")


def _is_rate_limit(response: httpx.Response) -> bool:
    """Return whether the user has reached one of Airlock's own hourly limits."""
    return response.status_code == httpx.codes.TOO_MANY_REQUESTS and ApiError(response).code == "rate_limited"


def with_retries(send: Callable[[], httpx.Response], peer: str) -> httpx.Response:
    """Repeats a request through passing trouble, and returns the last answer."""
    for attempt in range(1, ATTEMPTS + 1):
        backoff = random.uniform(0.1, 0.2) * 2**attempt
        try:
            response = send()
        except httpx.TransportError as error:
            if attempt == ATTEMPTS:
                raise CommandError(f"Cannot reach {peer} ({type(error).__name__}).") from None
        else:
            if (
                attempt == ATTEMPTS
                or response.status_code not in TRANSIENT_STATUSES
                or _is_rate_limit(response)
            ):
                break
            if (asked := response.headers.get("retry-after", "")).isdigit():
                backoff = int(asked)
        time.sleep(min(backoff, LONGEST_BACKOFF_SECONDS))
    return response


class Client:
    """Safe to share between threads. Every request to Airlock may be repeated, so all are retried."""

    def __init__(self, api_url: str, token: str) -> None:
        self.api_url = api_url
        # The timeout allows for a cold start on top of `complete`'s own wait.
        self._http = httpx.Client(base_url=api_url, headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def request(
        self,
        method: str,
        path: str,
        json: object = None,
        *,
        params: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Json:
        """The answer's JSON, or {} if it has no body. Raises ApiError if the request is refused."""
        send = partial(self._http.request, method, path, json=json, params=params, headers=headers)
        while _is_rate_limit(response := with_retries(send, self.api_url)):
            print(f"{printable(response.json()['detail'])} Waiting.", file=sys.stderr)
            time.sleep(response.json()["retry_after"])
        if response.status_code == httpx.codes.NO_CONTENT:
            return {}
        if not (response.is_success and "json" in response.headers.get("content-type", "")):
            raise ApiError(response)
        answer: Json = response.json()
        return answer

    def get(self, path: str, **params: str) -> Json:
        return self.request("GET", path, params=params)

    def post(self, path: str, json: object = None, **params: str) -> Json:
        return self.request("POST", path, json, params=params)

    def wait_for_outcome(self, upload: Json, seconds: float) -> Json:
        """The upload once it has an outcome, or as it stands when the time is up."""
        deadline, pause = time.monotonic() + seconds, 0.1
        while upload["status"] not in OUTCOMES and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(pause * 1.5, 2)
            upload = self.get(f"/uploads/{upload['id']}")
        return upload
