"""What a format is, what it is given, and what it returns."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import IO, ClassVar, Literal

from shared.formats.scratch import ScratchFile

MIB = 1024**2
# A format recognises a file by this many of its first bytes.
HEAD_BYTES = 8192
# Most decoders want the whole file in memory, and several files may arrive together.
MAX_INSPECTED_BYTES = 128 * MIB
# A streamed file and what is made from it share the temporary disk, of which Flex Consumption has 0.8 GB.
# An instance that finds less of it free has a smaller budget.
DISK_BYTES, MAX_STREAMED_BYTES = 700 * MIB, 300 * MIB
# This leaves room for a short PDF beside the largest archive.
DISK_BYTES_FOR_ONE_JOB = 620 * MIB
# The type that no browser runs or renders.
OPAQUE_TYPE = "application/octet-stream"
MINIATURE_SIDE = 24


@dataclass(frozen=True)
class FileType:
    content_type: str
    extension: str
    """Such as ".jpg", or "" when the bytes do not settle it."""
    kind: str
    """Such as "image", "pdf" or "text". It is "other" for a file that has no views."""
    inline: bool = False
    """Whether every browser shows the original safely."""


@dataclass(frozen=True)
class Limits:
    max_image_pixels: int
    max_views: int
    max_total_views: int
    max_video_seconds: int = 3600
    max_video_views: int = 48
    wants_sound: bool = False
    """Whether there is a transcriber, without which no sound is worth extracting."""
    max_jpeg_pixels: int = 0
    """A JPEG may have this many in any case, since it is decoded at a fraction of its size."""
    keeps_metadata: bool = False
    """Whether the sender wants a document or an archive served as it is, so that all of it must be judged."""


@dataclass(frozen=True)
class View:
    """A picture, a passage or a piece of sound for a check. The same file always gives the same views."""

    label: str
    """A name for people, such as "image", "frame 212", "tile 9 on black" or "passage 2"."""
    content: bytes | str = field(repr=False)
    to_read: Sequence[bytes] | None = field(default=None, repr=False, compare=False)
    """Pictures of just those words that no other view gives. None means that the content itself is read."""
    seconds: float = field(default=0, compare=False)
    """The length of a piece of sound, by which it is billed."""

    @property
    def pictures_to_read(self) -> Sequence[bytes]:
        own = [self.content] if isinstance(self.content, bytes) else []
        return own if self.to_read is None else self.to_read


@dataclass(frozen=True)
class CompressedText:
    """A piece of a text that is too long to keep in memory as it is."""

    label: str
    content: bytes = field(repr=False)
    length: int

    @classmethod
    def of(cls, label: str, text: str) -> "CompressedText":
        return cls(label, zlib.compress(text.encode(errors="replace"), 1), len(text))

    def text(self) -> str:
        # A sandbox child has made it, so it is unpacked no further than its length allows.
        return zlib.decompressobj().decompress(self.content, 4 * self.length + 1).decode()


@dataclass(frozen=True)
class PictureHash:
    label: str
    """That of the view."""
    orientations: tuple[str, ...]
    """The PDQ hash in hex: first of the picture as it is, and then of its seven turned and mirrored forms.

    There are none if the picture as a whole has too little detail.
    """
    miniatures: tuple[str, ...] = field(default=(), repr=False)
    """Its greys in base64, `MINIATURE_SIDE` pixels square: whole, and without any plain borders that it has.

    Unlike a hash, a miniature shows the picture, so it must not outlast the file.
    """
    main_part: str | None = field(default=None, repr=False)
    """One more miniature, without what stands apart in those borders, such as a caption or a clock."""

    @property
    def all_miniatures(self) -> tuple[str, ...]:
        return (*self.miniatures, self.main_part) if self.main_part else self.miniatures


class Coverage(StrEnum):
    """How much of a file its views stand for, from the most to the least."""

    COMPLETE = "complete"
    SAMPLED = "sampled"
    PARTLY_CHECKED = "partly_checked"
    UNSCANNABLE = "unscannable"
    UNDECODABLE = "undecodable"


JUDGED_IN_FULL = (Coverage.COMPLETE, Coverage.SAMPLED)


@dataclass(frozen=True)
class ViewSet:
    views: Sequence[View]
    total: int
    """How many views the whole file would take."""
    coverage: Coverage
    kind: str | None = None
    """The file's kind, where only decoding can tell it: a sound file from a video, a DOCX from a ZIP."""
    has_sound: bool = False
    sound: Sequence[View] = ()
    """All the sound, in pieces that are Ogg Opus files. It is empty unless `Limits.wants_sound`."""
    sampled_video: bool = False
    """Whether the views are a sample of a video's frames, be it the file itself or one of its members."""
    has_sound_file: bool = False
    """Whether it or one of its members is nothing but sound, or sound under one still picture."""
    drops_parts: bool = False
    """Whether the original shows more than the served copy, such as a second picture or track."""
    cause: str | None = None
    """Says, for people, why the file cannot be judged in full."""
    member_hashes: Sequence[str] = ()
    """The distinct SHA-256 in hex of every file inside it, at any depth, in the order they were found."""
    unchecked: frozenset[str] = frozenset()
    """What a reader may be shown that no view stands for, in it or in a member, such as "shapes"."""
    members: Sequence[tuple[str, str]] = ()
    """The label and the content type of each file inside it that was given to a format, at any depth."""
    text_for_lists: Sequence[CompressedText] = ()
    """Text that the passages do not quote in full, since it is numbers and repeats."""

    def joined(self, other: "ViewSet") -> "ViewSet":
        """Add the views of another way to see the same file. The poorer coverage holds."""
        return replace(
            self,
            views=[*self.views, *other.views],
            total=self.total + other.total,
            coverage=max(self.coverage, other.coverage, key=list(Coverage).index),
            cause=self.cause or other.cause,
        )


