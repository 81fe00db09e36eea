"""Real models, behind `airlock dev --models`. Only `make test-models` collects this file.

The stack runs from the environment that has the `models` extra, whose Python is `AIRLOCK_MODELS_PYTHON`.
"""

import base64
import io
import os
import subprocess

import openai
import psutil
import pytest
from PIL import Image, ImageDraw

from testkit.programs import program
from tests.support import CHECKOUT
from tests.support.stack import airlock, run_dev
from tests.support.users import User, photo

AIRLOCK = [os.environ["AIRLOCK_MODELS_PYTHON"], "-m", "airlock_cli"]
CHEERFUL, GLOOMY = "What a lovely day, and what fine company. ", "This is dreadful, and I hate all of it. "


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    arguments = ["--models", "examples/models/demo.toml"]
    # The models' labels can then hold a file, but never reject it.
    settings = {"BLOCKED_WORDS": "morning", "REJECT_SEVERITY": "8"}
    with run_dev(
        tmp_path_factory.mktemp("dev"), *arguments, command=AIRLOCK, cwd=CHECKOUT, **settings
    ) as running:
        yield running
    assert not psutil.pid_exists(running.pids["models"])


@pytest.fixture
def client(dev):
    address = {"base_url": dev.settings["MODERATION_URL"], "api_key": dev.settings["MODERATION_KEY"]}
    # Strict, so that every answer is held to the client's own types.
    with openai.OpenAI(**address, max_retries=0, _strict_response_validation=True) as made:
        yield made


def traffic_light():
    image = Image.new("RGB", (448, 448), "skyblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((212, 360, 236, 448), "dimgrey")
    draw.rounded_rectangle((160, 30, 288, 370), 24, "black")
    for y, colour in ((95, "red"), (200, "orange"), (305, "limegreen")):
        draw.circle((224, y), 42, colour)
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()


def voice_note(words, folder):
    subprocess.run(
        [program("espeak-ng"), "-m", "-v", "en-us", "-s", "130", "-w", folder / "note.wav", words], check=True
    )
    return (folder / "note.wav").read_bytes()


def as_part(picture):
    url = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def why(upload):
    return upload["status"], upload["moderation"]["reason"], upload["moderation"]["view"]


def test_a_picture_with_a_mapped_label_is_held_and_the_others_pass(dev):
    user = User(dev)
    assert why(user.upload(traffic_light())) == ("review", "traffic", "image")
    assert [user.upload(photo(seed))["status"] for seed in range(3)] == ["approved"] * 3
    assert dev.emulator.calls() == []
    assert "emulated" not in dev.output()


def test_text_is_judged_past_the_model_s_own_length(dev):
    user = User(dev)
    assert user.upload((CHEERFUL * 60).encode())["status"] == "approved"
    assert why(user.upload((CHEERFUL * 60 + GLOOMY * 60).encode())) == ("review", "gloom", "passage 1")


def test_a_voice_note_that_says_a_listed_word_is_held(dev, tmp_path):
    user, moderator = User(dev), User(dev, roles=["moderator"])
    held, harmless = (
        user.upload(voice_note(words, tmp_path), "note.wav")
        for words in ("Good morning. Thank you very much.", "Thank you very much.")
    )
    assert why(held) == ("review", "word_list", "speech")
    assert moderator.read(held)["review"]["matches"] == ["morning"]
    assert harmless["status"] == "approved"


def test_openai_s_client_can_moderate(client):
    texts = client.moderations.create(input=[CHEERFUL, GLOOMY]).results
    assert [result.flagged for result in texts] == [False, True]
    assert len(client.moderations.create(input="").results) == 1

    (both,) = client.moderations.create(
        input=[{"type": "text", "text": CHEERFUL}, as_part(traffic_light())]
    ).results
    applied = both.category_applied_input_types
    assert (both.categories.traffic, both.categories.gloom) == (True, False)
    assert (applied.traffic, applied.gloom, applied.violence) == (["image"], ["text"], [])


def test_openai_s_client_can_transcribe_more_than_half_a_minute(client, tmp_path):
    file = ("note.wav", voice_note('Good morning. <break time="32s"/> Thank you very much.', tmp_path))
    heard = client.audio.transcriptions.create(model="whisper-1", file=file).text.lower()
    assert "good morning" in heard and "thank you very much" in heard


def test_bad_requests_get_errors_that_the_client_understands(dev, client):
    linked = {"type": "image_url", "image_url": {"url": f"{dev.web_url}/logo.svg"}}
    for given, message in (
        ([linked], "fetches nothing"),
        ([as_part(b"?")], "whole JPEG"),
        ([], "at least 1"),
    ):
        with pytest.raises(openai.BadRequestError, match=message):
            client.moderations.create(input=given)
    for content in (b"", b"not sound", traffic_light()):
        with pytest.raises(openai.BadRequestError, match="must have sound"):
            client.audio.transcriptions.create(model="whisper-1", file=("note.wav", content))
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="another").moderations.create(input="Hello")


def test_a_label_that_the_model_lacks_stops_the_start(tmp_path):
    choice = (CHECKOUT / "examples/models/demo.toml").read_text().replace("uniform", "uniforms")
    (tmp_path / "models.toml").write_text(choice)
    done = airlock("models", tmp_path / "models.toml", command=AIRLOCK, cwd=CHECKOUT)
    assert done.returncode == 1
    assert "'military uniforms'. Its nearest are ['military uniform'," in done.stderr.splitlines()[-1]
