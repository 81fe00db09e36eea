"""Fixtures for the tests that hold each in-memory gateway and the real one to the same behaviour."""

import pytest

from shared.gateways.storage import by_connection_string
from tests.memory.gateways import MemoryGateways


@pytest.fixture(params=["memory", "real"])
def memory(request):
    """The in-memory gateways, or None in the run of the test that is for the real ones."""
    return MemoryGateways() if request.param == "memory" else None


@pytest.fixture(scope="module")
def shared_account(new_account):
    """Shared by a module's tests: use names of your own."""
    return by_connection_string(new_account())
