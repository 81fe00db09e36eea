"""Sends one short video, which only the heavy queue's function can judge."""

import secrets
import time
import uuid

import httpx

from devkit.client import Client, with_retries
from devkit.clips import still_video
from devkit.doctor.findings import Failed


def check_heavy_queue(client: Client, wait_seconds: float) -> str:
    video, started = still_video(secrets.randbits(32)), time.monotonic()
    new = {"name": "airlock-doctor.mp4", "size": len(video), "visibility": "private"}
    upload = client.request("POST", "/uploads", new, headers={"Idempotency-Key": uuid.uuid4().hex})
    path, target = f"/uploads/{upload['id']}", upload["target"]
    try:
        with_retries(lambda: httpx.put(target["url"], content=video, headers=target["headers"]), "storage")
        upload = client.wait_for_outcome(client.post(f"{path}/complete"), wait_seconds)
    finally:
        client.request("DELETE", path)
    if upload["status"] == "processing":
        raise Failed(
            f"The video is still waiting after {wait_seconds:g} s.",
            "The queue heavy is missing: run `azd provision`. Or moderate_heavy is disabled or behind.",
        )
    if upload["error"] or upload["moderation"]["reason"] == "undecodable":
        raise Failed("The video could not be decoded.", f"Search the app's log for {upload['id']}.")
    return f"A video got its verdict after {time.monotonic() - started:.1f} s."
