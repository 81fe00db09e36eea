"""The client's errors. No message holds a token or a signed URL."""

from typing import Self

import httpx

UNREACHABLE = "unreachable"
UNEXPECTED_RESPONSE = "unexpected_response"


class AirlockError(Exception):
    """Any failure of the client.

    `code` is stable, `detail` is for people, and `status` is the HTTP status that describes the failure.
    """

    def __init__(self, code: str, detail: str, status: int, retry_after: int | None = None) -> None:
        super().__init__(code, detail, status, retry_after)
        self.code = code
        self.detail = detail
        self.status = status
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class ApiError(AirlockError):
    """The API refused a request, or something other than Airlock answered it."""

    @classmethod
    def from_response(cls, response: httpx.Response) -> Self:
        status = response.status_code
        try:
            is_problem = response.headers.get("content-type", "").startswith("application/problem+json")
            problem = response.json() if is_problem else {}
            return cls(problem["code"], problem["detail"], status, problem.get("retry_after"))
        except (ValueError, KeyError, TypeError):
            address = response.url.copy_with(query=None)
            detail = f"{address} answered {status}, and not as Airlock would. Check the app's URL."
            return cls(UNEXPECTED_RESPONSE, detail, status if response.is_error else 502)


class AttachmentError(AirlockError):
    """An upload may not be attached where a user wants it."""


class WebhookError(AirlockError):
    """A request to the webhook is not signed by Airlock, or is too old."""
