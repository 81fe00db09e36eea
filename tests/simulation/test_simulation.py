import ast
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.simulation.__main__ import first_breach_without, run
from tests.simulation.actions import ACTIONS
from tests.simulation.guards import GUARDS
from tests.simulation.model.people import BACK_END, MODERATOR
from tests.simulation.simulation import started

FOLDER = Path(__file__).parent

# Hypothesis also tries the numbers that it finds in imported modules. None is this large, so the runs do not
# depend on which other tests were collected.
seeds = st.integers(3**40, 3**40 + 2**32)


class Forum(RuleBasedStateMachine):
    """Each step ends with the checks. Hypothesis chooses its dice."""

    def __init__(self):
        super().__init__()
        self.stack, self.is_sound = ExitStack(), False

    @initialize(seed=seeds)
    def start(self, seed):
        self.seed = seed
        self.simulation = self.stack.enter_context(started(seed))
        self.stack.callback(lambda: note("\n".join(self.simulation.journal.lines)))

    @rule(seed=seeds)
    def step(self, seed):
        self.is_sound = False
        # Hypothesis likes to repeat a number, which would otherwise repeat the action.
        self.simulation.step(Random(f"{self.seed} {seed} {self.simulation.steps}"))
        self.is_sound = True

    def teardown(self):
        with self.stack:
            if self.is_sound:
                self.simulation.finish()


TestForum = Forum.TestCase
# Shrinking can take minutes, and the journal of the run is printed in any case.
TestForum.settings = settings(
    max_examples=40,
    stateful_step_count=80,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.parametrize(
    ("guard", "check"),
    [
        ("a takedown removes the served copy", "a withdrawn file's URLs are dead"),
        ("the quota refuses a file", "the quota holds"),
        ("a document's files follow it", "a document's files are shared as it is"),
    ],
)
def test_it_notices_that_a_guard_is_gone(guard, check):
    found = first_breach_without(guard, steps=5000)

    assert found and found.broken_check == check
    assert run(found.seed).broken_check is None


@pytest.mark.parametrize("guard", GUARDS)
def test_the_edit_that_removes_a_guard_fits_the_source_and_is_undone(guard):
    function = GUARDS[guard].function
    original = function.__code__

    with GUARDS[guard].removed():
        assert function.__code__ != original
    assert function.__code__ is original


def test_a_poll_answers_as_a_request_does():
    with started(5) as simulation, patch.object(simulation.world.memory.clock, "now") as now:
        now.return_value = simulation.step_began_at
        dice, owner = Random(5), simulation.owners[0]
        ACTIONS["upload"].perform(simulation, dice)
        ACTIONS["import_document"].perform(simulation, dice)
        simulation.world.catch_up()
        [document] = simulation.model.documents.values()
        for person, address in (
            (owner, "/limits"),
            (BACK_END, f"/uploads?owner={owner.id}"),
            (MODERATOR, "/reviews"),
            (document.owner, f"/documents/{document.key}"),
        ):
            assert simulation.poll(person, address) == simulation.look(person, address).body
        assert any(simulation.poll(each, "/uploads")["items"] for each in simulation.owners)


def test_a_seed_gives_the_same_run_in_a_process_that_orders_its_sets_differently():
    program = "from tests.simulation.__main__ import run; print(run(5))"
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=FOLDER.parents[1], env=environment, text=True
    )

    assert printed == f"{run(5)}\n"


def test_the_model_and_the_checks_import_nothing_of_the_app():
    imported = {
        name
        for path in (*FOLDER.glob("model/*.py"), *FOLDER.glob("checks/*.py"))
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [n.name for n in node.names])
    }
    own = ("tests.simulation.model", "tests.simulation.checks")
    assert not {
        name for name in imported if name.startswith(("shared", "tests")) and not name.startswith(own)
    }
