"""Calls for reports, appeals, decisions, the block list, words and a space's policy."""

from collections.abc import Sequence
from typing import Literal, Unpack

from airlock_client.calls.base import Calls
from airlock_client.connection import segment
from airlock_client.models import (
    BlocklistEntry,
    HashKind,
    HistoryEntry,
    Policy,
    Reason,
    TextCheck,
    Upload,
    Words,
)
from airlock_client.pages import AsyncPages
from airlock_client.tokens import Id

# The API's limit.
HASHES_IN_A_REQUEST = 3200


class ModerationCalls(Calls):
    async def report(self, upload_id: str, reason: str, *, category: Reason | None = None) -> None:
        """Put an approved file on the review list. Enough reporters hide it until a moderator has looked."""
        report = {"reason": reason, "category": category}
        await self.request("POST", f"/uploads/{segment(upload_id)}/reports", report)

    async def appeal(self, upload_id: str, message: str) -> Upload:
        """Send the caller's rejected file to review."""
        return await self._ask(Upload, "POST", f"/uploads/{segment(upload_id)}/appeal", {"message": message})

    def list_reviews(
        self,
        *,
        space: str | None = None,
        status: Literal["rejected"] | None = None,
        order: Literal["oldest", "priority"] | None = None,
        owner: str | None = None,
        reason: str | None = None,
        kind: str | None = None,
    ) -> AsyncPages[Upload]:
        """List the open cases, or the recent rejections. Each page has the `total`."""
        filters = {"space": space, "owner": owner, "reason": reason, "kind": kind}
        return AsyncPages(self._connection, "/reviews", status=status, order=order, **filters)

    async def decide(
        self,
        upload: Upload,
        verdict: Literal["approve", "reject"],
        *,
        reason: str | None = None,
        message: str | None = None,
        note: str | None = None,
        block: bool = False,
    ) -> Upload:
        """Approve or reject an upload. The decision covers only the version and reports that it shows.

        The owner is told a rejection's `reason` and `message`. Only moderators see the `note`.
        """
        decision = {
            "verdict": verdict,
            "version": upload["version"],
            "revision": upload["review"]["revision"] if "review" in upload else None,
            "reason": reason,
            "message": message,
            "note": note,
            "block": block,
        }
        return await self._ask(Upload, "POST", f"/uploads/{segment(upload['id'])}/decision", decision)

    def list_history(self, upload_id: str) -> AsyncPages[HistoryEntry]:
        """List every version of an upload, oldest first."""
        return AsyncPages(self._connection, f"/uploads/{segment(upload_id)}/history")

    def list_blocklist(self) -> AsyncPages[BlocklistEntry]:
        """List the entries that moderators have blocked or imported."""
        return AsyncPages(self._connection, "/blocklist")

    async def add_hashes(
        self, entry_id: str, kind: HashKind, hashes: Sequence[str], *, note: str | None = None
    ) -> None:
        """Add any number of hashes to an imported list, whose id is 64 hexadecimal digits of your choice."""
        for start in range(0, len(hashes), HASHES_IN_A_REQUEST):
            body = {"kind": kind, "note": note, "hashes": hashes[start : start + HASHES_IN_A_REQUEST]}
            await self.request("POST", f"/blocklist/{segment(entry_id)}/hashes", body)

    async def get_hashes(self, entry_id: str, kind: HashKind) -> list[str]:
        """Return a block-list entry's hashes of one kind."""
        path = f"/blocklist/{segment(entry_id)}/hashes"
        return (await self._ask(dict[str, list[str]], "GET", path, kind=kind))["hashes"]

    async def unblock(self, entry_id: str) -> None:
        """Remove an entry from the block list."""
        await self.request("DELETE", f"/blocklist/{segment(entry_id)}")

    async def get_words(self) -> Words:
        """Return the site's words, other than those of `BLOCKED_WORDS`."""
        return await self._ask(Words, "GET", "/words")

    async def set_words(self, words: Sequence[str], *, version: int | None = None) -> Words:
        """Replace the site's words. With `version`, raise `stale_version` if they have changed since."""
        if isinstance(words, str):
            raise TypeError("Give the words as a list, and not as one string.")
        return await self._ask(Words, "PUT", "/words", {"words": list(words), "version": version})

    async def check_text(self, text: str, *, space: Id | None = None) -> TextCheck:
        """Judge a post, a caption or a name by the words, classifiers and thresholds that files meet."""
        body = {"text": text, "space": None if space is None else str(space)}
        return await self._ask(TextCheck, "POST", "/text-checks", body)

    async def get_policy(self, space: str) -> Policy:
        """Return a space's rules. A member sees only `kinds` and `max_bytes`."""
        return await self._ask(Policy, "GET", "/policy", space=space)

    async def set_policy(self, space: str, **rules: Unpack[Policy]) -> Policy:
        """Replace a space's rules. With `version`, raise `stale_version` if they have changed since."""
        return await self._ask(Policy, "PUT", "/policy", rules, space=space)

    async def delete_policy(self, space: str) -> None:
        """Remove a space's rules, so that it follows the site's."""
        await self.request("DELETE", "/policy", params={"space": space})
