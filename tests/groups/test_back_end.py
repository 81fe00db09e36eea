"""What a forum's back end does: list, delete and erase, expire drafts, ask for sizes, and move files in."""

import base64
from io import BytesIO

import pytest
from PIL import Image, ImageOps

from devkit.cards import sample_photo
from shared.settings import Settings
from tests.formats.examine import difference, metadata_in, opened
from tests.groups.helpers import GPS, listed, outcome, with_gps
from tests.support.users import body, download, http, problem
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


def test_an_admin_lists_and_deletes_a_user_s_files(owner, admin, moderator, picture):
    before = body(admin.get("/stats"))["waiting_for_review"]
    shown, held = owner.upload(picture()), owner.upload(picture(4))
    assert listed(admin, "/uploads", owner=owner.sub) == [held["id"], shown["id"]]
    assert listed(admin, "/uploads", owner=owner.sub, status="review") == [held["id"]]
    assert body(admin.get("/stats"))["waiting_for_review"] == before + 1

    body(admin.delete(f"/uploads/{shown['id']}"), 204)
    assert http.get(shown["file"]["url"]).status_code == 404
    assert body(moderator.get(f"/uploads/{shown['id']}/history"))["items"][-1]["actor"] == admin.sub


def test_erasing_a_space_takes_all_that_names_it_and_nothing_else(
    owner, member, leader, admin, picture, space, elsewhere, backstage
):
    inside = [owner.upload(picture(each), space=space) for each in (0, 4, 6)]
    inside += [member.create(1, space=space, visibility="private"), member.upload(picture(), space=space)]
    body(member.delete(f"/uploads/{inside[-1]['id']}"), 204)
    forwarded = member.forward(inside[0], space=elsewhere)
    markdown = f"![](data:image/jpeg;base64,{base64.b64encode(picture()).decode()})"
    inside.append(
        {
            "id": body(owner.put("/documents/post", {"markdown": markdown, "space": space}))["links"][0][
                "upload_id"
            ]
        }
    )
    owner.outcome(inside[-1])
    leader.set_policy(space, words=["secret"])

    erasure = body(admin.post("/erasures", {"space": space}), 202)
    wait_for(lambda: body(admin.get(f"/erasures/{erasure['id']}"))["status"] == "completed")

    for upload in inside:
        assert admin.get(f"/uploads/{upload['id']}").status_code == 404
        assert not [
            name for each in ("originals", "served", "views") for name in backstage.blobs(each, upload)
        ]
    assert owner.get("/documents/post").status_code == 404
    assert body(leader.get("/policy", space=space))["words"] == []
    assert (owner.quota_used(), member.quota_used()) == (0, len(download(forwarded["file"]["url"])))
    for named in ({}, {"owner": "a", "space": "b"}):
        assert problem(admin.post("/erasures", named)) == (422, "invalid_request")


def test_a_draft_is_discarded_unless_it_is_sent_or_kept(app, owner, picture, space, backstage):
    forgotten, shared, kept, moved = (owner.upload(picture(), discard_after=60) for _ in range(4))
    in_place = owner.upload(picture(), visibility="public", discard_after=60)
    unsent, later = owner.create(1, discard_after=60), owner.create(1, discard_after=3600)
    assert forgotten["discard_at"] > forgotten["created_at"]
    ended = [
        owner.share(shared, space=space),
        owner.share(kept, keep=True),
        owner.share(in_place, visibility="public"),
    ]
    assert [each["discard_at"] for each in ended] == [None] * 3
    owner.share(moved, space=space, visibility="private")

    backstage.let_pass(seconds=61)
    app.sweep()

    assert [owner.read(each)["status"] for each in (*ended, later)] == ["approved"] * 3 + ["pending"]
    assert {owner.read(each)["status"] for each in (forgotten, moved, unsent)} == {"deleted"}
    assert http.get(forgotten["file"]["url"]).status_code == 404
    assert problem(owner.patch(f"/uploads/{forgotten['id']}", {"keep": True})) == (409, "wrong_status")


