"""Names the usual kinds of metadata in a file. It runs in the sandbox, apart from the cleaners."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import IO
from xml.etree import ElementTree

from shared.formats.members.budget import MAX_DEPTH, MAX_MEMBERS
from shared.formats.model import MIB, OPAQUE_TYPE, Coverage, Extraction, Rendition, Source, View, ViewSet

_LARGEST_MEMBER, _LONGEST_VALUE = 32 * MIB, 60
_PROPERTY_PARTS = ("docProps/core.xml", "docProps/app.xml", "docProps/custom.xml", "meta.xml")
_OLE_PROPERTIES = ("author", "last_saved_by", "company", "manager", "template", "creating_application")
_NAMED_TAGS = (
    "Make",
    "Model",
    "Software",
    "Artist",
    "DateTimeOriginal",
    "BodySerialNumber",
    "CameraOwnerName",
)


def extract(source: Source) -> Extraction:
    """Give each piece of metadata as a passage."""
    with source.open() as file:
        views = [View("metadata", line) for line in dict.fromkeys(_metadata(file, MAX_DEPTH))]
    return Extraction(
        ViewSet(views, len(views), Coverage.COMPLETE), lambda: Rendition(b"", OPAQUE_TYPE, None)
    )


def _metadata(file: IO[bytes], depth: int) -> Iterator[str]:
    for read in (_of_zip, _of_picture, _of_pdf, _of_compound_file, _of_recording):
        # Each library raises errors of its own for a file of another format.
        with suppress(Exception):
            file.seek(0)
            yield from read(file, depth)
            return


def _inside(name: str, content: bytes, depth: int) -> Iterator[str]:
    return (f"{name}: {line}" for line in (_metadata(BytesIO(content), depth - 1) if depth else ()))


def _of_zip(file: IO[bytes], depth: int) -> Iterator[str]:
    if file.read(2) != b"PK":
        raise ValueError
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist()[:MAX_MEMBERS]:
            yield f"the part {entry.filename}"
            if entry.filename in _PROPERTY_PARTS:
                for element in ElementTree.fromstring(archive.read(entry)).iter():
                    yield from _property(element.tag.rpartition("}")[2], element.text)
            elif entry.file_size <= _LARGEST_MEMBER:
                yield from _inside(entry.filename, archive.read(entry), depth)


def _of_picture(file: IO[bytes], _: int) -> Iterator[str]:
    import pillow_heif
    from PIL import ExifTags, Image

    pillow_heif.register_heif_opener()
    image = Image.open(file, formats=["JPEG", "PNG", "WEBP", "TIFF", "GIF", "HEIF", "AVIF"])
    exif = image.getexif()
    if exif.get_ifd(ExifTags.IFD.GPSInfo):
        yield "GPS position"
    for tag, value in (dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)).items():
        name = ExifTags.TAGS.get(tag, "")
        yield from _property(name, value) if name in _NAMED_TAGS else ()
    yield from (name for key, name in (("xmp", "XMP"), ("photoshop", "IPTC")) if image.info.get(key))
    yield from _property("comment", image.info.get("comment"))


def _of_pdf(file: IO[bytes], depth: int) -> Iterator[str]:
    import pikepdf

    if b"%PDF" not in file.read(1024):
        raise ValueError
    file.seek(0)
    with pikepdf.open(BytesIO(file.read())) as pdf:
        for key, value in pdf.trailer.get("/Info", pikepdf.Dictionary()).items():
            yield from _property(key[1:], value)
        for each in pdf.objects:
            if isinstance(each, pikepdf.Stream) and each.get("/Type") == "/Metadata":
                yield "XMP"
            elif isinstance(each, pikepdf.Stream) and each.get("/Filter") == "/DCTDecode":
                yield from _inside("a picture", each.read_raw_bytes(), depth)


def _of_compound_file(file: IO[bytes], _: int) -> Iterator[str]:
    import olefile  # type: ignore[import-untyped]

    properties = olefile.OleFileIO(file).get_metadata()
    for name in _OLE_PROPERTIES:
        yield from _property(name.replace("_", " "), getattr(properties, name))


def _of_recording(file: IO[bytes], _: int) -> Iterator[str]:
    import av

    # A playlist would have FFmpeg open the files that it names.
    with av.open(file, "r", options={"format_whitelist": "mov,matroska,ogg,mp3,flac,wav,avi"}) as recording:
        for key, value in recording.metadata.items():
            yield from () if "brand" in key or key == "minor_version" else _property(key, value)


def _property(name: str, value: object) -> Iterator[str]:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
    if text := text.strip("\0 \r\n\t"):
        yield f"{name}: {text[:_LONGEST_VALUE]}"
