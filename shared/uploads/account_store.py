"""The store of accounts. It tells of a suspension, and marks the quota row of every restricted user."""

from shared.events.dispatcher import Dispatcher, Event, Transports
from shared.events.outbox import OWNER, SERVICE
from shared.gateways.tables import TableGateway
from shared.records import keys
from shared.records.store import Change, Store
from shared.timing import Clock
from shared.uploads import responses
from shared.uploads.access import Caller
from shared.uploads.account import Account
from shared.uploads.quota import Quota
from shared.uploads.restrictions import AccountState


class AccountStore(Store[Account]):
    def __init__(self, table: TableGateway, quota: Quota, transports: Transports, clock: Clock) -> None:
        super().__init__(table, Account, clock)
        self.dispatcher = Dispatcher(self, self._event, transports)
        self._quota, self._destinations = quota, transports.destinations

    def of(self, owner: str) -> Account:
        return self.of_digest(keys.digest(owner))

    def of_digest(self, owner_digest: str) -> Account:
        return self.get(owner_digest) or Account(id=owner_digest, updated_at=self.clock.now())

    def require_active(self, caller: Caller) -> None:
        account, now = self.of(caller.id), self.clock.now()
        account.refuse_if_suspended(now)
        account.refuse_if_erased(caller.issued_at, now)

    def forget(self, account: Account) -> None:
        """Remove a record that restricts nothing and names nobody. The sweep calls this."""
        self._quota.forget(account.id)
        self.remove(account)

    def _commit(self, change: Change[Account]) -> None:
        account, now = change.after, self.clock.now()
        account.updated_at = now
        if account.owner and account.suspension != (change.before and change.before.suspension):
            account.version += 1
            for audience in (OWNER, SERVICE):
                account.add_event(audience, self._destinations, now)
        self._write_rows(account, [self._quota.mark(account)])

    def _announce(self, change: Change[Account]) -> None:
        before, account = change.before, change.after
        if (account.hold, account.suspension) != (
            (before.hold, before.suspension) if before else (None, None)
        ):
            AccountState.of(account).log()
        self.dispatcher.send_new(change)

    def _event(self, account: Account, audience: str) -> Event:
        update = responses.AccountUpdate.model_validate(account)
        return Event.of("account.updated", audience, update.model_dump(mode="json"), self.clock.now())
