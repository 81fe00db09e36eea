import pytest

from shared.formats import registry
from tests.formats import toy


@pytest.fixture
def toy_format(monkeypatch):
    monkeypatch.setattr(registry, "FORMATS", [toy.FORMAT, *registry.FORMATS])
