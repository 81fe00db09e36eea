"""Markdown and servers as they really are, through the whole app."""

import base64
import gzip
from urllib.parse import quote

import pytest

from tests.imports.authors import Author, images, previews, statuses, upload_ids
from tests.imports.origin import Origin, redirect, reply, trickle
from tests.support.users import card, photo

pytestmark = pytest.mark.tables("memory")

# Some Markdown with `{}` for an address, the address as written, and the path that a browser would ask for.
SPELLINGS = [
    ("[report]({}#page=2)", "/static/a/doc.pdf", "/static/a/doc.pdf"),
    ("![joined]({})", "ORIGIN/static/joined.png", "/static/joined.png"),
    ('🙂 ![a]({} "see /static/a.png")', "/static/a.png", "/static/a.png"),
    ("![b]({})", "/static/a.png.bak", "/static/a.png.bak"),
    ("![c](<{}>)", "/static/图 1.png", "/static/%E5%9B%BE%201.png"),
    ("![d]({})", r"/static/d(1)\_%41.png?x=1&amp;y=2", "/static/d(1)_%41.png?x=1&y=2"),
    ("![e][Ref] ![again][ref]\r\n\r\n[ref]: {} 'title'", "/static/e.png", "/static/e.png"),
    ("[![f]({})](https://example.test/)", "/static/f.png", "/static/f.png"),
    ("| h |\r\n|---|\r\n| ![g]({}) |", "/static/g.png", "/static/g.png"),
    ("> - ![h]({})", "static/h.png", "/static/h.png"),
    ("<IMG alt=/static/alt.png SRC='{}'>", "/static/i.png", "/static/i.png"),
]
NO_LINKS = (
    "```\r\n![](/static/fenced.png)\r\n```\r\n\r\n`![](/static/span.png)` /static/prose.png\r\n\r\n"
    "<!-- ![](/static/comment.png) -->\r\n\r\n[home](/index.html) ![](/elsewhere/a.png) [top](#top)"
)


def causes(document):
    assert {link["error"]["code"] for link in document["links"] if link["error"]} == {"download_failed"}
    return [link["error"] and link["error"]["message"] for link in document["links"]]


def test_each_address_is_fetched_once_as_a_browser_would_and_no_other_byte_changes(author, origin):
    origin.otherwise = reply(photo())

    def text(addresses):
        blocks = [around.format(each) for (around, _, _), each in zip(SPELLINGS, addresses, strict=True)]
        return "\ufeff" + "\r\n\r\n".join([*blocks, f"![]({addresses[2]}) " * 10, NO_LINKS])

    document = author.imported(text([written.replace("ORIGIN", origin.url) for _, written, _ in SPELLINGS]))

    assert document["markdown"] == text([link["preview_url"] for link in document["links"]])
    assert sorted(origin.paths()) == sorted(path for _, _, path in SPELLINGS)
    assert statuses(document) == ["approved"] * len(set(upload_ids(document)))
    assert author.upload_of(document["links"][4])["name"] == "图 1.png"


def test_spellings_of_one_address_share_an_upload(author, origin):
    origin.otherwise = reply(photo())

    document = author.imported(f"![](/static/猫) ![](/static/%E7%8C%AB) ![]({origin.url}/static/x/../猫)")

    assert document["markdown"] == " ".join([previews(document)] * 3)
    assert len(origin.asked) == 1


def test_a_document_with_nothing_to_import_is_completed_at_once(author, origin):
    origin.otherwise = reply(photo())
    rewritten = author.imported(images("a.png"))["markdown"]
    thumbnail = rewritten.replace(".png", ".png?variant=thumbnail")

    for key, markdown in [
        ("post", rewritten),
        ("post", thumbnail),
        ("b", NO_LINKS),
        ("c", ""),
    ]:
        answer = author.start(markdown, key, remote=True)
        assert (answer["status"], answer["markdown"]) == ("completed", markdown)
    assert len(origin.asked) == 1


def test_only_images_are_taken_from_other_sites_and_only_with_remote(loopback_is_public, author):
    with Origin() as site:
        site.otherwise = reply(photo())
        markdown = f"![]({site.url}/a.jpg) [page]({site.url}/b.jpg)"

        assert author.start(markdown)["links"] == []
        author.edit(markdown, remote=True)
        document = author.completed()

    assert document["markdown"] == f"{previews(document)} [page]({site.url}/b.jpg)"
    assert (statuses(document), site.paths()) == (["approved"], ["/a.jpg"])


