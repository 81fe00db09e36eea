import gc
import os
import signal
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not (SERVER_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(STARTS_PROGRAMS)):
            item.add_marker("quick")
    # A whole stack polls until the session ends, so the files that start one run last.
    late = {item.path for item in items if {"stack", "dev"} & set(item.fixturenames)}
    items.sort(key=lambda item: item.path in late)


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