def test_variants_are_upright_stripped_and_go_wherever_the_file_goes(owner, moderator, backstage):
    stored, exif, encoded = opened(sample_photo(3, (3000, 1500))), Image.Exif(), BytesIO()
    exif[0x112], exif[0x10F] = 6, "A maker"
    stored.save(encoded, "JPEG", exif=exif)
    upright = ImageOps.exif_transpose(opened(encoded.getvalue()))
    upload = owner.upload(encoded.getvalue(), visibility="public", variants=["avatar", "large", "medium"])

    variants = upload["file"]["variants"]
    for name, size in {"avatar": (128, 128), "medium": (512, 1024), "large": (1024, 2048)}.items():
        content = download(owner.get(f"/preview/{upload['id']}.jpg", variant=name).headers["location"])
        assert (variants[name]["width"], variants[name]["height"]) == opened(content).size == size
        assert difference(opened(content), ImageOps.fit(upright, size)) < 4 and not metadata_in(content)

    narrowed = owner.share(upload, visibility="private")["file"]["variants"]
    assert http.get(variants["avatar"]["url"]).status_code == 404 and download(narrowed["avatar"]["url"])
    moderator.decide(upload, "reject")
    assert backstage.blobs("served", upload) == []
    assert moderator.decide(upload, "approve")["file"]["variants"].keys() == variants.keys()


def test_a_variant_is_never_enlarged_and_only_a_picture_has_any(owner, picture):
    small = owner.upload(picture(), variants=["avatar", "medium"])
    assert {name: (each["width"], each["height"]) for name, each in small["file"]["variants"].items()} == {
        "avatar": (120, 120),
        "medium": (160, 120),
    }
    assert problem(owner.get(f"/preview/{small['id']}", variant="large")) == (404, "not_found")
    assert owner.upload(b"A note", "note.txt", variants=["avatar"])["file"]["variants"] == {}
    refused = owner.post("/uploads", {"name": "a", "size": 1, "variants": ["huge"]})
    assert problem(refused)[0] == 422 and "avatar, medium, large" in refused.text


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        (
            " icon = 32 X 32 , wide=800×200,fit=64, ",
            {"icon": (32, 32), "wide": (800, 200), "fit": (64, None)},
        ),
        *((text, None) for text in ("icon", "icon=0", "icon=5000", "a/b=1", "thumbnail=1", "a=1,a=2")),
    ],
)
def test_the_setting_for_variants(text, sizes):
    required = {
        "AzureWebJobsStorage": "a",
        "auth_jwt_secret": "a" * 32,
        "classifier": "none",
        "public_base_url": "http://a",
    }
    if sizes:
        assert Settings(**required, image_variants=text).image_variants == sizes
    else:
        with pytest.raises(ValueError, match="image_variants"):
            Settings(**required, image_variants=text)


def test_an_admin_moves_an_old_file_in_under_its_owner_and_date(app, owner, admin, moderator, picture, space):
    recent, paid = owner.upload(picture()), app.emulator.counts().paid
    fields = {"owner": owner.sub, "created_at": "2019-05-01T12:00:00+02:00", "trusted": True, "space": space}
    old = admin.upload(with_gps(picture(6)), **fields)

    assert (outcome(old), old["created_at"]) == (("approved", "trusted"), "2019-05-01T10:00:00Z")
    assert GPS not in download(old["file"]["url"]) and app.emulator.counts().paid == paid
    assert listed(owner, "/uploads") == [recent["id"], old["id"]]
    created = body(moderator.get(f"/uploads/{old['id']}/history"))["items"][0]
    assert (created["actor"], created["note"]) == (admin.sub, "trusted")
    assert admin.upload(bytes(100), **fields)["status"] == "approved"
    assert outcome(admin.upload(picture()[:400], **fields)) == ("review", "undecodable")
    assert outcome(admin.upload(picture(6), owner=owner.sub)) == ("rejected", "violence")
    moderator.decide(owner.upload(blocked := b"A blocked note"), "reject", block=True)
    assert outcome(admin.upload(blocked, **fields)) == ("rejected", "blocklist")

    for name in ("owner", "created_at", "trusted"):
        assert problem(moderator.post("/uploads", {"name": "a", "size": 1, name: fields[name]}))[0] == 403
    assert (
        problem(admin.post("/uploads", {"name": "a", "size": 1, "created_at": "2999-01-01T00:00:00Z"}))[0]
        == 422
    )
