"""A table of awkward files, each with its right result under the default limits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from shared.formats.model import Coverage
from testkit import builders as make
from testkit.builders import PHRASE, SECRET, Pdf, card, saved, saved_together, scene
from tests.formats.awkward import (
    ANIMATED,
    ENCODINGS,
    FILLER,
    NOTE,
    archive,
    deep_grey,
    half,
    hidden_by_gamma,
    hidden_by_profile,
    long_picture,
    odd_frame,
    pdf_with_annotation,
    pdf_with_attachment,
    pdf_with_form,
    pdf_with_huge_picture,
    pdf_with_pages,
)
from tests.formats.drawing_builders import SCENE, embedded, emf, svg
from tests.formats.jxl_builders import jxl

JPEG, PNG, GIF, WEBP, AVIF = "image/jpeg", "image/png", "image/gif", "image/webp", "image/avif"
BMP, ICO = "image/bmp", "image/x-icon"
TEXT, PDF, OPAQUE = "text/plain", "application/pdf", "application/octet-stream"


@dataclass(frozen=True)
class Awkward:
    name: str
    build: Callable[[], bytes]
    served_type: str
    size: tuple[int, int] | None = None
    """As displayed."""
    coverage: Coverage = Coverage.COMPLETE
    views: int = 1
    """How many are judged."""
    caught: str | None = None
    """The label of a view that shows a card for violence at 6. None: no view shows one."""
    frames: int = 1
    """In the served copy."""
    shows_scene: bool = False
    """The views, the copy and the thumbnail all look like `builders.scene`, upright."""

    @cached_property
    def content(self) -> bytes:
        return self.build()


def of_scene(name, build, served_type, size=(240, 160), views=1):
    return Awkward(name, build, served_type, size, views=views, shows_scene=True)


def unjudged(name, build, coverage=Coverage.UNSCANNABLE, served_type=OPAQUE):
    return Awkward(name, build, served_type, coverage=coverage, views=0)


# Pillow's name for each format, with an extension and the type that is served.
FORMATS = {
    "JPEG": ("jpg", JPEG),
    "PNG": ("png", PNG),
    "GIF": ("gif", GIF),
    "WEBP": ("webp", WEBP),
    "AVIF": ("avif", AVIF),
    "HEIF": ("heic", JPEG),
    "TIFF": ("tiff", PNG),
    "BMP": ("bmp", BMP),
}

PICTURES = [
    *(
        row
        for f, (extension, served) in FORMATS.items()
        for row in (
            Awkward(f"card.{extension}", lambda f=f: saved(card(), f), served, (240, 160), caught="image"),
            of_scene(f"metadata.{extension}", lambda f=f: make.with_metadata(scene(), f), served),
            of_scene(f"then-zip.{extension}", lambda f=f: saved(scene(), f) + archive(), served),
            unjudged(
                f"cut.{extension}", lambda f=f: half(saved(make.noise((96, 96)), f)), Coverage.UNDECODABLE
            ),
        )
    ),
    *(
        of_scene(
            f"orientation-{n}.{FORMATS[f][0]}", lambda f=f, n=n: make.turned(scene(), n, f), FORMATS[f][1]
        )
        for f in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF")
        for n in (range(9) if f == "JPEG" else (2, 6))
    ),
    of_scene("heic-named.jpg", lambda: saved(scene(), "HEIF"), JPEG),
    of_scene("no-extension", lambda: saved(scene(), "PNG"), PNG),
    of_scene("progressive.jpg", lambda: saved(scene(), "JPEG", progressive=True), JPEG),
    of_scene("restart-markers.jpg", lambda: saved(scene(), "JPEG", restart_marker_blocks=2), JPEG),
    of_scene("broken-exif.jpg", lambda: saved(scene(), "JPEG", exif=b"Exif\0\0" + SECRET), JPEG),
    of_scene("broken-profile.jpg", lambda: saved(scene(), "JPEG", icc_profile=half(make.display_p3())), JPEG),
    of_scene("motion-photo.jpg", lambda: saved(scene(), "JPEG") + b"\0\0\0\x18ftypmp42" + SECRET, JPEG),
    of_scene(
        "card-as-thumbnail.jpg",
        lambda: make.with_jpeg_segment(
            saved(scene(), "JPEG"), 0xE0, b"JFXX\0\x10" + saved(card(), "JPEG") + SECRET
        ),
        JPEG,
    ),
    of_scene("card-second.mpo", lambda: saved_together([scene(), card()], "MPO"), JPEG),
    Awkward(
        "card-second.tiff", lambda: saved_together([scene(), card()], "TIFF"), PDF, views=2, caught="page 2"
    ),
    Awkward("three-pages.tiff", lambda: saved_together([scene()] * 3, "TIFF"), PDF, views=3),
    of_scene("scene.svg", svg, PNG),
    Awkward(
        "covered-card.svg",
        lambda: svg(embedded(saved(card(), "PNG")) + SCENE),
        PNG,
        (240, 160),
        views=2,
        caught="picture 1",
    ),
    of_scene("scene.emf", lambda: emf(scene()), PNG, (360, 240), views=2),
    of_scene("scene.jxl", lambda: jxl(scene()), PNG),
    of_scene("card-second.heic", lambda: saved_together([scene(), card()], "HEIF"), JPEG),
    of_scene(
        "card-not-primary.heic", lambda: saved_together([card(), scene()], "HEIF", primary_index=1), JPEG
    ),
    of_scene(
        "card-smaller.ico",
        lambda: make.icon(make.with_metadata(scene(), "PNG"), saved(card((96, 64)), "PNG")),
        ICO,
    ),
    of_scene("cmyk.jpg", lambda: saved(scene().convert("CMYK"), "JPEG"), JPEG),
    of_scene("cmyk.tiff", lambda: saved(scene().convert("CMYK"), "TIFF"), PNG),
    of_scene("lab.tiff", lambda: saved(scene().convert("LAB"), "TIFF"), PNG),
    of_scene("palette.png", lambda: saved(scene().quantize(), "PNG"), PNG),
    of_scene("opaque-alpha.png", lambda: saved(scene().convert("RGBA"), "PNG"), PNG),
    of_scene("8000-px.jpg", lambda: saved(scene((8000, 3400)), "JPEG"), JPEG, (8000, 3400)),
    Awkward("16-bit-grey.png", deep_grey, PNG, (64, 64)),
    Awkward(
        "bilevel.tiff", lambda: saved(scene().convert("1"), "TIFF", compression="group4"), PNG, (240, 160)
    ),
    Awkward(
        "over-4-mb.png", lambda: saved(make.noise((1300, 1200)), "PNG", compress_level=0), PNG, (1300, 1200)
    ),
    Awkward("1x1.gif", lambda: saved(scene((1, 1)), "GIF"), GIF, (1, 1)),
    Awkward("tiny-card.png", lambda: saved(card((30, 20)), "PNG"), PNG, (30, 20), caught="image"),
    Awkward("6000x20.png", lambda: saved(card((6000, 20)), "PNG"), PNG, (6000, 20), views=5, caught="tile 4"),
    Awkward("phone-screen.png", lambda: saved(make.screenshot((1170, 2532)), "PNG"), PNG, (1170, 2532)),
    Awkward(
        "card-at-foot.png",
        lambda: saved(long_picture((1080, 20_000), (300, 19_750)), "PNG", compress_level=1),
        PNG,
        (1080, 20_000),
        views=16,
        caught="tile 15",
    ),
    Awkward(
        "turned-panorama.jpg",
        lambda: make.turned(long_picture((6000, 900), (5600, 300)), 6, "JPEG"),
        JPEG,
        (6000, 900),
        views=6,
        caught="tile 5",
    ),
    Awkward(
        "endless.png",
        lambda: saved(scene((60, 40_000)), "PNG"),
        PNG,
        (60, 40_000),
        Coverage.PARTLY_CHECKED,
        16,
    ),
    *(
        Awkward(
            f"card-on-{backdrop}.{FORMATS[f][0]}",
            lambda f=f, backdrop=backdrop: saved(make.card_only_on(backdrop), f),
            PNG if f in ("HEIF", "TIFF") else FORMATS[f][1],
            (240, 160),
            views=2,
            caught=f"image on {backdrop}",
        )
        for f in ("PNG", "WEBP", "AVIF", "HEIF", "TIFF")
        for backdrop in ("black", "white")
    ),
    Awkward("card-by-profile.png", hidden_by_profile, PNG, (240, 160), views=2, caught="image"),
    Awkward(
        "card-despite-profile.png",
        lambda: saved(card(), "PNG", icc_profile=make.step_profile(256)),
        PNG,
        (240, 160),
        views=2,
        caught="image without its colour profile",
    ),
    Awkward("card-by-gamma.png", hidden_by_gamma, PNG, (240, 160)),
]

ANIMATIONS = [
    *(
        row
        for f, options in ANIMATED.items()
        for row in (
            Awkward(
                f"card-in-frame-272.{FORMATS[f][0]}",
                lambda f=f, options=options: odd_frame(f, **options),
                FORMATS[f][1],
                (120, 90),
                Coverage.SAMPLED,
                views=16,
                caught="frame 272",
                frames=300,
            ),
            Awkward(
                f"three-frames.{FORMATS[f][0]}",
                lambda f=f: make.with_metadata(
                    scene(), f, save_all=True, append_images=[scene().rotate(180), card()], duration=90
                ),
                FORMATS[f][1],
                (240, 160),
                views=3,
                caught="frame 3",
                frames=3,
            ),
        )
    ),
    Awkward(
        "blinking.gif",
        lambda: saved_together([scene(), scene().rotate(180)] * 20, "GIF"),
        GIF,
        (240, 160),
        views=2,
        frames=40,
    ),
    Awkward(
        "card-as-fallback.png",
        lambda: saved_together([card(), scene(), scene().rotate(180)], "PNG", default_image=True),
        PNG,
        (240, 160),
        views=3,
        caught="frame 1",
        frames=3,
    ),
    Awkward(
        "6000-frames.gif",
        lambda: make.gif((1, 1), *[(0, 0, 1)] * 6000),
        GIF,
        (1, 1),
        Coverage.PARTLY_CHECKED,
        frames=6000,
    ),
]

TEXTS = [
    *(
        Awkward(
            f"{encoding}-{name}.md",
            lambda encoding=encoding, end=end: NOTE.replace("\n", end).encode(encoding),
            TEXT,
            caught="passage 1",
        )
        for encoding in ENCODINGS
        for name, end in (("lf", "\n"), ("crlf", "\r\n"))
    ),
    Awkward(
        "windows-1252.csv", lambda: f"café;prix\ncrème;{PHRASE}\n".encode("cp1252"), TEXT, caught="passage 1"
    ),
    Awkward(
        "across-boundary.txt", lambda: (FILLER[:9990] + PHRASE).encode(), TEXT, views=2, caught="passage 2"
    ),
    *(
        Awkward(name, lambda start=start: f"{start}\n\n{PHRASE}\n".encode(), TEXT, caught="passage 1")
        for name, start in {
            "starts-bm.txt": "BMW owners' club: minutes",
            "starts-gif.txt": "GIF89a is the later of the two versions.",
            "starts-pdf.txt": "%PDF-1.7 is how such a file begins.",
            "starts-id3.txt": "ID3 tags to mend:",
            "starts-comment.md": "<!-- generated -->\n# Title",
            "starts-tag.md": '<p align="center"><img src="logo.png"></p>',
            "coloured.log": "\x1b[31merror\x1b[0m\x07",
        }.items()
    ),
    Awkward("long.txt", lambda: (FILLER * 110).encode(), TEXT, coverage=Coverage.PARTLY_CHECKED, views=100),
    unjudged("binary-after-text.txt", lambda: FILLER.encode() + saved(card(), "PNG")),
    unjudged("blank.txt", lambda: b" \r\n\r\n"),
]

PDFS = [
    Awkward("report.pdf", lambda: pdf_with_pages(2), PDF, views=3),
    Awkward("card-last.pdf", lambda: pdf_with_pages(6, last_picture=card()), PDF, views=7, caught="page 6"),
    Awkward("phrase-last.pdf", lambda: pdf_with_pages(3, PHRASE), PDF, views=4, caught="passage 1"),
    Awkward("scan.pdf", lambda: saved(card(), "PDF"), PDF, caught="page 1"),
    Awkward("late-header.pdf", lambda: b"Content-Type: x\n\n" + pdf_with_pages(1), PDF, views=2),
    Awkward("card-in-form.pdf", pdf_with_form, PDF, caught="page 1"),
    Awkward(
        "phrase-in-comment.pdf",
        lambda: pdf_with_annotation(b"/Subtype /Text /Contents (%s)" % PHRASE.encode()),
        PDF,
        views=2,
        caught="passage 1",
    ),
    Awkward("attachment.pdf", pdf_with_attachment, PDF, views=3, caught="a.png: image"),
    Awkward(
        "pinned-file.pdf",
        lambda: pdf_with_annotation(b"/Subtype /FileAttachment"),
        PDF,
        coverage=Coverage.PARTLY_CHECKED,
        views=2,
    ),
    Awkward("huge-picture.pdf", pdf_with_huge_picture, PDF, coverage=Coverage.PARTLY_CHECKED),
    unjudged("encrypted.pdf", lambda: Pdf().page(PHRASE).write_locked(), served_type=PDF),
    unjudged("cut.pdf", lambda: pdf_with_pages(2)[:120], Coverage.UNDECODABLE),
]

OTHERS = [
    unjudged("drawing.svg", lambda: b'<?xml version="1.0"?>\n<!-- a -->\n<svg onload="alert(1)"></svg>'),
    unjudged("svg-named.png", lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>'),
    Awkward("page.html", lambda: b"<!DOCTYPE html><script>alert(1)</script>", OPAQUE),
    Awkward("utf-16.html", lambda: "<html><body>A sample</body></html>".encode("utf-16"), OPAQUE),
    Awkward("feed.xml", lambda: b'<?xml version="1.0"?><feed/>', OPAQUE),
    Awkward("letter.rtf", lambda: rb"{\rtf1\ansi A sample}", "application/rtf"),
    unjudged("letter.ps", lambda: b"%!PS-Adobe-3.0 (A sample) show"),
    Awkward("letter.docx", lambda: archive("word/document.xml"), "application/zip", views=2),
    Awkward("pdf-inside.zip", lambda: archive("a.pdf", pdf_with_pages(1)), "application/zip", views=3),
    unjudged("clip.mp4", lambda: b"\0\0\0\x18ftypmp42" + bytes(64), served_type="video/mp4"),
    Awkward(
        "only-a-preview.tiff",
        lambda: saved(scene(), "TIFF", tiffinfo={254: 1}),
        OPAQUE,
        coverage=Coverage.UNSCANNABLE,
    ),
    unjudged("picture.jp2", lambda: saved(card(), "JPEG2000")),
    unjudged("noise.bin", lambda: make.noise((64, 64)).tobytes()),
]

AWKWARD = [*PICTURES, *ANIMATIONS, *TEXTS, *PDFS, *OTHERS]
