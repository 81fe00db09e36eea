"""Fixtures for tests that use the app as its callers do, and steer what happens behind it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared import wiring
from shared.review import decisions
from tests.support.backstage import Backstage, Gate
from tests.support.users import Subscriber, User, unique


@pytest.fixture
def app(start_app):
    """The app with its default settings."""
    return start_app()


@pytest.fixture
def space():
    return unique("space")


@pytest.fixture
def owner(app, space):
    return User(app, spaces=[space])


@pytest.fixture
def member(app, space):
    return User(app, spaces=[space])


@pytest.fixture
def moderator(app):
    return User(app, roles=["moderator"])


@pytest.fixture
def admin(app):
    return User(app, roles=["admin"])


@pytest.fixture
def listen():
    """Connects a user to Centrifugo, for the length of the test."""
    subscribers = []

    def connect(user, **narrowing):
        subscribers.append(Subscriber(user, **narrowing))
        return subscribers[-1]

    yield connect
    for subscriber in subscribers:
        subscriber.close()


@pytest.fixture
def backstage(storage):
    return Backstage(storage)


@pytest.fixture
def other_instance(app):
    """The services of a second instance, which shares only storage with the app."""
    first = wiring.services()
    return wiring.Services(first.settings, first.gateways, first.clock)


@pytest.fixture
def unhurried_decisions(monkeypatch):
    """A decision takes down its few copies before it answers, however busy the machine is."""
    monkeypatch.setattr(decisions, "SECONDS_FOR_THE_JOB", 30)


@pytest.fixture
def meanwhile(start_app):
    """`meanwhile(action, *arguments)` runs an action on another thread, and gives its future."""
    executor = ThreadPoolExecutor(64)
    yield executor.submit
    executor.shutdown(wait=False)


@pytest.fixture
def gate(start_app, monkeypatch):
    """`gate(SomeClass, "method", when=…)` makes a `Gate`, which is open by the time that the app stops."""
    gates = []

    def make(owner, method, **options):
        gates.append(Gate(monkeypatch, owner, method, **options))
        return gates[-1]

    yield make
    for made in gates:
        made.open()
