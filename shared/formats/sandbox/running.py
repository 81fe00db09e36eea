"""The steps of one job, as a child takes them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from pkgutil import resolve_name

from PIL import Image

from shared.formats import images, registry
from shared.formats.cleaning import without_metadata
from shared.formats.images.variants import with_variants
from shared.formats.model import (
    JUDGED_IN_FULL,
    Allowance,
    Coverage,
    Extraction,
    Limits,
    PictureHash,
    Rendition,
    Undecodable,
    ViewSet,
    decoder_errors,
)
from shared.formats.pixels.hashing import hash_views
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.stored import Storage, StoredFiles


@cache
def prepare(extractor: str) -> None:
    """Import what this extractor's jobs need, and try it, since libraries load much on first use."""
    for name in registry.code_for(extractor):
        resolve_name(name)
    if extractor == images.FORMAT.extractor:
        _try_a_photo()
    else:
        _prepare_for_members()


def _prepare_for_members() -> None:
    """Any file but a picture can hold text and other files."""
    for name in registry.common_extractors():
        resolve_name(name)
    registry.identify("Un café, s'il vous plaît.".encode("latin-1"))


def _try_a_photo() -> None:
    Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20).convert("RGB").save(photo := BytesIO(), "JPEG")
    job = Job(images.FORMAT.extractor, photo.getvalue(), images.JPEG, photo.tell(), Limits(64 * 64, 1, 1))
    run_job(job, Allowance(), lambda _: None, lambda _: None)


def hashes_of(extraction: Extraction) -> list[PictureHash]:
    # A JPEG that is its own view is first decoded here.
    with decoder_errors():
        return hash_views(extraction.view_set.views)


def run_job(
    job: Job,
    allowance: Allowance,
    on_views: Callable[[ViewSet], object],
    on_hashes: Callable[[list[PictureHash]], object],
    hashes_of: Callable[[Extraction], list[PictureHash]] = hashes_of,
    storage: Storage | None = None,
) -> Rendition:
    """Pass on the views and their hashes as soon as they exist, and return the rendition."""
    files = StoredFiles(storage, job.size) if storage and job.is_stored else None
    source = partial(job.source, allowance, files)

    def report(extraction: Extraction) -> None:
        on_views(extraction.view_set)
        on_hashes(hashes_of(extraction))

    def cleaned(rendition: Rendition, coverage: Coverage) -> Rendition:
        rendition = without_metadata(rendition, source(), is_judged=coverage in JUDGED_IN_FULL)
        return files.finished(rendition) if files else rendition

    try:
        extraction: Extraction = resolve_name(job.extractor)(source())
        report(extraction)
        rendition = extraction.render()
    except Undecodable as damage:
        extraction = Extraction.undecodable(job.file_type)
        if damage.views:
            readable = ViewSet(damage.views, len(damage.views), Coverage.UNDECODABLE, cause=str(damage))
            report(replace(extraction, view_set=readable))
        damage.rendition = cleaned(extraction.render(), Coverage.UNDECODABLE)
        raise
    coverage = extraction.view_set.coverage
    del extraction
    rendition = cleaned(rendition, coverage)
    return with_variants(rendition, job.variants, source()) if job.variants else rendition
