"""What converters really write, through the whole app and the command. The tests share one app."""

import base64
import io
import json
import os
import re
import subprocess

import docx
import pytest

from testkit.programs import program
from tests.imports.authors import Author, images, preview_status, previews, statuses, upload_ids
from tests.imports.origin import reply
from tests.imports.shell import Shell
from tests.support.users import User, body, card, http, photo, problem

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def author(shared_app):
    return Author(shared_app)


@pytest.fixture
def shell(shared_app, tmp_path):
    return Shell(shared_app, tmp_path)


def pandoc(*arguments, cwd, text=None):
    command = [program("pandoc"), *arguments]
    return subprocess.run(command, cwd=cwd, input=text, capture_output=True, check=True).stdout


def report_with_a_footnote(folder):
    """python-docx writes no footnotes, so pandoc adds one to its document."""
    report = docx.Document()
    report.add_heading("Harbour report")
    report.add_picture(io.BytesIO(photo(1)))
    report.add_paragraph("High water NOTE.")
    cells = report.add_table(2, 2).table._cells
    cells[0].text, cells[1].text, cells[2].text = "Day", "View", "Monday"
    cells[3].paragraphs[0].add_run().add_picture(io.BytesIO(photo(3)))
    report.add_picture(io.BytesIO(photo(2)))
    report.save(folder / "draft.docx")
    text = pandoc("draft.docx", "--to", "markdown", "--extract-media", "draft", cwd=folder)
    pandoc("--output", "report.docx", cwd=folder, text=text.replace(b" NOTE", b"^[By the gauge.]"))


def test_pandoc_reads_its_own_output_after_the_import_and_every_picture_loads(shell):
    report_with_a_footnote(shell.folder)
    dialects = ("markdown", "gfm")
    for dialect in dialects:
        (folder := shell.folder / "out" / dialect).mkdir(parents=True)
        pandoc("../../report.docx", "--to", dialect, "--extract-media", ".", "-o", "report.md", cwd=folder)

    result = shell.run("--local", "out")

    assert (result.returncode, result.stdout.count("3 links (3 approved), 3 files sent ->")) == (0, 2), result
    for dialect in dialects:
        before, after = (
            pandoc(
                "--from", dialect, "--wrap", "none", f"{folder}/{dialect}/report.md", cwd=shell.folder
            ).decode()
            for folder in ("out", "imported")
        )
        source = re.compile(r'(?<=<img src=")[^"]+')
        assert source.sub("", after) == source.sub("", before)
        assert "<table" in after and 'role="doc-endnotes"' in after
        pictures = [http.get(address, follow_redirects=True) for address in source.findall(after)]
        assert [(each.status_code, each.headers["content-type"]) for each in pictures] == [
            (200, "image/jpeg")
        ] * 3


def test_a_folder_is_sent_once_and_then_only_what_has_changed(shell):
    shell.write("book/one/index.md", "![](images/a.jpg) ![](<images/b 1.jpg>) [next](../two.markdown)")
    shell.write("book/one/images/a.jpg", photo(1))
    shell.write("book/one/images/b 1.jpg", photo(2))
    shell.write("book/two.markdown", f"![]({shell.folder}/book/one/images/a.jpg) ![](https://example.test/c)")
    shell.write("book/__MACOSX/._two.md", b"\0\5")
    shell.write("book/Thumbs.db", b"\0")
    shell.write("book/one/images/unused.jpg", photo(4))

    def run():
        result = shell.run("--local", "book", "--out", "book/out")
        assert result.returncode == 0, result
        return sorted(re.sub(r" ->.*", "", result.stdout).splitlines()), (
            shell.folder / "book/out/one/index.md"
        ).read_text()

    lines, first = run()
    assert lines == [
        "  skipped  line 1: https://example.test/c  It is on another site, and stays hot-linked, unjudged. "
        "Pass --remote to import it.",
        "  unsent   book/one/images/unused.jpg",
        "No imported link leads to these files, so they were not sent:",
        "book/one/index.md: 2 links (2 approved), 2 files sent",
        "book/two.markdown: 1 link (1 approved), 1 file sent, 1 skipped",
    ]
    assert shell.read("book/out/one/index.md") == "![](PREVIEW) ![](<PREVIEW>) [next](../two.markdown)"

    shell.write("book/one/images/b 1.jpg", photo(3))
    lines, second = run()
    assert lines[3:] == [
        "book/one/index.md: 2 links (2 approved), 1 file sent",
        "book/two.markdown: 1 link (1 approved), 0 files sent, 1 skipped",
    ]
    assert [old == new for old, new in zip(first.split(), second.split(), strict=True)] == [True, False, True]


