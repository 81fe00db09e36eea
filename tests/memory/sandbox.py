"""A sandbox that runs a format's extractor in this process, with no limits."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pkgutil import resolve_name

from shared.formats.images.variants import with_variants
from shared.formats.model import (
    Allowance,
    Extraction,
    ImageTooLarge,
    PictureHash,
    Rendition,
    Undecodable,
    ViewSet,
    decoder_errors,
)
from shared.formats.pixels.pdq import hash_views
from shared.formats.sandbox.messages import FormatBug, Job
from tests.memory.calls import Calls, MemoryGateway, hooked


@dataclass(frozen=True)
class HashedExtraction(Extraction):
    """What a test's format returns if its pictures are not real ones, and so cannot be hashed or scaled."""

    hashes: Sequence[PictureHash] = ()


class MemorySandbox(MemoryGateway):
    def __init__(self, calls: Calls) -> None:
        super().__init__("sandbox", calls)

    def warm(self) -> None:
        """There is no child to start."""

    @hooked
    def reserve_disk(
        self, amount: int, owner: str, check_wanted: Callable[[], object], *, is_heavy: bool = False
    ) -> AbstractContextManager[None]:
        return nullcontext()

    @hooked
    def run(
        self,
        job: Job,
        owner: str,
        on_views: Callable[[ViewSet], object],
        check_wanted: Callable[[], object],
        on_hashes: Callable[[list[PictureHash]], object] = lambda _: None,
    ) -> Rendition:
        with _reported_as_by_a_child():
            extraction = resolve_name(job.extractor)(job.source(Allowance()))
        on_views(extraction.view_set)
        is_real = not isinstance(extraction, HashedExtraction)
        with decoder_errors():
            hashes = hash_views(extraction.view_set.views) if is_real else list(extraction.hashes)
        on_hashes(hashes)
        with _reported_as_by_a_child():
            rendition = extraction.render()
            if is_real and job.variants:
                return with_variants(rendition, job.variants, job.source(Allowance()))
            return rendition


@contextmanager
def _reported_as_by_a_child() -> Iterator[None]:
    try:
        yield
    except (Undecodable, ImageTooLarge):
        raise
    except Exception:
        raise FormatBug(traceback.format_exc()) from None
