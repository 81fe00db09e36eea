"""Lets work on another thread find out that its result is no longer wanted."""

from shared.records.lease import Lease
from shared.uploads.record import Upload


class NoLongerWanted(Exception):
    pass


class Interest:
    """Lasts until it is closed, or until the upload's claim is lost."""

    def __init__(self, lease: Lease[Upload]) -> None:
        self._lease, self._is_closed = lease, False

    def close(self) -> None:
        self._is_closed = True

    def check(self) -> None:
        """Raise `NoLongerWanted` or `ClaimLost` once it has ended."""
        if self._is_closed:
            raise NoLongerWanted
        self._lease.check()
