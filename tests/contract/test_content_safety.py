"""What the app relies on in Content Safety, through the app's own gateway.

Each test runs against the emulator. With CONTENT_SAFETY_ENDPOINT and CONTENT_SAFETY_KEY in the environment,
it also runs against that service, which is sent only harmless pictures and text.
"""

import os

import pytest
from PIL import Image
from pydantic import SecretStr

from devkit.cards import card_phrase, sample_photo
from shared.errors import InputRefused, Throttled, Unavailable
from shared.formats.text import PASSAGE_LENGTH, PASSAGE_OVERLAP
from shared.gateways.content_safety import ContentSafety
from shared.settings import HARM_CATEGORIES, Settings
from testkit.builders import saved
from tests.support.stack import EMULATOR_KEY
from tests.support.waiting import wait_for

# Read now, since the fixtures that start the app clear these.
REAL = [os.environ.get(name, "").strip() for name in ("CONTENT_SAFETY_ENDPOINT", "CONTENT_SAFETY_KEY")]
CLEAN = dict.fromkeys(HARM_CATEGORIES, 0)
SENTENCE = "The roses by the shed need water. "


def gateway(endpoint, key):
    return ContentSafety(endpoint, Settings.model_construct(content_safety_key=SecretStr(key)))


@pytest.fixture(params=["emulator", "real"] if all(REAL) else ["emulator"])
def service(request):
    """The service's address and key."""
    return REAL if request.param == "real" else [request.getfixturevalue("emulator").url, EMULATOR_KEY]


@pytest.fixture
def severities(service):
    client = gateway(*service)

    def ask(content):
        try:
            return client.score(content).severities
        except Throttled:  # The free tier takes five calls a second.
            return None

    return lambda content: wait_for(lambda: ask(content), "the rate limit to pass", interval=1)


def blank(width, height):
    return saved(Image.new("L", (width, height), 128), "JPEG")


def test_a_harmless_photo_and_passage_get_all_four_categories(severities):
    assert severities(sample_photo(1, (320, 240))) == severities(SENTENCE) == CLEAN


@pytest.mark.parametrize("size", [(50, 50), (50, 2048), (2048, 2048)], ids=str)
def test_it_takes_the_smallest_and_the_largest_view(severities, size):
    assert severities(blank(*size)) == CLEAN


@pytest.mark.parametrize("text", [SENTENCE, "花に水をやる。", "🌹"], ids=["English", "Japanese", "emoji"])
def test_it_takes_the_longest_passage(severities, text):
    assert severities((text * PASSAGE_LENGTH)[:PASSAGE_LENGTH]) == CLEAN


@pytest.mark.parametrize("content", [blank(49, 50), b"No picture"], ids=["too small", "no picture"])
def test_what_it_cannot_judge_is_a_refusal_and_no_outage(severities, content):
    with pytest.raises(InputRefused):
        severities(content)


def test_a_wrong_key_is_an_outage_and_no_refusal(service):
    with pytest.raises(Unavailable, match="status 401"):
        gateway(service[0], "0" * 32).score(SENTENCE)


def test_a_passage_fits_even_if_the_limit_counts_utf_16_units_and_no_phrase_is_cut(emulator):
    phrase = f" {card_phrase('hate', 4)} "
    for start in (0, (PASSAGE_LENGTH - PASSAGE_OVERLAP) // 2 - 5, PASSAGE_LENGTH // 2 - 5, 9_900):
        passage = ("🌹" * start + phrase).ljust(PASSAGE_LENGTH, "🌹")
        assert gateway(emulator.url, EMULATOR_KEY).score(passage).severities == CLEAN | {"hate": 4}
    assert max(len(call.text.encode("utf-16-le")) // 2 for call in emulator.calls()) <= PASSAGE_LENGTH
