"""Sends one more file through an app whose uploads are known to work."""

import uuid

import httpx

from devkit.client import Client, Json, with_retries
from devkit.doctor.findings import Failed


def try_upload(client: Client, name: str, content: bytes, wait_seconds: float) -> Json:
    """Return a private upload as it stood at its outcome, or when the time was up. It is then deleted."""
    new = {"name": name, "size": len(content), "visibility": "private"}
    upload = client.request("POST", "/uploads", new, headers={"Idempotency-Key": uuid.uuid4().hex})
    path, target = f"/uploads/{upload['id']}", upload["target"]
    try:
        sent = with_retries(
            lambda: httpx.put(target["url"], content=content, headers=target["headers"]), "storage"
        )
        if not sent.is_success:
            raise Failed(
                f"Storage answered {sent.status_code} to {name}.",
                "A proxy or a scanner on the way stopped it.",
            )
        return client.wait_for_outcome(client.post(f"{path}/complete"), wait_seconds)
    finally:
        client.request("DELETE", path)
