"""Rulings on the same bytes come to one result, in whatever order they are noted."""

from datetime import timedelta
from functools import reduce
from itertools import permutations
from unittest.mock import patch

from shared.jobs.runner import Jobs
from shared.uploads.rulings import Ruling
from shared.verdicts.precedents import merged
from tests.memory.clock import START
from tests.simulation.model.people import ANN, BOB, MODERATOR


def test_a_rejection_that_is_noted_late_still_undoes_the_approvals_before_it(forum):
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})
    forum.decide(forum.upload(ANN, "recipe"), "approve")
    forum.ask(MODERATOR, "PUT", "/words", {"words": []})
    rejected, approved = forum.upload(ANN, "recipe"), forum.upload(BOB, "recipe")
    with patch.object(Jobs, "run_now"):
        forum.decide(rejected, "reject")
    forum.decide(approved, "approve")
    forum.settle(is_long=True)

    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})

    assert forum.upload(BOB, "recipe")["status"] == "review"


def test_only_the_approvals_since_the_last_rejection_add_up_in_every_order():
    sights = [{"first": 4, "both": 4}, None, {"second": 6, "both": 4}, {"second": 4, "third": 4}]
    rulings = [
        Ruling(approves=seen is not None, seen=seen or {}, at=START + timedelta(seconds=number))
        for number, seen in enumerate(sights)
    ]

    for order in permutations([*rulings, rulings[0]]):
        standing = reduce(merged, order)
        assert (standing.id, standing.seen) == (rulings[-1].id, {"both": 4, "second": 6, "third": 4})
