"""What long texts and files that must wait cost, through the running app."""

import pytest

from devkit.cards import card_phrase
from testkit.office_files import zipped
from testkit.tables import prose, readings
from tests.support.users import User, photo

pytestmark = pytest.mark.tables("memory")

PROGRAM = b"\x7fELF\x02\x01\x01" + bytes(range(256)) * 4


def verdict(upload):
    return upload["status"], upload["moderation"]["reason"]


@pytest.mark.parametrize("size", [200_000, 4_500_000], ids=["stored", "decoded again"])
def test_a_long_table_costs_one_call_and_a_later_list_still_finds_its_last_number(
    owner, moderator, space, emulator, size
):
    upload = owner.upload(f"{readings(size)}13800138000\n".encode(), "readings.csv")
    assert (verdict(upload), upload["file"]["stripped"]) == (("approved", None), True)
    moderator.set_policy(space, words=["13800138000"])

    moved = owner.share(upload, space=space)
    assert moved["status"] == ("review" if size < 1_000_000 else "processing")
    held = owner.outcome(moved)
    assert (*verdict(held), held["moderation"]["view"]) == ("review", "space_policy", "whole text")
    assert emulator.counts().paid == 1


def test_a_sentence_in_the_last_row_rejects_a_table(owner):
    table = f"{readings(200_000)}9,{card_phrase('hate', 6)}\n"
    assert verdict(owner.upload(table.encode(), "readings.csv")) == ("rejected", "hate")


def test_a_text_with_too_much_language_is_held_after_five_calls(owner, emulator):
    upload = owner.upload(prose(1_100_000).encode(), "novel.txt")
    assert (verdict(upload), emulator.counts().paid) == (("review", "partly_checked"), 5)
    assert "limit of 100 views" in upload["moderation"]["cause"]


def test_an_archive_with_a_program_is_checked_in_full_only_where_it_can_be_approved(
    start_app, emulator, space
):
    archive = zipped({"setup": PROGRAM} | {f"{seed}.jpg": photo(seed) for seed in range(9)})
    owner = User(start_app(), spaces=[space])
    held = owner.upload(archive, "game.zip")
    assert (verdict(held), emulator.counts().paid) == (("review", "unscannable"), 5)
    assert held["moderation"]["cause"].startswith("setup")

    owner = User(start_app(UNSCANNABLE="approve"), owner.sub, spaces=[space])
    assert verdict(owner.share(held, space=space)) == ("review", "partly_checked")
    assert (owner.upload(archive, "game.zip")["status"], emulator.counts().paid) == ("approved", 10)
