"""The catalogue of errors: what a caller is told, and the kinds of failure that a worker tells apart.

`make docs` copies the docstring of each code to docs/reference/api.md.
"""

from enum import Enum, StrEnum


class Code(Enum):
    """Each answer's status and title. Its name, in lower case, is the stable `code`."""

    UNAUTHORIZED = 401, "A valid token is required"
    """The token is missing, expired or wrong."""
    FORBIDDEN = 403, "Not allowed"
    """The caller lacks the role or the space."""
    QUOTA_EXCEEDED = 403, "Quota exceeded"
    """The user has too many bytes, or too many unfinished uploads."""
    SUSPENDED = 403, "The account is suspended"
    """The user is suspended, or their token is from before their erasure."""
    NOT_FOUND = 404, "Not found"
    """There is no such thing, or the caller may not see it."""
    METHOD_NOT_ALLOWED = 405, "Method not allowed"
    """The route takes other methods."""
    WRONG_STATUS = 409, "Not possible in this status"
    """The upload's status does not allow this."""
    PARTS_MISSING = 409, "Parts are missing"
    """Some of the file has not arrived."""
    KEY_REUSED = 409, "Idempotency key reused"
    """The `Idempotency-Key` was used before with another body."""
    STALE_VERSION = 409, "Changed since it was read"
    """It has changed since the `version` that you sent."""
    BLOCKLISTED = 409, "On the block list"
    """The file cannot be approved while it is on the block list."""
    TOO_LARGE = 413, "Too large"
    """The file, the document or the body is past its limit."""
    INVALID_REQUEST = 422, "Invalid request"
    """A field is wrong or unknown."""
    EMPTY_FILE = 422, "Empty file"
    """The file has no bytes."""
    RATE_LIMITED = 429, "Too many requests"
    """An hourly limit is used up. `Retry-After` and `retry_after` give the seconds left."""
    INTERNAL_ERROR = 500, "Internal error"
    """Airlock failed, and has logged the cause."""
    UNAVAILABLE = 503, "Unavailable"
    """A service is down or busy, or a setting is wrong. See `Retry-After`."""

    def __init__(self, status: int, title: str) -> None:
        self.status = status
        self.title = title


class Refusal(Exception):
    """A request that is turned down. `detail` names the cause to the caller."""

    def __init__(self, code: Code, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.retry_after = retry_after


class FaultCode(StrEnum):
    """Why an upload is `failed`."""

    SIZE_MISMATCH = "size_mismatch"
    """The file does not have the declared size."""
    CHECKSUM_MISMATCH = "checksum_mismatch"
    """The file does not have the declared digest."""
    INVALID_BLOB = "invalid_blob"
    """The blob is missing, unreadable or not a block blob."""
    IMAGE_TOO_LARGE = "image_too_large"
    """The picture has more than `MAX_IMAGE_PIXELS`."""
    EXPIRED = "expired"
    """Nothing was sent for `UPLOAD_EXPIRY_SECONDS`."""
    DOWNLOAD_FAILED = "download_failed"
    """An imported link could not be fetched."""
    WEB_PAGE = "web_page"
    """An imported link led to a web page."""
    QUOTA_EXCEEDED = "quota_exceeded"
    """Its owner had no room for an imported file."""
    SUSPENDED = "suspended"
    """Its owner was suspended while it was under way."""
    SOURCE_WITHDRAWN = "source_withdrawn"
    """Its source was withdrawn while it was being forwarded."""
    PROCESSING_FAILED = "processing_failed"
    """Airlock failed five times. The bytes are kept, and an admin can retry."""


class FileFault(Exception):
    """The file itself is wrong, so trying again cannot help."""

    def __init__(self, code: FaultCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Unavailable(Exception):
    """A dependency failed, so the work is tried later. The text is ours, and holds no secret."""

    def __init__(self, dependency: str, cause: str, *, retry_after: float | None = None) -> None:
        super().__init__(f"{dependency} is unavailable: {cause}")
        self.retry_after = retry_after


class Throttled(Unavailable):
    """A dependency's rate limit was reached."""


class Interrupted(Unavailable):
    """A service failed after some of its answers had been kept, so the back-off starts afresh."""


class Busy(Unavailable):
    """Nothing has failed, but other work has to go first."""


class OverLimit(Busy):
    """A paid call would pass the user's hourly limit, their share of the day's budget, or that budget."""

    def __init__(self, cause: str, *, seconds_left: float) -> None:
        super().__init__("The paid check", cause, retry_after=seconds_left)


class Unanswered(Unavailable):
    """A paid service gave no whole answer to a call that it may have received, and so may bill."""


class InputRefused(Exception):
    """A service will never take this picture or passage."""
