"""The baseline's worker: `python -m benchmarks.baseline.worker notify|poll|equal|reading`."""

import base64
import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cent
import psycopg
from azure.ai.contentsafety import ContentSafetyClient
from azure.core.credentials import AzureKeyCredential
from PIL import Image, ImageOps

from benchmarks.baseline import POLL_SECONDS, container, transport
from shared.events import channels
from shared.events.outbox import OWNER
from shared.gateways.content_safety import API_VERSION
from shared.gateways.sessions import PooledSession
from shared.settings import load_settings

# As many as a batch of Airlock's queue.
THREADS = 16
THUMBNAIL_SIZE = (512, 512)
NEXT_TASK = """
SELECT id, owner FROM tasks WHERE status = 'processing' ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED
"""

settings = load_settings()
content_safety = ContentSafetyClient(
    os.environ["CONTENT_SAFETY_ENDPOINT"],
    AzureKeyCredential(os.environ["CONTENT_SAFETY_KEY"]),
    api_version=API_VERSION,
    transport=transport(),
)
centrifugo = cent.Client(
    os.environ["CENTRIFUGO_API_URL"], os.environ["CENTRIFUGO_API_KEY"], session=PooledSession()
)
blobs = container()
aside = ThreadPoolExecutor(THREADS)
Read = Callable[[bytes], object]


def judge_one(connection: psycopg.Connection, does_equal_work: bool, read: Read | None) -> bool:
    """Judge a task, if there is one. Its row stays locked meanwhile, so a crash leaves it for another."""
    with connection.transaction():
        if (task := connection.execute(NEXT_TASK).fetchone()) is None:
            return False
        upload_id, owner = task
        photo = blobs.download_blob(upload_id).readall()
        sha256 = hashlib.sha256(photo).hexdigest() if does_equal_work else None
        reading = aside.submit(read, photo) if read else None
        answer = content_safety.analyze_image({"image": {"content": base64.b64encode(photo).decode()}})
        severity = max(each.severity or 0 for each in answer.categories_analysis)
        status = "approved" if severity < settings.review_severity else "rejected"
        if reading:
            reading.result()
        if does_equal_work and status == "approved":
            store_copies(upload_id, photo)
        connection.execute(
            "UPDATE tasks SET status = %s, sha256 = %s WHERE id = %s", [status, sha256, upload_id]
        )
    event = {"type": "upload.updated", "data": {"id": upload_id, "status": status}}
    centrifugo.publish(cent.PublishRequest(channel=channels.reaching(OWNER, owner), data=event))
    return True


def store_copies(upload_id: str, photo: bytes) -> None:
    """Store an upright copy with no metadata, and a thumbnail, from one decode. The original stays."""
    image, stripped, thumbnail = Image.open(BytesIO(photo)), BytesIO(), BytesIO()
    ImageOps.exif_transpose(image, in_place=True)
    image.save(stripped, "JPEG", quality=88, comment=b"")
    image.thumbnail(THUMBNAIL_SIZE)
    # With the settings of Airlock's own thumbnails.
    image.save(thumbnail, "WEBP", quality=80, method=2)
    blobs.upload_blob(f"{upload_id}/file", stripped.getvalue())
    blobs.upload_blob(f"{upload_id}/thumbnail", thumbnail.getvalue())


def connect() -> psycopg.Connection:
    return psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def work(wake_ups: threading.Semaphore, does_equal_work: bool, read: Read | None) -> None:
    with connect() as connection:
        while True:
            while judge_one(connection, does_equal_work, read):
                pass
            wake_ups.acquire()


def rapidocr() -> Read:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def main(mode: str) -> None:
    wake_ups, read = threading.Semaphore(0), rapidocr() if mode == "reading" else None
    with connect() as listener:
        if mode != "poll":
            listener.execute("LISTEN tasks")
        for _ in range(THREADS):
            threading.Thread(
                target=work, args=[wake_ups, mode in ("equal", "reading"), read], daemon=True
            ).start()
        if mode != "poll":
            for _ in listener.notifies():
                wake_ups.release()
        while True:
            time.sleep(POLL_SECONDS)
            wake_ups.release(THREADS)


if __name__ == "__main__":
    main(sys.argv[1])
