"""A file that stays in storage behaves as one on disk does, whatever is done with it."""

import hashlib
import random
from io import BytesIO

import pytest

from shared.errors import Unavailable
from shared.formats import media
from shared.formats.model import Rendition
from shared.formats.sandbox import stored
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.pool import Sandbox
from shared.pipeline import stored_blobs
from shared.uploads import paths
from tests.formats.awkward import LIMITS
from tests.formats.examine import examine
from tests.formats.recordings import VP8, phone_video, still, tone
from tests.memory.gateways import MemoryGateways

ORIGINAL, COPY = paths.original("id", "a"), paths.working_copy("id", "b")


@pytest.fixture
def gateways():
    return MemoryGateways()


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (stored, stored_blobs):
        monkeypatch.setattr(module, "BLOCK_BYTES", 100)


def stored_job(gateways, content):
    gateways.blobs.put(ORIGINAL, content)
    job = Job(media.FORMAT.extractor, b"", media.recognise(content), len(content), LIMITS, is_stored=True)
    return job, stored_blobs.StoredBlobs(gateways.blobs, ORIGINAL, len(content), COPY)


@pytest.mark.parametrize("seed", range(20))
def test_any_reads_and_writes_give_what_a_file_would(gateways, small_blocks, seed):
    job, blobs = stored_job(gateways, b"any")
    files, chance = stored.StoredFiles(blobs, job.size), random.Random(seed)
    source = job.source(None, files)
    for _ in range(2):
        copy, model = source.open_copy("w+b"), BytesIO()
        for _ in range(100):
            place, length = chance.randrange(len(model.getvalue()) + 50), chance.randrange(1, 400)
            assert copy.seek(place) == model.seek(place)
            if chance.random() < 0.6:
                assert copy.write(content := chance.randbytes(length)) == model.write(content)
            else:
                assert copy.read(length) == model.read(length)

    digest = blobs.finish(files.finished(Rendition(source.copy, "a/b", None)).size, "a/b")
    assert gateways.blobs.committed[COPY].content == model.getvalue()
    assert digest == hashlib.sha256(model.getvalue()).hexdigest()


@pytest.mark.parametrize(
    "build", [phone_video, lambda: still(f"{tone()} {VP8} -c:a libopus out.webm")], ids=["mp4", "webm"]
)
def test_a_recording_gives_the_same_copy_as_on_disk(gateways, small_blocks, build):
    job, blobs = stored_job(gateways, content := build())
    served = gateways.sandbox.run(job, "ada", lambda _: None, lambda: None, storage=blobs)
    blobs.finish(served.size, served.content_type)
    assert gateways.blobs.committed[COPY].content == examine(content).rendition.content
    blobs.close()
    assert list(gateways.blobs.committed) == [ORIGINAL]


def test_a_file_that_is_read_over_and_over_is_stopped(gateways):
    _, blobs = stored_job(gateways, b"any")
    with pytest.raises(JobStopped, match="scattered"):
        for _ in range(300):
            blobs.read_block("original", 0)


def test_a_failure_of_storage_is_no_fault_of_the_file(gateways, monkeypatch):
    def fail(*_):
        raise Unavailable("Storage", "status 503")

    job, blobs = stored_job(gateways, phone_video())
    monkeypatch.setattr(gateways.blobs, "read_range", fail)
    real = Sandbox()
    for sandbox in (gateways.sandbox, real):
        with pytest.raises(Unavailable):
            sandbox.run(job, "ada", lambda _: None, lambda: None, storage=blobs)
    real.close()
