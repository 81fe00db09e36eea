"""Calls for work over many files. Each waits up to `wait` seconds for the end of its job."""

from datetime import datetime
from functools import partial

from airlock_client.calls.base import Calls
from airlock_client.connection import segment
from airlock_client.models import Job, Reason, Takedown
from airlock_client.pages import AsyncPages
from airlock_client.tokens import Id


class JobCalls(Calls):
    async def get_job(self, job_id: str, *, wait: float = 0) -> Job:
        """Return how far a job has come."""
        return await self._ended(await self._ask(Job, "GET", f"/jobs/{segment(job_id)}"), wait)

    async def rescan(
        self,
        *,
        space: Id | None = None,
        owner: Id | None = None,
        since: datetime | None = None,
        dry_run: bool = False,
        wait: float = 0,
    ) -> Job:
        """Apply today's words, lists and policies to stored files. A dry run only counts the changes."""
        body = {"space": space, "owner": owner, "since": since and since.isoformat(), "dry_run": dry_run}
        return await self._ended(await self._ask(Job, "POST", "/rescans", body), wait)

    async def take_down(
        self,
        owner: Id,
        reason: Reason,
        *,
        space: Id | None = None,
        message: str | None = None,
        wait: float = 0,
    ) -> Job:
        """Reject a user's approved and held files, everywhere or in one space, and their copies."""
        body = {"owner": owner, "space": space, "reason": reason, "message": message}
        return await self._ended(await self._ask(Job, "POST", "/takedowns", body), wait)

    async def undo_takedown(self, takedown_id: str, *, wait: float = 0) -> Job:
        """Undo a takedown, whose id is that of its job, for each file that nobody has decided since."""
        return await self._ended(await self._ask(Job, "DELETE", f"/takedowns/{segment(takedown_id)}"), wait)

    def list_takedowns(self, owner: Id, *, space: str | None = None) -> AsyncPages[Takedown]:
        """List the recent takedowns of a user's files, newest first."""
        return AsyncPages(self._connection, "/takedowns", owner=str(owner), space=space)

    async def _ended(self, job: Job, seconds: float) -> Job:
        read = partial(self.get_job, job["id"])
        return await self._poll(job, read, lambda each: each["status"] != "running", seconds)
