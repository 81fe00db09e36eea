"""Programs, and formats that Airlock does not know.

They cannot be judged, and are only given a type.
"""

import puremagic

from shared.formats.model import OPAQUE_TYPE, Coverage, Extraction, FileType, Format, Source
from shared.formats.signatures import Signatures

UNKNOWN = FileType(OPAQUE_TYPE, "", "other")

_SIGNATURES = Signatures(
    # Programs, whose padding and strings could pass for a log with a run of NULs.
    (rb"MZ.?.?\0|\x7fELF", UNKNOWN),
)
_CAUSE = "it is a program, or of a kind that cannot be judged"
_MEDIA = {"image": "a picture", "video": "a video", "audio": "sound"}
_SHORTEST_TRUSTED_SIGNATURE = 3
# Only these keep their own type when they are served. A browser runs none of them.
_HARMLESS_TYPES = ("video/", "audio/", "application/zip")


def guess_type(head: bytes) -> FileType:
    """Guess a type, but no extension: many formats share a signature, and a download must not be renamed."""
    try:
        guesses = puremagic.magic_string(head)
    except (puremagic.PureError, ValueError):
        return UNKNOWN
    for guess in guesses:
        if guess.mime_type and guess.offset >= 0 and len(guess.byte_match) >= _SHORTEST_TRUSTED_SIGNATURE:
            return FileType(guess.mime_type, "", "other")
    return UNKNOWN


def extract(source: Source) -> Extraction:
    file_type, cause = source.file_type, _CAUSE
    if medium := _MEDIA.get(file_type.content_type.partition("/")[0]):
        cause = f"it seems to be {medium} in a format that Airlock does not decode ({file_type.content_type})"
    if not file_type.content_type.startswith(_HARMLESS_TYPES):
        file_type = UNKNOWN
    return Extraction.without_views(
        Coverage.UNSCANNABLE, file_type.content_type, file_type.extension or None, cause
    )


KNOWN_SIGNATURES = Format(_SIGNATURES.match_binary, lambda *_: 0, f"{__name__}:extract")
ANYTHING_ELSE = Format(guess_type, lambda *_: 0, f"{__name__}:extract")
