"""A backup of an app that is at work, restored under another."""

import base64
import threading
from collections import Counter
from itertools import count

from airlock_cli.backup.backing_up import _Backup
from shared.imports.record import document_id
from shared.records import keys
from shared.resources import Container
from shared.uploads.record import Upload
from tests.backup.memory_account import queried
from tests.imports.authors import Author
from tests.support.backstage import Backstage
from tests.support.users import User, body, card, download, photo, problem, put_blob, unique
from tests.support.waiting import wait_for


def downloads(upload):
    file = upload["file"]
    urls = [file["url"], file["thumbnail_url"], *(each["url"] for each in file["variants"].values())]
    return [download(url) for url in urls if url]


def ids_in(listed):
    return {line for line in listed.splitlines() if not line.startswith("since:")}


def picture_post(seed):
    return f"![](data:image/jpeg;base64,{base64.b64encode(photo(seed)).decode()})"


def assert_books_are_exact(backstage):
    """Compare the quota rows, the index rows and the served blobs with the records."""
    rows = backstage.rows()
    uploads = [backstage.record({"id": keys.id_in(key)}) for key in rows if key.startswith("upload.")]
    held = Counter()
    for upload in uploads:
        is_rejected_by_a_space = upload.status == "rejected" and upload.verdict.site_status != "rejected"
        if upload.status not in ("rejected", "failed", "deleted") or is_rejected_by_a_space:
            held[f"quota.{keys.digest(upload.owner)}"] += upload.size
    assert +Counter({key: row["used"].value for key, row in rows.items() if "used" in row}) == held
    listed = {key for row in rows.values() for key in row.get("indexes", "").split()}
    assert {key for key, row in rows.items() if len(row) == 3 and ".clearing." not in key} == listed
    served = {f"{upload.id}/{upload.served.generation}" for upload in uploads if upload.served}
    assert {name.rpartition("/")[0] for name in backstage.blobs("served")} == served


def test_a_backup_under_load_restores_every_file_all_open_work_and_exact_quotas(
    app, owner, member, moderator, space, run, move_to_empty_account, meanwhile
):
    author, leader = Author(app), User(app, spaces=[strict := unique("strict")], moderates=[strict])
    leader.set_policy(strict, hold_all=True)
    source = owner.upload(photo(1), space=space, variants=["avatar"])
    approved = [source, member.forward(source, space=space), owner.upload(b"A note", visibility="public")]
    approved.append(author.upload_of(author.imported(picture_post(2))["links"][0]))
    held, rejected = leader.upload(b"For the leader", space=strict), owner.upload(card())
    body(member.post(f"/uploads/{source['id']}/reports", {"reason": "Off topic"}), 204)
    expected = {upload["id"]: downloads(moderator.read(upload)) for upload in approved}
    history = body(moderator.get(f"/uploads/{source['id']}/history"))
    unsent, unsubmitted = owner.create(len(b"Later"), "later.txt"), owner.send(b"Sent, and no more")
    is_over, rounds = threading.Event(), Counter()

    def keep_busy(user):
        for number in count():
            # These bytes have been judged, so they pass while the emulator holds all others.
            upload = user.upload(b"A note", visibility="public")
            copy = user.forward(upload, visibility="public")
            user.share(upload, visibility="private")
            user.delete(f"/uploads/{(copy, upload)[number % 2]['id']}")
            rounds[user.sub] += 1
            if is_over.is_set():
                return

    with app.emulator.holding():
        being_judged = owner.complete(owner.send(photo(3)))
        author.start(picture_post(4), "importing")
        app.emulator.wait_for_held(2)
        load = [meanwhile(keep_busy, User(app)) for _ in range(2)]
        wait_for(lambda: len(rounds) == len(load), "the load to begin")
        run("backup")
        is_over.set()
        [each.result() for each in load]

    restored = Backstage(account := move_to_empty_account())
    assert "is back" in run("restore", "--everything", account=account)

    assert {upload["id"]: downloads(moderator.read(upload)) for upload in approved} == expected
    assert body(moderator.get(f"/uploads/{source['id']}/history")) == history
    assert {each["id"] for each in body(moderator.get("/reviews"))["items"]} == {held["id"], source["id"]}
    assert download(moderator.read(rejected)["review"]["url"]) == card()
    assert leader.upload(b"A note", space=strict)["status"] == "review"

    restored.let_pass(minutes=2)
    app.sweep()
    put_blob(body(owner.post(f"/uploads/{unsent['id']}/resume"))["target"], b"Later")
    owner.complete(unsent)
    assert {owner.outcome(each)["status"] for each in (being_judged, unsubmitted, unsent)} == {"approved"}
    assert author.completed("importing")["counts"]["approved"] == 1
    moderator.decide(source, "reject")
    assert member.read(approved[1])["status"] == "rejected"
    wait_for(lambda: not any(key.startswith("waiting.") for key in restored.rows()), "all work to end")
    wait_for(lambda: assert_books_are_exact(restored) or True, "the books")


