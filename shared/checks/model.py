"""What a check is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from shared.checks.hash_records import HashRecord
from shared.formats.model import FileType
from shared.uploads.evidence import Extracts, Finding


@dataclass(frozen=True)
class File:
    """A sealed file, as a file check sees it."""

    sha256: str
    size: int
    file_type: FileType
    chunks: Callable[[], Iterator[bytes]]
    """Reads the original."""


@dataclass(frozen=True)
class KnownFile:
    """A file as a list check sees it: what is stored about it, and none of its bytes."""

    name: str
    records: Sequence[HashRecord]
    """One for each of its SHA-256 hashes."""
    extracts: Extracts
    is_trusted: bool = False


class NotApplicable(Exception):
    """The classifier does not judge views of this kind, as a model for text judges no picture."""


class FileCheck(ABC):
    """A check of the original bytes. It runs before anything is decoded, and its answer is never cached."""

    name: str

    @abstractmethod
    def check_file(self, file: File) -> list[Finding]:
        """Return the findings, or raise `Unavailable`."""


class ViewCheck(ABC):
    """A classifier, which checks one picture or passage at a time. Its answers are cached."""

    name: str
    configuration: str = ""
    """Whatever an answer depends on besides the view. A cached answer is used only while this is the same."""

    def requests_for(self, content: bytes | str) -> Sequence[bytes | str]:
        """Return what is sent for a view, one piece for each paid call."""
        return [content]

    @abstractmethod
    def check_view(self, content: bytes | str) -> list[Finding]:
        """Return the findings in a picture's bytes or a passage's text. The runner names their view.

        Raise `Unavailable` if there is no whole answer now, `Throttled` at a rate limit, and `InputRefused`
        if there will never be one. Raise `NotApplicable` to leave the view to another classifier.
        """


class ListCheck(ABC):
    """A match against a list that can change. It is made again for each verdict, and is never evidence."""

    name: str

    @property
    @abstractmethod
    def is_empty(self) -> bool:
        """Whether nothing could match, so that a verdict need not wait for the file's extracts."""

    @abstractmethod
    def match(self, file: KnownFile) -> list[Finding]:
        """Return the findings, or raise `Unavailable`."""


Check = FileCheck | ViewCheck | ListCheck
