"""Azurite, and the containers, queues and tables that the app expects to find."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from azure.core.exceptions import ResourceExistsError
from azure.data.tables import TableServiceClient
from azure.storage.blob import BlobServiceClient, CorsRule
from azure.storage.queue import QueueServiceClient

from devkit.serving import LOOPBACK, free_ports
from devkit.stack.process import Child
from devkit.stack.tools import azurite_command
from shared.gateways.sessions import sdk_transport
from shared.resources import Container, Queue, Table

SERVICES = ("blob", "queue", "table")
# Azurite's well-known account, which Storage Explorer and Core Tools recognise. It is no secret.
ACCOUNT = "devstoreaccount1"
ACCOUNT_KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
READ_SECONDS = 60


class Azurite(Child):
    """With a `certificate` (its PEM file and its key's) it speaks HTTPS, and accepts OAuth tokens."""

    def __init__(
        self,
        folder: Path,
        ports: Sequence[int] = (),
        *,
        in_memory: bool = False,
        accounts: Sequence[str] = (ACCOUNT,),
        certificate: tuple[Path, Path] | None = None,
    ) -> None:
        ports = ports or free_ports(len(SERVICES))
        self._scheme = "https" if certificate else "http"
        command = [*azurite_command(), "--silent", "--skipApiVersionCheck", "--disableTelemetry"]
        # Otherwise it closes idle connections after 5 s, and a client that reuses one just then is reset.
        for service, port in zip(SERVICES, ports, strict=True):
            command += [f"--{service}Host", LOOPBACK, f"--{service}Port", str(port)]
            command += [f"--{service}KeepAliveTimeout", "300"]
        command += ["--inMemoryPersistence"] if in_memory else ["--location", str(folder.resolve())]
        if certificate:
            command += ["--oauth", "basic", "--cert", str(certificate[0]), "--key", str(certificate[1])]
        keys = {"AZURITE_ACCOUNTS": ";".join(f"{account}:{ACCOUNT_KEY}" for account in accounts)}
        super().__init__("Azurite", command, os.environ | keys, ports, folder / "azurite.log")

    def endpoints(self, account: str = ACCOUNT) -> dict[str, str]:
        """The address of each service: `blob`, `queue` and `table`."""
        addresses = (f"{self._scheme}://{LOOPBACK}:{port}/{account}" for port in self.ports)
        return dict(zip(SERVICES, addresses, strict=True))

    def connection_string(self, account: str = ACCOUNT) -> str:
        parts: Mapping[str, str] = {
            "DefaultEndpointsProtocol": self._scheme,
            "AccountName": account,
            "AccountKey": ACCOUNT_KEY,
            **{f"{service.title()}Endpoint": url for service, url in self.endpoints(account).items()},
        }
        return ";".join(f"{name}={value}" for name, value in parts.items())


def create_resources(connection: str, table_names: Iterable[Table] = Table) -> None:
    with (
        BlobServiceClient.from_connection_string(connection, **_client_options()) as blobs,
        QueueServiceClient.from_connection_string(connection, **_client_options()) as queues,
        TableServiceClient.from_connection_string(connection, **_client_options()) as tables,
    ):
        for container in Container:
            with suppress(ResourceExistsError):
                blobs.create_container(container.value)
        for queue in Queue:
            with suppress(ResourceExistsError):
                queues.create_queue(queue.value)
        for table in table_names:
            tables.create_table_if_not_exists(table.value)


def allow_browsers(connection: str, origins: Sequence[str]) -> None:
    """Lets pages from these origins upload and download. It replaces the account's CORS rules."""
    methods = ["GET", "HEAD", "PUT", "OPTIONS"]
    rule = CorsRule(
        list(origins), methods, allowed_headers=["*"], exposed_headers=["*"], max_age_in_seconds=600
    )
    with BlobServiceClient.from_connection_string(connection, **_client_options()) as blobs:
        blobs.set_service_properties(cors=[rule])


def _client_options() -> dict[str, Any]:
    return {"retry_total": 0, "transport": sdk_transport(READ_SECONDS)}