@dataclass(frozen=True)
class Variant:
    """A picture at one of the sizes that were asked for, as WebP."""

    content: bytes = field(repr=False)
    width: int
    height: int


@dataclass(frozen=True)
class StoredCopy:
    """Stands for a copy that its job has written to storage."""

    size: int


@dataclass(frozen=True)
class Rendition:
    """What to serve once a file is approved."""

    content: bytes | Path | StoredCopy | None = field(repr=False)
    """The safe copy, or `Source.copy`, or another file in `Source.folder` that holds it.

    A format gives None for a file that is served in its own form, and its cleaner then makes the copy.
    If it is still None after that, the original is served.
    """
    content_type: str
    """A type that is safe to put on a response."""
    extension: str | None
    """What the download's name must end in. None keeps the user's own."""
    inline: bool = False
    converted: bool = False
    """Whether the original is in a format that some browsers cannot show."""
    width: int | None = None
    height: int | None = None
    duration: float | None = None
    """In seconds."""
    is_animated: bool = False
    """Whether it is a picture that moves."""
    thumbnail: bytes | None = field(default=None, repr=False)
    placeholder: str | None = None
    """A data: URI."""
    variants: Mapping[str, Variant] = field(default_factory=dict)
    is_stripped: bool = False
    """Whether what is served is known to hold no hidden metadata. The sandbox sets this and the next."""
    cleaning_failure: str | None = None

    @property
    def size(self) -> int | None:
        """The length of the safe copy, if there is one."""
        if isinstance(self.content, Path):
            return self.content.stat().st_size
        if isinstance(self.content, StoredCopy):
            return self.content.size
        return None if self.content is None else len(self.content)


@dataclass(frozen=True)
class Cleaned:
    """A file in its own format, without its hidden metadata. It shows a reader exactly what was judged."""

    content: bytes | Path | None = field(default=None, repr=False)
    """The copy, or a file in `Source.folder` that holds it. None if nothing was removed."""
    is_stripped: bool = True
    """False if something hidden may be left, as in a signed or an unreadable file."""
    failure: str | None = None
    """Says, for people, why something that should have been removed is left. That holds the file."""
    file_type: FileType | None = None
    """Set if the copy had to take another format."""
    is_signed: bool = False
    """Whether all that may be left lies in signed files, which must not change."""
    unread_part: str | None = None
    """The label of the first part that its cleaner could not read."""


@dataclass(frozen=True)
class Extraction:
    view_set: ViewSet
    render: Callable[[], Rendition]
    """Does the work that the views did not need. It runs while they are being checked."""

    @classmethod
    def without_views(
        cls,
        coverage: Coverage,
        content_type: str = OPAQUE_TYPE,
        extension: str | None = None,
        cause: str | None = None,
    ) -> "Extraction":
        """Describe a file that cannot be judged. Once approved, it is served as an attachment."""
        return cls(ViewSet((), 0, coverage, cause=cause), lambda: Rendition(None, content_type, extension))

    @classmethod
    def undecodable(cls, file_type: FileType) -> "Extraction":
        return cls.without_views(Coverage.UNDECODABLE, extension=file_type.extension or None)


