"""The parts of this package, and their duties."""

from shared.infrastructure import Infrastructure
from shared.records.record import Duty
from shared.uploads.account import Account
from shared.uploads.blob_events import BlobEvents
from shared.uploads.cleanup import Cleanup
from shared.uploads.presenter import Presenter
from shared.uploads.record import Upload
from shared.uploads.reports import ReportRows
from shared.uploads.store import UploadStore
from shared.uploads.targets import Targets
from shared.uploads.transfers import Transfers


class UploadServices:
    def __init__(self, base: Infrastructure) -> None:
        settings, gateways, blobs, clock = base.settings, base.gateways, base.blobs, base.clock
        self.presenter = Presenter(blobs, gateways.signer, ReportRows(base.records), settings, clock)
        self.store = store = UploadStore(base.records, base.transports, self.presenter.event, settings, clock)
        self.targets = Targets(gateways.signer, settings.upload_url_seconds, clock)
        self.transfers = Transfers(store, blobs, self.targets, gateways.centrifugo, gateways.warm, settings)
        self.blob_events = BlobEvents(store, blobs, settings)
        self.cleanup = Cleanup(store, blobs, settings)
        base.sweep.serve(
            store,
            {
                Duty.WAKE: store.wake_if_overdue,
                Duty.INCOMING: self.blob_events.check,
                Duty.DISCARD: self.cleanup.discard,
                Duty.EVIDENCE: self.cleanup.drop_evidence,
                Duty.RETIRED: self.cleanup.remove_retired,
                Duty.EVENTS: store.dispatcher.send_overdue,
                Duty.FORGET: store.remove,
            },
        )
        accounts = store.accounts
        base.sweep.serve(
            accounts,
            {
                Duty.EVENTS: accounts.dispatcher.send_overdue,
                Duty.EXPIRY: lambda account: accounts.update(account, Account.expire),
                Duty.FORGET: accounts.forget,
            },
        )
        base.sweep.serve_task(Upload.kind, Duty.CLEARING, self.blob_events.clear)
