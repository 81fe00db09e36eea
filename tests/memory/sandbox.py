"""A sandbox that runs a format's extractor in this process, with no limits."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from shared.errors import Unavailable
from shared.formats.model import (
    DISK_BYTES_FOR_ONE_JOB,
    Allowance,
    Extraction,
    ImageTooLarge,
    PictureHash,
    Rendition,
    Undecodable,
    ViewSet,
)
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.messages import Confinement, FormatBug, Job
from shared.formats.sandbox.running import hashes_of, run_job
from shared.formats.sandbox.stored import Storage
from shared.gateways.blobs import BlobMissing
from tests.memory.calls import Calls, MemoryGateway, hooked


@dataclass(frozen=True)
class HashedExtraction(Extraction):
    """What a test's format returns if its pictures are not real ones, and so cannot be hashed or scaled."""

    hashes: Sequence[PictureHash] = ()


class MemorySandbox(MemoryGateway):
    def __init__(self, calls: Calls) -> None:
        super().__init__("sandbox", calls)
        self.disk_for_one_job = DISK_BYTES_FOR_ONE_JOB

    def warm(self) -> None:
        """There is no child to start."""

    def confinement(self) -> Confinement:
        return Confinement(0)

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            yield Path(folder)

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
        storage: Storage | None = None,
        results_kept: ExitStack | None = None,
    ) -> Rendition:
        def hashes(extraction: Extraction) -> list[PictureHash]:
            return (
                list(extraction.hashes) if isinstance(extraction, HashedExtraction) else hashes_of(extraction)
            )

        with _reported_as_by_a_child():
            return run_job(job, Allowance(), on_views, on_hashes, hashes, storage)


@contextmanager
def _reported_as_by_a_child() -> Iterator[None]:
    try:
        yield
    # The last three come from storage, which the real sandbox calls in the host.
    except (Undecodable, ImageTooLarge, Unavailable, BlobMissing, JobStopped):
        raise
    except Exception:
        raise FormatBug(traceback.format_exc()) from None
