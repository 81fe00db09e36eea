"""Finds a link that would lead out of the folder into which its archive is unpacked."""

import re
from itertools import dropwhile

from shared.formats.members.collector import ViewCollector
from shared.formats.members.member import label_of

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")


class Links:
    def __init__(self) -> None:
        self._links: list[tuple[str, str, bool]] = []

    def add(self, name: str, target: str, *, is_hard: bool = False) -> None:
        self._links.append((name, target, is_hard))

    def report_to(self, collector: ViewCollector) -> None:
        places = {_steps(name) for name, _, _ in self._links}
        lengths = {len(place) for place in places}
        for name, target, is_hard in self._links:
            # A hard link names its target from the archive's top.
            folder = () if is_hard else _steps(name)[:-1]
            # Through another link, a folder's true depth is not what its name says.
            is_through_a_link = any(folder[:length] in places for length in lengths if length <= len(folder))
            if is_through_a_link or _ABSOLUTE.match(name) or _leads_out(folder, target):
                collector.leave_out(cause=f"{label_of(name)} is a link that leads out of the archive")
                return


def _steps(path: str) -> tuple[str, ...]:
    return tuple(step for step in re.split(r"[/\\]", path.lower()) if step not in ("", "."))


def _leads_out(folder: tuple[str, ...], target: str) -> bool:
    steps = _steps(target)
    down = list(dropwhile(lambda step: step == "..", steps))
    return bool(_ABSOLUTE.match(target)) or ".." in (*folder, *down) or len(steps) - len(down) > len(folder)
