"""Video and sound, through the real app: the heavy queue, the transcriber and the moderator's copy."""

import hashlib
from dataclasses import replace

import pytest

from devkit.cards import card_phrase
from devkit.clips import CARD_END, CARD_START, card_video, sample_voice_note, still_video
from shared import wiring
from shared.formats import media
from shared.formats.model import DISK_BYTES, MIB
from shared.formats.sandbox import pool
from shared.formats.sandbox.stored import BLOCK_BYTES
from shared.gateways import probes
from shared.pipeline.check import Checker
from shared.pipeline.stored_blobs import StoredBlobs
from shared.records.lease import Lease
from shared.resources import Queue
from shared.uploads import claims
from testkit.builders import Pdf, noise
from testkit.office_files import zipped
from tests.formats.examine import examine
from tests.formats.recordings import H264, codecs_in, ffmpeg, filmed, phone_video, tags_in
from tests.support.receiver import Receiver
from tests.support.users import User, body, download, http, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def transcriber():
    with Receiver({"text": "Good morning."}) as running:
        yield running


@pytest.fixture
def listening(start_app, transcriber):
    """An app whose transcriber's address has a query, as Azure OpenAI's does."""
    return start_app(TRANSCRIPTION_URL=f"{transcriber.url}/v1/?api-version=1", TRANSCRIPTION_KEY="a-key")


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"], upload["moderation"]["unchecked"]


def test_a_phone_s_video_is_served_inline_without_its_position(owner, backstage):
    upload = owner.upload(phone_video(), "IMG_0001.MP4")

    file = upload["file"]
    assert verdict(upload) == ("approved", None, ["picture_text"])
    assert (file["kind"], file["content_type"], round(file["duration"])) == ("video", "video/mp4", 2)
    assert file["width"] and file["placeholder"] and download(file["thumbnail_url"])
    served = http.get(file["url"])
    assert served.headers["content-disposition"].startswith("inline")
    assert (codecs_in(served.content), len(served.content)) == (["h264", "aac"], file["size"])
    assert "location" not in str(tags_in(served.content))
    wait_for(lambda: len(backstage.blobs("originals")) == 1)


def test_a_held_video_can_be_watched_by_a_moderator_and_is_then_served_as_any_other(owner, moderator):
    upload = owner.upload(card_video("hate", 4), "clip.mp4")

    seen = moderator.read(upload)
    deciding = seen["review"]["views"][0]["name"]
    assert (seen["status"], deciding) == ("review", seen["moderation"]["view"])
    assert CARD_START <= float(deciding.removeprefix("frame at 0:")) < CARD_END
    assert (seen["review"]["content_type"], codecs_in(download(seen["review"]["url"]))) == (
        "video/mp4",
        ["h264"],
    )

    file = owner.outcome(moderator.decide(upload, "approve"))["file"]
    assert file["duration"] and file["thumbnail_url"]


def test_a_damaged_video_is_held_with_the_cause(owner, caplog):
    upload = owner.upload(still_video(1)[:300], "clip.mp4")
    assert verdict(upload)[:2] == ("review", "undecodable")
    assert upload["moderation"]["cause"] in caplog.text


def test_a_long_voice_note_is_held_with_the_cause(start_app):
    upload = User(start_app(MAX_VIDEO_SECONDS="1")).upload(sample_voice_note(1), "note.ogg")
    assert verdict(upload)[:2] == ("review", "unscannable")
    assert upload["moderation"]["cause"] == "it lasts 3 seconds, and the limit is 1"


def test_a_voice_note_that_nobody_can_hear_is_held(start_app):
    owner = User(start_app(SPEECH_ENDPOINT=None))
    assert verdict(owner.upload(sample_voice_note(1), "note.ogg")) == ("review", "unchecked_sound", ["sound"])


def test_a_voice_note_is_transcribed_and_judged_as_text(listening, transcriber):
    owner, moderator = User(listening), User(listening, roles=["moderator"])
    harmless = owner.upload(sample_voice_note(1), "note.ogg")
    assert verdict(harmless) == ("approved", None, [])
    assert (harmless["file"]["kind"], round(harmless["file"]["duration"])) == ("audio", 3)
    (request,) = transcriber.received
    assert request.headers["authorization"] == "Bearer a-key"
    assert (
        b'filename="sound.ogg"' in request.body
        and b"gpt-transcribe" in request.body
        and b"OggS" in request.body
    )

    transcriber.answer = {"text": card_phrase("hate", 4)}
    held = moderator.read(owner.upload(sample_voice_note(2), "note.ogg"))
    assert verdict(held) == ("review", "hate", [])
    assert held["review"]["views"] == [
        {"name": "speech", "url": None, "text": card_phrase("hate", 4), "marks": []}
    ]

    transcriber.answer = {"text": ""}
    assert verdict(owner.upload(sample_voice_note(3), "note.ogg")) == ("approved", None, [])


@pytest.mark.parametrize(("status", "answer"), [(503, {}), (200, {})], ids=["down", "incomplete"])
def test_a_failing_transcriber_only_delays_the_verdict(listening, transcriber, status, answer):
    owner, transcriber.status, transcriber.answer = User(listening), status, answer
    upload = owner.complete(owner.send(sample_voice_note(1), "note.ogg"))
    assert wait_for(lambda: (now := owner.read(upload))["delayed"] and now)["status"] == "processing"

    transcriber.status, transcriber.answer = 200, {"text": card_phrase("hate", 6)}
    assert owner.outcome(upload)["status"] == "rejected"


