"""Whatever a format does to its child, it costs only that file."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from shared.capacity import Capacity
from shared.errors import Unavailable
from shared.formats.model import Undecodable
from shared.formats.sandbox import pool, watch
from shared.formats.sandbox.messages import FormatBug, Job
from shared.formats.sandbox.pool import Sandbox
from shared.formats.sandbox.watch import JobStopped
from tests.formats.awkward import LIMITS
from tests.formats.toy import FORMAT, TOY, toy
from tests.support import CHECKOUT
from tests.support.waiting import has_ended, wait_for, wait_for_pid


@pytest.fixture
def sandbox():
    with closing(Sandbox()) as made:
        yield made


@pytest.fixture
def executor(sandbox):
    with ThreadPoolExecutor() as threads:
        yield threads


def run(sandbox, content, owner="ada", check_wanted=lambda: None, is_heavy=False):
    """Return the text of the served copy, and the id of the process that made it."""
    job = Job(FORMAT.extractor, content, TOY, len(content), LIMITS, is_heavy=is_heavy)
    text, pid = sandbox.run(job, owner, lambda _: None, check_wanted).content.split()
    return text.decode(), int(pid)


def test_a_job_runs_in_a_child_that_is_used_again(sandbox):
    (_, first), (text, second) = run(sandbox, toy("a")), run(sandbox, toy("b", before_views="print"))
    assert text == "B"
    assert first == second != os.getpid()


def test_what_an_earlier_job_left_in_a_child_does_not_count_against_the_next(sandbox):
    _, first = run(sandbox, toy("a", before_views="keep", argument=80))
    assert run(sandbox, toy("b", before_views="take for a while", argument=230)) == ("B", first)


@pytest.mark.parametrize(
    ("action", "failure", "cause"),
    [
        ("refuse", Undecodable, "the toy is broken"),
        ("bug", FormatBug, "(?s)toy.py.*ZeroDivisionError"),
        ("crash", JobStopped, "(?s)signal 11.*Segmentation fault"),
        ("grow", JobStopped, "memory cap of 320 MiB"),
        ("spin", JobStopped, "deadline of 1 CPU seconds"),
    ],
)
def test_a_job_that_goes_wrong_names_the_cause_and_spares_the_others(
    sandbox, executor, tmp_path, monkeypatch, action, failure, cause
):
    beside = executor.submit(run, sandbox, toy("beside", before_views="wait", argument=tmp_path / "pid"))
    wait_for_pid(tmp_path / "pid")

    with monkeypatch.context() as limits, pytest.raises(failure, match=cause):
        if action == "spin":
            limits.setattr(pool, "CPU_SECONDS_FOR_ANY_JOB", 1)
        run(sandbox, toy("a", before_views=action))

    (tmp_path / "pid").unlink()
    assert beside.result()[0] == "BESIDE"
    assert run(sandbox, toy("after"))[0] == "AFTER"


def test_a_job_that_hangs_without_using_the_cpu_is_stopped_too(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "CLOCK_SECONDS_FOR_EACH_CPU_SECOND", 0.1)
    with pytest.raises(JobStopped, match="deadline"):
        run(sandbox, toy("a", before_views="wait", argument=tmp_path / "pid"))


def test_a_child_that_is_killed_while_idle_costs_no_file(sandbox):
    os.kill(run(sandbox, toy("a"))[1], signal.SIGKILL)
    assert run(sandbox, toy("b"))[0] == "B"


def test_a_job_that_is_no_longer_wanted_loses_its_child(sandbox, tmp_path):
    def check_wanted():
        if (tmp_path / "pid").exists():
            raise LookupError

    with pytest.raises(LookupError):
        run(sandbox, toy("a", before_views="spin", argument=tmp_path / "pid"), check_wanted=check_wanted)
    assert has_ended(wait_for_pid(tmp_path / "pid"))


def test_one_owner_never_takes_the_last_slot(sandbox, executor, tmp_path, monkeypatch):
    pid_files = [tmp_path / str(number) for number in range(pool.SLOTS_FOR_ONE_OWNER)]
    for pid_file in pid_files:
        executor.submit(run, sandbox, toy("a", before_views="wait", argument=pid_file))
        wait_for_pid(pid_file)
    monkeypatch.setattr(pool, "LONGEST_WAIT_FOR_A_SLOT_SECONDS", 0)

    with pytest.raises(Unavailable, match="no slot came free"):
        run(sandbox, toy("one more"))
    assert run(sandbox, toy("other"), owner="bob")[0] == "OTHER"

    for pid_file in pid_files:
        pid_file.unlink()


def test_heavy_work_has_children_of_its_own_that_give_way_to_the_others(sandbox):
    light = run(sandbox, toy("a"))[1]
    heavy, again = (run(sandbox, toy(text), is_heavy=True)[1] for text in "bc")

    assert heavy == again != light == run(sandbox, toy("d"))[1]
    assert psutil.Process(heavy).nice() > psutil.Process(light).nice()
    # Linux compares priorities only within a session.
    assert os.getsid(heavy) == os.getsid(0)


def test_a_child_gets_none_of_the_settings(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("CONTENT_SAFETY_KEY", "a-key-for-tests")
    run(sandbox, toy("a", before_views="tell environment", argument=tmp_path / "environment"))
    told = (tmp_path / "environment").read_text()
    assert "PYTHONPATH" in told and "a-key-for-tests" not in told


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_no_child_outlives_its_host_even_in_a_decoder_that_holds_the_gil(tmp_path, how):
    program = """
import sys, threading
from tests.formats.test_sandbox import Sandbox, run, toy
idle, busy = Sandbox(), Sandbox()
run(idle, toy("a"))
run(busy, toy("a", before_views="spin", argument=sys.argv[1]))
"""
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "pid"], cwd=CHECKOUT) as host:
        wait_for_pid(tmp_path / "pid")
        children = psutil.Process(host.pid).children()
        host.send_signal(how)

    assert len(children) == 2
    wait_for(lambda: all(has_ended(child.pid) for child in children), "the children to end")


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
