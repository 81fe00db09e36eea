"""A restore shares nothing again that was restricted after its backup, whichever way the list was made."""

import logging
from unittest.mock import patch

import pytest

from airlock_cli.backup import restoring
from airlock_cli.backup.backing_up import back_up
from airlock_cli.backup.folder import Folder
from airlock_cli.backup.removal_list import RemovalList
from airlock_cli.backup.removals import removed_since
from devkit.errors import CommandError
from shared.errors import Unavailable
from shared.records.record import Record
from shared.review import decisions, takedowns
from tests.admin.test_holds import HOLD, contents, kept
from tests.backup.memory_account import MemoryAccount, queried
from tests.simulation.model.people import (
    ADMIN,
    ANN,
    BOB,
    CHESS_LEADER,
    HIKING_LEADER,
    MODERATOR,
    PRIVATE,
    PUBLIC,
    STRANGER,
    Place,
)
from tests.support.in_memory import HIKING, SAMPLE

CHESS, PUBLIC_IN_HIKING = Place("space", "chess"), Place("public", "hiking")
FROM_ROW = vars(Record)["from_row"]
LIST = "/blocklist/" + "ab" * 32


class Site:
    """Backs the forum up, and later loses its storage and restores it."""

    def __init__(self, forum, path, caplog, source):
        self.forum, self._caplog, self._source = forum, caplog, source
        self._folder, self.file = Folder(path / "backup"), path / "removed.csv"
        self.account = MemoryAccount(forum.memory)

    def back_up(self):
        self.forum.run_all_background_work()
        assert not back_up(self.account, self._folder).missing
        logging.disable(logging.NOTSET)
        self._caplog.set_level("INFO", "airlock")

    def lose_everything(self):
        with self._folder.read() as catalog:
            lines = removed_since(catalog, self.account, allow_loss=True).lines()
        text = queried(self._caplog.messages) if self._source == "log" else "\n".join(lines)
        assert not any(name in text for name in ("user-", "hiking", "chess", "moderator", "admin", "Case"))
        self.file.write_text(text, "utf-8")
        self.forum.restart()
        memory = self.forum.memory
        for table in (memory.records, memory.pacing):
            table.__init__(table._name, memory.calls, memory.clock)
        memory.blobs.committed.clear()
        for messages in memory.queues.messages.values():
            messages.clear()

    def write_back(self):
        with self._folder.read() as catalog:
            return restoring.restore(self.account, self._folder, catalog, RemovalList.read(self.file))

    def restore(self):
        self.lose_everything()
        return self.write_back().amendments

    def is_public(self, upload):
        return self.forum.request(STRANGER, "GET", f"/uploads/{upload['id']}").status == 200

    def is_gone(self, upload):
        return self.forum.request(MODERATOR, "GET", f"/uploads/{upload['id']}").status == 404

    def served(self, upload):
        return self.forum.memory.signer.get(self.forum.latest(upload)["file"]["url"]).content


@pytest.fixture(params=["tables", "log"])
def site(request, forum, tmp_path, caplog):
    # The simulation's shortcut shares one record between all readers of an ETag, and a restore reuses ETags.
    with patch.object(Record, "from_row", FROM_ROW):
        yield Site(forum, tmp_path, caplog, request.param)


only_once = pytest.mark.parametrize("site", ["tables"], indirect=True)


def test_a_file_comes_back_whole_to_those_who_had_it_both_then_and_later(forum, site):
    stories = [
        (PUBLIC, [PRIVATE], PRIVATE),
        (PUBLIC_IN_HIKING, [HIKING], HIKING),
        (HIKING, [Place("private", "hiking")], Place("private", "hiking")),
        (HIKING, [CHESS], PRIVATE),
        (PUBLIC, [HIKING], PRIVATE),
        (PUBLIC_IN_HIKING, [Place("public", "chess")], PUBLIC),
        (PRIVATE, [PUBLIC], PRIVATE),
        (HIKING, [PRIVATE, HIKING], HIKING),
    ]
    uploads = [forum.upload(ANN, "beach", first) for first, _, _ in stories]
    unjudged = forum.send(ANN, "recipe", PUBLIC)
    forum.ask(ANN, "POST", f"/uploads/{unjudged['id']}/complete")
    site.back_up()
    forum.move(ANN, unjudged, PRIVATE)
    for upload, (_, moves, _) in zip(uploads, stories, strict=True):
        for place in moves:
            forum.move(ANN, upload, place)

    assert site.restore() == {"narrowed": 7}

    assert [Place.of(forum.latest(each)) for each in uploads] == [last for _, _, last in stories]
    assert {site.served(each) for each in uploads} == {SAMPLE["stripped beach"].content}
    listed = forum.ask(BOB, "GET", "/uploads?space=hiking")["items"]
    assert {each["id"] for each in listed} == {uploads[1]["id"], uploads[-1]["id"]}
    forum.settle()
    assert forum.status_of(unjudged) == ["approved"] and not site.is_public(unjudged)


