"""The short fault run. `make chaos` is the full one, and also runs with each guard broken."""

import asyncio
from pkgutil import resolve_name

import pytest

from chaos.checks import CHECKS, breaches
from chaos.guards import GUARDS
from chaos.plan import SHORT
from chaos.run import run


@pytest.mark.usefixtures("centrifugo")  # Skips where there is none.
def test_every_guarantee_holds_through_faults(tmp_path):
    evidence = asyncio.run(run(SHORT, tmp_path))

    assert breaches(evidence.ledger, evidence.survey) == {}, f"The hosts' logs are in {tmp_path}"
    assert len(evidence.ledger.uploads) >= SHORT.uploads
    assert evidence.survey.reachable
    assert any(blob and blob.has_secret for blob in evidence.survey.blobs.values())
    assert evidence.ledger.acts.keys() >= {"suspensions", "takedowns undone", "legal holds", "rescans"}
    assert evidence.ledger.faults.keys() >= {
        "hosts killed",
        "sandbox children killed",
        "restarts of storage",
        "restarts of Centrifugo",
        "outages of storage",
        "outages of Content Safety",
        "outages of Centrifugo",
        "answers lost after the act",
        "messages dropped",
        "messages duplicated",
        "blobs swapped",
    }


@pytest.mark.parametrize("name", GUARDS)
def test_each_guard_can_still_be_broken(name):
    guard = GUARDS[name]
    sound = resolve_name(guard.seam)

    with guard.broken():
        assert resolve_name(guard.seam) is not sound

    assert callable(sound) and resolve_name(guard.seam) is sound


def test_each_check_has_a_guard_that_shows_it_can_fail():
    assert {guard.check for guard in GUARDS.values()} == set(CHECKS)
