"""What is said meets the same checks as a text file, and no piece of sound is paid for twice."""

import base64
from types import SimpleNamespace

import pytest

from devkit.cards import card_phrase
from devkit.clips import sample_voice_note
from devkit.sounds import sound_saying
from shared.errors import Interrupted, Throttled
from shared.formats.model import View
from shared.prices import Prices
from shared.readers.model import Material
from shared.readers.transcription import Transcriber
from shared.readers.transcripts import Transcripts
from tests.formats.recordings import H264, ffmpeg
from tests.memory.gateways import MemoryGateways
from tests.support.users import User, body
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def verdict(upload):
    return upload["status"], *(upload["moderation"][field] for field in ("reason", "view", "unchecked"))


def heard(emulator):
    return [call.status for call in emulator.calls() if call.kind == "speech"]


def with_picture(sound, source, folder):
    (folder / "in.wav").write_bytes(sound)
    return ffmpeg(f"-f lavfi -i {source} -i {folder / 'in.wav'} {H264} -c:a aac out.mp4")


STILL, MOVING = "color=teal:s=160x120:r=1:d=1", "testsrc=s=160x120:r=2:d=2,negate=enable='gte(t,1)'"


def test_a_voice_note_and_a_video_are_heard_and_music_is_no_speech(start_app, emulator, tmp_path):
    owner = User(start_app(BLOCKED_WORDS="代开发票"))
    assert verdict(owner.upload(sound_saying("可以代開發票"))) == ("review", "word_list", "speech", [])
    video = with_picture(sound_saying(card_phrase("hate", 6)), MOVING, tmp_path)
    assert verdict(owner.upload(video))[:3] == ("rejected", "hate", "speech")
    assert verdict(owner.upload(sample_voice_note(1))) == ("approved", None, None, [])
    assert heard(emulator) == [200, 200, 422]


def test_the_same_sound_is_paid_for_once_and_an_erasure_leaves_no_readable_word(
    app, owner, member, admin, emulator, backstage
):
    note = sound_saying("My private words")
    assert [user.upload(note)["status"] for user in (owner, member)] == ["approved"] * 2
    assert heard(emulator) == [200]

    for user in (owner, member):
        erasure = f"/erasures/{body(admin.post('/erasures', {'owner': user.sub}), 202)['id']}"
        wait_for(lambda: body(admin.get(erasure))["status"] == "completed")  # noqa: B023
    [row] = [row for key, row in backstage.rows().items() if key.startswith("transcript.")]
    content = row["json00"].partition('"content":"')[2].partition('"')[0]
    assert b"private" not in base64.b64decode(content) and "private words" not in str(backstage.rows())

    backstage.let_pass(days=8)
    app.sweep()
    assert not [key for key in backstage.rows() if "transcript" in key]


def test_unheard_sound_is_held_and_a_still_picture_does_not_make_a_voice_note_a_video(start_app, tmp_path):
    still, moving = (with_picture(sound_saying("Hi"), source, tmp_path) for source in (STILL, MOVING))
    held = ("review", "unchecked_sound")
    assert verdict(User(start_app(SPEECH_ENDPOINT=None)).upload(moving))[:2] == held

    owner = User(start_app(SPEECH_ENDPOINT=None, UNCHECKED_SOUND="approve"))
    assert [verdict(owner.upload(each))[:2] for each in (moving, still)] == [("approved", None), held]


def test_a_throttled_recording_keeps_its_finished_pieces_and_progress_restarts_the_back_off():
    memory, counted = MemoryGateways(), []
    pieces = [View("sound", f"<piece {number}>".encode()) for number in range(3)]
    meter = SimpleNamespace(prices=Prices(), pay=lambda calls, make: (make(), counted.append(calls))[0])
    material = Material(pieces, [], "owner", lambda: None, meter)

    def read_on_a_new_instance(allowed):
        for number, piece in enumerate(pieces):
            throttled = Throttled("Speech", "status 429", retry_after=20)
            memory.transcription.script(piece.content, f"Part {number}." if number < allowed else throttled)
        return Transcriber(memory.transcription, Transcripts(memory.records, memory.clock)).read(material)

    for allowed, failure in ((0, Throttled), (1, Interrupted), (1, Throttled), (2, Interrupted)):
        with pytest.raises(failure) as raised:
            read_on_a_new_instance(allowed)
        assert raised.value.retry_after == 20
    assert read_on_a_new_instance(3).passages == [View("speech", "Part 0.\nPart 1.\nPart 2.")]
    assert (memory.transcription.paid_calls, len(counted)) == ([piece.content for piece in pieces], 3)

    memory.transcription.configuration = "another model"
    read_on_a_new_instance(3)
    assert len(counted) == 6
