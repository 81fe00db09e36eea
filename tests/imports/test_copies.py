"""A result that is pasted as a new document gets copies of its files, as a forward does."""

from dataclasses import replace

import pytest

from shared.imports.expansion import Expander
from tests.imports.authors import statuses, upload_ids
from tests.simulation.model.people import ANN, BOB, HIKING_LEADER, MODERATOR, PRIVATE, PUBLIC, STRANGER
from tests.support.in_memory import HIKING


def put(forum, owner, markdown, place=PRIVATE, key="pasted", **fields):
    return forum.ask(owner, "PUT", f"/documents/{key}", {"markdown": markdown, **place._asdict(), **fields})


def settled(forum, owner, key="pasted"):
    forum.settle()
    return forum.ask(owner, "GET", f"/documents/{key}")


def files_of(forum, document):
    return [forum.latest({"id": each}) for each in upload_ids(document)]


def answers(forum, reader, document):
    return [forum.request(reader, "GET", f"/preview/{each}").status for each in upload_ids(document)]


def errors(document):
    return [link["error"] and link["error"]["code"] for link in document["links"]]


@pytest.fixture
def first(forum):
    forum.put_document(ANN, ["beach", "recipe"], PUBLIC)
    return settled(forum, ANN, "post")


def test_the_copies_cost_no_call_have_their_own_audience_and_outlast_the_first_document(forum, first):
    forum.forget_answers()
    paid = forum.paid_calls

    put(forum, BOB, first["markdown"])
    second = settled(forum, BOB)

    assert second["markdown"] == " ".join(f"[file]({link['preview_url']})" for link in second["links"])
    copies = files_of(forum, second)
    assert [(each["copied_from"], each["document_key"], each["owner"]) for each in copies] == [
        (source, "pasted", BOB.id) for source in upload_ids(first)
    ]
    assert (forum.paid_calls, second["warnings"]) == (paid, [])
    assert forum.ask(BOB, "GET", "/limits")["quota"]["used"] == sum(each["size"] for each in copies)
    assert answers(forum, STRANGER, second) == [404, 404]

    forum.ask(ANN, "DELETE", "/documents/post")
    assert answers(forum, BOB, second) == [302, 302]
    assert put(forum, BOB, second["markdown"]) == put(forum, BOB, first["markdown"]) == second

    put(forum, BOB, second["markdown"], PUBLIC)
    assert answers(forum, STRANGER, settled(forum, BOB)) == [302, 302]
    forum.ask(BOB, "DELETE", "/documents/pasted")
    assert answers(forum, BOB, second) == [404, 404]
    assert forum.ask(BOB, "GET", "/limits")["quota"]["used"] == 0


def test_a_documents_own_result_makes_no_copy(forum, first):
    assert put(forum, ANN, first["markdown"], PUBLIC, "post") == first


@pytest.mark.parametrize("roles", [(), ("moderator", "admin", "service")])
def test_a_file_that_is_not_shared_with_the_caller_is_not_copied_whatever_their_role(forum, roles):
    caller, hidden = replace(BOB, roles=("importer", *roles)), forum.upload(ANN, "beach")

    document = put(forum, caller, text := f"![]({hidden['preview_url']})", PUBLIC)

    assert (document["markdown"], document["links"]) == (text, [])
    assert [each["code"] for each in document["warnings"]] == ["dead_link"]


def test_a_chosen_size_and_a_fragment_stay_and_one_file_gets_one_copy(forum, first):
    text = "![]({0}?variant=thumbnail) [a]({1}#top)"
    address = first["links"][0]["preview_url"]

    put(forum, BOB, text.format(address, address), link_template="/files/{id}")

    [link] = (second := settled(forum, BOB))["links"]
    assert second["markdown"] == text.format(link["preview_url"], f"/files/{link['upload_id']}")


def test_the_places_policy_applies(forum, first):
    forum.ask(HIKING_LEADER, "PUT", "/policy?space=hiking", {"hold_all": True, "kinds": ["image"]})

    put(forum, BOB, first["markdown"], HIKING)

    assert statuses(settled(forum, BOB)) == ["review", "rejected"]


def test_a_takedown_reaches_the_copies_and_their_copies(forum, first):
    put(forum, BOB, first["markdown"], PUBLIC)
    second = settled(forum, BOB)
    put(forum, ANN, second["markdown"])
    third = settled(forum, ANN)

    forum.decide(files_of(forum, first)[0], "reject", MODERATOR)

    assert answers(forum, ANN, second) == answers(forum, ANN, third) == [404, 302]
    assert statuses(settled(forum, ANN)) == ["rejected", "approved"]


def test_a_source_that_is_taken_down_before_its_copy_is_made_fails_the_link_until_it_is_back(forum, first):
    source = files_of(forum, first)[0]
    put(forum, BOB, first["markdown"])
    forum.decide(source, "reject")
    assert errors(settled(forum, BOB)) == ["source_withdrawn", None]

    forum.decide(source, "approve")
    forum.ask(BOB, "POST", "/documents/pasted/retry")

    assert statuses(settled(forum, BOB)) == ["approved", "approved"]


def test_the_quota_holds_and_a_retry_copies_only_what_the_caller_still_sees(forum, first):
    filler = forum.ask(BOB, "POST", "/uploads", {"name": "filler", "size": 49_990})
    put(forum, BOB, first["markdown"])
    assert errors(settled(forum, BOB)) == ["quota_exceeded"] * 2
    forum.ask(BOB, "DELETE", f"/uploads/{filler['id']}")
    hidden = forum.move(ANN, files_of(forum, first)[0], PRIVATE)

    forum.ask(BOB, "POST", "/documents/pasted/retry")
    put(forum, BOB, first["markdown"])
    assert errors(settled(forum, BOB)) == ["quota_exceeded", None]

    forum.move(ANN, hidden, PUBLIC)
    put(forum, BOB, first["markdown"])
    assert statuses(settled(forum, BOB)) == ["approved"] * 2


def test_a_copy_that_is_created_after_its_document_was_deleted_is_never_served(forum, first, monkeypatch):
    expand_link = Expander._expand_link

    def delete_first(*arguments):
        forum.ask(BOB, "DELETE", "/documents/pasted")
        expand_link(*arguments)

    monkeypatch.setattr(Expander, "_expand_link", delete_first)
    late = put(forum, BOB, first["markdown"].split()[0], PUBLIC)
    forum.settle()

    assert [each["status"] for each in files_of(forum, late)] == ["deleted"]
