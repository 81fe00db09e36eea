"""A listed word in a file's name or its text holds the file, however the word is disguised."""

import json
import subprocess
import sys
import unicodedata

import pytest

from devkit.clips import sample_voice_note
from shared.checks.matching import matcher
from shared.checks.model import KnownFile
from shared.checks.words import WordsCheck
from shared.formats.text import PASSAGE_LENGTH, PASSAGE_OVERLAP, passages
from shared.uploads.evidence import Extracts
from testkit.words import words_in
from tests.support import CHECKOUT
from tests.support.receiver import Receiver
from tests.support.users import User, body, photo

pytestmark = pytest.mark.tables("memory")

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
    "traditional forms": ("代开发票", "可以代開發票嗎"),
    "a word listed in traditional forms": ("代開發票", "代开发票"),
    "Taiwan's forms": ("什么里面", "什麼裡面"),
    "dots between ideographs": ("加微信", "请加.微.信吧"),
    "one dot between ideographs": ("微信", "加微.信"),
    "emoji between ideographs": ("加微信", "加❤\ufe0f微👨\u200d👩\u200d👧👍🏽信"),
    "a stop after every ideograph": ("加微信", "请加。。微，信吧"),
    "spaces between letters": ("casino", "at a c a s i n o now"),
    "mixed separators between letters": ("casino", "C.A*S - I_N🎰O"),
    "commas between letters": ("casino", "c, a, s, i, n, o"),
    "a phrase that is spelled out": ("plum pie", "p l u m  p i e"),
    "Korean that is spelled out": ("카지노", "카 지.노"),
    "a Cyrillic letter": ("casino", "c\u0430sino"),
    "Cyrillic letters with spaces": ("casino", "\u0441 \u0430 s \u0456 n \u043e"),
    "Greek and Cyrillic capitals": ("casino", "\u0421\u0391S\u0406\u039d\u039f"),
    "a Latin letter in a Russian word": ("казино", "к" + "a" + "зин" + "o"),
    "Russian in any case": ("кот", "КоТ"),
    "small capitals": ("casino", "ᴄᴀꜱɪɴᴏ"),
    "letters among emoji": ("casino", "🅲🅰🆂🅸🅽🅾"),
    "struck through": ("casino", "\u0336".join("casino ")),
    "before a trade mark sign": ("casino", "Casino™"),
    "a word with signs": ("c++", "I like C++."),
    "an address": ("t.me", "https://T.ME/group"),
    "an emoji": ("🍆", "nice🍆🍆"),
    "half of a surrogate pair": ("casino", "\ud800casino"),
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
    "the end of a word": ("ass", "class, bass and assets"),
    "two words": ("casino", "casi no lo veo"),
    "one word": ("the rapist", "therapist"),
    "a contraction": ("hell", "he'll"),
    "either side of a sentence's end": ("大黄", "房子很大。黄色的！很大！黄色, 很大. 黄色，很大，黄色"),
    "a long word over a sentence's end": ("加微信", "请参加。微信上说"),
    "a phrase over a sentence's end": ("plum pie", "Have a plum. Pie is next"),
    "initials": ("us", "the U.S."),
    "columns of letters": ("ass", "a,s,s"),
    "columns of digits": ("12345", "1,2,3,4,5 and 1 2 3 4 5"),
    "a Russian word that only sounds or folds alike": ("pot", "рот пот"),
    "a Turkish dotless letter": ("sik", "sık"),
    "a word without its signs": ("c++", "vitamin c + zinc"),
    "an address over a sentence's end": ("t.me", "I can't. Me neither"),
    "a word that is only separators": ("-", "a - b"),
}


def found_in(text, words, view="passage 1"):
    file = KnownFile("", [], Extracts(passages=[(view, text)]))
    return [finding.match for finding in WordsCheck(words).match(file)]


@pytest.mark.parametrize(("word", "text"), FOUND.values(), ids=FOUND)
def test_a_word_is_found(word, text):
    assert found_in(text, ["other", word]) == [word]


@pytest.mark.parametrize(("word", "text"), NOT_FOUND.values(), ids=NOT_FOUND)
def test_a_part_of_another_word_is_not(word, text):
    assert found_in(text, [word]) == []


@pytest.mark.parametrize(("word", "text"), [("casino", "the cas ino"), ("plum pie", "a PLUMPIE")])
def test_a_picture_s_text_may_have_a_space_too_many_or_too_few(word, text):
    assert (found_in(text, [word], "text in image"), found_in(text, [word])) == ([word], [])


def test_a_picture_s_text_makes_no_word_from_parts_of_others():
    assert found_in("the pen is a specialist", ["penis", "cialis"], "text in image") == []


def test_words_that_overlap_or_contain_each_other_are_all_found():
    words = ["加微", "微信", "加微信", "plum", "plum pie", "pie"]
    assert sorted(found_in("加微信 plum pie", words)) == sorted(words)


def test_a_word_is_found_and_none_is_made_wherever_a_long_text_is_cut(monkeypatch):
    monkeypatch.setattr(matcher, "BLOCK_LENGTH", 40)
    monkeypatch.setattr(matcher, "BLOCK_OVERLAP", 20)
    monkeypatch.setattr(matcher, "WINDOW_LENGTH", 16)
    check = WordsCheck(["ass", "casino", "加微信"])
    for length in range(70):
        text = "x" * length + " class assets c a s i n o" + " " * 70 + "加.微.信"
        assert words_in(check, text) == ["casino", "加微信"]
        assert [text[start:end] for start, end in check.spans_in("", text)] == ["c a s i n o", "加.微.信"]


def test_no_word_is_made_where_a_text_is_split_into_passages():
    text = "x" * (PASSAGE_LENGTH - PASSAGE_OVERLAP - 3) + " class "
    text = text.ljust(PASSAGE_LENGTH - 4, "y") + " assets and rhubarb"
    file = KnownFile("", [], Extracts(passages=[(view.label, view.content) for view in passages(text)]))
    assert [text[:4] + text[-4:] for _, text in file.extracts.passages] == ["xxxx ass", "ass barb"]
    assert [finding.match for finding in WordsCheck(["ass", "rhubarb"]).match(file)] == ["rhubarb"]


def test_words_that_end_one_another_cost_no_more_matches_than_the_text_has_characters():
    words, text = ["啊" * length for length in range(1, 101)] + ["rhubarb"], "啊" * 300_000 + "rhubarb"
    found = list(matcher.Search(matcher.Matcher(words)).matches_in(text))
    assert {word for matches in found for word in matches.words()} == set(words)
    assert sum(len(matches.found) for matches in found) < len(text)


def test_the_marks_cover_the_word_as_it_was_written():
    text = "🎰 Straße ﬁne café: c\u0430\u200dsino, 代.開.發票, plum pie"
    spans = WordsCheck(["casino", "代开发票", "plum", "plum pie", "strasse", "café"]).spans_in("", text)
    marked = ["Straße", "café", "c\u0430\u200dsino", "代.開.發票", "plum pie"]
    assert [text[start:end] for start, end in spans] == marked


def test_no_library_is_loaded_while_no_list_has_words():
    script = (
        "import sys, shared.api.app; from shared.checks.words import WordsCheck;"
        "from testkit.words import words_in; assert words_in(WordsCheck([]), '代開') == [];"
        "print({'numpy', 'opencc', 'ahocorasick_rs', 'confusable_homoglyphs'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT, text=True) == "set()\n"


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
    assert why(owner.upload(sample_voice_note(1), "note.ogg")) == ("review", "word_list", "speech")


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
