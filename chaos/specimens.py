"""Files that can be recognised wherever they turn up: at Content Safety, in storage or in a download."""

import base64
import hashlib
import io
import re
import zipfile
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
from testkit.builders import Pdf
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
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return mark_of(b"".join(map(archive.read, archive.namelist())))
    label = _LABEL.search(data)
    return label[0].decode() if label else hashlib.sha256(data).hexdigest()


class Specimens:
    """One numbered series of files. A severity above 0 puts a test card in the file."""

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
            self.voice_note: 4,
            self.pdf: 5,
            self.letter: 3,
            self.archive: 4,
        }
        return self._chance.choices(list(kinds), list(kinds.values()))[0](self.any_severity())

    def any_severity(self) -> int:
        return self._chance.choices((0, 4, 6), (70, 15, 15))[0]

    def picture(self, severity: int = 0) -> Specimen:
        extension = self._chance.choice(("jpeg", "png", "webp"))
        encoded = io.BytesIO()
        self._frame(self._next_size(), severity).save(encoded, extension)
        return self._noted(f"picture.{extension}", encoded.getvalue(), severity)

    def animation(self, severity: int = 0) -> Specimen:
        size, encoded = self._next_size(), io.BytesIO()
        first, *others = (self._frame(size, each) for each in (0, 0, severity))
        first.save(encoded, "gif", save_all=True, append_images=others, duration=200)
        return self._noted("animation.gif", encoded.getvalue(), severity)

    def phone_photo(self, severity: int = 0) -> Specimen:
        encoded = io.BytesIO()
        self._frame(self._next_size(), severity).save(encoded, "HEIF", quality=90)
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
        return self._noted("notes.pdf", Pdf().page(self._words(severity, 1)).write(), severity)

    def letter(self, severity: int = 0) -> Specimen:
        document, saved = docx.Document(), io.BytesIO()
        document.add_paragraph(self._words(severity, 1))
        document.save(saved)
        return self._noted("letter.docx", saved.getvalue(), severity)

    def archive(self, severity: int = 0) -> Specimen:
        saved = io.BytesIO()
        with zipfile.ZipFile(saved, "w") as archive:
            archive.writestr(zipfile.ZipInfo("notes.txt"), self._words(severity, 2))
        return self._noted("notes.zip", saved.getvalue(), severity)

    def listed(self) -> Specimen:
        """Return a text that no classifier minds, with a listed word or with the scanner's signature."""
        addition, severity = self._chance.choice(((LISTED_WORD.encode(), 4), (MARKED, 6)))
        return self._noted("notes.txt", self._words(0, 2).encode() + addition, severity)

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
