"""The Python client, against the real app."""

import asyncio
import base64
import io
import logging
import random
import secrets
import typing

import pytest

from airlock_client import (
    AirlockError,
    ApiError,
    AsyncBackend,
    AsyncClient,
    AttachmentError,
    Client,
    WebhookError,
    models,
)
from tests.support.users import body, card, download, http, photo, unique
from tests.support.waiting import wait_for

PART = 4 * 1024**2


def code_of(call, *arguments, **options):
    with pytest.raises(AirlockError) as raised:
        call(*arguments, **options)
    return raised.value.code


def note():
    return f"A note, number {secrets.token_hex(4)}".encode()


class Interruption(Exception):
    pass


def test_a_path_bytes_and_an_open_file_are_sent_and_no_signature_is_logged(airlock, tmp_path, caplog):
    user, path = airlock.as_user(unique("user")), tmp_path / "图 1.txt"
    path.write_bytes(content := note())
    with caplog.at_level(logging.INFO, "httpx"), path.open("rb") as file:
        file.read(3)
        uploads = [user.upload(str(path)), user.upload(content, name=path.name), user.upload(file)]
    assert {(each["status"], each["name"], download(each["file"]["url"])) for each in uploads} == {
        ("approved", "图 1.txt", content)
    }
    assert caplog.text.count("sig=") == caplog.text.count("sig=REDACTED") == 3
    with pytest.raises(ValueError, match="name="):
        user.upload(content)

    newest_first = [each["id"] for each in reversed(uploads)]
    first = user.list_uploads().page(limit=2)
    second = user.list_uploads().page(first["next_cursor"])
    assert [each["id"] for each in first["items"] + second["items"]] == newest_first
    unknown = [f"{number:032x}" for number in range(100)]
    assert [each["id"] for each in user.get_uploads([*unknown, "../x", *newest_first])] == newest_first


def test_an_upload_goes_on_under_its_key_in_either_client(airlock, environment):
    sub, content, seen = unique("user"), b"\0" + random.Random(1).randbytes(2 * PART), []
    same = {"name": "big.bin", "idempotency_key": "big"}

    def stop_after_a_part(sent, _):
        if sent:
            raise Interruption

    with pytest.raises(Interruption):
        airlock.as_user(sub).upload(content, on_progress=stop_after_a_part, parallel=1, **same)
    [unfinished] = airlock.as_user(sub).list_uploads()
    assert airlock.as_user(sub).pause(unfinished["id"])["status"] == "paused"

    async def go_on():
        async with AsyncBackend.from_environment(environment) as backend:
            user = backend.as_user(sub)
            upload = await user.upload(content, on_progress=lambda *progress: seen.append(progress), **same)
            await user.download(await user.read_url(upload["id"]), served := io.BytesIO())
            with pytest.raises(ApiError, match="key_reused"):
                await user.upload(b"Other bytes", **same)
            with pytest.raises(Interruption):
                await user.upload(b"Other bytes", name="other", on_progress=stop_after_a_part)
            return upload, served.getvalue(), [each async for each in user.list_uploads(status="approved")]

    upload, served, [listed] = asyncio.run(go_on())
    assert (upload["id"], listed["id"], served == content) == (unfinished["id"], unfinished["id"], True)
    assert (seen[0], len(seen), seen[-1]) == ((PART, len(content)), 3, (len(content), len(content)))
    assert airlock.as_user(sub).upload(content, **same)["id"] == upload["id"]


def test_an_attachment_must_be_this_users_and_shared_with_this_space(airlock, space):
    sub = random.getrandbits(60)
    user = airlock.as_user(sub, spaces=space)

    def refusal(upload_id, **place):
        with pytest.raises(AttachmentError) as raised:
            airlock.service.check_attachment(upload_id, **{"owner": sub, "space": space} | place)
        return raised.value.code

    draft = user.upload(photo(), name="a.jpg", space=space, discard_after=600, variants=["avatar"])["id"]
    assert refusal(draft) == "still_a_draft"
    user.share(draft, visibility="private", keep=True)
    assert refusal(draft) == "wrong_visibility"
    assert code_of(airlock.as_user("member", spaces=[space]).read_url, draft) == "not_found"
    user.share(draft, visibility="space")
    assert airlock.service.check_attachment(draft, owner=sub, space=space)["id"] == draft
    assert download(airlock.as_user("member", spaces=[space]).read_url(draft, "avatar"))[8:12] == b"WEBP"

    assert refusal(draft, owner="someone else") == "wrong_owner"
    assert refusal(draft, space="elsewhere") == refusal(draft, space=None) == "wrong_space"
    assert refusal(draft, visibility="public") == "wrong_visibility"
    assert refusal(user.upload(card(), name="a.png", space=space)["id"]) == "wrong_status"
    for typed in ("", "..", f"{draft},{draft}", f"{draft}/history", "0" * 32):
        assert (refusal(typed), code_of(user.get_upload, typed)) == ("wrong_owner", "not_found")


