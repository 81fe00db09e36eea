"""Tables in memory, for a running app whose tests are about its rules and not about storage.

Most of an app's calls are to its tables, and each costs milliseconds in the SDK and in Azurite. With the mark
`tables("memory")` a test's account has them in memory, and all else stays real. tests/contract holds both
kinds of table to the same behaviour. AIRLOCK_TEST_TABLES=azurite ignores the mark.
"""

import os
import threading
from dataclasses import replace

from shared.gateways.connections import Gateways
from shared.gateways.tables import Write, sdk_operation
from tests.memory.calls import Calls
from tests.memory.clock import ManualClock
from tests.memory.tables import MemoryTable

# By the connection string of their account.
MEMORY_TABLES = {}


class MemoryTables:
    """An account's tables, for any number of threads."""

    def __init__(self):
        self._lock, calls = threading.Lock(), Calls()
        calls.hook = lambda _, phase: self._lock.acquire() if phase == "before" else self._lock.release()
        self.records = MemoryTable("records", calls, ManualClock())
        self.pacing = MemoryTable("pacing", calls, ManualClock())

    def rows(self):
        """Every record's row by its key, in the form in which the SDK gives it."""
        with self._lock:
            rows = list(self.records.rows())
        return {
            row.key: sdk_operation(partition, Write("create", row.key, row.values))[1]
            for partition, row in rows
        }


def wants_memory_tables(node):
    mark = node.get_closest_marker("tables")
    return bool(mark) and mark.args == ("memory",) and os.environ.get("AIRLOCK_TEST_TABLES") != "azurite"


def connect_to_memory_tables(monkeypatch):
    """An app on an account whose tables are in memory gets those."""
    connect_all = Gateways.connect

    def connect(settings, clock):
        gateways, connection = connect_all(settings, clock), settings.storage_connection
        if tables := connection and MEMORY_TABLES.get(connection.get_secret_value()):
            return replace(gateways, records=tables.records, pacing=tables.pacing)
        return gateways

    monkeypatch.setattr(Gateways, "connect", connect)
