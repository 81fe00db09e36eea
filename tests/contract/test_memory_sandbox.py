"""The sandbox that runs in this process gives what a child of the real one does."""

from dataclasses import replace

import pytest

from devkit.cards import sample_photo
from shared.formats.model import ImageTooLarge, Limits, Undecodable
from shared.formats.registry import identify
from shared.formats.sandbox.messages import FormatBug, Job
from shared.formats.sandbox.pool import Sandbox
from shared.sizes import VariantSize
from tests.memory.gateways import MemoryGateways

PHOTO = sample_photo(1, (320, 240))
LIMITS = Limits(max_image_pixels=10**6, max_views=8, max_total_views=8)


@pytest.fixture(scope="module")
def real_sandbox():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


def job_for(content, **changes):
    format, file_type = identify(content)
    return replace(Job(format.extractor, content, file_type, len(content), LIMITS), **changes)


def messages(sandbox, job):
    sent = []
    sandbox.warm()
    with sandbox.reserve_disk(1, "owner", lambda: None, is_heavy=False):
        sent.append(sandbox.run(job, "owner", sent.append, lambda: None, sent.append))
    return sent


@pytest.mark.parametrize("content", [PHOTO, b"A few plain words."], ids=["photo", "text"])
def test_the_views_the_hashes_and_the_rendition_are_the_same(real_sandbox, content):
    job = job_for(content, variants={"small": VariantSize(100, 100)})
    view_set, *_ = in_memory = messages(MemoryGateways().sandbox, job)
    assert view_set.views
    assert in_memory == messages(real_sandbox, job)


@pytest.mark.parametrize(
    ("job", "failure"),
    [
        (job_for(PHOTO[:100]), Undecodable),
        (job_for(PHOTO, limits=replace(LIMITS, max_image_pixels=100)), ImageTooLarge),
        (job_for(PHOTO, extractor="builtins:len"), FormatBug),
    ],
)
def test_the_failures_are_the_same(memory, real_sandbox, job, failure):
    with pytest.raises(failure):
        messages(memory.sandbox if memory else real_sandbox, job)