def test_data_uris_are_judged_and_no_copy_stays_with_the_document(app, author, backstage):
    fine, bad = base64.b64encode(photo()).decode(), base64.b64encode(card()).decode()
    markdown = (
        f"![](data:image/jpeg;base64,{fine}) ![](DATA:image/png;base64,{bad.rstrip('=')}) "
        f"![](data:image/jpeg,{quote(photo(1), safe='')}) ![](data:image/png;base64,!!) ![](data:,)"
    )

    document = author.imported(markdown)

    assert document["markdown"] == previews(document)
    assert statuses(document) == ["approved", "rejected", "approved", "failed", "failed"]
    assert causes(document)[3:] == ["The data: address does not hold valid base64.", "The file is empty."]
    assert document["links"][0]["preview_url"].endswith(".jpg")
    assert author.upload_of(document["links"][0])["size"] == len(photo())
    backstage.let_pass(minutes=2)
    app.sweep()
    [stored] = [backstage.blob("documents", name).download_blob() for name in backstage.blobs("documents")]
    assert bad[:300].encode() not in stored.readall()


def test_the_bytes_decide_size_and_type_however_they_come(author, origin):
    origin.serve("/static/moved.png", redirect("/static/bare"))
    origin.serve("/static/bare", photo(1))
    origin.serve("/static/zipped.png", reply(gzip.compress(photo(2)), Content_Encoding="gzip"))
    origin.serve("/static/mislabelled.png", reply(photo(3), Content_Type="text/html"))

    document = author.imported(images("moved.png", "zipped.png", "mislabelled.png"))

    uploads = map(author.upload_of, document["links"])
    assert [(upload["size"], upload["file"]["content_type"]) for upload in uploads] == [
        (len(photo(seed)), "image/jpeg") for seed in (1, 2, 3)
    ]


def test_a_link_that_fails_names_its_cause_and_the_others_go_on(start_importing, origin, no_delays):
    author = Author(start_importing(IMPORT_MAX_BYTES=50_000))
    answers = {
        "404 Not Found": [reply(status=404)],
        "is empty": [b""],
        "a web page": [reply(b"<!doctype html><title>Sign in</title>", Content_Type="image/png")],
        "where an image was promised": [reply(b"Gone", Content_Type="text/html")],
        "over the limit of 50,000": [reply(gzip.compress(bytes(50_001)), Content_Encoding="gzip")],
        "503 Service Unavailable. It was tried 4 times": [reply(status=503)],
        "": [reply(status=429), reply(status=408), reply(status=500), photo()],
    }
    for number, replies in enumerate(answers.values()):
        origin.serve(f"/static/{number}", *replies)

    document = author.imported(images(*range(len(answers))))

    assert statuses(document) == ["failed"] * 6 + ["approved"]
    for expected, cause in zip(answers, causes(document), strict=True):
        assert expected in (cause or "")
    assert [len(origin.paths(f"/static/{number}")) for number in range(7)] == [1, 1, 1, 1, 1, 4, 4]


def test_a_reply_that_never_ends_fails_its_link(start_importing, origin):
    author = Author(start_importing(IMPORT_TIMEOUT_SECONDS=0.3))
    origin.otherwise = trickle(b"HTTP/1.1 200 OK\r\n\r\n")

    assert causes(author.imported(images("a"))) == ["The download did not end within 0.3 s."]


def test_no_private_address_outside_the_converters_folder_is_connected_to(author, origin):
    with Origin() as private:
        origin.serve("/static/up", redirect("/secret"))
        origin.serve("/static/away", redirect(f"{private.url}/static/a"))
        climbing = images("../secret", "%2e%2e/secret", "..%2fsecret", "%252e%252e/secret", "up", "away")

        document = author.imported(f"{climbing} ![]({private.url}/a) ![]({origin.url}/secret)", remote=True)

    assert ["refused" in cause for cause in causes(document)] == [True] * 8
    assert (sorted(origin.paths()), private.asked) == (["/static/away", "/static/up"], [])
