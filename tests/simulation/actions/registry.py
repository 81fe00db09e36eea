"""The list of actions."""

from collections.abc import Callable
from typing import NamedTuple


class Action(NamedTuple):
    perform: Callable
    weight: float
    runs_alone: bool
    """Whether no fault and no race may come with it."""
    is_fault: bool


ACTIONS: dict[str, Action] = {}


def action(weight, *, runs_alone=False, is_fault=False):
    def register(perform):
        ACTIONS[perform.__name__] = Action(perform, weight, runs_alone, is_fault)
        return perform

    return register
