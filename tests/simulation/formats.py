"""The format that takes the decoders' place. It reads the model's samples."""

from dataclasses import replace

from shared.formats.model import (
    CompressedText,
    Coverage,
    Extraction,
    FileType,
    Format,
    PictureHash,
    Rendition,
    View,
    ViewSet,
)
from shared.formats.picture_text import PictureText
from tests.memory.sandbox import HashedExtraction
from tests.simulation.model.samples import PERSONAL, PHRASES, SAMPLES, sha256

_TYPES = {
    "image": FileType("image/jpeg", ".jpg", "image", inline=True),
    "text": FileType("text/plain", ".txt", "text"),
    "pdf": FileType("application/pdf", ".pdf", "pdf"),
    "archive": FileType("application/zip", ".zip", "archive"),
    "video": FileType("video/mp4", ".mp4", "video", inline=True),
    "other": FileType("application/octet-stream", "", "other"),
}


def script_services(memory):
    """Teach the classifier and the readers what is in each sample."""
    for phrase, severity in PHRASES.items():
        memory.content_safety.script(phrase, {"violence": severity})
    for sample in SAMPLES.values():
        if sample.severity:
            harmful = (sample.written or sample.text) if sample.is_harm_in_words else _pixels(sample)
            memory.content_safety.script(harmful, {"violence": sample.severity})
        if sample.written or sample.qr_code:
            codes, lines = ([each] if each else [] for each in (sample.qr_code, sample.written))
            memory.reading.script(_pixels(sample), PictureText(codes, lines))
        if sample.kind == "video":
            memory.transcription.script(_sound(sample), sample.text)


def extract(source):
    sample, file_type = SAMPLES[sha256(source.content)], source.file_type
    if sample.kind == "other":
        return Extraction.without_views(Coverage.UNSCANNABLE)
    views, hashes, is_video = [], [], sample.kind == "video"
    for part in sample.parts:
        prefix = "" if part is sample else f"{PERSONAL}-{part.label}: "
        if part.picture:
            views.append(View(f"{prefix}image", _pixels(part)))
            hashes.append(PictureHash(f"{prefix}image", part.picture_hashes * 8))
        if part.text and not is_video:
            views.append(View(f"{prefix}passage 1", "a first row" if part.is_long else part.text))
    view_set = ViewSet(
        views,
        len(views),
        Coverage.COMPLETE,
        kind=sample.kind,
        has_sound=is_video,
        sound=[View("sound 1", _sound(sample), seconds=1)] if is_video and source.limits.wants_sound else [],
        text_for_lists=[replace(CompressedText.of("whole text", sample.text), length=10**8)] * sample.is_long,
        member_hashes=[member.sha256 for member in sample.members],
    )
    copy = sample.served.content if sample.kind in ("image", "video") else None
    rendition = Rendition(copy, file_type.content_type, file_type.extension, file_type.inline)
    return HashedExtraction(view_set, lambda: rendition, hashes)


def _pixels(sample):
    return f"<pixels of {sample.picture}>".encode()


def _sound(sample):
    return f"<sound of {sample.label}>".encode()


def _format(kind, file_type):
    start = f'{{"kind": "{kind}"'.encode()
    return Format(
        recognise=lambda head: file_type if head.startswith(start) else None,
        bytes_needed=lambda size, limits: size,
        extractor=f"{__name__}:extract",
        is_heavy=lambda size: kind == "video",
    )


FORMATS = [_format(kind, file_type) for kind, file_type in _TYPES.items()]
