"""What is known about a file's bytes. It depends on no rule and no list, so any later verdict can use it."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from shared.formats.model import CompressedText, Coverage, PictureHash
from shared.records.record import Stored

HIGHEST_SEVERITY = 7


class Finding(Stored):
    """Something that one check found, in one view or in the file as a whole."""

    check: str
    category: str
    # From 1 to HIGHEST_SEVERITY. What a check rates 0 is no finding.
    severity: int
    view: str | None = None
    # Set for a match on a list, which is no matter of degree, so that no threshold applies to it.
    action: Literal["review", "reject"] | None = None
    # What matched: a listed word, a block-list entry's id or a malware signature. Only moderators are told.
    match: str | None = None

    @property
    def main_category(self) -> str:
        """The category without its subdivision: "violence" for "violence/graphic"."""
        return self.category.partition("/")[0]


class Views(Stored):
    checked: int = 0
    total: int = 0


class Extracts(Stored):
    """What lists are matched against, so that no file is decoded again for a new word or a new block."""

    # The label and the text of each passage that was extracted, read or heard.
    passages: list[tuple[str, str]] = Field(default_factory=list)
    pictures: list[PictureHash] = Field(default_factory=list)
    # The SHA-256 of every file inside this one.
    members: list[str] = Field(default_factory=list)
    # A text that is too long to match within a request is not stored. Only the worker that decodes it has it.
    long_text: list[CompressedText] = Field(default_factory=list, exclude=True)
    needs_long_text: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(self.long_text) or not self.needs_long_text

    def texts(self) -> Iterator[tuple[str, str]]:
        yield from self.passages
        yield from ((each.label, each.text()) for each in self.long_text)


class Evidence(Stored):
    # Those of the classifiers and the scanner. Matches on lists are worked out for each verdict.
    findings: list[Finding] = Field(default_factory=list)
    views: Views = Views()
    # None if the file has not been decoded.
    coverage: Coverage | None = None
    # Why the coverage falls short, where that is known.
    cause: str | None = None
    kind: str | None = None
    sampled_video: bool = False
    # Sound that no transcriber has heard: that of a video, or a whole sound file.
    unheard: Literal["soundtrack", "sound_file"] | None = None
    # Whether its pictures may show words that the checks have not seen.
    has_unread_pictures: bool = False
    # The label of the first passage that is a QR code's text.
    qr_code: str | None = None
    # What a reader may be shown that no view stands for, such as an office file's "shapes".
    undrawn: list[str] = Field(default_factory=list)
    # The SHA-256 of the served copy, which is what members can save, and of a forwarded copy's source.
    hashes: list[str] = Field(default_factory=list)
    # Whether the served copy has no hidden metadata, or would have none. None until one has been made.
    is_stripped: bool | None = None
    # Why metadata that should have been removed is left in it.
    cleaning_failure: str | None = None

    # Whether every check has had its turn. A rejection, an outage or an approval can come first.
    is_checked: bool = False
    # Whether only a few of its views were checked, since a person had to decide in any case.
    has_skipped_views: bool = False
    # Whether a check's service could not be reached for so long that a person must decide.
    was_unavailable: bool = False
    # Whether an admin has vouched for the file, so that no classifier was asked.
    is_trusted: bool = False

    # Whether the extracts are complete. A few picture hashes are kept here, and anything more in a blob.
    is_extracted: bool = False
    extracts: Extracts = Extracts()
    extracts_generation: str | None = None

    @property
    def was_judged(self) -> bool:
        """Whether the checks have seen something, or there is nothing to see, as in a silent voice note."""
        is_blank = self.coverage is Coverage.COMPLETE and not self.views.total
        return self.views.checked > 0 or (is_blank and self.kind in ("audio", "office", "archive"))

    @property
    def unchecked(self) -> list[str]:
        """The parts of the file that were only sampled, not heard, not read, or not drawn."""
        lacks = {
            "frames": self.coverage is Coverage.SAMPLED,
            "sound": self.unheard,
            "picture_text": self.has_unread_pictures,
        }
        return list(dict.fromkeys([*filter(lacks.get, lacks), *self.undrawn]))