def test_nothing_outside_the_documents_folder_is_read_unless_root_allows_it(shell):
    addresses = ["../shared.jpg", "%2e%2e/shared.jpg", "link.jpg", "up/shared.jpg", "/shared.jpg", "gone.jpg"]
    addresses += ["pipe.jpg", "loop.jpg", "../../secret.jpg"]
    shell.write("site/post/index.md", "\n".join(f"![]({address})" for address in addresses))
    shell.write("site/shared.jpg", photo())
    shell.write("secret.jpg", photo(1))
    shell.write("secret.md", "Not for import")
    post = shell.folder / "site/post"
    for name, target in {
        "link.jpg": "../shared.jpg",
        "up": "..",
        "loop.jpg": "loop.jpg",
        "more.md": "../../secret.md",
    }.items():
        (post / name).symlink_to(target)
    os.mkfifo(post / "pipe.jpg")

    def reasons(result):
        return [
            line.split("  ")[-1].split(".")[0] for line in result.stdout.splitlines() if "  skipped" in line
        ]

    outside, missing = "It is outside the document's folder, so it was not read", "There is no such file"
    confined = shell.run("--local", "site/post")
    assert (confined.returncode, reasons(confined)) == (1, [outside] * 5 + [missing] * 3 + [outside])
    assert "more.md: It is a link out of the folder" in confined.stderr

    allowed = shell.run("--local", "site/post", "--root", "site")
    assert reasons(allowed) == [missing] * 3 + [outside]
    assert shell.read("imported/index.md").split()[:6] == ["![](PREVIEW)"] * 5 + ["![](gone.jpg)"]
    assert [each.name for each in (shell.folder / "imported").iterdir()] == ["index.md"]


def test_relative_addresses_are_skipped_until_the_document_has_a_base(author, shared_origin):
    shared_origin.serve("/static/job1/images/a.jpg", photo())
    markdown = '# Report\n![](images/a.jpg){width="1in"}'

    first = author.start(markdown)

    assert (first["status"], first["markdown"], first["links"]) == ("completed", markdown, [])
    [skipped] = first["skipped"]
    assert (skipped["source"], skipped["line"], "base" in skipped["reason"]) == ("images/a.jpg", 2, True)
    assert body(author.post("/documents/post/dry-run", {"markdown": markdown}))["skipped"] == [skipped]
    for base, fields in [
        ("/private/", {}),
        ("/static/../x", {}),
        ("/static/a", {"source_prefix": "/static/b"}),
    ]:
        refused = author.put("/documents/post", {"markdown": markdown, "base": base, **fields})
        assert (problem(refused), refused.json()["detail"][:5]) == ((422, "invalid_request"), "base:")

    second = author.imported(markdown, base="/static/job1")
    assert (second["markdown"], second["skipped"]) == (f'# Report\n{previews(second)}{{width="1in"}}', [])


def test_an_error_message_is_no_picture_and_a_web_page_is_left_alone(author, shared_origin):
    shared_origin.serve(
        "/static/json.png", reply(json.dumps({"error": "expired"}).encode(), Content_Type="image/png")
    )
    shared_origin.serve("/static/text.png", b"Not found")
    shared_origin.serve("/static/about", b"<!doctype html><title>About</title>")
    shared_origin.serve("/static/notes.txt", b"Plain notes")
    markdown = f"{images('json.png', 'text.png')} [notes](/static/notes.txt)\n[about](/static/about#team)"

    document = author.imported(markdown)

    assert statuses(document) == ["failed", "failed", "approved"]
    assert all("not a picture" in link["error"]["message"] for link in document["links"][:2])
    assert document["markdown"].endswith("\n[about](/static/about#team)")
    assert [(each["source"], each["line"], each["code"]) for each in document["skipped"]] == [
        ("/static/about", 2, "web_page")
    ]
    assert author.edit(document["markdown"])["skipped"] == document["skipped"]
    assert shared_origin.paths("/static/about") == ["/static/about"]


