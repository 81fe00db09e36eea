"""Has a file's own format remove its hidden metadata."""

from dataclasses import replace
from pkgutil import resolve_name

from shared.formats import registry
from shared.formats.model import HEAD_BYTES, Cleaned, Extraction, Rendition, Source, Undecodable

UNCHANGED, SIGNED = Cleaned(is_stripped=False), Cleaned(is_stripped=False, is_signed=True)
# A photo or a recording is stripped whatever its sender asks.
ALWAYS_STRIPPED = ("image", "video", "audio")


def _cleaner_of(source: Source) -> str | None:
    with source.open() as file:
        return registry.identify(file.read(HEAD_BYTES))[0].cleaner


def clean(source: Source) -> Cleaned:
    cleaner = _cleaner_of(source)
    try:
        cleaned: Cleaned = resolve_name(cleaner)(source) if cleaner else UNCHANGED
    except Undecodable as error:
        return Cleaned(is_stripped=False, failure=str(error))
    return cleaned


def without_metadata(rendition: Rendition, source: Source, *, is_judged: bool) -> Rendition:
    """Give a rendition that would serve the original a clean copy instead.

    A file that `is_judged` in full would be approved, so it fails unless it is clean, signed or to be kept.
    """
    if rendition.content is not None:
        return replace(rendition, is_stripped=True)
    is_kept = source.limits.keeps_metadata and source.file_type.kind not in ALWAYS_STRIPPED
    if is_kept or not _cleaner_of(source):
        return rendition
    cleaned = clean(source)
    if other := cleaned.file_type:
        rendition = replace(rendition, content_type=other.content_type, extension=other.extension)
    failure = cleaned.failure
    if is_judged and not (
        failure or cleaned.is_stripped or cleaned.is_signed or source.limits.keeps_metadata
    ):
        failure = f"{cleaned.unread_part or 'it'} is written in a way that cannot be cleaned"
    return replace(
        rendition, content=cleaned.content, is_stripped=cleaned.is_stripped, cleaning_failure=failure
    )


def without_decoding(source: Source) -> Extraction:
    """Stand in for the extractor of a file whose decoding was stopped, so that it is only cleaned."""
    return Extraction.undecodable(source.file_type)
