"""Files that can be recognised wherever they turn up: at Content Safety, in storage or in a download."""

import base64
import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

import av
import docx
import pillow_heif
from PIL import Image, UnidentifiedImageError

from chaos.ledger import Ledger
from chaos.voice_notes import is_sound, number_in, voice_note_of
from devkit.cards import CATEGORIES, card_image, card_phrase, sample_photo
from devkit.clips import mp4_of
from testkit import lettering
from testkit.archive_files import tarred
from testkit.binary_office_files import doc
from testkit.builders import SECRET, Pdf, camera_exif
from testkit.clamd import MARKED

pillow_heif.register_heif_opener()

LISTED_WORD = "rhubarb"
SERIALS_IN_ONE_SERIES = 32
# Over what a moderator's request copies by itself, so that approving it goes through the worker.
LARGE_BYTES = 17 * 1024**2
# Enough for several of Content Safety's passages.
LINES_IN_LONG_TEXT = 600

_SHORTEST_SIDE, _WIDTHS = 64, 200
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF")
_DRAWING = re.compile(rb'<svg width="(\d+)" height="(\d+)"')
_DEFLATED_STREAM = re.compile(rb"stream\r?\n(x[\x01\x5e\x9c\xda].*?)endstream", re.DOTALL)
_LABEL = re.compile(rb"specimen-\d+")


@dataclass(frozen=True)
class Specimen:
    name: str
    data: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def mark_of(data: bytes) -> str:
    """Return what survives re-encoding. No two pictures or videos share a size, and no others a label."""
    if is_sound(data):
        return f"specimen-{number_in(data)}"
    with suppress(UnidentifiedImageError), Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
        return f"{picture.width}x{picture.height}"
    if drawing := _DRAWING.match(data):
        return b"x".join(drawing.groups()).decode()
    if data[4:8] == b"ftyp":
        with av.open(io.BytesIO(data), "r") as video:
            return f"{video.streams.video[0].width}x{video.streams.video[0].height}"
    label = _LABEL.search(_plain(data))
    return label[0].decode() if label else hashlib.sha256(data).hexdigest()


def has_secret(data: bytes) -> bool:
    """Return whether a file still has the name that specimens hide in their metadata."""
    return SECRET in _plain(data)


def _plain(data: bytes) -> bytes:
    """Unpack an archive or the streams of a PDF, and drop the zeros of UTF-16."""
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    elif data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    elif data.startswith(b"%PDF"):
        data += b"".join(zlib.decompressobj().decompress(each) for each in _DEFLATED_STREAM.findall(data))
    return data.replace(b"\0", b"")