def test_a_document_and_its_files_stay_private(forum, site):
    [link] = forum.put_document(ANN, ["beach"], PUBLIC)["links"]
    forum.settle()
    site.back_up()
    forum.put_document(ANN, ["beach"], PRIVATE)
    forum.settle()

    site.restore()
    forum.settle()

    assert forum.ask(ANN, "GET", "/documents/post")["visibility"] == "private"
    assert site.served(file := {"id": link["upload_id"]}) and not site.is_public(file)


def test_what_reports_a_rescan_or_a_policy_held_is_not_shown_again(forum, site):
    reported, worded = forum.upload(ANN, "beach", PUBLIC), forum.upload(ANN, "recipe", PUBLIC)
    in_space, released = forum.upload(ANN, "boxing", HIKING), forum.upload(ANN, "poster", PUBLIC)
    forum.ask(CHESS_LEADER, "PUT", "/policy?space=chess", {"hold_all": True})
    taken_home = forum.upload(ANN, "menu", CHESS)
    site.back_up()
    for reporter in (BOB, STRANGER, CHESS_LEADER, HIKING_LEADER):
        for upload in (reported, released):
            if site.is_public(upload):
                forum.report(reporter, upload)
    forum.decide(released, "approve")
    forum.move(ANN, taken_home, PRIVATE)
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})
    forum.ask(HIKING_LEADER, "PUT", "/policy?space=hiking", {"hold_all": True})
    forum.run_job(MODERATOR, "POST", "/rescans", {})
    paid = forum.paid_calls

    assert site.restore() == {"held": 2, "narrowed": 2}

    assert not (site.is_public(reported) or site.is_public(worded)) and site.is_public(released)
    forum.settle()
    forum.run_job(MODERATOR, "POST", "/rescans", {})
    forum.move(ANN, reported, HIKING)
    cases = forum.ask(MODERATOR, "GET", "/reviews")
    assert {each["id"]: each["moderation"]["reason"] for each in cases["items"]} == {
        reported["id"]: "reported",
        worded["id"]: "word_list",
    }
    assert cases["total"] == 2 and forum.paid_calls == paid
    for upload in (in_space, taken_home):
        assert forum.latest(upload)["visibility"] == "private" and site.served(upload)
    assert forum.decide(worded, "approve")["status"] == "approved"


def test_a_takedown_that_was_cut_short_still_reaches_its_files(forum, site, monkeypatch):
    rejected, spam = forum.upload(ANN, "beach", PUBLIC), forum.upload(BOB, "recipe", PUBLIC)
    copy, copy_of_spam = forum.forward(HIKING_LEADER, rejected, PUBLIC), forum.forward(ANN, spam, PUBLIC)
    innocent, forgiven = forum.upload(ANN, "boxing", PUBLIC), forum.upload(CHESS_LEADER, "menu", PUBLIC)
    site.back_up()
    mistake = forum.run_job(MODERATOR, "POST", "/takedowns", {"owner": CHESS_LEADER.id, "reason": "spam"})
    forum.run_job(MODERATOR, "DELETE", f"/takedowns/{mistake['id']}")
    monkeypatch.setattr(decisions, "SECONDS_FOR_THE_JOB", 0)
    monkeypatch.setattr(takedowns, "SECONDS_IN_THE_REQUEST", 0)
    forum.decide(rejected, "reject")
    forum.ask(MODERATOR, "POST", "/takedowns", {"owner": BOB.id, "reason": "spam"})

    site.restore()

    assert site.is_gone(rejected) and site.is_gone(copy)
    assert not (site.is_public(spam) or site.is_public(copy_of_spam))
    forum.settle()
    assert forum.status_of(spam, copy_of_spam, innocent, forgiven) == ["review"] * 2 + ["approved"] * 2


