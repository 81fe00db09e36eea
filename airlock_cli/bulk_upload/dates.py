"""Reads a manifest's dates, as databases export them and as spreadsheets save them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from dateutil import parser, tz

# Seconds, or milliseconds, since 1970. Fewer digits would be a day of 1973 or before, or a date as 20190302.
_UNIX_TIME = re.compile(r"(\d{9,10})(\.\d+)?|(\d{12,13})")
_OTHER_NUMBER = re.compile(r"\d{1,7}|\d+[.,]\d+([Ee]\+\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}")
_DAY_FIRST_EVERYWHERE = re.compile(r"\d{1,2}\.\d{1,2}\.")
_LONGEST_DATE = 80
# A part that a date lacks is taken from a default, so two defaults show whether one is lacking.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_EXAMPLE = "Write it as 2019-03-02 or 2019-03-02T14:30:00Z."


@dataclass(frozen=True)
class DateReader:
    # For a date that names no zone.
    zone: tzinfo = UTC
    # None if the user has not said how to read 01/02/2019.
    day_first: bool | None = None

    def read(self, text: str) -> datetime:
        """Return the moment in UTC. Raise `ValueError`, with the cause, unless it has just one meaning."""
        if unix := _UNIX_TIME.fullmatch(text):
            moment = datetime.fromtimestamp(int(text) / 1000 if unix[3] else float(text), UTC)
        elif _OTHER_NUMBER.fullmatch(text):
            raise ValueError(f"is a number, as in a spreadsheet's cell that has no date format. {_EXAMPLE}")
        else:
            moment = self._read_written(text)
        if not datetime.fromtimestamp(0, UTC) <= moment <= datetime.now(UTC):
            raise ValueError("is not between 1970 and now.")
        return moment.astimezone(UTC)

    def _read_written(self, text: str) -> datetime:
        if _YEAR_FIRST.match(text):
            orders = [False]
        elif self.day_first is not None:
            orders = [self.day_first]
        else:
            orders = [True] if _DAY_FIRST_EVERYWHERE.match(text) else [False, True]
        readings = {self._parse(text, day_first) for day_first in orders}
        if len(readings) > 1:
            raise ValueError("could have the day or the month first. Pass --day-first or --month-first.")
        return readings.pop()

    def _parse(self, text: str, day_first: bool) -> datetime:
        # To POSIX and to dateutil, GMT+2 is two hours behind. Everyone else who writes it means ahead.
        plain = re.sub(r"\s*\b(?:GMT|UTC)(?=[+-])", " ", text[:_LONGEST_DATE])
        try:
            one, other = (
                parser.parse(plain, default=default, dayfirst=day_first, tzinfos=self._zone_of)
                for default in _DEFAULTS
            )
            if one == other and len(text) <= _LONGEST_DATE:
                return one
        except (ValueError, OverflowError):
            pass
        raise ValueError(f"is not a whole date with a known time zone. {_EXAMPLE}")

    def _zone_of(self, name: str | None, offset: int | None) -> tzinfo:
        if offset is not None:
            return tz.tzoffset(None, offset)
        if name:
            # An abbreviation such as CST stands for several zones.
            raise ValueError(name)
        return self.zone