def test_sound_that_the_transcriber_refuses_is_never_approved(listening, transcriber):
    transcriber.status, transcriber.always_takes = 400, probes.SOUND
    assert verdict(User(listening).upload(phone_video(), "clip.mp4")) == (
        "review",
        "undecodable",
        ["sound", "picture_text"],
    )


def test_one_owner_s_videos_hold_up_neither_photos_nor_another_owner_s(app, owner, gate):
    stuck = gate(Checker, "check")
    first, second = (owner.complete(owner.send(still_video(seed), "clip.mp4")) for seed in (1, 2))
    stuck.wait_until_reached()

    assert owner.upload(photo())["status"] == "approved"
    assert User(app).upload(still_video(3), "clip.mp4")["status"] == "approved"
    assert [owner.read(each)["status"] for each in (first, second)] == ["processing"] * 2

    stuck.open()
    assert [owner.outcome(each)["status"] for each in (first, second)] == ["approved"] * 2


def test_a_dead_worker_s_video_goes_back_to_the_heavy_queue(start_app, backstage):
    app = start_app(disable=["moderate_heavy"])
    owner = User(app)
    upload = owner.complete(owner.send(still_video(1), "clip.mp4"))
    wait_for(lambda: backstage.take_messages(Queue.HEAVY))
    dead = Lease(wiring.services().uploads.store, backstage.record(upload))
    assert dead.acquire(claims.claim, dead.record.work.wake)

    backstage.let_pass(minutes=2)
    app.sweep()
    app.host.run("moderate_heavy", *backstage.take_messages(Queue.HEAVY))

    assert owner.read(upload)["status"] == "approved"


def test_a_large_archive_waits_for_room_on_the_disk_and_a_video_needs_none(
    app, owner, backstage, monkeypatch
):
    monkeypatch.setattr(pool, "LONGEST_WAIT_FOR_A_SLOT_SECONDS", 0.1)
    archive = zipped({"a.jpg": photo() + bytes(3 * MIB)}, method=0)
    with pool.sandbox().reserve_disk(DISK_BYTES, "someone", lambda: None, is_heavy=True):
        upload = owner.complete(owner.send(archive, "photos.zip"))
        wait_for(lambda: backstage.record(upload).work.setbacks)
        assert owner.upload(Pdf().page("Minutes").write())["status"] == "approved"
        assert User(app).upload(still_video(1), "clip.mp4")["status"] == "approved"
        assert owner.read(upload)["delayed"] is None
    assert owner.outcome(upload)["status"] == "approved"


def test_a_video_of_more_blocks_than_a_child_holds_is_served_as_if_it_had_been_on_disk(owner, backstage):
    grain = filmed([noise((640, 480))], f"{H264} -qp 1 -coder cavlc out.mp4")
    content = ffmpeg("-stream_loop 75 -i grain -c copy out.mp4", grain=grain)
    assert len(content) > 7 * BLOCK_BYTES
    file = owner.upload(content, "long.mp4")["file"]

    served = download(file["url"])
    assert served == examine(content).rendition.content
    assert (file["size"], file["sha256"]) == (len(served), hashlib.sha256(served).hexdigest())
    wait_for(lambda: len(backstage.blobs("originals")) == 1)


def test_a_video_that_the_sandbox_stops_is_held_with_the_limit_and_loses_its_position(
    owner, moderator, monkeypatch
):
    run = pool.Sandbox.run

    def with_no_time_to_decode(sandbox, job, *others, **named):
        is_decoding = job.extractor == media.FORMAT.extractor
        return run(sandbox, replace(job, longest_seconds=0) if is_decoding else job, *others, **named)

    monkeypatch.setattr(pool.Sandbox, "run", with_no_time_to_decode)
    upload = owner.upload(phone_video(), "clip.mp4")
    assert upload["moderation"]["cause"] == "decoding it passed the limit of 0 minutes"

    file = owner.outcome(moderator.decide(upload, "approve"))["file"]
    assert file["stripped"] and "location" not in str(tags_in(download(file["url"])))


def test_a_kind_that_is_not_allowed_is_rejected_unpaid_and_left_out_of_the_limits(start_app):
    owner = User(app := start_app(ALLOWED_KINDS="Image, audio"))
    assert body(owner.get("/limits"))["kinds"] == ["image", "audio"]
    for data in (still_video(1), b"Some text"):
        assert verdict(owner.upload(data))[:2] == ("rejected", "kind_not_allowed")
    assert app.emulator.counts().paid == 0
    assert owner.upload(photo())["status"] == "approved"


def test_a_working_copy_that_its_worker_leaves_is_removed(owner, backstage, monkeypatch):
    monkeypatch.setattr(StoredBlobs, "close", lambda _: None)
    upload = owner.upload(phone_video(), "clip.mp4")
    assert upload["status"] == "approved"
    wait_for(lambda: not any(name.endswith("/copy") for name in backstage.blobs("originals", upload)))
