"""MP4, MOV, 3GP, WebM, MKV, AVI, WMV, FLV, MPG, MTS, WMA, Ogg, MP3, AAC, WAV, AIFF, FLAC, AMR and CAF.

A sample of the frames is judged, and so is the speech. The served copy is one that browsers can play.
"""

import re

from shared.formats.model import Extraction, FileType, Format, Source
from shared.formats.signatures import Signatures

# The first bytes tell only the file format. Whether it holds video or sound alone is known once it is opened.
MP4 = FileType("video/mp4", ".mp4", "video", inline=True)
M4A = FileType("audio/mp4", ".m4a", "audio", inline=True)
WEBM = FileType("video/webm", ".webm", "video", inline=True)
WEBM_SOUND = FileType("audio/webm", ".webm", "audio", inline=True)
MP3 = FileType("audio/mpeg", ".mp3", "audio", inline=True)
WAV = FileType("audio/wav", ".wav", "audio", inline=True)
FLAC = FileType("audio/flac", ".flac", "audio", inline=True)
QUICKTIME = FileType("video/quicktime", ".mov", "video")
MATROSKA = FileType("video/x-matroska", ".mkv", "video")
MATROSKA_SOUND = FileType("audio/x-matroska", ".mka", "audio")

_SIGNATURES = Signatures(
    (rb"....ftypM4[ABP] ", M4A),
    (rb"....ftypqt  |\0...(?:moov\0|wide....mdat|(?:free|skip|pnot)\0)|....mdat", QUICKTIME),
    (rb"....ftyp3g", FileType("video/3gpp", ".3gp", "video")),
    # Makers invent brands freely, so any will do but those of pictures: HEIF, AVIF, JPEG 2000 and Canon raw.
    (rb"....ftyp(?!hei|hev|m[is]f|avi[fs]|jp[2xm]|crx)", MP4),
    (rb"\x1a\x45\xdf\xa3.{,64}?webm", WEBM),
    (rb"\x1a\x45\xdf\xa3", MATROSKA),
    (rb"RIFF....AVI ", FileType("video/x-msvideo", ".avi", "video")),
    (rb"FLV\x01", FileType("video/x-flv", ".flv", "video")),
    (rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11", FileType("video/x-ms-asf", ".asf", "video")),
    (rb"\0\0\x01\xba", FileType("video/mpeg", ".mpg", "video")),
    # A transport stream has a mark every 188 bytes. A camcorder's puts 4 more before each.
    (rb"(?:G.{187}){8}|(?:....G.{187}){8}", FileType("video/mp2t", ".ts", "video")),
    (rb"OggS\0", FileType("audio/ogg", ".ogg", "audio")),
    (rb"ID3[\x02-\x04]\0|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", MP3),
    (rb"\xff[\xf0\xf1\xf8\xf9]", FileType("audio/aac", ".aac", "audio")),
    (rb"(?:RIFF|RF64)....WAVE", WAV),
    (rb"FORM....AIF[FC]", FileType("audio/aiff", ".aiff", "audio")),
    (rb"fLaC[\0\x80]", FLAC),
    (rb"#!AMR(?:-WB)?\n", FileType("audio/amr", ".amr", "audio")),
    (rb"caff\0\x01", FileType("audio/x-caf", ".caf", "audio")),
)
_BOX = re.compile(rb"[\0-\x7f]...[A-Za-z][\w ]{3}", re.DOTALL)


def recognise(head: bytes) -> FileType | None:
    # Bytes that only begin like an MP4 have no second box, and so are no damaged video.
    if head[4:8] == b"ftyp" and not _BOX.match(head, int.from_bytes(head[:4])):
        return None
    return _SIGNATURES.match_binary(head)


def extract(source: Source) -> Extraction:
    # Every sandbox child loads this module, and one that gets only photos should not pay for FFmpeg.
    from shared.formats.media import extraction

    return extraction.extract(source)


FORMAT = Format(
    recognise,
    lambda size, _: size,
    f"{__name__}:extract",
    is_streamed=True,
    stays_in_storage=True,
    is_heavy=lambda _: True,
    cleaner=f"{__name__}.cleaning:clean",
    also_needs=(f"{__name__}.extraction",),
)
