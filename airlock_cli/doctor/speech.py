"""Sends one short voice note, which only a working transcriber can hear."""

import secrets

from airlock_cli.doctor.findings import Failed, NotChecked
from airlock_cli.doctor.trial import try_upload
from airlock_client import Client
from devkit.clips import sample_voice_note

LIKELY_CAUSE = (
    "Azure Speech or the service at TRANSCRIPTION_URL is down or refuses the app: look in the log for "
    "speech.failed or transcription.failed. 401 and 403 mean a wrong key or a missing role. Otherwise its "
    "region may lack fast transcription: set AIRLOCK_SPEECH_LOCATION."
)


def check_speech(client: Client, wait_seconds: float) -> str:
    # A sound that the app has heard before would get a remembered transcript, and hide an outage.
    upload = try_upload(client, "airlock-doctor.ogg", sample_voice_note(secrets.randbits(32)), wait_seconds)
    if upload["status"] == "processing":
        raise Failed(f"The voice note is still waiting after {wait_seconds:g} s.", LIKELY_CAUSE)
    moderation = upload["moderation"]
    if not moderation or moderation["reason"] == "undecodable":
        raise Failed("The voice note was refused.", LIKELY_CAUSE)
    if moderation["reason"] == "kind_not_allowed":
        raise NotChecked("The app takes no sound files.")
    if "sound" in moderation["unchecked"]:
        raise NotChecked("The app has no transcriber, so nobody hears voice notes or the sound of videos.")
    return "The transcriber listened to a voice note."
