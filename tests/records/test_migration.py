"""The upgrade of hard cases. `cases-2.json` is an account that format 2 left, with three tasks unfinished."""

import gzip
import hashlib
import io
import json
import zipfile
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from shared.migration.job import JOB_ID
from shared.records.record import FORMAT
from shared.uploads.reports import pseudonym
from tests.records import samples
from tests.support.users import User, body, download, http, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")

FOLDER = Path(__file__).parent
SPACES = ["garden", "shed", "gallery"]
SETTINGS = {
    "enable": ["import_link"],
    "BLOCKED_WORDS": "nettle",
    "PUBLIC_BASE_URL": "https://files.example.org",
}


class Site:
    def __init__(self, stored, app):
        self.stored, self.app = stored, app
        self.ada, self.bob = User(app, "ada", SPACES), User(app, "bob", SPACES)
        self.moderator = User(app, "mod", roles=["moderator", "admin"])
        self.leader = User(app, "leader", SPACES, moderates=SPACES)

    def __getitem__(self, name):
        return {"id": self.stored["ids"][name]}

    def migrate(self):
        self.app.sweep()
        wait_for(lambda: body(self.moderator.get(f"/jobs/{JOB_ID}"))["status"] == "completed")

    def wait_for_jobs(self, condition):
        """The jobs that an upgrade makes are woken by the sweep."""
        wait_for(lambda: self.app.sweep() or condition())


@pytest.fixture
def site(start_app, storage, caplog):
    yield Site(samples.load(FOLDER / "cases-2.json", storage), start_app(**SETTINGS))
    assert not [each.message for each in caplog.get_records("call") if ".failed" in each.message]


def why(upload):
    return upload["status"], upload["moderation"]["reason"]


@pytest.mark.tables("azurite")
def test_every_case_reads_as_it_did(site):
    for path, then in site.stored["answers"].items():
        assert samples.shared_part(body(site.moderator.get(path)), then) == then, path
    history = body(site.leader.get(f"/uploads/{site['taken-down.txt']['id']}/history"))["items"]
    assert (history[-1]["actor"], history[-1]["note"]) == ("leader", "Wrong group")
    assert body(site.leader.get("/reviews"))["items"][0]["review"]["report_count"] == 1


def test_the_job_extracts_what_older_files_lack_with_no_paid_call_and_no_new_verdict(site, backstage):
    names = ["plain.txt", "archive.zip", "voice.ogg", "held.txt", "cleared.txt"]
    before = [site.ada.read(site[name])["version"] for name in names]
    site.migrate()
    wait_for(lambda: all(backstage.record(site[name]).evidence.is_extracted for name in names))

    assert [site.ada.read(site[name])["version"] for name in names] == before
    records = [row for key, row in backstage.rows().items() if key.startswith(("upload.", "document."))]
    assert {row["format"].value for row in records} == {FORMAT}
    site.leader.set_policy("shed", words=["tulips", "willow"])
    assert why(site.ada.share(site["plain.txt"], space="shed")) == ("review", "space_policy")
    assert why(site.bob.forward(site["voice.ogg"], space="shed")) == ("review", "space_policy")
    member = {"kind": "sha256", "hashes": [hashlib.sha256(b"A member about moss.").hexdigest()]}
    body(site.moderator.post(f"/blocklist/{'cd' * 32}/hashes", member), 204)
    assert why(site.bob.forward(site["archive.zip"])) == ("rejected", "blocklist")
    assert site.app.emulator.counts().paid == 0


def test_the_job_cleans_what_was_served_with_metadata_and_a_block_still_catches_the_old_copy(site):
    before = site.ada.read(site["photos.zip"])
    saved = download(before["file"]["url"])
    assert b"Ada Quince" in saved and not before["file"]["stripped"]

    site.migrate()
    after = wait_for(lambda: (upload := site.ada.read(before))["file"]["stripped"] and upload)
    with zipfile.ZipFile(io.BytesIO(download(after["file"]["url"]))) as archive:
        assert b"Ada Quince" not in archive.read("photo.jpg")
    assert (after["sha256"], after["preview_url"]) == (before["sha256"], before["preview_url"])
    wait_for(lambda: http.get(before["file"]["url"]).status_code == 404)
    assert site.ada.read(site["plain.txt"])["file"]["stripped"]

    site.moderator.decide(after, "reject", block=True)
    assert why(site.bob.upload(saved, "saved.zip")) == ("rejected", "blocklist")


def test_a_file_that_the_job_has_not_reached_is_decoded_before_it_enters_a_space_with_words(site):
    site.leader.set_policy("shed", words=["tulips"])
    moved = site.ada.share(site["plain.txt"], space="shed")

    assert (moved["status"], moved["file"]) == ("processing", None)
    assert why(site.ada.outcome(moved)) == ("review", "space_policy")
    assert site.app.emulator.counts().paid == 0


