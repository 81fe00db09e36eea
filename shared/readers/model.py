"""What a reader is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from shared.formats.model import View


class Reader(ABC):
    name: str
    medium: Literal["picture", "sound"]
    """Which of a file's views it is given. Sound is extracted only if some reader takes it."""
    is_paid: bool = False
    """Whether each view counts as a check in its owner's hour."""

    @abstractmethod
    def read(self, views: Sequence[View]) -> list[View]:
        """Return the passages in these views, or raise `Unavailable` or `InputRefused` as a check would.

        They are not cached, since the cache outlives an erasure and so must hold nobody's words.
        """
