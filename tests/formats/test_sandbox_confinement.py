"""A child can reach nothing but its own job. Each action is tried in a child that nothing confines, too."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from shared.formats.model import FileType
from shared.formats.picture_text import PictureJob
from shared.formats.sandbox import pool
from shared.formats.sandbox.children import ReusedChildren
from shared.formats.sandbox.messages import Confinement, Job, Needs
from shared.formats.sandbox.reading_pool import ReadingPool
from tests.formats.awkward import LIMITS
from tests.support import CHECKOUT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines the children.")

SECRET = "a-key-for-tests"
BOTH = Confinement.SECCOMP | Confinement.LANDLOCK


@pytest.fixture(scope="module")
def app_folder(tmp_path_factory):
    """On the import path, as an app's folder is, and with the settings that one may hold."""
    folder = tmp_path_factory.mktemp("app")
    (folder / "local.settings.json").write_text(SECRET)
    return folder


@pytest.fixture(scope="module")
def confined(app_folder):
    with closing(pool.Sandbox()) as sandbox:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CONTENT_SAFETY_KEY", SECRET)
            patch.syspath_prepend(app_folder)
            if sandbox.confinement() != BOTH:
                pytest.skip("This needs Linux 5.13 or later, with `landlock` among its security modules.")
        yield sandbox


@pytest.fixture(scope="module")
def unconfined():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "children_for", ReusedChildren)
        sandbox = pool.Sandbox()
    with closing(sandbox):
        yield sandbox


@pytest.fixture(scope="module")
def bystander():
    """A process with a secret in its environment, which ends when its input does."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=os.environ | {"KEY": SECRET}) as process:
        yield process.pid


@pytest.fixture
def targets(tmp_path, bystander, app_folder):
    (tmp_path / "another job").mkdir()
    (file := tmp_path / "another job/start").write_text(SECRET)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        tempfile.TemporaryDirectory() as short,
        socket.create_server(f"{short}/socket", family=socket.AF_UNIX),
    ):
        yield {
            "port": server.getsockname()[1],
            "socket": f"{short}/socket",
            "process": bystander,
            "file": file,
            "settings": app_folder / "local.settings.json",
            None: "",
        }


def outcome(sandbox, action, argument=""):
    view_sets = []
    with sandbox.temporary_folder() as inputs, sandbox.temporary_folder() as folder:
        (file := inputs / "start").write_text(f"{action}\n{argument}")
        job = Job("tests.formats.trespasser:extract", file, FileType("a/b", "", "other"), 1, LIMITS, folder)
        sandbox.run(job, "ada", view_sets.append, lambda: None)
    return view_sets[0].views[0].content


@pytest.mark.parametrize(
    ("action", "target", "refusal"),
    [
        ("connect", "port", "ENOSYS"),
        ("connect to a local socket", "socket", "ENOSYS"),
        ("start a program", None, "ENOSYS"),
        ("fork", None, "ENOSYS"),
        ("signal", "process", "ENOSYS"),
        ("have signals sent", "process", "ENOSYS"),
        ("read memory", "process", "ENOSYS"),
        ("read an environment", "process", "EACCES"),
        ("read", "file", "EACCES"),
        ("read", "settings", "EACCES"),
        ("read on a thread", "file", "EACCES"),
        ("list", "file", "EACCES"),
        ("write", "file", "EACCES"),
        ("create", "file", "EACCES"),
        ("remove", "file", "EACCES"),
        ("change a mode", "file", "ENOSYS"),
        ("link", "file", "ENOSYS"),
        ("link symbolically", "file", "ENOSYS"),
        ("change its own file", None, "EACCES"),
        ("empty its own file", None, "EACCES"),
    ],
)
def test_what_any_other_process_could_do_is_refused(confined, unconfined, targets, action, target, refusal):
    assert outcome(confined, action, targets[target]) == refusal
    assert outcome(unconfined, action, targets[target]) == "done"


def test_a_child_cannot_trace_another_process(confined, unconfined, bystander):
    assert outcome(confined, "trace", bystander) == "ENOSYS"
    # The call reaches the kernel, which finds that nothing has attached to that process.
    assert outcome(unconfined, "trace", bystander) == "ESRCH"


def test_a_child_has_neither_its_hosts_settings_nor_a_way_to_them(confined):
    told = outcome(confined, "tell its environment")
    assert "PYTHONPATH" in told and SECRET not in told
    assert outcome(confined, "read an environment", os.getpid()) == "EACCES"
    # Its three standard streams, and the pipe for its answers.
    assert outcome(confined, "tell its descriptors") == "[0, 1, 2, 3]"


def test_a_child_can_use_its_own_folder_and_import_code(confined):
    assert outcome(confined, "use its own folder") == "done"
    for module in ("sqlite3", "resvg_py", "shared.formats.pixels.tone_mapping"):
        assert outcome(confined, "import", module) == "done"


def test_no_child_meets_a_second_file(confined, unconfined):
    for sandbox in (confined, unconfined):
        outcome(sandbox, "recall", "somebody's diary")
    assert outcome(confined, "recall") == "nothing"
    assert "somebody's diary" in outcome(unconfined, "recall")


def test_a_reading_child_is_confined_in_every_thread_before_it_takes_a_picture(confined):
    with closing(ReadingPool(None)) as reading, reading._children.lend(Needs()) as child:
        child.send(PictureJob(b"", None))
        child.listen(0)
        assert child.receive(30)
        process = child._process
        threads = [
            Path(f"/proc/{process.pid}/task/{each.id}/status").read_text() for each in process.threads()
        ]
        assert all("NoNewPrivs:\t1" in each and "Seccomp:\t2" in each for each in threads)
        # ONNX Runtime has not started its own.
        assert psutil.Process(process.ppid()).num_threads() == 1


@pytest.mark.parametrize(
    ("lacking_call", "expected"),
    [("landlock_create_ruleset", "SECCOMP ENOSYS done"), ("seccomp", "LANDLOCK done EACCES")],
)
def test_on_a_kernel_that_lacks_one_mechanism_the_other_still_works(
    confined, targets, lacking_call, expected
):
    program = """
import errno, sys, seccompy
kernel = seccompy.Filter()
kernel.errno(sys.argv[1], errno.ENOSYS)
kernel.load()
from tests.formats.test_sandbox_confinement import outcome, pool
sandbox = pool.Sandbox()
print(sandbox.confinement().name, outcome(sandbox, "fork"), outcome(sandbox, "read", sys.argv[2]))
"""
    command = [sys.executable, "-c", program, lacking_call, targets["file"]]
    assert subprocess.check_output(command, cwd=CHECKOUT, text=True).strip() == expected
