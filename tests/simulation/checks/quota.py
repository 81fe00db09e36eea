"""Each owner's quota is the sum of their charges, and only a restore or an appeal passes the limit."""


def check_quota(simulation):
    model = simulation.model
    for owner in simulation.owners:
        uploads = [each for each in model.live_uploads() if each.owner == owner]
        used = _used_by(simulation, owner)
        sums = {0}
        for upload in uploads:
            sums = {total + charge for total in sums for charge in _charges(simulation, upload)}
        if not model.is_being_erased(owner.id):
            simulation.expect(used in sums, "the quota is the sum of the charges", f"{used}, not {sums}")
        simulation.expect(
            used <= max(model.quota, model.used.get(owner.id, 0)) or owner.id in model.may_pass_quota,
            "the quota holds",
            f"{owner.id} uses {used} of {model.quota}",
        )
        model.used[owner.id] = used


def may_lack_room(simulation, upload):
    """Return whether a file that was not charged may have found no room, before or after this step."""
    if False not in upload.may_be_charged:
        return False
    used = max(simulation.model.used.get(upload.owner.id, 0), _used_by(simulation, upload.owner))
    return used + upload.shown["size"] > simulation.model.quota


def _used_by(simulation, owner):
    return simulation.poll(owner, "/limits")["quota"]["used"]


def _charges(simulation, upload):
    size = upload.shown["size"] or 0
    if upload.status == "failed":
        return {size if upload.shown["error"]["code"] == "processing_failed" else 0}
    charges = {size if is_charged else 0 for is_charged in upload.may_be_charged}
    return charges if upload.surely_keeps_original(simulation.world.now) else charges | {0}