def test_embedded_pictures_do_not_count_as_text(author):
    padded = (photo(seed).ljust(1_400_000, b"\0") for seed in range(3))
    markdown = " ".join(f"![](data:image/jpeg;base64,{base64.b64encode(each).decode()})" for each in padded)

    document = author.imported(markdown)

    assert (statuses(document), document["markdown"]) == (["approved"] * 3, previews(document))


def test_a_pasted_result_gets_copies_and_each_link_that_cannot_be_copied_has_a_warning(
    author, shared_app, shared_origin
):
    shared_origin.serve("/static/live", photo())
    shared_origin.serve("/static/bad", card())
    first = author.imported(images("live", "bad"))
    hidden = Author(shared_app).imported(images("live"), visibility="private")
    live, *dead = [*first["markdown"].split(), hidden["markdown"]]

    copy = author.imported("\n".join([live, *dead]), "copy", visibility="private")
    body(author.delete("/documents/post"), 204)

    assert (copy["markdown"].split(), copy["skipped"]) == ([previews(copy), *dead], [])
    assert [(each["line"], each["code"]) for each in copy["warnings"]] == [(2, "dead_link"), (3, "dead_link")]
    assert first["links"][1]["preview_url"] in copy["warnings"][0]["message"]
    [link] = copy["links"]
    file = author.upload_of(link)["file"]
    assert [http.get(url).status_code for url in (file["url"], file["thumbnail_url"])] == [200, 200]
    assert preview_status(link) == 404


def test_a_failed_link_is_retried_without_its_original_text(author, shared_origin):
    shared_origin.serve("/static/steady", photo())
    shared_origin.serve("/static/flaky", reply(status=404), photo())
    first = author.imported(images("steady", "flaky"))

    assert statuses(body(author.post("/documents/post/retry"))) == ["approved", "pending"]

    second = author.completed()
    assert (statuses(second), second["markdown"]) == (["approved"] * 2, first["markdown"])
    assert (upload_ids(second), len(shared_origin.paths("/static/steady"))) == (upload_ids(first), 1)
    assert body(author.post("/documents/post/retry")) == second
    assert problem(author.post("/documents/other/retry")) == (404, "not_found")


def test_the_list_has_the_callers_documents_newest_first(author, shared_app):
    for key in ("one", "two", "three", "four"):
        author.start(f"# Chapter {key}", key)
    Author(shared_app).start("# Somebody else's")
    author.edit("# Edited", "one")
    body(author.delete("/documents/three"), 204)

    first = body(author.get("/documents", limit=2))
    rest = body(author.get("/documents", cursor=first["next_cursor"]))

    assert [(each["key"], each["title"]) for each in first["items"] + rest["items"]] == [
        ("four", "Chapter four"),
        ("two", "Chapter two"),
        ("one", "Edited"),
    ]
    assert rest["next_cursor"] is None


def test_a_spaces_policy_holds_for_imports(shared_app, shared_origin):
    shared_origin.serve("/static/held.jpg", photo())
    shared_origin.serve("/static/refused.txt", b"Plain notes")
    User(shared_app, roles=["moderator"]).set_policy("strict", hold_all=True, kinds=["image"])
    author = Author(shared_app, spaces=["strict", "open"])
    markdown = f"{images('held.jpg')} [notes](/static/refused.txt)"

    assert statuses(author.imported(markdown, space="strict")) == ["review", "rejected"]
    author.edit(markdown, space="open")
    author.document_when(lambda document: statuses(document) == ["approved"] * 2)
    author.completed()
    author.edit(markdown, space="strict")
    assert statuses(author.completed()) == ["review", "rejected"]
