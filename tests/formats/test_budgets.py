"""All jobs together keep within the instance's memory and its disk."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from shared.errors import Busy
from shared.formats.model import DISK_BYTES, MIB, Allowance, Source
from shared.formats.registry import identify
from shared.formats.sandbox.disk import SMALLEST_BUDGET, Disk
from shared.formats.sandbox.memory import JOB_MEMORY, LARGEST_JOB_MEMORY, MemoryBudget
from shared.formats.sandbox.messages import Job
from shared.formats.sandbox.running import run_job
from testkit.builders import Pdf, scene, with_metadata
from testkit.office_files import zipped
from tests.formats.awkward import LIMITS
from tests.support.waiting import wait_for

needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="This needs Linux's /dev/full.")


class WouldWait(Exception):
    pass


def never_wait():
    raise WouldWait


class Jobs(ExitStack):
    def __init__(self):
        super().__init__()
        self.budget = MemoryBudget()
        self._threads = self.enter_context(ThreadPoolExecutor())

    def start(self, mebibytes, **options):
        grant = self.enter_context(self.budget.grant(**options))
        grant.enlarge(mebibytes * MIB, never_wait)
        return grant

    def have_wait(self, grant, mebibytes):
        waited = []
        enlarged = self._threads.submit(grant.enlarge, mebibytes * MIB, lambda: waited.append(1))
        wait_for(lambda: waited, interval=0.001)
        return enlarged


@pytest.fixture
def jobs():
    with Jobs() as made:
        yield made


def test_decoders_readers_and_kept_results_share_one_budget(jobs):
    jobs.start(400).keep(100 * MIB)
    jobs.start(500, is_brief=True)
    jobs.start(JOB_MEMORY // MIB - 600)
    with pytest.raises(WouldWait):
        jobs.start(1)


def test_large_jobs_take_turns_in_their_order_and_leave_room_for_photos(jobs):
    running, first, second = jobs.start(330), jobs.start(10), jobs.start(10)
    granted = jobs.have_wait(first, 600)
    with pytest.raises(WouldWait):
        second.enlarge(310 * MIB, never_wait)
    jobs.start(250)

    running.keep(0)
    granted.result(30)


def test_the_largest_job_borrows_the_memory_of_requests_and_gives_it_back(jobs):
    with jobs.budget.request_bodies.reserve(1, "ada", never_wait), pytest.raises(WouldWait):
        (largest := jobs.start(1)).enlarge(LARGEST_JOB_MEMORY, never_wait)
    largest.enlarge(LARGEST_JOB_MEMORY, never_wait)
    with pytest.raises(WouldWait):
        jobs.enter_context(jobs.budget.request_bodies.reserve(1, "ada", never_wait))

    largest.keep(0)
    jobs.enter_context(jobs.budget.request_bodies.reserve(1, "ada", never_wait))


def test_of_two_jobs_that_wait_for_each_other_the_younger_gives_up(jobs):
    older, younger = jobs.start(310), jobs.start(310)
    granted = jobs.have_wait(older, 600)
    with pytest.raises(Busy):
        younger.enlarge(600 * MIB, never_wait)
    younger.keep(0)
    granted.result(30)


@pytest.mark.parametrize(
    ("free", "budget"), [(10**11, DISK_BYTES), (250 * MIB, 218 * MIB), (0, SMALLEST_BUDGET)]
)
def test_the_disks_budget_is_what_is_free_at_the_start(monkeypatch, tmp_path, free, budget):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    disk = Disk()
    with disk.reserve(budget // 2, "ada", never_wait), disk.reserve(budget // 2, "bob", never_wait):
        with pytest.raises(WouldWait), disk.reserve(1, "cat", never_wait):
            pass
        assert disk.for_one_job <= disk.budget == budget


class JobEnded(BaseException):
    pass


class EndsTheJob(Allowance):
    def report_full_disk(self):
        raise JobEnded


@needs_full_device
@pytest.mark.parametrize("written", ["the copy", "a member"])
def test_a_format_reports_a_full_disk_before_it_can_take_it_for_damage(tmp_path, monkeypatch, written):
    members = {"a.jpg": with_metadata(scene(), "JPEG"), "a.pdf": Pdf().page("Minutes").write()}
    if written == "the copy":
        (tmp_path / "clean").symlink_to("/dev/full")
    else:
        monkeypatch.setattr(Path, "mkdir", lambda path: path.with_name("member").symlink_to("/dev/full"))
    format, file_type = identify(content := zipped(members))
    job = Job(format.extractor, content, file_type, len(content), LIMITS, tmp_path)
    with pytest.raises(JobEnded):
        run_job(job, EndsTheJob(), lambda _: None, lambda _: None)


@needs_full_device
def test_so_does_a_recordings_copy(tmp_path):
    (tmp_path / "copy").symlink_to("/dev/full")
    with (
        Source(b"", None, 0, LIMITS, EndsTheJob(), tmp_path).open_copy("w+b") as copy,
        pytest.raises(JobEnded),
    ):
        copy.write(b"a packet")
