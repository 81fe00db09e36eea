"""Whatever a format does to its child, it costs only that file."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from devkit.cards import sample_photo
from shared.capacity import Capacity
from shared.errors import Unavailable
from shared.formats import images
from shared.formats.model import MIB, Undecodable
from shared.formats.sandbox import pool, watch
from shared.formats.sandbox.failures import ChildKilled, JobStopped
from shared.formats.sandbox.memory import LARGE_JOBS_MEMORY, SMALL_JOB_MEMORY, instance_memory
from shared.formats.sandbox.messages import FormatBug, Job
from shared.formats.sandbox.pool import Sandbox
from tests.formats.awkward import LIMITS
from tests.formats.toy import FORMAT, TOY, toy
from tests.support import CHECKOUT
from tests.support.waiting import has_ended, wait_for, wait_for_pid


@pytest.fixture(scope="module")
def sandbox():
    with closing(Sandbox()) as made:
        yield made


@pytest.fixture
def executor(tmp_path):
    """Ends the jobs that are still waiting."""
    with ThreadPoolExecutor() as threads:
        yield threads
        shutil.rmtree(tmp_path)


def run(sandbox, content, owner="ada", check_wanted=lambda: None, is_heavy=False, folder=None):
    """Return the text of the served copy, and the id of the process that made it."""
    job = Job(FORMAT.extractor, content, TOY, len(content), LIMITS, folder, is_heavy=is_heavy)
    text, pid = sandbox.run(job, owner, lambda _: None, check_wanted).content.split()
    return text.decode(), int(pid)


def start_waiting(executor, sandbox, pid_file, text="a", **options):
    """Start a job that lasts until its file is removed. Return its future and its child."""
    content = toy(text, before_views="wait", argument=pid_file.name)
    future = executor.submit(run, sandbox, content, folder=pid_file.parent, **options)
    return future, psutil.Process(wait_for_pid(pid_file))


def decode_a_photo(sandbox):
    photo = sample_photo(0, (160, 120))
    job = Job(images.FORMAT.extractor, photo, images.JPEG, len(photo), LIMITS)
    assert sandbox.run(job, "ada", lambda _: None, lambda: None).width == 160


def template_of(sandbox):
    return psutil.Process(sandbox._children._template._process.pid)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has templates")
def test_the_child_that_is_kept_ready_takes_one_picture_and_its_death_costs_none():
    with closing(Sandbox()) as sandbox:
        decode_a_photo(sandbox)
        [first] = template_of(sandbox).children()
        run(sandbox, toy("other"))
        assert template_of(sandbox).children() == [first]

        decode_a_photo(sandbox)
        [second] = template_of(sandbox).children()
        assert has_ended(first.pid)

        second.kill()
        decode_a_photo(sandbox)
        [third] = template_of(sandbox).children()
    wait_for(lambda: has_ended(third.pid), "the child to end with its template")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has templates")
def test_the_template_loads_the_decoders_of_documents_only_for_a_file_that_is_no_picture():
    with closing(Sandbox()) as sandbox:

        def has_pdfium():
            return any("pdfium" in each.path for each in template_of(sandbox).memory_maps())

        decode_a_photo(sandbox)
        assert not has_pdfium()
        run(sandbox, toy("document"))
        assert has_pdfium()


def test_a_job_runs_in_a_child_whose_chatter_is_not_taken_for_an_answer(sandbox):
    text, pid = run(sandbox, toy("a", before_views="print"))
    assert text == "A" and pid != os.getpid()


@pytest.mark.parametrize(
    ("action", "failure", "cause"),
    [
        ("refuse", Undecodable, "the toy is broken"),
        ("bug", FormatBug, "(?s)toy.py.*ZeroDivisionError"),
        ("crash", JobStopped, "(?s)signal 11.*Segmentation fault"),
        ("grow", JobStopped, "memory cap of 320 MiB"),
        ("spin", JobStopped, "deadline of 0 CPU seconds"),
        ("ask for an hour and spin", JobStopped, "deadline of 0 CPU seconds"),
        ("fill", JobStopped, "96 MiB of the disk"),
        ("babble", JobStopped, "it is not an answer"),
    ],
)
def test_a_job_that_goes_wrong_names_the_cause_and_spares_the_others(
    sandbox, executor, tmp_path, monkeypatch, action, failure, cause
):
    for folder in (tmp_path / "beside", tmp_path / "own"):
        folder.mkdir()
    beside, _ = start_waiting(executor, sandbox, pid_file := tmp_path / "beside/pid", "beside")

    with monkeypatch.context() as limits, pytest.raises(failure, match=cause):
        if "spin" in action:
            limits.setattr(pool, "CPU_SECONDS_FOR_ANY_JOB", 0.2)
            limits.setattr(pool, "MOST_CPU_SECONDS_FOR_ANY_JOB", 0.3)
        run(sandbox, toy("a", before_views=action), folder=tmp_path / "own")

    pid_file.unlink()
    assert beside.result()[0] == "BESIDE"
    assert run(sandbox, toy("after"))[0] == "AFTER"


def test_a_job_that_hangs_without_using_the_cpu_is_stopped_too(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "CLOCK_SECONDS_FOR_EACH_CPU_SECOND", 0.01)
    with pytest.raises(JobStopped, match="deadline"):
        run(sandbox, toy("a", before_views="wait", argument="pid"), folder=tmp_path)


def test_a_child_cannot_have_its_host_serve_a_file_from_elsewhere(sandbox, tmp_path):
    (secret := tmp_path / "secret").write_text("a-key-for-tests")
    with pytest.raises(JobStopped, match="not a file of its own"):
        run(sandbox, toy("a", before_copy="serve", argument=secret))


@pytest.mark.parametrize("victim", ["child", "template"])
def test_a_job_is_not_blamed_when_something_else_kills_its(sandbox, executor, tmp_path, victim):
    job, child = start_waiting(executor, sandbox, tmp_path / "pid")
    (child if victim == "child" or sys.platform != "linux" else child.parent()).kill()
    assert isinstance(job.exception(), ChildKilled)
    assert run(sandbox, toy("b"))[0] == "B"


def test_a_child_that_outgrows_its_grant_is_paused_until_there_is_room(sandbox, executor):
    def paused():
        with suppress(psutil.NoSuchProcess):
            return [
                each for each in psutil.Process().children(True) if each.status() == psutil.STATUS_STOPPED
            ]

    with instance_memory().grant(is_brief=True) as others:
        others.enlarge(LARGE_JOBS_MEMORY, lambda: None)
        with instance_memory().grant() as more:
            more.enlarge(SMALL_JOB_MEMORY - 100 * MIB, lambda: None)
            job = executor.submit(run, sandbox, toy("a", before_views="take for a while", argument=150))
            wait_for(paused)
    assert job.result()[0] == "A"


def test_a_job_that_is_no_longer_wanted_loses_its_child(sandbox, tmp_path):
    def check_wanted():
        if (tmp_path / "pid").exists():
            raise LookupError

    with pytest.raises(LookupError):
        run(
            sandbox, toy("a", before_views="spin", argument="pid"), check_wanted=check_wanted, folder=tmp_path
        )
    assert has_ended(wait_for_pid(tmp_path / "pid"))


def test_one_owner_never_takes_the_last_slot(sandbox, executor, tmp_path, monkeypatch):
    pid_files = [tmp_path / str(number) for number in range(pool.SLOTS_FOR_ONE_OWNER)]
    for pid_file in pid_files:
        start_waiting(executor, sandbox, pid_file)
    monkeypatch.setattr(pool, "LONGEST_WAIT_FOR_A_SLOT_SECONDS", 0)

    with pytest.raises(Unavailable, match="no slot came free"):
        run(sandbox, toy("one more"))
    assert run(sandbox, toy("other"), owner="bob")[0] == "OTHER"


def test_heavy_work_gives_way_to_the_rest(sandbox, executor, tmp_path):
    _, light = start_waiting(executor, sandbox, tmp_path / "light")
    _, heavy = start_waiting(executor, sandbox, tmp_path / "heavy", is_heavy=True)
    assert heavy.nice() > light.nice()
    # Linux compares priorities only within a session.
    assert os.getsid(heavy.pid) == os.getsid(0)


def test_a_killed_host_leaves_no_child_and_the_next_host_removes_its_files(tmp_path, monkeypatch):
    program = """
