"""What moderators do."""

from functools import partial

from tests.simulation.actions.registry import action
from tests.simulation.checks.serving import check_takedown
from tests.simulation.model import rulings
from tests.simulation.model.facts import Request
from tests.simulation.model.people import LEADERS, MODERATOR
from tests.simulation.model.samples import WORDS, sha256
from tests.simulation.model.state import OUTCOMES, Standing
from tests.simulation.model.verdicts import blocked, may_site_reject

_LISTS = (sha256(b"one list"), sha256(b"another list"))
_RULES = (
    *(("kinds", ("pdf",)), ("max_bytes", 105), ("review_severity", 2), ("reject_severity", 2)),
    *(("words", WORDS[:1]), ("words", WORDS), ("hold_all", True), ("hold_qr_codes", True)),
)


@action(4)
def approve_for_site(simulation, dice):
    chosen = simulation.pick_upload(dice, _has_bytes, mostly=partial(_can_be_approved, simulation))
    return bool(chosen) and _approve(simulation, chosen, MODERATOR)


@action(4)
def approve_in_space(simulation, dice):
    chosen = simulation.pick_upload(dice, _is_in_a_space, mostly=_is_charged)
    return bool(chosen) and _approve(simulation, chosen, LEADERS[chosen.place.space])


@action(2)
def reject_for_site(simulation, dice):
    chosen = _pick_for_takedown(simulation, dice)
    return bool(chosen) and _reject(simulation, chosen, MODERATOR)


@action(3)
def reject_in_space(simulation, dice):
    chosen = simulation.pick_upload(
        dice, _is_in_a_space, mostly=lambda each: each.status in ("approved", "review")
    )
    return bool(chosen) and _reject(simulation, chosen, LEADERS[chosen.place.space])


@action(1.5)
def block(simulation, dice):
    chosen = _pick_for_takedown(simulation, dice)
    return bool(chosen) and _reject(simulation, chosen, MODERATOR, is_block=True)


@action(3)
def unblock(simulation, dice):
    listed = simulation.model.listed
    entries = [entry for (entry, _), fact in listed.items() if True in fact.possible()]
    if not entries:
        return False
    chosen, request = dice.choice(entries), Request()

    def note_removal():
        for (entry, _), fact in listed.items():
            if entry == chosen:
                fact.write(False, request)

    note_removal()
    simulation.send(MODERATOR, "DELETE", f"/blocklist/{chosen}", request=request)
    # A rival may have added hashes to the entry before it was removed.
    note_removal()
    return True


@action(1)
def import_hashes(simulation, dice):
    entry, sample, request = dice.choice(_LISTS), dice.choice(simulation.samples), Request()
    exact = [("sha256", sample.sha256), ("sha256", sample.served.sha256)]
    kind, listed = dice.choice(exact + [("pdq", each) for each in sample.picture_hashes])
    simulation.model.listed[entry, listed].write(True, request)
    body = {"kind": kind, "hashes": [listed]}
    simulation.send(MODERATOR, "POST", f"/blocklist/{entry}/hashes", body, request)
    return True


@action(1.5)
def change_policy(simulation, dice):
    space = dice.choice([place.space for place in simulation.places if place.space])
    policy, request = dict(dice.sample(_RULES, dice.choice((0, 0, 1, 1, 1, 2)))), Request()
    simulation.model.policies[space].write(tuple(policy.items()), request)
    simulation.send(
        MODERATOR, "PUT" if policy else "DELETE", f"/policy?space={space}", policy or None, request
    )
    return True


@action(1)
def open_case(simulation, dice):
    if chosen := simulation.pick_upload(dice):
        simulation.send(MODERATOR, "GET", f"/uploads/{chosen.id}")
    return bool(chosen)


def _approve(simulation, upload, moderator):
    model, request = simulation.model, Request()
    if model.is_being_erased(moderator.id):
        return False
    is_for_the_site = moderator.moderates and upload.standing.possible() == {Standing.REJECTED_BY_SITE}
    rulings.note_approval(model, upload, moderator, request, is_sure=not simulation.is_disturbed)
    answer = _decide(simulation, upload, moderator, request, verdict="approve")
    if answer.is_success and upload.status in ("review", "rejected") and not simulation.is_disturbed:
        is_blocked = blocked(model, upload, model.step_began) == {True}
        simulation.expect(not is_for_the_site, "a space cannot overrule the site", upload.id)
        simulation.expect(
            not is_blocked or answer.body["status"] != "approved", "blocked bytes stay down", upload.id
        )
    return True


def _reject(simulation, upload, moderator, *, is_block=False):
    model, request = simulation.model, Request()
    if model.is_being_erased(moderator.id):
        return False
    rulings.note_rejection(model, upload, moderator, request, is_block=is_block)
    answer = _decide(simulation, upload, moderator, request, verdict="reject", block=is_block)
    if not (answer.is_success or request.was_refused):
        rulings.leave_to_job(model, request)
    if answer.is_success and not simulation.is_racing:
        check_takedown(simulation, upload, with_copies=moderator == MODERATOR)
        if upload.status == "review" and not is_block:
            held_for, reason = upload.shown["moderation"]["reason"], answer.body["moderation"]["reason"]
            simulation.expect(
                held_for in (reason, "appealed") or (moderator.moderates and may_site_reject(model, upload)),
                "a rejection keeps the reason",
                f"{held_for} became {reason}",
            )
    return True


def _decide(simulation, upload, moderator, request, **decision):
    upload.may_be_judged, upload.touched_at = True, request.began
    body = {**decision, "version": upload.shown["version"]}
    answer = simulation.send(moderator, "POST", f"/uploads/{upload.id}/decision", body, request)
    upload.must_be_judged |= answer.is_success
    if answer.is_success and not simulation.model.running_takedowns:
        upload.standings_before_takedowns.clear()
    return answer


def _pick_for_takedown(simulation, dice):
    """Prefer a file that has copies which can be seen."""
    shown = [each for each in simulation.model.uploads.values() if each.status == "approved"]
    sources = {source for copy in shown for source in copy.ancestors}
    is_wanted = sources.__contains__ if sources and dice.random() < 0.7 else _is_charged
    return simulation.pick_upload(dice, _has_bytes, mostly=is_wanted)


def _has_bytes(upload):
    return upload.sample is not None and upload.status in (*OUTCOMES, "processing", "deleted")


def _is_charged(upload):
    return upload.status != "deleted" and True in upload.may_be_charged


def _can_be_approved(simulation, upload):
    model = simulation.model
    is_kept = upload.status != "deleted" and upload.surely_keeps_original(simulation.world.now)
    is_wanted = upload.status != "approved" or bool(upload.reports)
    return is_kept and is_wanted and False in blocked(model, upload, model.step_began)


def _is_in_a_space(upload):
    return _has_bytes(upload) and upload.place.moderated_in is not None
