"""The catalogue of errors: what a caller is told, and the kinds of failure that a worker tells apart."""

from enum import Enum, StrEnum


class Code(Enum):
    """Each answer's status and title. Its name, in lower case, is the stable `code`."""

    UNAUTHORIZED = 401, "A valid token is required"
    FORBIDDEN = 403, "Not allowed"
    QUOTA_EXCEEDED = 403, "Quota exceeded"
    SUSPENDED = 403, "The account is suspended"
    NOT_FOUND = 404, "Not found"
    METHOD_NOT_ALLOWED = 405, "Method not allowed"
    WRONG_STATUS = 409, "Not possible in this status"
    PARTS_MISSING = 409, "Parts are missing"
    KEY_REUSED = 409, "Idempotency key reused"
    STALE_VERSION = 409, "Changed since it was read"
    BLOCKLISTED = 409, "On the block list"
    TOO_LARGE = 413, "Too large"
    INVALID_REQUEST = 422, "Invalid request"
    EMPTY_FILE = 422, "Empty file"
    RATE_LIMITED = 429, "Too many requests"
    INTERNAL_ERROR = 500, "Internal error"
    UNAVAILABLE = 503, "Unavailable"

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
    CHECKSUM_MISMATCH = "checksum_mismatch"
    INVALID_BLOB = "invalid_blob"
    IMAGE_TOO_LARGE = "image_too_large"
    EXPIRED = "expired"
    DOWNLOAD_FAILED = "download_failed"
    WEB_PAGE = "web_page"
    QUOTA_EXCEEDED = "quota_exceeded"
    SUSPENDED = "suspended"
    SOURCE_WITHDRAWN = "source_withdrawn"
    PROCESSING_FAILED = "processing_failed"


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
