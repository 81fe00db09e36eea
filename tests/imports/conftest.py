import threading
from dataclasses import replace
from functools import partial

import pytest

from shared.gateways.origin import PUBLIC_ONLY, Origins
from shared.imports import batches, download
from tests.imports.authors import Author
from tests.imports.origin import Origin

RETRY_AT_ONCE = {"extensions": {"queues": {"visibilityTimeout": "00:00:00"}}}


@pytest.fixture
def origin():
    with Origin() as server:
        yield server


@pytest.fixture
def no_delays(monkeypatch):
    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0, 0))


@pytest.fixture
def start_importing(start_app, origin, monkeypatch):
    """`start_app`, with `origin` as the converter."""
    monkeypatch.setattr(batches, "GATHERING_SECONDS", 0.02)

    def start(disable=(), **settings):
        return start_app(
            enable=["import_link", "import_poison"],
            disable=["blob_arrived", *disable],
            host_json=RETRY_AT_ONCE,
            **{"DOC_CONVERT_BASE_URL": origin.url, **settings},
        )

    return start


@pytest.fixture(scope="module")
def shared_origin():
    with Origin() as server:
        yield server


@pytest.fixture(scope="module")
def shared_app(start_shared_app, shared_origin):
    """One app for a whole module, with `shared_origin` as the converter."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "GATHERING_SECONDS", 0.02)
        yield start_shared_app(
            enable=["import_link"],
            disable=["blob_arrived"],
            host_json=RETRY_AT_ONCE,
            DOC_CONVERT_BASE_URL=shared_origin.url,
        )


@pytest.fixture
def app(start_importing):
    return start_importing()


@pytest.fixture
def author(app):
    return Author(app)


@pytest.fixture
def release(start_app):
    """For `held`. It is set by the time that the app stops."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def loopback_is_public(monkeypatch):
    """Lets a loopback server play another site. It must come before the app's first request."""
    policy = replace(PUBLIC_ONLY, allowed_networks=("127.0.0.1/32",))
    monkeypatch.setattr("shared.gateways.origin.Origins", partial(Origins, policy=policy))
