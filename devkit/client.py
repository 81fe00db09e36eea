"""Adapts `airlock_client` for `airlock doctor`, which reads plain JSON and catches `CommandError`."""

from collections.abc import Callable
from typing import Any

import httpx

import airlock_client
from devkit.errors import CommandError

Json = airlock_client.Json
ATTEMPTS = 6


class ApiError(CommandError):
    """The API refused a request. `code` is the problem's, or None if the answer was not one of Airlock's."""

    def __init__(self, cause: httpx.Response | airlock_client.ApiError) -> None:
        error = airlock_client.ApiError.from_response(cause) if isinstance(cause, httpx.Response) else cause
        super().__init__(str(error))
        self.status = error.status
        self.code = None if error.code == "unexpected_response" else error.code


def with_retries(send: Callable[[], httpx.Response], peer: str) -> httpx.Response:
    for _ in range(ATTEMPTS):
        try:
            return send()
        except httpx.TransportError:
            continue
    raise CommandError(f"Cannot reach {peer}.")


class Client(airlock_client.Client):
    def __init__(self, api_url: str, token: str) -> None:
        super().__init__(api_url, token, attempts=ATTEMPTS)

    def request(self, *arguments: Any, **options: Any) -> Json:
        return _translated(super().request, *arguments, **options)

    def wait_for_outcome(self, *arguments: Any) -> Json:  # type: ignore[override]
        return _translated(super().wait_for_outcome, *arguments)

    def get(self, path: str, **params: str) -> Json:
        return self.request("GET", path, params=params)

    def post(self, path: str, json: object = None, **params: str) -> Json:
        return self.request("POST", path, json, params=params)


def _translated(call: Callable[..., Any], *arguments: Any, **options: Any) -> Json:
    try:
        return call(*arguments, **options) or {}
    except airlock_client.ApiError as error:
        raise ApiError(error) from None
    except airlock_client.AirlockError as error:
        raise CommandError(str(error)) from None
