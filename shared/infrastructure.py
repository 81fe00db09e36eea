"""What every package builds its parts from."""

from shared.events.dispatcher import Transports
from shared.gateways.connections import Gateways
from shared.jobs.runner import Jobs
from shared.settings import Settings
from shared.sweep import Sweep
from shared.timing import Clock


class Infrastructure:
    def __init__(self, settings: Settings, gateways: Gateways, clock: Clock) -> None:
        self.settings, self.gateways, self.clock = settings, gateways, clock
        self.records, self.blobs, self.queues = gateways.records, gateways.blobs, gateways.queues
        self.transports = Transports(gateways.centrifugo, self.queues, gateways.webhook is not None)
        self.sweep = Sweep(self.records, clock)
        self.jobs = Jobs(self.records, self.queues, self.sweep, clock)
