"""Calls that need the role `admin`."""

from datetime import date
from functools import partial
from typing import Any, Literal

from airlock_client.calls.base import Calls
from airlock_client.connection import segment, without_none
from airlock_client.models import Erasure, Sandbox, Stats, TopStorage, Upload, Usage
from airlock_client.tokens import Id


class AdminCalls(Calls):
    async def erase(self, *, owner: Id | None = None, space: Id | None = None, wait: float = 0) -> Erasure:
        """Start removing all that a user or a space has, and wait up to `wait` seconds for the end."""
        subject = {name: str(each) for name, each in without_none({"owner": owner, "space": space}).items()}
        erasure = await self._ask(Erasure, "POST", "/erasures", subject)
        read = partial(self.get_erasure, erasure["id"])
        return await self._poll(erasure, read, lambda each: each["status"] != "running", wait)

    async def get_erasure(self, erasure_id: str) -> Erasure:
        """Return whether an erasure is still running, or is deferred by a legal hold."""
        return await self._ask(Erasure, "GET", f"/erasures/{segment(erasure_id)}")

    async def retry_upload(self, upload_id: str) -> Upload:
        """Restart an upload that failed with `processing_failed`."""
        return await self._ask(Upload, "POST", f"/uploads/{segment(upload_id)}/retry")

    async def stats(self) -> Stats:
        """Return the backlog, the longest waits and the uploads that can be retried."""
        return await self._ask(Stats, "GET", "/stats")

    async def sandbox(self) -> Sandbox:
        """Return which of seccomp and Landlock confine the decoders."""
        return await self._ask(Sandbox, "GET", "/sandbox")

    async def usage(self, first: date | None = None, last: date | None = None) -> Usage:
        """Return the counts and the cost of each UTC day from `first` to `last`, or of the last 30."""
        days: dict[str, Any] = {"from": first and first.isoformat(), "to": last and last.isoformat()}
        return await self._ask(Usage, "GET", "/usage", **days)

    async def top_storage(
        self, by: Literal["owner", "space"] = "owner", *, limit: int | None = None
    ) -> TopStorage:
        """Return the owners or the spaces that store the most, the largest first."""
        return await self._ask(TopStorage, "GET", "/usage/top", by=by, limit=limit)
