"""The work that a release leaves unfinished when it is stopped is finished by every later one.

Each `under-way-N.json` is a storage account as format N left it. Raising `FORMAT` makes this test write the
next file. Never edit an older one: write a migration.
"""

import base64
import json
from pathlib import Path

import pytest

from devkit.cards import card_phrase
from shared.records.record import FORMAT
from shared.resources import Queue
from shared.uploads.parts import PART_BYTES, block_id
from tests.imports.authors import Author, statuses
from tests.records import samples
from tests.support.receiver import Receiver
from tests.support.users import body, card, download, put_part
from tests.support.waiting import wait_for

FOLDER = Path(__file__).parent
WEBHOOK_SECRET = base64.b64encode(b"a secret for the webhook, in tests").decode()
FIRST_PART, LAST_PART = b"\0" * PART_BYTES, b"the end"
OUTCOMES = {
    "half-sent.bin": "review",
    "not-completed.txt": "approved",
    "queued.txt": "rejected",
    "being-judged.txt": "approved",
    "unannounced.txt": "approved",
}


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def markdown(*severities):
    pictures = (base64.b64encode(card("hate", severity, side=64)).decode() for severity in severities)
    return " ".join(f"![](data:image/png;base64,{picture})" for picture in pictures)


def write_sample(sample, app, backstage, meanwhile):
    ada = Author(app, "ada")
    ada.upload(b"Judged, and the webhook has not heard", "unannounced.txt")
    wait_for(lambda: backstage.queue_length(Queue.WEBHOOKS))
    ada.start(markdown(0, 6), "expanded")
    for message in backstage.take_messages(Queue.IMPORTS):
        app.host.run("import_link", message)
    ada.start(markdown(2), "just-sent")
    half_sent = ada.create(len(FIRST_PART + LAST_PART), "half-sent.bin")
    put_part(half_sent["target"], 1, LAST_PART)
    body(ada.post(f"/uploads/{half_sent['id']}/pause"))
    ada.send(b"Sent, and never completed", "not-completed.txt")
    ada.complete(ada.send(card_phrase("hate", 6).encode(), "queued.txt"))
    with app.emulator.holding():
        being_judged = ada.send(b"Its worker was stopped", "being-judged.txt")
        meanwhile(ada.complete, being_judged, wait=True)
        app.emulator.wait_for_held()
        wait_for(lambda: backstage.record(being_judged).original)
        samples.save(sample, backstage, half_sent=half_sent["id"])


def test_the_present_format_has_its_sample(request):
    sample, fixture = FOLDER / f"under-way-{FORMAT}.json", request.getfixturevalue
    if sample.exists():
        assert samples.formats_in(sample) == {FORMAT}
        return
    app = fixture("start_app")(
        disable=["moderate", "blob_arrived", "deliver_webhook"],
        WEBHOOK_URL=fixture("receiver").url,
        WEBHOOK_SECRET=WEBHOOK_SECRET,
    )
    write_sample(sample, app, fixture("backstage"), fixture("meanwhile"))
    pytest.fail(f"Wrote {sample.name}. Commit it.")


@pytest.mark.parametrize("sample", sorted(FOLDER.glob("under-way-*.json")), ids=lambda path: path.stem)
def test_half_sent_uploads_queued_messages_and_running_imports_all_finish(
    sample, start_app, storage, backstage, receiver, caplog
):
    half_sent = {"id": samples.load(sample, storage)["half_sent"]}
    # Storage gives no uncommitted block back, so a sample cannot hold one.
    backstage.blob("incoming", half_sent["id"]).stage_block(block_id(1), LAST_PART)
    app = start_app(enable=["import_link"], WEBHOOK_URL=receiver.url, WEBHOOK_SECRET=WEBHOOK_SECRET)
    ada = Author(app, "ada")
    by_name = {upload["name"]: upload for upload in body(ada.get("/uploads"))["items"]}

    resumed = body(ada.post(f"/uploads/{half_sent['id']}/resume"))
    assert resumed["parts"]["missing"] == [0]
    put_part(resumed["target"], 0, FIRST_PART)
    ada.complete(half_sent)
    # These need no sweep: their messages and blobs are enough.
    for name in OUTCOMES.keys() - {"being-judged.txt"}:
        assert ada.outcome(by_name[name])["status"] == OUTCOMES[name], name
    assert statuses(ada.completed("expanded")) == ["approved", "rejected"]
    assert statuses(ada.completed("just-sent")) == ["approved"]

    backstage.let_pass(hours=2)
    app.sweep()
    assert download(ada.outcome(by_name["being-judged.txt"])["file"]["url"]) == b"Its worker was stopped"
    ids = {upload["id"] for upload in by_name.values()}
    wait_for(lambda: ids <= {json.loads(each.body)["data"].get("id") for each in receiver.received})
    # The first sweep's own writes make the last clearing due.
    wait_for(lambda: app.sweep() or backstage.blobs("incoming") == [])
    assert "sweep.failed" not in caplog.text
