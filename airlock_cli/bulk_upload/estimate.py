"""What judging some files would cost, and how long the day's budget makes that take.

Nothing is decoded, so it goes by each file's name and size, and by the default limits on views.
"""

import math
import mimetypes
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Self

from airlock_cli.bulk_upload.rows import Row
from airlock_client.models import Stats
from devkit.terminal import counted
from shared.prices import CHARACTERS_IN_A_TEXT_UNIT, Prices
from shared.settings import Settings

# From a voice message to lossless music, and from a chat's clip to a phone's 4K.
SOUND_BYTES_A_SECOND, VIDEO_BYTES_A_SECOND = (2_000, 120_000), (60_000, 6_000_000)
# Chinese takes three bytes for a character, and a packed document holds several characters in each byte.
MOST_BYTES_IN_A_CHARACTER, MOST_CHARACTERS_IN_A_PACKED_BYTE = 3, 4
UNITS_IN_A_PASSAGE = 10
# Older Pythons do not know these.
_PICTURE_SUFFIXES = (".webp", ".avif", ".jxl", ".dng")
_DEFAULTS = Settings.model_construct(public_base_url="")


@dataclass
class Estimate:
    prices: Prices
    # The day's budget and what is used of it, or None if there is none.
    budget: tuple[Decimal, Decimal] | None
    least: Decimal = Decimal()
    most: Decimal = Decimal()

    @classmethod
    def by_default(cls) -> Self:
        return cls(_DEFAULTS.prices, (_DEFAULTS.daily_budget, Decimal()))

    @classmethod
    def by_stats(cls, stats: Stats) -> Self:
        prices = Prices.model_validate({name: stats["prices"][name] for name in Prices.model_fields})
        budget = stats["budget"]
        return cls(prices, (Decimal(str(budget["limit"])), Decimal(str(budget["used"]))) if budget else None)

    def add(self, row: Row, size: int | None) -> None:
        """Count a file. The size of one at a URL is not known."""
        name = PurePosixPath(row.name or str(row.source).partition("?")[0]).name.lower()
        kind = "image" if name.endswith(_PICTURE_SUFFIXES) else mimetypes.guess_type(name)[0] or ""
        kind = kind.partition("/")[0]
        self.least += self._least_for(kind, size or 1)
        self.most += self._most_for(kind, size or _DEFAULTS.max_upload_bytes)

    def describe(self) -> list[str]:
        cost = _range(_money(self.least), _money(self.most))
        lines = [f"Checking them would cost {cost}, going by their names and sizes."]
        if self.budget is None:
            return [*lines, "There is no DAILY_BUDGET to hold them up."]
        limit, used = self.budget
        days = [max(1, math.ceil((cost + min(used, limit)) / limit)) for cost in (self.least, self.most)]
        budget = f"DAILY_BUDGET is {_money(limit)}, of which {_money(used)} is used today"
        if days[1] == 1:
            return [*lines, f"{budget}, so they fit into today."]
        span = counted(days[1], "day") if days[0] == days[1] else f"{days[0]:,} to {days[1]:,} days"
        return [
            *lines,
            f"{budget}, so they take {span}, today included, and one run on each.",
            "Members' files wait whenever the budget is used up, so raise it for the move.",
        ]

    def _least_for(self, kind: str, size: int) -> Decimal:
        if kind == "image":
            return self.prices.image
        if kind == "video":
            return self.prices.image + self.prices.speech * _seconds(size, VIDEO_BYTES_A_SECOND[1])
        if kind == "audio":
            return self.prices.speech * _seconds(size, SOUND_BYTES_A_SECOND[1])
        return self._text(size // MOST_BYTES_IN_A_CHARACTER if kind == "text" else 1)

    def _most_for(self, kind: str, size: int) -> Decimal:
        if kind == "image":
            # Words in a picture are checked as a text.
            return self.prices.image + self.prices.text
        if kind == "video":
            seconds = _seconds(size, VIDEO_BYTES_A_SECOND[0])
            return (
                self.prices.image * _DEFAULTS.max_video_views + self.prices.speech * seconds + self._text(1)
            )
        if kind == "audio":
            return self.prices.speech * _seconds(size, SOUND_BYTES_A_SECOND[0]) + self._text(1)
        if kind == "text":
            return self._text(size)
        return self.prices.image + self._text(size * MOST_CHARACTERS_IN_A_PACKED_BYTE)

    def _text(self, characters: int) -> Decimal:
        units = max(1, math.ceil(characters / CHARACTERS_IN_A_TEXT_UNIT))
        return self.prices.text * min(units, UNITS_IN_A_PASSAGE * _DEFAULTS.max_document_views)


def _seconds(size: int, bytes_a_second: int) -> int:
    return min(math.ceil(size / bytes_a_second), _DEFAULTS.max_video_seconds)


def _money(dollars: Decimal) -> str:
    return f"${dollars:,.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def _range(least: str, most: str) -> str:
    return f"about {least}" if least == most else f"{least} to {most}"
