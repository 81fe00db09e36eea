"""How large a run is, and what it is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chaos.gates import Odds

WAYS = {
    "whole": 27,
    "listed": 4,
    "lettered": 4,
    "spoken": 2,
    "overruled": 5,
    "popular": 10,
    "in parts": 16,
    "swapped": 14,
    "twice": 8,
    "misdeclared": 5,
    "abandoned": 5,
}
GROUP_STORIES = ("founder", "policy", "forwarding", "back end", "full quota", "edited copy")
ACCOUNT_STORIES = ("spammer", "mistaken spammer", "legal hold", "new word", "reports", "hourly limit")
ODDS = Odds(lost_request=0.01, lost_answer=0.01, delay=0.01, dropped_message=0.1, duplicated_message=0.15)


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    uploads: int = 1000
    imports: int = 50
    # They are of these kinds, in turn.
    groups: int = 100
    group_stories: Sequence[str] = GROUP_STORIES
    # Likewise for the stories about one user.
    accounts: int = 48
    account_stories: Sequence[str] = ACCOUNT_STORIES
    # How often each way of sending a file is chosen.
    ways: Mapping[str, int] = field(default_factory=lambda: WAYS)
    # The time for which a sealed file waits for its verdict is when people can race the worker.
    judging_seconds: float = 0.3
    # The share of moderators' rejections that also block the bytes.
    blocking: float = 0.1
    odds: Odds = ODDS
    # Whether hosts are killed, and services cut off and restarted.
    has_planned_faults: bool = True
    # The stories that begin on the first release, and go on after the upgrade.
    before_upgrade: int = 0
    # What one user sends at once, while another's photos must get through.
    costly_files: int = 0


FULL = Plan(before_upgrade=40, costly_files=12)
SHORT = Plan(uploads=24, imports=2, groups=5, accounts=6)