def test_what_changes_between_two_steps_of_a_backup_is_copied_whole_or_not_at_all(
    app, owner, member, moderator, run, move_to_empty_account, gate, meanwhile
):
    moved, deleted, source = (owner.upload(text, visibility="public") for text in (b"One", b"Two", b"Three"))
    judged = owner.send(b"Four")
    rows_are_read = gate(_Backup, "copy_what_belongs_to_items")
    backing_up = meanwhile(run, "backup")
    rows_are_read.wait_until_reached()
    # Each of these removes a blob that the record, as it was read, still names.
    owner.share(moved, visibility="private")
    owner.delete(f"/uploads/{deleted['id']}")
    owner.complete(judged, wait=True)
    late_copy = member.forward(source)
    rows_are_read.open()
    backing_up.result()

    restored = Backstage(account := move_to_empty_account())
    run("restore", "--everything", account=account)

    assert [download(owner.read(each)["file"]["url"]) for each in (moved, judged)] == [b"One", b"Four"]
    assert (owner.read(moved)["visibility"], owner.read(deleted)["status"]) == ("private", "deleted")
    assert Upload.row_key(late_copy["id"]) not in restored.rows()
    assert_books_are_exact(restored)


def test_what_was_removed_since_stays_out(
    app, owner, member, moderator, admin, space, run, tmp_path, move_to_empty_account, caplog
):
    caplog.set_level("INFO", "airlock")
    author, leaver = Author(app), User(app)
    closed, strict = unique("closed"), unique("strict")
    leader = User(app, spaces=[closed, strict], moderates=[closed, strict])
    leader.set_policy(closed, words=["rhubarb"])
    admin.set_policy(space, max_bytes=1)
    words = body(admin.put("/words", {"words": ["quince"]}))
    taken_down, appealed, deleted, kept_back, kept = (
        owner.upload(f"Note {number}".encode(), visibility="public") for number in range(5)
    )
    copy, surviving_copy = member.forward(taken_down), member.forward(deleted)
    of_leaver, of_space = leaver.upload(b"Note 4"), leader.upload(b"Note 4", space=closed)
    leader.decide(of_space, "approve")
    leader.set_policy(strict, hold_all=True)
    held = leader.upload(b"Held by a policy", space=strict)
    imported = {"id": author.imported(picture_post(1))["links"][0]["upload_id"]}
    taken_from_post = {"id": author.imported(picture_post(2), "other")["links"][0]["upload_id"]}
    run("backup")
    assert run("removals") == ""
    caplog.clear()

    for upload in (taken_down, appealed, taken_from_post):
        moderator.decide(upload, "reject")
    assert leader.decide(held, "reject")["moderation"]["reason"] == "space_policy"
    body(owner.post(f"/uploads/{appealed['id']}/appeal", {"message": "It is harmless"}))
    owner.delete(f"/uploads/{deleted['id']}")
    author.delete("/documents/post")
    assert owner.share(kept_back, space=space, visibility="space")["status"] == "rejected"
    for subject in ({"owner": leaver.sub}, {"space": closed}):
        erasure = f"/erasures/{body(admin.post('/erasures', subject), 202)['id']}"
        wait_for(lambda: body(admin.get(erasure))["status"] == "completed")  # noqa: B023
    removed = [taken_down, appealed, deleted, copy, of_leaver, of_space, held, imported, taken_from_post]
    listed = run("removals")
    of_records = {document_id(author.sub, "post"), *(upload["id"] for upload in removed)}
    ruling_in_closed = keys.digest(closed) + of_space["sha256"][:32]
    assert ids_in(listed) == {*of_records, keys.digest(closed), ruling_in_closed}
    logged = queried(caplog.messages)
    assert all(each in logged for each in of_records)
    # As PowerShell's `>` saves it.
    (tmp_path / "removed.txt").write_text(listed, "utf-16", newline="\r\n")

    restored = Backstage(account := move_to_empty_account())
    output = run("restore", "--without", tmp_path / "removed.txt", account=account)

    assert "12  Uploads, documents and spaces' records left out" in output
    assert "1  Files shared less widely" in output and owner.read(kept_back)["visibility"] == "private"
    assert [moderator.get(f"/uploads/{each['id']}").status_code for each in removed[:-1]] == [404] * 8
    assert moderator.read(taken_from_post)["status"] == "deleted"
    assert [restored.blobs(name, each) for name in Container for each in removed] == [[]] * 45
    assert author.get("/documents/post").status_code == 404
    assert body(leader.get("/policy", space=closed))["words"] == []
    assert body(admin.get("/policy", space=space))["max_bytes"] == 1
    assert body(admin.get("/words")) == words and owner.upload(b"Quince")["status"] == "review"
    assert all(downloads(moderator.read(each)) for each in (kept, kept_back, surviving_copy))
    left = [key for key in restored.rows() for gone in (leaver.sub, closed) if keys.digest(gone) in key]
    assert sorted(key.partition(".")[0] for key in left) == ["account", "due", "quota"]
    assert problem(leaver.post("/uploads", {"name": "again.txt", "size": 1})) == (403, "suspended")
    assert_books_are_exact(restored)
