"""Nothing that an uploader leaves in `incoming` stays there."""

import pytest
from azure.storage.blob import BlobClient

from shared.uploads.parts import PART_BYTES
from tests.support.users import body, photo, put_blob, put_part
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def app(start_app):
    return start_app(disable=["blob_arrived"])


def sweep_after(app, backstage, **duration):
    backstage.let_pass(**duration)
    app.sweep()


def test_an_idle_upload_expires_with_its_parts_and_an_arriving_part_counts_as_activity(
    app, owner, backstage, listen
):
    heard = listen(owner)
    idle, slow = owner.create(2 * PART_BYTES + 1), owner.create(2 * PART_BYTES + 1)
    put_part(idle["target"], 2, b"!")
    sweep_after(app, backstage, minutes=2)
    put_part(slow["target"], 2, b"!")
    sweep_after(app, backstage, days=2)
    assert [owner.read(upload)["status"] for upload in (idle, slow)] == ["pending", "pending"]

    sweep_after(app, backstage, days=2)

    assert heard.hears(idle, status="failed")["data"]["error"]["code"] == "expired"
    assert backstage.blobs("incoming") == [slow["id"]]
    assert owner.quota_used() == slow["size"]


def leased(blob):
    blob.upload_blob(b"mine for ever")
    blob.acquire_lease(-1)


def with_snapshot(blob):
    blob.upload_blob(b"twice")
    blob.create_snapshot()


def archived(blob):
    blob.upload_blob(b"asleep")
    blob.set_standard_blob_tier("Archive")


LEFTOVERS = [
    leased,
    with_snapshot,
    archived,
    lambda blob: blob.stage_block("000000", b"never committed"),
    lambda blob: blob.create_page_blob(2**20),
    BlobClient.create_append_blob,
]


def leave(leftover, upload):
    leftover(BlobClient.from_blob_url(upload["target"]["url"]))


def test_cancelling_removes_whatever_is_there(owner, backstage):
    for leftover in LEFTOVERS:
        leave(leftover, created := owner.create(5))
        assert backstage.blobs("incoming")
        body(owner.delete(f"/uploads/{created['id']}"), 204)
        assert backstage.blobs("incoming") == []


@pytest.mark.parametrize("ending", ["deleted", "approved"])
def test_what_is_written_after_the_end_goes_once_the_url_has_expired(app, owner, backstage, ending):
    for leftover in LEFTOVERS:
        created = owner.send(photo())
        if ending == "deleted":
            body(owner.delete(f"/uploads/{created['id']}"), 204)
        else:
            owner.complete(created, wait=True)
        wait_for(lambda created=created: not backstage.blobs("incoming", created))
        leave(leftover, created)
    app.sweep()

    sweep_after(app, backstage, minutes=16)

    assert backstage.blobs("incoming") == []
    assert len(body(owner.get("/uploads", status=ending))["items"]) == len(LEFTOVERS)


def test_a_target_from_a_repeated_create_is_cleared_after_too(app, owner, backstage):
    def create():
        return body(owner.post("/uploads", {"name": "a", "size": 1}, headers={"Idempotency-Key": "k"}), 201)

    body(owner.delete(f"/uploads/{create()['id']}"), 204)
    sweep_after(app, backstage, hours=1)
    put_part(create()["target"], 0, b"!")
    sweep_after(app, backstage, minutes=16)
    assert backstage.blobs("incoming") == []


def test_a_put_that_outlasts_the_last_clearing_is_removed_by_its_event(start_app, owner, backstage):
    app, created = start_app(), owner.create(5)
    body(owner.delete(f"/uploads/{created['id']}"), 204)
    sweep_after(app, backstage, hours=1)
    put_blob(created["target"], b"late!")
    wait_for(lambda: backstage.blobs("incoming") == [])
