"""What the triggers that poll storage have in common."""

import logging
import threading
from abc import ABC, abstractmethod
from typing import Any

from azure.core.exceptions import AzureError

from shared.gateways.sessions import sdk_transport

log = logging.getLogger("devkit.host")

# Where the host keeps its receipts and locks, named as on Azure.
HOST_CONTAINER = "azure-webjobs-hosts"
WAIT_AFTER_ERROR_SECONDS = 1
READ_SECONDS = 30


def client_options() -> dict[str, Any]:
    # The SDK's own retries would outlast any stop. Each listener tries again by itself.
    return {"retry_total": 0, "transport": sdk_transport(READ_SECONDS)}


class Listener(threading.Thread, ABC):
    """Repeats `step` until `stopping` is set, and outlives any outage of storage."""

    def __init__(self, name: str, stopping: threading.Event) -> None:
        super().__init__(name=name, daemon=True)
        self.stopping = stopping

    @abstractmethod
    def step(self) -> float:
        """Does one round of work, and returns the seconds to wait before the next."""

    def run(self) -> None:
        wait, failing = 0.0, False
        while not self.stopping.wait(wait):
            try:
                wait, failing = self.step(), False
            except AzureError as error:
                if not failing:
                    log.warning(
                        "%s cannot use storage (%s); it keeps trying", self.name, type(error).__name__
                    )
                wait, failing = WAIT_AFTER_ERROR_SECONDS, True
            except Exception:
                # A trigger that ended here would leave its function's work undone, in silence.
                log.exception("%s has failed; it keeps trying", self.name)
                wait = WAIT_AFTER_ERROR_SECONDS
