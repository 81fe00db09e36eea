"""What a check is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from shared.checks.hash_decisions import HashDecision
from shared.formats.model import FileType, PictureHash
from shared.uploads.moderation import Finding


@dataclass(frozen=True)
class File:
    """A sealed file, as a file check sees it."""

    sha256: str
    size: int
    file_type: FileType
    decision: HashDecision
    """What moderators have decided about these bytes."""
    chunks: Callable[[], Iterator[bytes]]
    """Reads the original."""
    name: str = ""


class NotApplicable(Exception):
    """The classifier does not judge views of this kind, as a model for text judges no picture."""


class FileCheck(ABC):
    """A check of the original bytes. It runs before anything is decoded, and its answer is never cached."""

    name: str

    @abstractmethod
    def check_file(self, file: File) -> list[Finding]:
        """Return the findings, or raise `Unavailable`."""


class ViewCheck(ABC):
    """A check of one picture or passage at a time."""

    name: str
    configuration: str = ""
    """Whatever an answer depends on besides the view. A cached answer is used only while this is the same."""
    is_classifier: bool = True
    """A classifier's answers are cached, and make a view count as judged. Any other check must be cheap."""

    @abstractmethod
    def check_view(self, content: bytes | str) -> list[Finding]:
        """Return the findings in a picture's bytes or a passage's text. The runner names their view.

        Raise `Unavailable` if there is no whole answer now, `Throttled` at a rate limit, and `InputRefused`
        if there will never be one. Raise `NotApplicable` to leave the view to another classifier.
        """


class HashCheck(ABC):
    """A check of the perceptual hashes of a file's pictures, which are made while the views are checked."""

    name: str

    @abstractmethod
    def check_hashes(self, pictures: Sequence[PictureHash]) -> list[Finding]:
        """Return the findings, or raise `Unavailable`."""


Check = FileCheck | ViewCheck | HashCheck
