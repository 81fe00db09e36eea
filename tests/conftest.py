import gc
import os
import signal
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadGroupScheduling

# Otherwise numpy's idle threads spin, on cores that the other test processes need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest.register_assert_rewrite("tests.support.users", "tests.imports.authors")
pytest_plugins = ["tests.support.stack", "tests.support.fixtures", "tests.support.in_memory"]

# A background job ignores SIGINT, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

SERVER_FIXTURES = {"azurite", "oauth_azurite", "centrifugo", "private_centrifugo", "stack", "dev", "flagged"}
# These start servers of their own, or other programs: a browser, Node.js, Bicep, ffmpeg or sandbox children.
STARTS_PROGRAMS = (
    *("tests/web/", "tests/deploy/", "tests/contract/", "tests/imports/test_download.py"),
    *("tests/devkit/test_dev.py", "tests/devkit/test_first_start.py", "tests/devkit/test_install.py"),
    *("tests/formats/test_media_", "tests/formats/test_sandbox"),
)


def pytest_configure(config):
    config.addinivalue_line(
        "markers", 'tables(where): "memory" or "azurite". See tests/support/memory_tables.py'
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not (SERVER_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(STARTS_PROGRAMS)):
            item.add_marker("quick")
        if name := _shared_stack_of(item):
            item.add_marker(pytest.mark.xdist_group(name))
    # The longest runs of tests come first, so that no process is left alone with one at the end.
    items.sort(key=lambda item: (not _shared_stack_of(item), not _is_web(item)))


def _shared_stack_of(item):
    """A whole stack is dear to start and polls while it runs, so its tests run in a row, in one process."""
    name = "dev" if _is_web(item) else "stack"
    return name if name in item.fixturenames else None


def _is_web(item):
    return item.nodeid.startswith("tests/web/")


class _ByGroupOrFile(LoadGroupScheduling):
    """A test that is in no group stays with its file, whose fixtures are then made once."""

    def _split_scope(self, nodeid):
        return super()._split_scope(nodeid).partition("::")[0]


def pytest_xdist_make_scheduler(config, log):
    return _ByGroupOrFile(config, log) if config.getvalue("dist") == "loadgroup" else None


def pytest_collection_finish(session):
    # Of tests that share an id, xdist would run only one, and report success.
    uses = Counter(item.nodeid for item in session.items)
    if shared_ids := [nodeid for nodeid, count in uses.items() if count > 1]:
        raise pytest.UsageError(f"Several tests have the same id: {shared_ids}")
    # Otherwise each full collection walks every imported module again, while the app's threads wait.
    gc.freeze()


def _fail_if_skipped_in_ci(report):
    """CI installs every tool, so a skip there means that something is no longer tested."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))
