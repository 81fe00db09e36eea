"""Values that requests change, when a request may fail with or without effect, or overlap another."""

import itertools
import math
from dataclasses import dataclass

_moments = itertools.count(1)


def moment():
    """Return a number above every earlier one. Only the order of moments has a meaning."""
    return next(_moments)


class Request:
    """The span of one request, and what its answer says about its effect."""

    def __init__(self):
        self.began, self.ended = moment(), math.inf
        self.succeeded = self.was_refused = False

    def end(self, status):
        self.ended = moment()
        self.succeeded, self.was_refused = 200 <= status < 300, 400 <= status < 500
        return self

    @classmethod
    def done(cls):
        return cls().end(200)


@dataclass
class _Write:
    value: object
    request: Request
    is_sure: bool


class Fact:
    """Knows every value that it may have. A value is ruled out only by a later write that surely happened."""

    def __init__(self, *values):
        self.narrow_to(values)

    def narrow_to(self, values):
        request = Request.done()
        request.began = request.ended = 0
        self._writes = [_Write(value, request, is_sure=False) for value in values]

    def write(self, value, request, *, is_sure=True):
        """Note a write before its request is sent. Without `is_sure`, even a success may not make it."""
        self._writes.append(_Write(value, request, is_sure))

    def possible(self, since=math.inf):
        """Return the values that it may have had at any moment from `since` on."""
        replaced_before = max(
            (
                write.request.began
                for write in self._writes
                if write.is_sure and write.request.succeeded and write.request.ended < since
            ),
            default=0,
        )
        return {
            write.value
            for write in self._writes
            if not write.request.was_refused and write.request.ended >= replaced_before
        }


class Facts(dict):
    """Facts by key, each of which starts with the same value."""

    def __init__(self, initial):
        self._initial = initial

    def __missing__(self, key):
        return self.setdefault(key, Fact(self._initial))

    def possible(self, key, since=math.inf):
        return self[key].possible(since) if key in self else {self._initial}
