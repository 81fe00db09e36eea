"""The Import screen, as a writer uses it."""

import base64
import io
import re
import unicodedata
import zipfile

from playwright.sync_api import expect

from tests.imports.authors import preview_status
from tests.support.users import User, body
from tests.web.helpers import card, photo, unique
from tests.web.screens import answer, entry

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def rows(page, list_name):
    return page.get_by_role("list", name=list_name).get_by_role("listitem")


def stored(dev, user, page):
    """The document that the page has open, as the API shows it."""
    return body(User(dev, user, roles=["importer"]).get(f"/documents/{page.url.rpartition('/')[2]}"))


def drop(page, *paths):
    """Drag from the disk as a person does, which alone gives the page a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def test_a_writer_drafts_imports_edits_reopens_and_deletes_a_document(window, dev):
    page, title = window("member-b", "import"), unique("Tides {}")
    editor, audience = page.get_by_label("Markdown"), page.get_by_label("Who may open the files")
    markdown = (
        f"# {title}\n![](/static/field-notes/dunes.jpg) ![](/static/field-notes/test-card.png)\n"
        "![](/static/harbor.jpg) ![](https://example.test/a.png)"
    )
    expect(audience.locator(":checked")).to_have_text("Anyone with the link")
    editor.fill(markdown)
    audience.select_option(label="Only you")
    page.get_by_role("link", name="Files", exact=True).click()
    page.get_by_role("link", name="Import", exact=True).click()
    expect(editor).to_have_value(markdown)
    page.reload()
    expect(editor).to_have_value(markdown)
    press(page, "Import")

    expect(page.get_by_text("Finished 3 links")).to_be_visible()
    expect(page.get_by_text("Who may open the files: Only you")).to_be_visible()
    expect(rows(page, "Links")).to_contain_text(["404 Not Found. Failed", "Flagged for", "Approved"])
    expect(entry(page, "Links", "dunes.jpg").locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(rows(page, "Skipped")).to_contain_text(["Line 3. It stays hot-linked"])
    marks = page.get_by_label("After").locator("mark")
    assert [mark.get_attribute("data-tone") for mark in marks.all()] == ["good", "bad", "bad", "warn"]
    first = stored(dev, "member-b", page)
    assert first["visibility"] == "private"
    with page.expect_response("**/retry") as retried:
        press(page, "Retry 1 failed link")
    assert retried.value.json()["counts"]["pending"] == 1

    other = window("member-b", "import")
    entry(other, "Your documents", title).get_by_role("link").click()
    expect(other.get_by_role("button", name="Retry 1 failed link")).to_be_visible()
    expect(other.get_by_text("Finished 3 links")).to_be_visible()
    press(other, "Edit")
    editor = other.get_by_label("Markdown")
    editor.fill(editor.input_value().replace("/static/harbor.jpg", "/static/field-notes/harbour.jpg"))
    other.reload()
    expect(editor).to_have_value(re.compile("harbour.jpg"))
    press(other, "Import again")

    expect(entry(page, "Links", "harbour.jpg")).to_contain_text("Approved")
    second = stored(dev, "member-b", page)
    assert (second["links"][:2], second["visibility"]) == (first["links"][:2], "private")
    press(page, "Import another")
    expect(page.get_by_label("Markdown")).to_have_value("")
    expect(entry(page, "Your documents", title)).to_have_count(1)
    press(other, "Delete")
    answer(other, "Delete")
    expect(entry(page, "Your documents", title)).to_have_count(0)
    assert User(dev, "member-b").get(f"/uploads/{first['links'][0]['upload_id']}").json()["file"] is None


def test_a_converters_folder_or_zip_is_imported_with_its_pictures(window, dev, tmp_path):
    text = "![](images/café.jpg) ![](/home/ada/paper/images/b.jpg) ![](images/lost.jpg)"
    files = {
        "paper/paper.md": text.encode(),
        unicodedata.normalize("NFD", "paper/images/café.jpg"): photo()["buffer"],
        "paper/images/b.jpg": photo()["buffer"],
        "paper/images/unused.png": card(6)["buffer"],
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    page, sent = window("leader", "import"), []
    page.on("request", lambda request: "/sent/" in request.url and sent.append(request.method))
    editor = page.get_by_label("Markdown")
    editor.fill("Notes that must not be lost in silence")

    drop(page, tmp_path / "paper")
    answer(page, "Replace")
    expect(editor).to_have_value(text)
    page.reload()
    expect(page.get_by_text("Choose its folder or ZIP again")).to_be_visible()
    page.set_input_files("input[webkitdirectory]", tmp_path / "paper")
    expect(page.get_by_text("3 files at hand")).to_be_visible()
    press(page, "Import")

    expect(page.get_by_text("2 approved")).to_be_visible()
    expect(entry(page, "Skipped", "images/lost.jpg")).to_contain_text("Its file was not sent")
    expect(rows(page, "Not sent")).to_contain_text(["paper/images/unused.png"])
    expect(page.get_by_text("1 not sent")).to_be_visible()
    assert sent.count("PUT") == 2

    def choose_zip(content):
        chosen = {"name": "paper.zip", "mimeType": "application/zip", "buffer": content}
        page.set_input_files("input[type=file][multiple]", chosen)

    more = {"paper/images/lost.jpg": photo()["buffer"], "__MACOSX/paper/._paper.md": b"\0\5"}
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in (files | more).items():
            writer.writestr(name, content)
    expect(page.get_by_text("Finished 2 links")).to_be_visible()
    press(page, "Edit")
    choose_zip(archive.getvalue()[:-30])
    expect(page.get_by_role("alert")).to_contain_text("paper.zip cannot be read")
    choose_zip(archive.getvalue())
    answer(page, "Replace")
    press(page, "Import again")

    expect(page.get_by_text("3 approved")).to_be_visible()
    assert (sent.count("PUT"), stored(dev, "leader", page)["skipped"]) == (3, [])


def test_a_dropped_folder_never_gets_the_text_of_another_and_a_word_file_gets_advice(window, tmp_path):
    for name in ("one", "two"):
        (folder := tmp_path / name / "out").mkdir(parents=True)
        (folder / "doc.md").write_text(f"Report {name} ![](a.jpg)")
        (folder / "a.jpg").write_bytes(photo()["buffer"])
    (tmp_path / "report.docx").write_bytes(b"PK")
    page = window("leader", "import")
    editor = page.get_by_label("Markdown")

    def reload_and_drop(name):
        page.reload()
        expect(page.get_by_text("Choose its folder or ZIP again")).to_be_visible()
        drop(page, tmp_path / name / "out")

    expect(editor).to_be_visible()
    drop(page, tmp_path / "report.docx")
    expect(page.get_by_role("alert")).to_contain_text("report.docx is not Markdown. Convert it first")
    expect(page.get_by_text("at hand")).to_have_count(0)
    drop(page, tmp_path / "one" / "out")
    expect(editor).to_have_value("Report one ![](a.jpg)")
    reload_and_drop("two")
    expect(editor).to_have_value("Report two ![](a.jpg)")

    editor.fill(edited := "Report two, edited ![](a.jpg)")
    reload_and_drop("one")
    expect(page.get_by_role("dialog")).to_contain_text("Replace the text?")
    press(page, "Cancel")
    expect(page.get_by_text("at hand")).to_have_count(0)
    drop(page, tmp_path / "two" / "out")
    expect(page.get_by_text("1 file at hand")).to_be_visible()
    expect(editor).to_have_value(edited)


def test_an_edit_is_shown_at_once_and_replaces_a_later_one_only_after_a_warning(window, dev):
    elsewhere, path = User(dev, "member-b", roles=["importer"]), f"/documents/{unique()}"
    body(elsewhere.put(path, {"markdown": "First", "visibility": "private"}))
    screen = path.replace("/documents", "import")
    page = window("member-b", screen, permissions=["clipboard-read", "clipboard-write"])
    editor = page.get_by_label("Markdown")
    press(page, "Edit")
    # From here on no read is answered, so the page knows only what its own imports tell it.
    page.route(f"**{path}", lambda route: route.request.method == "GET" or route.continue_())
    editor.fill("Second")
    press(page, "Import again")

    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == "Second"
    press(page, "Edit")
    expect(editor).to_have_value("Second")

    editor.fill("Mine")
    body(elsewhere.put(path, {"markdown": "Later"}))
    press(page, "Import again")
    expect(page.get_by_role("dialog")).to_contain_text("This document has changed")
    press(page, "Cancel")
    expect(editor).to_have_value("Mine")
    assert body(elsewhere.get(path))["markdown"] == "Later"
    press(page, "Import again")
    answer(page, "Import mine anyway")
    expect(page.get_by_label("After")).to_contain_text("Mine")
    assert body(elsewhere.get(path))["markdown"] == "Mine"

    expect(window("member-a", screen).get_by_role("heading", name="Document not found")).to_be_visible()


def test_a_pasted_result_has_a_plain_title_and_keeps_its_pictures_to_itself(window, dev):
    author, key, title = User(dev, "member-a", roles=["importer"]), unique(), unique("Knots {}")
    markdown = f"# []{{#anchor}}<span>{title}</span>\n![](/static/field-notes/dunes.jpg)"
    body(author.put(f"/documents/{key}", {"markdown": markdown, "visibility": "public"}))
    page = window("member-a", f"import/{key}")
    expect(page.get_by_text("Finished 1 link")).to_be_visible()
    result = stored(dev, "member-a", page)["markdown"]
    press(page, "Import another")
    page.get_by_label("Markdown").fill(result)
    page.get_by_label("Who may open the files").select_option(label="Only you")
    press(page, "Import")
    expect(page.get_by_text("Finished 1 link")).to_be_visible()

    body(author.delete(f"/documents/{key}"), 204)

    expect(entry(page, "Your documents", title).locator(".name")).to_have_text([title])
    expect(entry(page, "Links", "dunes.jpg").locator("img")).not_to_have_js_property("naturalWidth", 0)
    second = stored(dev, "member-a", page)
    assert (second["counts"]["approved"], preview_status(second["links"][0])) == (1, 404)


def test_an_import_that_waits_for_a_limit_says_so(window, dev):
    """The shared stack's limits are too high to reach, so the test adds the delay to a real answer."""
    author, path = User(dev, "member-a", roles=["importer"]), f"/documents/{unique()}"
    fields = {"markdown": "![](/static/field-notes/dunes.jpg)", "visibility": "private"}
    waiting = body(author.put(path, fields))
    waiting["links"][0]["delayed"] = "budget"
    page = window("member-a", "import")
    page.route(f"**{path}", lambda route: route.fulfill(json=waiting))

    page.goto(f"{page.url}/{waiting['key']}")

    expect(page.get_by_text("are waiting, because your hourly limit")).to_be_visible()
    expect(rows(page, "Links")).to_contain_text(["Delayed"])


def test_on_a_phone_the_result_comes_first_and_each_row_has_its_name(window):
    page = window("member-a", "import", permissions=["clipboard-read", "clipboard-write"], **PHONE)
    data = base64.b64encode(photo()["buffer"].ljust(480_000, b"\0")).decode()
    page.get_by_label("Markdown").evaluate(
        "(box, text) => { box.value = text; box.dispatchEvent(new Event('input', { bubbles: true })); }",
        f"![](data:image/jpeg;base64,{data}) ![](/static/field-notes/dunes.jpg?signature={'a' * 300})",
    )
    press(page, "Import")

    expect(page.get_by_text("Finished 2 links")).to_be_visible()
    expect(page.get_by_role("button", name="Copy")).to_be_in_viewport(ratio=1)
    expect(rows(page, "Links").locator("bdi.name")).to_have_text(["image.jpg", "dunes.jpg"])
    expect(page.get_by_label("Before")).to_contain_text("base64,[469 kB…]")
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    assert size[0] == 360 and size[1] < 3 * 700
    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()").count("/api/preview/") == 2
