"""One app serves each file of these tests, so every test has users and spaces of its own."""

import pytest

from airlock_client import Backend
from tests.support.receiver import Receiver

WEBHOOK_SECRET = "whsec_c2VjcmV0IGZvciB0aGUgY2xpZW50J3MgdGVzdHM="


@pytest.fixture(scope="module")
def webhook():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def app(start_shared_app, webhook):
    return start_shared_app(
        enable=["import_link"],
        disable=["blob_arrived"],
        UNSCANNABLE="approve",
        REPORTS_PER_HOUR=1,
        AUTH_ISSUER="https://forum.example",
        WEBHOOK_URL=webhook.url,
        WEBHOOK_SECRET=WEBHOOK_SECRET,
    )


@pytest.fixture(scope="module")
def environment(app):
    return app.settings | {"AIRLOCK_URL": app.api_url}


@pytest.fixture(scope="module")
def airlock(environment):
    with Backend.from_environment(environment) as backend:
        yield backend
