"""What a backup must carry besides records and files: extracts, rulings, takedowns, jobs and charges."""

from airlock_cli.backup.backing_up import _Backup
from airlock_cli.backup.restoring import _Restore
from shared.imports import removal
from shared.migration.job import JOB_ID
from shared.resources import Queue
from shared.review import decisions
from tests.backup.test_running_app import assert_books_are_exact, ids_in, picture_post
from tests.imports.authors import Author, preview_status
from tests.records import samples
from tests.support import CHECKOUT
from tests.support.backstage import Backstage
from tests.support.users import User, body, unique
from tests.support.waiting import wait_for


def finish_jobs(app, backstage):
    """A backup holds no messages, so it is the sweep that wakes them."""
    backstage.let_pass(minutes=1)
    app.sweep()
    backstage.wait_for_jobs()


def test_extracts_a_space_s_ruling_and_the_charge_for_a_file_that_a_space_rejects_come_back(
    app, run, move_to_empty_account
):
    wordy, ruled, small = spaces = [unique("space") for _ in range(3)]
    leader = User(app, spaces=spaces, moderates=spaces)
    leader.set_policy(wordy, words=["rhubarb"])
    leader.set_policy(small, max_bytes=1)
    text = leader.upload(b"About rhubarb", "notes.txt")
    leader.decide(leader.upload(b"Unwanted here", space=ruled), "reject")
    assert leader.upload(b"Too long", space=small)["status"] == "rejected"
    used = leader.quota_used()
    run("backup")

    restored = Backstage(account := move_to_empty_account())
    run("restore", "--everything", account=account)

    assert leader.quota_used() == used == len(b"About rhubarb" + b"Unwanted here" + b"Too long")
    # Without its extracts, it would be `processing` until a worker had decoded it again.
    assert leader.share(text, space=wordy, visibility="space")["status"] == "review"
    assert leader.upload(b"Unwanted here", space=ruled)["moderation"]["reason"] == "rejected_before"
    assert_books_are_exact(restored)


def test_a_takedown_that_has_not_reached_a_copy_is_listed_and_goes_on_after_a_restore(
    start_app, run, monkeypatch, move_to_empty_account
):
    monkeypatch.setattr(decisions, "SECONDS_FOR_THE_JOB", 0)
    app = start_app(disable=["run_job", "blob_arrived"])
    owner, moderator = User(app), User(app, roles=["moderator"])
    source = owner.upload(b"A note", visibility="public")
    read, unread = (owner.forward(source, visibility="public") for _ in range(2))
    run("backup")
    moderator.decide(source, "reject")
    assert ids_in(run("removals")) == {source["id"], read["id"], unread["id"]}
    run("backup")

    restored = Backstage(account := move_to_empty_account())
    run("restore", "--everything", account=account)

    assert restored.record(read).status == "approved"
    assert owner.read(read)["status"] == "rejected"
    finish_jobs(app, restored)
    assert (restored.record(unread).status, restored.blobs("served")) == ("rejected", [])


def test_a_job_that_ends_after_the_uploads_were_copied_is_done_again(
    start_app, backstage, run, monkeypatch, move_to_empty_account, gate, meanwhile
):
    monkeypatch.setattr(removal, "SECONDS_IN_A_REQUEST", 0)
    app = start_app(enable=["import_link"], disable=["run_job", "blob_arrived"])
    author = Author(app)
    [link] = author.imported(picture_post(1))["links"]
    body(author.delete("/documents/post"), 204)
    uploads_are_copied = gate(_Backup, "copy_other_rows")
    backing_up = meanwhile(run, "backup")
    uploads_are_copied.wait_until_reached()
    app.host.run("run_job", *backstage.take_messages(Queue.JOBS))
    assert (backstage.running_jobs(), preview_status(link)) == ([], 404)
    uploads_are_copied.open()
    backing_up.result()

    restored = Backstage(account := move_to_empty_account())
    run("restore", "--everything", account=account)
    finish_jobs(app, restored)

    assert (preview_status(link), author.quota_used()) == (404, 0)


def test_an_earlier_format_is_upgraded_only_once_all_of_it_is_back_and_is_charged_once(
    app, new_account, start_app, run, move_to_empty_account, gate, meanwhile
):
    samples.load(CHECKOUT / "tests/records/cases-2.json", old := new_account())
    run("backup", account=old)
    restored = Backstage(account := move_to_empty_account())
    rows_are_back = gate(_Restore, "_wake_workers")
    restoring = meanwhile(lambda: run("restore", "--everything", account=account))
    rows_are_back.wait_until_reached()
    app.sweep()
    assert JOB_ID not in restored.running_jobs()
    rows_are_back.open()
    restoring.result()

    app = start_app(enable=["import_link"], disable=["blob_arrived"], AzureWebJobsStorage=account)
    app.sweep()
    admin = User(app, roles=["admin"])
    wait_for(lambda: body(admin.get(f"/jobs/{JOB_ID}"))["status"] == "completed", "the migration")

    assert {row["format"].value for key, row in restored.rows().items() if key.startswith("upload.")} == {3}
    wait_for(lambda: assert_books_are_exact(restored) or True, "the books", timeout=10)
