"""What can happen in one step. To add an action, write a function with `@action` in one of these modules.

An action takes the simulation and the step's dice. It notes in the model what its request may change, sends
the request, and leaves the rest to the checks. It returns False if there is nothing for it to act on.

A new job also needs `model/jobs.py` to say what it may have done to an upload while it runs. A new setting or
service goes in `app.py`, and what a new sample's decoder finds goes in `formats.py`.
"""

from tests.simulation.actions import accounts, administration, documents, host, moderation, owners, readers
from tests.simulation.actions.registry import ACTIONS

__all__ = ["ACTIONS", "accounts", "administration", "documents", "host", "moderation", "owners", "readers"]
