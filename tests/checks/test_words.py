"""`BLOCKED_WORDS` holds a file for a listed word in its name or its text."""

import json
import unicodedata

import pytest

from devkit.clips import sample_voice_note
from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.uploads.evidence import Extracts
from tests.support.receiver import Receiver
from tests.support.users import User, body, photo

FOUND = {
    "another case": ("rhubarb", "Fresh RHUBARB, today."),
    "full width": ("rhubarb", "ｒｈｕｂａｒｂ"),
    "a word listed in full width": ("ＲＨＵＢＡＲＢ", "rhubarb"),
    "styled letters": ("rhubarb", "𝐫𝐡𝐮𝐛𝐚𝐫𝐛"),
    "an invisible character": ("rhubarb", "rhu\u200dbarb"),
    "after an emoji": ("rhubarb", "❤\ufe0frhubarb"),
    "before a number": ("rhubarb", "rhubarb2"),
    "after a longer word": ("rhubarb", "rhubarbs and rhubarb"),
    "a phrase over two lines": ("rhubarb pie", "rhubarb\npie"),
    "a phrase with a hyphen": ("rhubarb pie", "rhubarb-pie"),
    "a curly apostrophe": ("cook's", "the cook’s pie"),
    "German capitals": ("soße", "SOSSE"),
    "Greek capitals": ("κακός", "ΚΑΚΌΣ"),
    "a Turkish dotted capital": ("incir", "İNCİR"),
    "a Turkish dotless capital": ("ılık", "ILIK"),
    "Chinese": ("大黄", "我喜欢大黄派"),
    "Chinese over two lines": ("大黄", "我喜欢大\n黄派"),
    "Latin within Chinese": ("rhubarb", "我喜欢rhubarb派"),
    "half-width kana": ("ルバーブ", "このﾙﾊﾞｰﾌﾞは"),
    "Korean with a particle": ("대황", "대황은 맛있다"),
    "Thai": ("ทุเรียน", "ฉันชอบทุเรียนมาก"),
    "a number": ("88", "room 88."),
}
NOT_FOUND = {
    "inside a word": ("barb", "rhubarb and barbecue"),
    "inside a Russian word": ("кот", "который"),
    "before a Hindi vowel sign": ("कम", "कमी"),
    "another accent": ("pate", "pâte and paté"),
    "a voiced kana": ("たか", "たが"),
    "the start of a Korean syllable": ("바", "발"),
    "two Korean words": ("대황", "대 황"),
    "inside a number": ("88", "IMG_1988"),
}


def found_in(text, words):
    file = KnownFile("", [], Extracts(passages=[("passage 1", text)]))
    return [finding.match for finding in WordsCheck(words).match(file)]


@pytest.mark.parametrize(("word", "text"), FOUND.values(), ids=FOUND)
def test_a_word_is_found(word, text):
    assert found_in(text, ["other", word]) == [word]


@pytest.mark.parametrize(("word", "text"), NOT_FOUND.values(), ids=NOT_FOUND)
def test_a_part_of_another_word_is_not(word, text):
    assert found_in(text, [word]) == []


@pytest.fixture(scope="module")
def app(start_shared_app):
    with Receiver({"text": " Have some Plum pie."}) as transcriber:
        words = " Rhubarb ,, plum pie，大黄、대황,\ncafé,"
        yield start_shared_app(BLOCKED_WORDS=words, TRANSCRIPTION_URL=transcriber.url)


def why(upload):
    return upload["status"], upload["moderation"]["reason"], upload["moderation"]["view"]


@pytest.mark.parametrize(
    "name",
    [
        "my_RHUBARB_2.jpg",
        "plum-pie.jpg",
        "我的大黄.jpg",
        unicodedata.normalize("NFD", "대황은.jpg"),
        "CAFÉ.jpg",
    ],
)
def test_a_name_holds_the_file(owner, name):
    assert why(owner.upload(photo(), name)) == ("review", "word_list", "name")


def test_the_name_of_a_file_that_cannot_be_decoded_is_judged_too(owner):
    assert why(owner.upload(b"\0\1\2", "rhubarb.bin")) == ("review", "word_list", "name")


def test_a_word_in_a_transcript_holds_a_voice_note(owner):
    assert why(owner.upload(sample_voice_note(1), "note.ogg")) == ("review", "word_list", "transcript 1")


def test_a_held_name_does_not_follow_the_bytes(owner):
    assert owner.upload(photo(1), "rhubarb.jpg")["status"] == "review"
    assert owner.upload(photo(1), "rhubarbs.jpg")["status"] == "approved"


def test_only_a_moderator_is_told_which_word_matched(owner, moderator, listen):
    events = listen(owner)
    held = owner.upload(("Filler. " * 1500 + "Some ＲＨＵＢＡＲＢ.").encode("utf-16"), "notes.txt")

    assert why(held) == ("review", "word_list", "passage 2")
    assert moderator.read(held)["review"]["matches"] == ["Rhubarb"]
    told = [held, owner.read(held), body(owner.get("/uploads")), events.hears(held, status="review")]
    told.append(owner.get(f"/uploads/{held['id']}/history").text)
    assert "rhubarb" not in json.dumps(told).lower()


def test_an_approval_covers_only_the_words_that_the_moderator_saw(owner, moderator):
    moderator.decide(owner.upload(photo(2), "rhubarb.jpg"), "approve")

    assert owner.upload(photo(2), "more rhubarb.jpg")["moderation"]["reason"] == "approved_before"
    assert why(owner.upload(photo(2), "plum pie.jpg")) == ("review", "word_list", "name")


def test_the_classifier_still_rejects_what_a_word_would_only_hold(app):
    rejected = User(app).upload(b"rhubarb airlock test card hate 6", "notes.txt")
    assert why(rejected) == ("rejected", "hate", "passage 1")


def test_a_rejection_keeps_the_reason_that_held_the_file(owner, moderator):
    held, approved = owner.upload(photo(3), "rhubarb.jpg"), owner.upload(photo(4))
    for upload in (held, approved):
        moderator.decide(upload, "reject")

    assert why(owner.read(held)) == ("rejected", "word_list", "name")
    assert why(owner.read(approved)) == ("rejected", "other", None)