def test_blocks_lists_of_hashes_and_rejected_bytes_are_carried_over(forum, site):
    blocked, edited = forum.upload(ANN, "beach", PUBLIC), forum.upload(BOB, "resaved", PUBLIC)
    listed, rejected = forum.upload(BOB, "recipe", PUBLIC), forum.upload(ANN, "boxing")
    rejected_in_space = forum.upload(ANN, "menu", HIKING)
    forum.decide(rejected, "approve")
    site.back_up()
    forum.decide(rejected, "reject")
    forum.decide(rejected_in_space, "reject", HIKING_LEADER)
    forum.decide(forum.upload(ANN, "poster"), "reject", block=True)
    forum.ask(MODERATOR, "DELETE", f"/blocklist/{SAMPLE['poster'].sha256}")
    forum.decide(blocked, "reject", block=True)
    hashes = sorted([SAMPLE["recipe"].sha256, *(f"{number:064x}" for number in range(450))])
    forum.ask(MODERATOR, "POST", f"{LIST}/hashes", {"kind": "sha256", "hashes": hashes})

    assert site.restore()["block"] == 2

    assert site.is_gone(blocked) and not site.is_public(listed)
    forum.settle()
    assert forum.status_of(listed, edited) == ["rejected", "review"]
    assert forum.ask(MODERATOR, "GET", f"{LIST}/hashes?kind=sha256")["hashes"] == hashes
    assert len(forum.ask(MODERATOR, "GET", "/blocklist")["items"]) == 2
    again = [
        ("beach", PUBLIC),
        ("stripped beach", PUBLIC),
        ("boxing", PUBLIC),
        ("menu", HIKING),
        ("menu", CHESS),
    ]
    reasons = [forum.upload(BOB, *each)["moderation"]["reason"] for each in again]
    assert reasons == ["blocklist", "blocklist", "rejected_before", "rejected_before", None]


def test_suspensions_and_erasures_stay_in_force(forum, site):
    erased, of_space = forum.upload(ANN, "beach", PUBLIC), forum.upload(HIKING_LEADER, "menu", HIKING)
    forum.ask(HIKING_LEADER, "PUT", "/policy?space=hiking", {"words": ["quince"]})
    stopped = forum.send(BOB, "recipe", PUBLIC)
    site.back_up()
    for person in (BOB, CHESS_LEADER):
        forum.ask(MODERATOR, "PUT", f"/suspension?owner={person.id}", {"reason": "spam"})
    forum.ask(MODERATOR, "DELETE", f"/suspension?owner={CHESS_LEADER.id}")
    # Neither job gets to run.
    forum.ask(ADMIN, "POST", "/erasures", {"owner": ANN.id})
    forum.ask(ADMIN, "POST", "/erasures", {"space": "hiking"})

    assert site.restore()["suspension"] == 1

    assert all(map(site.is_gone, (erased, of_space, stopped))) and not forum.memory.blobs.committed
    assert forum.ask(ADMIN, "GET", "/policy?space=hiking")["words"] == []
    assert forum.refusal(BOB, "POST", "/uploads", {"name": "a", "size": 1}) == (403, "suspended")
    assert forum.upload(CHESS_LEADER, "beach")["status"] == "approved"
    assert forum.instance._services.uploads.store.accounts.of(ANN.id).erased_at


