"""A race that the fault run found."""

from shared.gateways.blobs import Blobs
from tests.support.users import User, body, photo
from tests.support.waiting import wait_for


def test_a_record_that_is_erased_under_the_sweep_is_no_error(app, backstage, gate, meanwhile, caplog):
    owner, admin = User(app), User(app, roles=["admin"])
    upload = owner.upload(photo())
    erasure = body(admin.post("/erasures", {"owner": owner.sub}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")
    backstage.let_pass(hours=1)
    held = gate(Blobs, "delete", when=lambda _, path: path.container != "incoming")
    slow_sweep = meanwhile(app.sweep)
    held.wait_until_reached()

    wait_for(lambda: app.sweep() or backstage.record(upload) is None, "the record to be removed")
    held.open()
    slow_sweep.result()

    assert "sweep.failed" not in caplog.text
