"""What a picture shows meets the same checks as a text file, through the running app."""

import subprocess
import sys

import pytest

from devkit.cards import card_phrase
from devkit.clips import mp4_of
from shared.formats.sandbox.reading_pool import _Lane
from testkit import lettering
from testkit.builders import saved
from testkit.office_files import zipped
from tests.support.users import User, photo

pytestmark = pytest.mark.tables("memory")

ADVERT, ADDRESS = "Try our casino today", "https://casino.example/join"


def screenshot(*lines, format="PNG"):
    return saved(lettering.chat(lines, size=(720, 480)), format)


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"], upload["moderation"]["view"]


@pytest.fixture
def app(start_app):
    return start_app(READ_PICTURE_TEXT=None, BLOCKED_WORDS="casino, 13800138000")


def test_a_listed_word_holds_a_screenshot_a_scan_a_member_and_a_video(owner, moderator):
    held = owner.upload(screenshot("See you at six", ADVERT))
    assert verdict(held) == ("review", "word_list", "text in image")
    review = moderator.read(held)["review"]
    assert review["matches"] == ["casino"]
    assert [(view["name"], view["text"]) for view in review["views"]] == [
        ("text in image", f"See you at six\n{ADVERT}"),
        ("image", None),
    ]
    caption = lettering.captioned(lettering.landscape(size=(640, 360)), ADVERT)
    for content, view in [
        (screenshot(ADVERT, format="PDF"), "text in page 1"),
        (zipped({"offer.png": screenshot(ADVERT)}), "text in offer.png: image"),
        (mp4_of([caption] * 3), "text in frame"),
    ]:
        status, reason, found_in = verdict(owner.upload(content))
        assert (status, reason, found_in[: len(view)]) == ("review", "word_list", view)


def test_the_classifier_is_paid_for_language_and_the_lists_get_numbers_too(owner, emulator):
    harmless = owner.upload(photo())
    assert (harmless["status"], harmless["moderation"]["unchecked"]) == ("approved", [])
    assert verdict(owner.upload(screenshot("13800138000"))) == ("review", "word_list", "text in image")
    assert emulator.counts().paid == 2

    rejected = owner.upload(screenshot(card_phrase("hate", 6)))
    assert verdict(rejected) == ("rejected", "hate", "text in image")
    assert rejected["moderation"]["unchecked"] == []


def test_a_move_sees_what_was_read_with_no_further_call(owner, moderator, space, emulator):
    moderator.set_policy(space, words=["rhubarb"])
    upload, paid = owner.upload(screenshot("Fresh rhubarb for sale")), emulator.counts().paid
    assert upload["status"] == "approved"
    assert verdict(owner.share(upload, space=space)) == ("review", "space_policy", "text in image")
    assert emulator.counts().paid == paid


def test_qr_codes_are_read_and_can_be_held_even_with_reading_off(start_app, space):
    advert, menu = (saved(lettering.qr_code(text), "PNG") for text in (ADDRESS, "https://cafe.example"))
    app = start_app(BLOCKED_WORDS="casino")
    owner = User(app, spaces=[space])
    User(app, roles=["moderator"]).set_policy(space, hold_qr_codes=True)
    assert verdict(owner.upload(advert)) == ("review", "word_list", "QR code in image")
    approved = owner.upload(menu)
    assert (approved["status"], approved["moderation"]["unchecked"]) == ("approved", ["picture_text"])
    assert verdict(owner.share(approved, space=space)) == ("review", "space_policy", "QR code in image")

    owner = User(start_app(QR_CODES="review"))
    assert verdict(owner.upload(menu)) == ("review", "qr_code", "QR code in image")
    assert owner.upload(photo())["status"] == "approved"


def test_without_its_models_a_picture_gets_a_verdict_that_says_so(start_app, tmp_path):
    upload = User(start_app(READ_PICTURE_TEXT=None, PICTURE_TEXT_MODELS=tmp_path)).upload(screenshot(ADVERT))
    assert (upload["status"], upload["moderation"]["unchecked"]) == ("approved", ["picture_text"])
    assert "could not be loaded" in upload["moderation"]["cause"]


def test_the_apps_own_process_loads_no_model():
    program = (
        "import sys, function_app, shared.pipeline.services;"
        "print({'onnxruntime', 'cv2', 'rapidocr', 'zxingcpp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_photo_does_not_wait_for_the_screenshots_of_others(app, owner, gate, meanwhile):
    close_look = gate(_Lane, "read", when=lambda _, job, *rest: not job.is_quick, every_thread=True)
    waiting = meanwhile(User(app).upload, screenshot("See you at six"))
    close_look.wait_until_reached()
    assert owner.upload(photo())["moderation"]["unchecked"] == []
    close_look.open()
    assert waiting.result()["status"] == "approved"
