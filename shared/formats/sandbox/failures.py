"""The ways in which a job ends without a result. Only `JobStopped` is the file's fault."""

from shared.errors import Busy, Unavailable


class JobStopped(Exception):
    """The job passed one of its own limits, or crashed its child. The message says which."""

    @property
    def cause(self) -> str:
        """The same for people, without what the child printed."""
        return str(self)


class ChildCrashed(JobStopped):
    @property
    def cause(self) -> str:
        return "its decoder crashed on it"


class BadAnswer(JobStopped):
    """The child said something that no format says."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"its decoder's answer was refused: {fault}")


class ChildKilled(Busy):
    """Something else ended the child, such as the kernel when memory ran out."""

    def __init__(self, how: str) -> None:
        super().__init__("The sandbox", f"its child was killed ({how})")


class DiskFull(Unavailable):
    def __init__(self) -> None:
        super().__init__("The temporary disk", "it is full")


class NeverStarted(Exception):
    """The child or its template died before it took the job."""
