"""What a team would build instead: a web server that takes the file, a task table, and an always-on worker.

In its bare modes it does the least that gives a verdict. In the mode `equal` it also hashes the photo, and
stores a stripped copy and a thumbnail. In the mode `reading` it runs RapidOCR as well, with its defaults,
during the paid call. It never keeps a quota or a history, and it uses each SDK as it comes.
"""

import os

from azure.core.pipeline.transport import RequestsTransport
from azure.storage.blob import ContainerClient

from shared.gateways.sessions import PooledSession

CONTAINER = "baseline"
POLL_SECONDS = 2
SCHEMA = """
CREATE TABLE tasks (
    id text PRIMARY KEY,
    owner text NOT NULL,
    status text NOT NULL DEFAULT 'processing',
    sha256 text,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tasks (created_at) WHERE status = 'processing';
"""


def transport() -> RequestsTransport:
    return RequestsTransport(session=PooledSession())


def container() -> ContainerClient:
    connection = os.environ["AzureWebJobsStorage"]  # noqa: SIM112
    return ContainerClient.from_connection_string(connection, CONTAINER, transport=transport())