class Specimens:
    """One numbered series of files. A severity above 0 puts a test card in the file.

    Photos, office files, PDFs and tars have `SECRET` in their metadata.
    """

    def __init__(self, ledger: Ledger, series: int, chance: Random) -> None:
        self._ledger, self._chance = ledger, chance
        self._serials = iter(range(series * SERIALS_IN_ONE_SERIES, (series + 1) * SERIALS_IN_ONE_SERIES))

    def any(self) -> Specimen:
        if self._chance.random() < 0.06:
            return self.opaque(self._chance.randrange(100, 50_000))
        kinds: dict[Callable[[int], Specimen], int] = {
            self.picture: 40,
            self.text: 14,
            self.animation: 6,
            self.long_text: 3,
            self.phone_photo: 4,
            self.drawing: 4,
            self.video: 6,
            self.voice_note: 2,
            self.pdf: 5,
            self.letter: 3,
            self.old_letter: 3,
            self.archive: 3,
            self.tarball: 3,
        }
        return self._chance.choices(list(kinds), list(kinds.values()))[0](self.any_severity())

    def any_severity(self) -> int:
        return self._chance.choices((0, 4, 6), (70, 15, 15))[0]

    def picture(self, severity: int = 0) -> Specimen:
        extension = self._chance.choice(("jpeg", "png", "webp"))
        encoded = io.BytesIO()
        self._frame(self._next_size(), severity).save(encoded, extension, exif=camera_exif())
        return self._noted(f"picture.{extension}", encoded.getvalue(), severity)

    def animation(self, severity: int = 0) -> Specimen:
        size, encoded = self._next_size(), io.BytesIO()
        first, *others = (self._frame(size, each) for each in (0, 0, severity))
        first.save(encoded, "gif", save_all=True, append_images=others, duration=200)
        return self._noted("animation.gif", encoded.getvalue(), severity)

    def phone_photo(self, severity: int = 0) -> Specimen:
        encoded = io.BytesIO()
        self._frame(self._next_size(), severity).save(encoded, "HEIF", quality=90, exif=camera_exif())
        return self._noted("photo.heic", encoded.getvalue(), severity)

    def drawing(self, severity: int = 0) -> Specimen:
        size, encoded = self._next_size(), io.BytesIO()
        self._frame(size, severity).save(encoded, "PNG")
        extent = b'width="%d" height="%d"' % size
        image = b'<image %s href="data:image/png;base64,%s"/>' % (
            extent,
            base64.b64encode(encoded.getvalue()),
        )
        svg = b'<svg %s xmlns="http://www.w3.org/2000/svg">%s</svg>' % (extent, image)
        return self._noted("drawing.svg", svg, severity)

    def video(self, severity: int = 0) -> Specimen:
        width, height = self._next_size()
        # Even, as H.264 needs, and wider than any picture.
        size = 2 * (width + _WIDTHS), 2 * height
        scene = self._frame(size, 0)
        ending = self._frame(size, severity) if severity else scene
        return self._noted("clip.mp4", mp4_of([scene] * 5 + [ending] * 10), severity)

    def voice_note(self, severity: int = 0) -> Specimen:
        """The run's transcriber hears the severity that is noted here."""
        return self._noted("voice.wav", voice_note_of(next(self._serials)), severity)

    def text(self, severity: int = 0, lines: int = 2) -> Specimen:
        return self._noted("notes.txt", self._words(severity, lines).encode(), severity)

    def pdf(self, severity: int = 0) -> Specimen:
        pdf = Pdf().page(self._words(severity, 1))
        author = pdf.add(b"<< /Author (%s) >>" % SECRET)
        return self._noted("notes.pdf", pdf.write(trailer=b"/Info %s" % author), severity)

    def letter(self, severity: int = 0) -> Specimen:
        document, saved = docx.Document(), io.BytesIO()
        document.add_paragraph(self._words(severity, 1))
        document.core_properties.author = SECRET.decode()
        document.save(saved)
        return self._noted("letter.docx", saved.getvalue(), severity)

    def old_letter(self, severity: int = 0) -> Specimen:
        photo = io.BytesIO()
        self._frame(self._next_size(), 0).save(photo, "JPEG", exif=camera_exif())
        return self._noted("letter.doc", doc(self._words(severity, 1), photo.getvalue()), severity)

    def tarball(self, severity: int = 0) -> Specimen:
        tar = tarred({"notes.txt": self._words(severity, 2).encode()}, uname=SECRET.decode())
        return self._noted("notes.tar.gz", gzip.compress(tar, mtime=0), severity)

    def archive(self, severity: int = 0) -> Specimen:
        saved = io.BytesIO()
        with zipfile.ZipFile(saved, "w") as archive:
            archive.writestr(zipfile.ZipInfo("notes.txt"), self._words(severity, 2))
        return self._noted("notes.zip", saved.getvalue(), severity)

    def listed(self) -> Specimen:
        """Return a text that no classifier minds, with a listed word or with the scanner's signature."""
        return self.text_with(*self._chance.choice(((LISTED_WORD.encode(), 4), (MARKED, 6))))

    def text_with(self, addition: bytes, severity: int = 0) -> Specimen:
        return self._noted("notes.txt", self._words(0, 2).encode() + addition, severity)

    def lettered(self) -> Specimen:
        """Return a picture that shows the listed word, or a QR code of that word or of a test card."""
        width, height = self._next_size()
        # Wider than any other picture, narrower than any video, and tall enough for the code.
        size, encoded = (width + _WIDTHS, height + _SHORTEST_SIDE), io.BytesIO()
        code, severity = self._chance.choice(((None, 4), (LISTED_WORD, 4), (card_phrase("hate", 6), 6)))
        picture = lettering.chat([] if code else [LISTED_WORD], size=size, letters=28)
        if code:
            picture.paste(lettering.qr_code(code, module=3))
        picture.save(encoded, "PNG")
        return self._noted("screenshot.png", encoded.getvalue(), severity)

    def long_text(self, severity: int = 0) -> Specimen:
        return self.text(severity, LINES_IN_LONG_TEXT)

    def opaque(self, size: int) -> Specimen:
        """Content Safety cannot read it, so only a moderator can approve it."""
        file = self._noted("data.bin", bytes(16) + self._chance.randbytes(size - 16), 0)
        self._ledger.unscannable.add(mark_of(file.data))
        return file

    def pattern_and_edit(self) -> tuple[Specimen, Specimen]:
        """Return a harmless picture that looks like no other, and the same one saved as JPEG."""
        # PDQ reads 16 frequencies each way. In a coarser pattern the higher ones would be only noise.
        blocks = Image.frombytes("L", (16, 16), self._chance.randbytes(256)).convert("RGB")
        picture, first, edited = blocks.resize(self._next_size()), io.BytesIO(), io.BytesIO()
        picture.save(first, "PNG")
        picture.save(edited, "JPEG", quality=60)
        return self._noted("pattern.png", first.getvalue(), 0), Specimen("pattern.jpg", edited.getvalue())

    def twins(self, *, pictures: bool) -> tuple[Specimen, Specimen]:
        """A harmless file and a test card of the same length, so that either passes for the other."""
        make, padding = (self.picture, b"\0") if pictures else (self.text, b"\n")
        harmless, harmful = make(0), make(6)
        length = max(len(harmless.data), len(harmful.data))
        return (
            replace(harmless, data=harmless.data.ljust(length, padding)),
            replace(harmful, data=harmful.data.ljust(length, padding)),
        )

    def _words(self, severity: int, lines: int) -> str:
        label = f"specimen-{next(self._serials)}"
        words = "".join(f"Line {number} of {label}, about the tides.\n" for number in range(lines))
        return words + (card_phrase(self._chance.choice(CATEGORIES), severity) if severity else "")

    def _next_size(self) -> tuple[int, int]:
        taller, wider = divmod(next(self._serials), _WIDTHS)
        return _SHORTEST_SIDE + wider, _SHORTEST_SIDE + taller

    def _frame(self, size: tuple[int, int], severity: int) -> Image.Image:
        if severity:
            return card_image(self._chance.choice(CATEGORIES), severity, size)
        return Image.open(io.BytesIO(sample_photo(self._chance.getrandbits(32), size)))

    def _noted(self, name: str, data: bytes, severity: int) -> Specimen:
        self._ledger.severities[mark_of(data)] = severity
        return Specimen(name, data)
