"""A small file that costs far more than its size holds up nobody else. The host is a process of its own."""

from contextlib import suppress

import psutil
import pytest

from benchmarks.harness.usage import peak_megabytes
from shared.formats.sandbox.pool import SLOTS_FOR_ONE_OWNER
from shared.settings import MIB
from testkit.builders import Pdf
from testkit.costly import OFFICE_FILES, pdf_of_shadings, pdf_of_spaces
from tests.support.users import Caller, User, body, photo, unique
from tests.support.waiting import has_ended, wait_for

MOST_MEGABYTES = 1500


def marks(count):
    return "a" + "\u0301" * count + "\u0316" * count


@pytest.fixture
def host(stack):
    return psutil.Process(stack.pids["host"])


@pytest.fixture(autouse=True)
def _within_memory(host, monkeypatch):
    # Each sample reads every process of the machine, so the benchmarks' pace would take a third of a core.
    monkeypatch.setattr("benchmarks.harness.usage.MEMORY_SAMPLE_SECONDS", 0.05)
    with peak_megabytes(host.pid) as peak:
        yield
    assert 0 < peak() < MOST_MEGABYTES


def assert_others_are_served(stack):
    other, text = User(stack), unique("minutes")
    assert other.upload(photo(hash(text) % 2**32))["status"] == "approved"
    assert other.upload(Pdf().page(text).write(), "minutes.pdf")["status"] == "approved"
    assert Caller(stack).get("/health").status_code == 200


def working_children(host, count):
    """Return the ids of this many children, once each has been computing for over a second."""

    def cpu_seconds():
        # The host's own children are the templates.
        with suppress(psutil.NoSuchProcess):
            return {
                child.pid: child.cpu_times().user for each in host.children() for child in each.children()
            }
        return {}

    before = cpu_seconds()

    def working():
        pids = [pid for pid, used in cpu_seconds().items() if used > before.get(pid, 0) + 1.5]
        return pids if len(pids) >= count else None

    return wait_for(working, "the costly files to be in the sandbox", timeout=120, interval=0.25)


def test_a_pdf_that_inflates_is_stopped_at_the_memory_cap(stack, host):
    sender, before = User(stack), host.memory_info().rss
    uploads = [sender.complete(sender.send(pdf_of_spaces(), "spaces.pdf")) for _ in range(4)]

    assert_others_are_served(stack)

    assert {sender.outcome(upload)["moderation"]["reason"] for upload in uploads} == {"undecodable"}
    assert "it passed its memory cap" in stack.output()
    assert len(pdf_of_spaces()) < 6000
    assert host.memory_info().rss < before + 100 * MIB


def test_a_pdf_that_paints_for_ever_is_stopped_at_the_deadline(stack, host):
    sender = User(stack)
    upload = sender.complete(sender.send(pdf_of_shadings(), "shadings.pdf"))
    [child] = working_children(host, 1)

    assert_others_are_served(stack)

    assert not has_ended(child)
    # The deadline counts CPU time, of which a busy machine gives the child little.
    wait_for(lambda: "it passed its deadline" in stack.output(), "the deadline", timeout=300)
    assert sender.outcome(upload)["moderation"]["reason"] == "undecodable"


def test_office_files_that_ask_for_too_much_are_held_before_any_cap_is_reached(stack):
    sender, earlier_stops = User(stack), stack.output().count("it passed its")
    uploads = [sender.complete(sender.send(build(), name)) for name, build in OFFICE_FILES.items()]

    assert_others_are_served(stack)

    for upload in map(sender.outcome, uploads):
        assert upload["status"] == "review" and upload["moderation"]["cause"], upload["name"]
    assert stack.output().count("it passed its") == earlier_stops


def test_deleting_a_costly_file_frees_its_slot(stack, host):
    sender, earlier_deadlines = User(stack), stack.output().count("it passed its deadline")
    uploads = [
        sender.complete(sender.send(pdf_of_shadings(), "shadings.pdf")) for _ in range(SLOTS_FOR_ONE_OWNER)
    ]
    children = working_children(host, SLOTS_FOR_ONE_OWNER)
    assert_others_are_served(stack)

    for upload in uploads:
        assert sender.delete(f"/uploads/{upload['id']}").is_success

    wait_for(lambda: all(map(has_ended, children)), "the children to be killed")
    assert sender.upload(photo())["status"] == "approved"
    assert stack.output().count("it passed its deadline") == earlier_deadlines


def test_a_long_run_of_combining_marks_is_judged_as_text_and_refused_as_an_address(stack):
    sender = User(stack, roles=["importer"])
    upload = sender.complete(sender.send(marks(200_000).encode(), "marks.txt"))
    document = {"markdown": f"![](/static/{marks(200_000)}.png)", "visibility": "private"}
    body(sender.put("/documents/marks", document))

    assert_others_are_served(stack)

    assert sender.outcome(upload)["status"] == "approved"
    wait_for(lambda: body(sender.get("/documents/marks"))["status"] == "completed")
    [link] = body(sender.get("/documents/marks"))["links"]
    assert link["status"] == "failed"
