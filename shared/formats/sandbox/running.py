"""The steps of one job, as a child takes them."""

from collections.abc import Callable
from pkgutil import resolve_name

from shared.formats.cleaning import without_metadata
from shared.formats.images.variants import with_variants
from shared.formats.model import (
    Allowance,
    Extraction,
    PictureHash,
    Rendition,
    Undecodable,
    ViewSet,
    decoder_errors,
)
from shared.formats.pixels.pdq import hash_views
from shared.formats.sandbox.messages import Job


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
) -> Rendition:
    """Pass on the views and their hashes as soon as they exist, and return the rendition."""
    try:
        extraction: Extraction = resolve_name(job.extractor)(job.source(allowance))
        on_views(extraction.view_set)
        on_hashes(hashes_of(extraction))
        rendition = extraction.render()
    except Undecodable as damage:
        damage.rendition = without_metadata(
            Extraction.undecodable(job.file_type).render(), job.source(allowance)
        )
        raise
    del extraction
    rendition = without_metadata(rendition, job.source(allowance))
    return with_variants(rendition, job.variants, job.source(allowance)) if job.variants else rendition