class Allowance:
    """Lets a format ask for more than its file's size earns, once a header has told it what it needs.

    This class grants everything. The sandbox has its own, which may wait for memory.
    """

    def reserve_memory(self, amount: int) -> None:
        """Reserve this many bytes until the job ends, in place of any smaller reservation."""

    def extend_deadline(self, seconds: float) -> None:
        """Add CPU time to the job's deadline."""

    def report_full_disk(self) -> None:
        """Say that a write found no space. The sandbox then ends the job, and has it tried again later."""


@dataclass(frozen=True)
class Source:
    """A file, as its format's extractor gets it."""

    start: bytes | Path = field(repr=False)
    """As many of the first bytes as the format's `bytes_needed` asked for, or a file that holds them."""
    file_type: FileType
    size: int
    limits: Limits
    allowance: Allowance = field(default_factory=Allowance)
    folder: Path | None = None
    """Where a streamed format may write. The host removes it after the job."""
    room: int = 0
    """How many bytes the files in `folder` may take together."""
    is_served: ClassVar[bool] = True
    """Whether its rendition will be wanted. That of a member is not."""

    @cached_property
    def content(self) -> bytes:
        return self.start if isinstance(self.start, bytes) else self.start.read_bytes()

    def open(self) -> IO[bytes]:
        """Open the bytes as a file, which keeps a large one out of memory."""
        return BytesIO(self.start) if isinstance(self.start, bytes) else self.start.open("rb")

    @property
    def copy(self) -> Path:
        """What a `Rendition` or a `Cleaned` names as its content, once `open_copy` has written it."""
        assert self.folder
        return self.folder / "copy"

    def open_copy(self, mode: Literal["rb", "w+b"]) -> IO[bytes]:
        """Open the file's copy, to read it or to write it afresh. A reader sees each write at once."""
        return ScratchFile(self.copy, mode, self.allowance.report_full_disk)


@dataclass(frozen=True)
class Format:
    recognise: Callable[[bytes], FileType | None]
    """Returns the type of a file that starts with these bytes, or None if it is of another format."""
    bytes_needed: Callable[[int, Limits], int]
    """Returns how many leading bytes the extractor reads, of a file of this size."""
    extractor: str
    """Names, as "module:function", what turns a `Source` into an `Extraction`.

    It is a name so that only the sandbox imports the decoder.
    """
    is_streamed: bool = False
    """Whether the extractor reads through `Source.open`. It then gets a folder, and less memory."""
    stays_in_storage: bool = False
    """Whether it uses only `Source.open` and `Source.open_copy`, so that an upload needs no disk."""
    is_heavy: Callable[[int], bool] = lambda _: False
    """Returns whether a file of this size is long work, which must not hold up photos."""
    cleaner: str | None = None
    """Names what turns a `Source` into its `Cleaned` copy, without decoding more than that takes."""
    is_rare: bool = False
    """Whether the sandbox imports the extractor only for such a file, and not for any that might hold one."""
    also_needs: tuple[str, ...] = ()
    """Names modules that it imports late. The sandbox loads them once, and not in each of its children."""


def room_for(size: int, disk: int = DISK_BYTES_FOR_ONE_JOB) -> int:
    """Return how many bytes a streamed format may write, for a file of this size."""
    return min(64 * MIB + 2 * size, disk - size)


class Undecodable(Exception):
    """The file is damaged, or asks for more work than is allowed. Any other exception is a fault of ours."""

    rendition: Rendition | None = None
    """What to serve if a moderator approves the file. The sandbox sets it."""
    detail: str | None = None
    """What a library said, for the log. The message itself is for people."""
    views: Sequence[View] = ()
    """Whatever could be read, for the checks and for a moderator."""


class ImageTooLarge(Exception):
    """The image declares more pixels than the limit allows."""


@contextmanager
def decoder_errors() -> Iterator[None]:
    """Turn whatever a library raises while it reads the file into `Undecodable`.

    Decoders raise nearly every kind of exception for a damaged file. Keep our own code out of the block, so
    that its faults are not taken for the file's.
    """
    try:
        yield
    except Exception as error:
        damage = Undecodable("it is damaged, or in a form that cannot be decoded")
        damage.detail = f"{type(error).__name__}: {error}"
        raise damage from error