def test_a_file_that_only_a_space_kept_out_is_charged_and_no_longer_expires(site, backstage):
    kept_back = [site.ada.read(site[name]) for name in ("kept-out.txt", "taken-down.txt")]
    assert site.ada.quota_used() == site.stored["quota_used"] + sum(each["size"] for each in kept_back)

    site.migrate()
    backstage.let_pass(days=31)
    site.app.sweep()
    moved = site.ada.outcome(site.ada.share(site["kept-out.txt"], visibility="private"))
    assert download(moved["file"]["url"]) == b"Not a picture."


def test_old_rulings_settle_what_they_saw_and_no_more(site):
    site.migrate()
    for name in ("let-in.txt", "cleared.txt"):
        body(site.bob.post(f"/uploads/{site[name]['id']}/reports", {"reason": "Odd"}), 204)
        assert site.ada.read(site[name])["status"] == "approved"
    assert why(site.ada.upload(b"A nettle, and a rake.", "again.txt")) == ("approved", "approved_before")
    assert why(site.bob.upload(b"Buy my seeds.", "again.txt")) == ("review", "rejected_before")
    assert why(site.bob.forward(site["cleared.txt"], space="gallery")) == ("rejected", "space_policy")
    decision = {"verdict": "approve", "version": site.ada.read(site["refused.txt"])["version"]}
    assert body(site.moderator.post(f"/uploads/{site['refused.txt']['id']}/decision", decision))["file"]


def test_tasks_that_were_owed_become_jobs_and_are_done(site, backstage):
    erasure = f"/erasures/{site.stored['erasure']}"

    def is_done():
        statuses = [backstage.record(site[name]).status for name in ("copy", "twin.txt", "imported")]
        return (
            statuses == ["rejected", "rejected", "deleted"]
            and body(site.moderator.get(erasure))["status"] == "completed"
        )

    site.migrate()
    site.wait_for_jobs(is_done)
    assert problem(site.moderator.get(f"/uploads/{site['erased.txt']['id']}")) == (404, "not_found")
    site.wait_for_jobs(lambda: len([key for key in backstage.rows() if key.startswith("space-ruling.")]) == 2)
    assert why(site.bob.upload(b"Off topic here.", "a.txt", space="garden")) == ("review", "rejected_before")


def test_a_list_that_was_deleted_stays_void_when_its_id_is_used_again(site):
    hashes = {"kind": "sha256", "hashes": ["0" * 64]}
    body(site.moderator.post(f"/blocklist/{site.stored['lifted_list']}/hashes", hashes), 204)
    assert site.bob.upload(b"Listed once.", "listed.txt")["status"] == "approved"


@pytest.mark.tables("azurite")
def test_format_1_s_reports_move_into_rows_however_many_there_are(start_app, storage, backstage, tmp_path):
    stored = json.loads((FOLDER / "format-1.json").read_text())
    (row,) = (each for each in stored["rows"] if "Off topic" in each.get("json00", ""))
    fields = json.loads(row["json00"])
    upload = SimpleNamespace(id=fields["id"])
    fields["past_reporters"] = [pseudonym(upload, f"past-{number}") for number in range(150)]
    fields["reports"] += [fields["reports"][0] | {"reporter": pseudonym(upload, str(n))} for n in range(60)]
    row["json00"] = json.dumps(fields, separators=(",", ":"))
    (tmp_path / "sample.json").write_text(json.dumps(stored, separators=(",", ":")))
    samples.load(tmp_path / "sample.json", storage)
    app = start_app()

    assert len(User(app, roles=["moderator"]).read(fields)["review"]["reports"]) == 61
    states = [User(app, name, ["garden"]).read(fields)["own_report"] for name in ("past-149", "59", "new")]
    assert states == ["reviewed", "open", None]


def test_format_1_s_cache_expires(start_app, storage, backstage):
    samples.load(FOLDER / "format-1.json", storage, age=timedelta(days=8))
    app = start_app()
    due = [key for key in backstage.rows() if ".scores.expiry." in key]
    app.sweep()
    assert due and not [key for key in backstage.rows() if "scores" in key]


def test_a_short_archive_that_was_approved_as_text_is_held_with_no_paid_call(app, owner, backstage):
    upload = owner.upload(gzip.compress(b"A line that nobody has read"), "note.gz")
    backstage.store_as_format_2(upload, contents={"kind": "text"})
    paid = app.emulator.counts().paid

    app.sweep()

    assert why(owner.wait_until(upload, "review")) == ("review", "partly_checked")
    wait_for(lambda: app.sweep() or http.get(upload["file"]["url"]).status_code == 404)
    assert app.emulator.counts().paid == paid