def test_a_group_is_moderated_and_a_file_is_forwarded_blocked_and_appealed(airlock, space):
    owner, member = (airlock.as_user(unique("user"), spaces=[space]) for _ in range(2))
    leader = airlock.as_user("leader", moderates=[space])
    moderator = airlock.as_user("moderator", roles=["moderator"])
    leader.set_policy(space, hold_all=True, kinds=["text"])
    assert member.get_policy(space)["kinds"] == ["text"]
    upload = owner.upload(note(), name="a.txt", space=space)
    [case] = leader.list_reviews(space=space)
    assert leader.decide(case, "approve")["status"] == "approved"
    assert code_of(leader.decide, case, "approve") == "stale_version"
    leader.delete_policy(space)

    copy = member.wait_for_outcome(member.forward(upload["id"])["id"])
    assert (copy["status"], copy["copied_from"]) == ("approved", upload["id"])
    member.report(upload["id"], "Spam")
    with pytest.raises(ApiError) as limited:
        member.report(copy["id"], "Spam")
    assert (limited.value.code, limited.value.status) == ("rate_limited", 429)
    assert limited.value.retry_after > 3000

    moderator.decide(moderator.get_upload(upload["id"]), "reject", note="Spam", block=True)
    assert list(moderator.list_history(upload["id"]))[-1]["note"] == "Spam"
    assert upload["id"] in [each["id"] for each in moderator.list_reviews(status="rejected")]
    [entry] = moderator.list_blocklist()
    assert moderator.get_hashes(entry["id"], "sha256") == [upload["sha256"]]
    moderator.unblock(entry["id"])
    assert owner.appeal(upload["id"], "It is not")["status"] == "review"
    stats = airlock.admin.stats()
    assert stats["waiting_for_review"] >= 1 and "jobs" in stats["backlog"].keys() & stats["poison"].keys()
    assert owner.realtime_token([space])["url"].startswith("ws")


def test_the_site_s_words_are_edited_and_a_text_is_checked(airlock):
    read = airlock.admin.get_words()
    saved = airlock.admin.set_words([*read["words"], "quince"], version=read["version"])
    assert code_of(lambda: airlock.admin.set_words(["medlar"], version=read["version"])) == "stale_version"
    assert airlock.admin.get_words() == saved
    assert airlock.service.check_text("Quince jam", space=7)["reason"] == "word_list"
    with pytest.raises(TypeError):
        airlock.admin.set_words("quince")


def test_a_document_is_imported_and_its_owner_is_erased(airlock):
    sub = unique("author")
    author = airlock.as_user(sub, roles=["importer"])
    markdown = f"![](data:image/jpeg;base64,{base64.b64encode(photo(2)).decode()})"
    assert author.dry_run_document("a", markdown, visibility="public")["links"][0]["action"] == "import"
    author.put_document("a", markdown, visibility="public")
    document = author.wait_for_document("a")
    assert document["markdown"] == f"![]({document['links'][0]['preview_url']})"
    assert code_of(author.get_document, "a/b") == "invalid_request"
    author.put_document("b", "No links", visibility="public")
    author.delete_document("b")
    assert code_of(author.get_document, "b") == "not_found"

    erasure = airlock.admin.erase(owner=sub, wait=60)
    job = airlock.admin.get_job(erasure["id"])
    assert (erasure["status"], job["status"], job["kind"]) == ("completed", "completed", "erasure")
    assert document["links"][0]["upload_id"] in job["sample"]
    assert (list(author.list_uploads()), author.limits()["quota"]["used"]) == ([], 0)


def test_a_webhook_is_verified(airlock, webhook):
    upload = airlock.as_user(unique("user")).upload(note(), name="a.txt")
    [sent] = wait_for(lambda: [each for each in webhook.received if upload["id"].encode() in each.body])
    event = airlock.verify_webhook(sent.body, sent.headers)
    assert (event["type"], event["data"]["status"]) == ("upload.updated", "approved")
    for content, headers in ((sent.body + b" ", sent.headers), (sent.body, {})):
        with pytest.raises(WebhookError):
            airlock.verify_webhook(content, headers)


def test_both_clients_have_the_same_calls():
    def calls(client):
        return {name for name in dir(client) if not name.startswith("_")}

    assert calls(Client) == calls(AsyncClient)


def test_the_types_have_the_fields_that_the_api_describes(app):
    described = body(http.get(f"{app.api_url}/openapi.json"))["components"]["schemas"]
    typed = {
        name: set(each.__annotations__) for name, each in vars(models).items() if typing.is_typeddict(each)
    }
    typed["NewUpload"] = typed["UploadOptions"] | {"name", "size"}
    typed["NewDocument"] = typed["DocumentOptions"] | {"markdown"}
    compared = typed.keys() & described.keys()
    assert len(compared) > 25
    assert {name: typed[name] for name in compared} == {
        name: set(described[name]["properties"]) for name in compared
    }
