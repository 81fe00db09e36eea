"""Sends one short video, which only the heavy queue's function can judge."""

import secrets
import time

from airlock_cli.doctor.findings import Failed
from airlock_cli.doctor.trial import try_upload
from airlock_client import Client
from devkit.clips import still_video


def check_heavy_queue(client: Client, wait_seconds: float) -> str:
    video, started = still_video(secrets.randbits(32)), time.monotonic()
    upload = try_upload(client, "airlock-doctor.mp4", video, wait_seconds)
    if upload["status"] == "processing":
        raise Failed(
            f"The video is still waiting after {wait_seconds:g} s.",
            "The queue heavy is missing: run `azd provision`. Or moderate_heavy is disabled or behind.",
        )
    if upload["error"] or (upload["moderation"] and upload["moderation"]["reason"] == "undecodable"):
        raise Failed("The video could not be decoded.", f"Search the app's log for {upload['id']}.")
    return f"A video got its verdict after {time.monotonic() - started:.1f} s."
