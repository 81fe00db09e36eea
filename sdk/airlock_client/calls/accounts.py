"""Calls about one user: their counts, a suspension and a legal hold."""

from datetime import datetime

from airlock_client.calls.base import Calls
from airlock_client.models import Account, KeptUpload, Reason
from airlock_client.pages import AsyncPages
from airlock_client.tokens import Id


class AccountCalls(Calls):
    async def get_account(self, owner: Id | None = None) -> Account:
        """Return a user's counts and any suspension. By default, the user is the caller."""
        return await self._ask(Account, "GET", "/account", owner=owner)

    async def suspend(
        self, owner: Id, reason: Reason, *, message: str | None = None, until: datetime | None = None
    ) -> Account:
        """Bar a user from posting, whatever token they hold. Their files stay up until `take_down`."""
        body = {"reason": reason, "message": message, "until": until and until.isoformat()}
        return await self._ask(Account, "PUT", "/suspension", body, owner=owner)

    async def lift_suspension(self, owner: Id) -> None:
        """Let a suspended user post again."""
        await self.request("DELETE", "/suspension", params={"owner": owner})

    async def place_hold(self, owner: Id, note: str) -> Account:
        """Keep every original and history of a user through deletion, erasure and expiry."""
        return await self._ask(Account, "PUT", "/hold", {"note": note}, owner=owner)

    async def lift_hold(self, owner: Id) -> None:
        """Lift a legal hold, and destroy what only the hold has kept."""
        await self.request("DELETE", "/hold", params={"owner": owner})

    def list_originals(self, owner: Id) -> AsyncPages[KeptUpload]:
        """List every upload of a user, with its history and the original that is kept."""
        return AsyncPages(self._connection, "/originals", owner=str(owner))