@pytest.mark.parametrize("is_hold_in_backup", [True, False])
def test_a_legal_hold_keeps_every_original_hidden_until_it_is_lifted(forum, site, is_hold_in_backup):
    deleted, rejected = forum.upload(ANN, "beach", PUBLIC), forum.upload(ANN, "boxing", PUBLIC)
    forum.put_document(ANN, ["menu"], PUBLIC)
    forum.settle()
    unsealed, others = forum.send(ANN, "recipe"), forum.upload(BOB, "poster")
    steps = [site.back_up, lambda: forum.ask(ADMIN, "PUT", HOLD, {"note": "Case 12"})]
    for step in reversed(steps) if is_hold_in_backup else steps:
        step()
    forum.ask(ANN, "POST", f"/uploads/{unsealed['id']}/complete?wait=true")
    forum.decide(rejected, "reject")
    for path in (f"/uploads/{deleted['id']}", f"/uploads/{unsealed['id']}", "/documents/post"):
        forum.ask(ANN, "DELETE", path)
    forum.ask(BOB, "DELETE", f"/uploads/{others['id']}")

    assert site.restore()["preserved"] == 4

    forum.pass_time(days=40)
    forum.settle()
    assert sorted(kept(forum).values()) == sorted(contents("beach", "boxing", "menu", "recipe").values())
    assert all(map(site.is_gone, (deleted, rejected, unsealed, others)))
    assert forum.ask(ANN, "GET", "/limits")["quota"]["used"] == 0

    forum.ask(ADMIN, "DELETE", HOLD)
    forum.settle(is_long=True)
    assert not forum.memory.blobs.committed
    assert not [
        row.key for _, row in forum.memory.records.rows() if row.key.startswith(("upload.", "history."))
    ]


@only_once
def test_a_list_of_bare_ids_drops_nothing_that_the_backup_s_holds_keep(forum, site):
    upload = forum.upload(ANN, "beach", PUBLIC)
    forum.put_document(ANN, ["menu"], HIKING)
    forum.settle()
    forum.ask(ADMIN, "PUT", HOLD, {"note": "Case 12"})
    site.back_up()
    site.lose_everything()
    site.file.write_text(f'"id","note"\n"{upload["id"].upper()}","removed since: Monday"\n')

    site.write_back()

    assert site.is_gone(upload) and kept(forum)["beach"] == SAMPLE["beach"].content


@only_once
def test_the_imported_files_of_a_deferred_erasure_are_restored(forum, site):
    forum.put_document(ANN, ["menu"], HIKING)
    forum.settle()
    forum.ask(ADMIN, "PUT", HOLD, {"note": "Case 12"})
    forum.run_job(ADMIN, "POST", "/erasures", {"owner": ANN.id})
    site.back_up()

    site.restore()

    assert list(kept(forum).values()) == [SAMPLE["menu"].content]


@only_once
def test_a_restore_that_is_interrupted_goes_on_later_and_a_damaged_line_is_refused(forum, site):
    upload = forum.upload(ANN, "recipe", PUBLIC)
    site.back_up()
    forum.ask(MODERATOR, "PUT", "/words", {"words": ["rhubarb"]})
    forum.run_job(MODERATOR, "POST", "/rescans", {})
    site.lose_everything()
    line = site.file.read_text()
    for damaged in (line[:60], line[:-12], line.replace(" ", ","), line.replace("upload", "novelty")):
        site.file.write_text(damaged)
        with pytest.raises(CommandError, match=r"Line 1 .* is cut short"):
            site.write_back()
    site.file.write_text(line)
    outage = Unavailable("Storage", "the test has cut it off")
    with patch.object(restoring._Restore, "_write_due_row", side_effect=outage), pytest.raises(Unavailable):
        site.write_back()
    forum.pass_time(hours=1)

    site.write_back()
    forum.settle()

    assert forum.status_of(upload) == ["review"]


@only_once
def test_each_day_s_usage_is_kept_and_who_stores_the_most_is_worked_out_again(forum, site):
    for owner, label in ((ANN, "beach"), (BOB, "gore"), (CHESS_LEADER, "recipe"), (HIKING_LEADER, "menu")):
        forum.upload(owner, label, CHESS)
    forum.settle()
    # The sweep has yet to add this one's tallies to the day.
    deleted = forum.upload(ANN, "boxing", HIKING)
    site.back_up()
    forum.ask(ANN, "DELETE", f"/uploads/{deleted['id']}")
    forum.settle()
    paths = "/usage", "/usage/top?by=owner", "/usage/top?by=space"
    before = [forum.ask(ADMIN, "GET", path) for path in paths]

    site.restore()
    forum.settle()

    assert [forum.ask(ADMIN, "GET", path) for path in paths] == before
    assert (before[0]["days"][-1]["uploads"], [len(each["items"]) for each in before[1:]]) == (5, [3, 1])
