"""What a reader is, what it is given, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from shared.formats.model import View
from shared.usage.meter import Meter


@dataclass(frozen=True)
class Material:
    views: Sequence[View]
    """Those of the reader's medium."""
    passages: Sequence[View]
    """The file's own text, which need not be read again."""
    owner: str
    check_wanted: Callable[[], object]
    """Raises once the reading is no longer wanted. Call it between the views."""
    meter: Meter | None = None
    """A paid reader makes each of its calls through this."""


@dataclass(frozen=True)
class Reading:
    passages: Sequence[View]
    is_whole: bool = True
    cause: str | None = None
    """Says, for people, why some of it was left unread."""
    qr_code: str | None = None
    """The label of the first passage that is a QR code's text."""


class Reader(ABC):
    name: str
    medium: Literal["picture", "sound"]
    """Which of a file's views it is given. Sound is extracted only if some reader takes it."""
    is_paid: bool = False
    """A free reader works while the views are being checked, and a paid one only once they have passed."""

    @abstractmethod
    def read(self, material: Material) -> Reading:
        """Return the passages in these views, or raise `Unavailable` or `InputRefused` as a check would."""
