"""The Import screen, as a writer uses it."""

import base64
import io
import re
import unicodedata
import zipfile

from playwright.sync_api import expect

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
