"""One app serves each file of these tests, so every test has users, spaces and bytes of its own."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.support.backstage import Backstage, Gate
from tests.support.users import User, card, photo, unique

_serial_numbers = count(1)


@pytest.fixture(scope="module")
def app(start_shared_app):
    return start_shared_app(enable=["import_link"], disable=["blob_arrived"], BLOCKED_WORDS="sitesecret")


@pytest.fixture
def backstage(app):
    return Backstage(app.settings["AzureWebJobsStorage"])


@pytest.fixture
def gate(monkeypatch):
    gates = []
    yield (
        lambda owner, method, **options: (
            gates.append(Gate(monkeypatch, owner, method, **options)) or gates[-1]
        )
    )
    for made in gates:
        made.open()


@pytest.fixture
def meanwhile():
    executor = ThreadPoolExecutor(8)
    yield executor.submit
    executor.shutdown(wait=False)


@pytest.fixture
def elsewhere():
    return unique("elsewhere")


@pytest.fixture
def owner(app, space, elsewhere):
    return User(app, spaces=[space, elsewhere], roles=["importer"])


@pytest.fixture
def member(app, space, elsewhere):
    return User(app, spaces=[space, elsewhere])


@pytest.fixture
def leader(app, space):
    """The space's moderator."""
    return User(app, spaces=[space], moderates=[space])


@pytest.fixture
def picture():
    """`picture(severity)` makes a photo, or a test card, that no other test has sent."""

    def make(severity=0):
        number = next(_serial_numbers)
        return card("violence", severity, side=100 + number) if severity else photo(1000 + number)

    return make
