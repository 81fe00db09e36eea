"""The baseline's worker: `python -m benchmarks.baseline.worker notify|poll`."""

import os
import sys
import threading
import time

import cent
import psycopg
from azure.storage.blob import ContainerClient

from benchmarks.baseline import CONTAINER
from shared.events import channels
from shared.events.outbox import OWNER
from shared.gateways.content_safety import ContentSafety
from shared.gateways.storage import READ_SECONDS, pooled_session, transport
from shared.settings import load_settings

# As many as a batch of Airlock's queue.
THREADS = 16
POLL_SECONDS = 2
NEXT_TASK = """
SELECT id, owner FROM tasks WHERE status = 'processing' ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED
"""

settings = load_settings()
content_safety = ContentSafety(str(settings.content_safety_endpoint), settings)
centrifugo = cent.Client(
    os.environ["CENTRIFUGO_API_URL"], os.environ["CENTRIFUGO_API_KEY"], session=pooled_session()
)
blobs = ContainerClient.from_connection_string(
    os.environ["AzureWebJobsStorage"],  # noqa: SIM112
    CONTAINER,
    transport=transport(READ_SECONDS),
)


def judge_one(connection: psycopg.Connection) -> bool:
    """Whether there was a task. Its row stays locked meanwhile, so a crash leaves it for another worker."""
    with connection.transaction():
        if (task := connection.execute(NEXT_TASK).fetchone()) is None:
            return False
        upload_id, owner = task
        score = content_safety.score(blobs.download_blob(upload_id).readall())
        status = "approved" if max(score.severities.values()) < settings.review_severity else "rejected"
        connection.execute("UPDATE tasks SET status = %s WHERE id = %s", [status, upload_id])
    event = {"type": "upload.updated", "data": {"id": upload_id, "status": status}}
    centrifugo.publish(cent.PublishRequest(channel=channels.reaching(OWNER, owner), data=event))
    return True


def connect() -> psycopg.Connection:
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def work(wake_ups: threading.Semaphore) -> None:
    with connect() as connection:
        while True:
            while judge_one(connection):
                pass
            wake_ups.acquire()


def main(mode: str) -> None:
    wake_ups = threading.Semaphore(0)
    with connect() as listener:
        if mode == "notify":
            listener.execute("LISTEN tasks")
        for _ in range(THREADS):
            threading.Thread(target=work, args=[wake_ups], daemon=True).start()
        if mode == "notify":
            for _ in listener.notifies():
                wake_ups.release()
        while True:
            time.sleep(POLL_SECONDS)
            wake_ups.release(THREADS)


if __name__ == "__main__":
    main(sys.argv[1])