from tests.formats.test_sandbox import Sandbox, run, toy
sandbox = Sandbox()
with sandbox.temporary_folder() as folder:
    run(sandbox, toy("a", before_views="spin", argument="pid"), folder=folder)
"""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "somebody else's").touch()
    with subprocess.Popen([sys.executable, "-c", program], cwd=CHECKOUT) as host:
        [pid_file] = wait_for(lambda: list(tmp_path.glob("*/*/pid")))
        # Its decoder holds the GIL.
        child, children = wait_for_pid(pid_file), psutil.Process(host.pid).children(recursive=True)
        Sandbox()
        is_left_to_its_live_host = pid_file.exists()
        host.kill()

    assert child in [each.pid for each in children]
    wait_for(lambda: all(has_ended(each.pid) for each in children), "the children to end")
    assert is_left_to_its_live_host and pid_file.exists()
    Sandbox()
    assert [each.name for each in tmp_path.iterdir()] == ["somebody else's"]


def test_a_large_reservation_is_not_starved_by_later_small_ones(executor):
    capacity, served, waiting = Capacity(4), [], set()

    def reserve(name, amount):
        with capacity.reserve(amount, name, lambda: waiting.add(name)):
            served.append(name)

    with ExitStack() as first:
        first.enter_context(capacity.reserve(1, "first", lambda: None))
        for name, amount in (("large", 9), ("small", 1)):
            executor.submit(reserve, name, amount)
            wait_for(lambda name=name: name in waiting)

    wait_for(lambda: served == ["large", "small"])
