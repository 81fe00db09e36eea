"""The timer trigger: six-field cron in UTC, on one host at a time, never retried."""

import threading
from contextlib import suppress
from datetime import UTC, datetime

from azure.core.exceptions import HttpResponseError, ResourceExistsError
from azure.functions.timer import TimerRequest
from azure.storage.blob import ContainerClient
from cronsim import CronSim, CronSimError

from devkit.errors import CommandError
from devkit.host.listener import HOST_CONTAINER, Listener, client_options
from devkit.host.queues import renewing
from devkit.host.worker import Function, FunctionError, Worker, storage_connection

LOCK_SECONDS = 15


class TimerListener(Listener):
    def __init__(self, function: Function, worker: Worker, stopping: threading.Event) -> None:
        super().__init__(f"The timer of {function.name}", stopping)
        self._function, self._worker = function, worker
        self._locks = ContainerClient.from_connection_string(
            storage_connection(), HOST_CONTAINER, **client_options()
        )
        self._lock = self._locks.get_blob_client(f"locks/{function.name}")
        self._due = self._next_time()

    def step(self) -> float:
        if self._due <= datetime.now(UTC):
            self._fire_unless_another_host_does()
            self._due = self._next_time()
        return (self._due - datetime.now(UTC)).total_seconds()

    def _next_time(self) -> datetime:
        schedule = self._function.trigger["schedule"]
        try:
            return next(CronSim(schedule, datetime.now(UTC)))
        except CronSimError as error:
            raise CommandError(f"{self._function.name} has a bad schedule, {schedule}: {error}") from None

    def _fire_unless_another_host_does(self) -> None:
        if not self._lock.exists():
            with suppress(ResourceExistsError):
                self._locks.create_container()
            # Another host may have made it, and even leased it, meanwhile.
            with suppress(HttpResponseError):
                self._lock.upload_blob(b"")
        try:
            lease = self._lock.acquire_lease(LOCK_SECONDS)
        except ResourceExistsError:
            return
        try:
            occurrence = {"fired": self._due.isoformat()}
            if self._lock.get_blob_properties().metadata != occurrence:
                self._lock.set_blob_metadata(occurrence, lease=lease)
                with renewing(lease.renew, LOCK_SECONDS / 3), suppress(FunctionError):
                    self._worker.call(self._function, TimerRequest())
        finally:
            lease.release()
