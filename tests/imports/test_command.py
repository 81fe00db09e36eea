"""`airlock import`, as a user runs it."""

import os
import pty
import re
import signal
import subprocess
from codecs import BOM_UTF16_LE

import pytest

from airlock_cli.commands.import_documents import DELAYS, REASONS
from airlock_cli.importer import DocumentError, MarkdownFile
from tests.imports.authors import images
from tests.imports.origin import Origin, held, reply
from tests.imports.shell import PREVIEW, Shell
from tests.support import CHECKOUT
from tests.support.stack import airlock
from tests.support.users import http, photo
from tests.support.waiting import wait_for

pytestmark = pytest.mark.tables("memory")


@pytest.fixture
def shell(app, origin, tmp_path):
    origin.otherwise = reply(photo())
    return Shell(app, tmp_path)


def test_the_example_works_as_typed(stack, tmp_path):
    example = CHECKOUT / "examples" / "field-notes.md"

    result = airlock("import", example, "--data", stack.data, cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    summary, trouble = result.stdout.splitlines()
    assert "5 links (4 approved, 1 rejected) -> imported/field-notes.md" in summary
    assert trouble.split() == ["rejected", "/static/field-notes/test-card.png"]
    rewritten = (tmp_path / "imported" / "field-notes.md").read_text()
    links = PREVIEW.findall(rewritten)
    assert [http.get(link, follow_redirects=True).status_code for link in links] == [200, 200, 200, 404, 200]
    assert PREVIEW.sub("", rewritten) == re.sub(r"/static/[\w/.-]++(?!\)`)", "", example.read_text())


def test_documents_keep_their_folders_and_their_bytes_and_one_in_trouble_stops_no_other(shell):
    text = "\ufeff# 猫\r\n![]({})"
    shell.write("a/index.md", text.format("/static/1"))
    shell.write("b/index.md", text.format("/static/2").encode("utf-16-le"))
    shell.write("b/latin.md", "One\ncafé".encode("cp1252"))

    result = shell.run("a/index.md", "b/index.md", "b/latin.md", "b/missing.md", "a", "--out", "out")

    assert result.returncode == 1
    assert shell.read("out/a/index.md") == shell.read("out/b/index.md", "utf-16-le") == text.format("PREVIEW")
    assert shell.read("a/index.md") == text.format("/static/1")
    assert sorted(line.split(". ")[0] for line in result.stderr.splitlines()) == [
        "airlock: a: This is not a regular file",
        "airlock: b/latin.md: Line 2 is not utf-8",
        "airlock: b/missing.md: No such file or directory",
    ]


def test_a_failed_link_is_listed_and_never_lost_and_a_second_run_fetches_only_that(shell, origin):
    origin.serve("/static/flaky", reply(status=404), photo())
    shell.write("post.md", images("a", "flaky"))

    first = shell.run("post.md", "--out", ".")

    assert first.returncode == 1
    assert "2 links (1 approved, 1 failed), not overwritten" in first.stdout
    assert re.search(r"failed +/static/flaky +The server answered 404", first.stdout)
    assert shell.read("post.md") == images("a", "flaky")

    assert shell.run("post.md", "--out", ".").returncode == 0
    assert shell.read("post.md") == "![](PREVIEW) ![](PREVIEW)"
    assert sorted(origin.paths()) == ["/static/a", "/static/flaky", "/static/flaky"]


def test_a_dry_run_lists_the_links_and_remote_adds_other_sites(loopback_is_public, shell, origin, backstage):
    with Origin() as site:
        site.otherwise = reply(photo())
        shell.write("post.md", f"{images('a', '../b')} ![]({site.url}/c)")

        plan = shell.run("post.md", "--dry-run")

        assert (plan.returncode, *plan.stdout.splitlines()) == (
            0,
            "post.md: would import 1 of 2 links",
            "  import /static/a",
            "  refuse /static/../b  The address leads out of /static/, so it was refused.",
            f"  skipped  line 1: {site.url}/c  {REASONS['other_site']}",
        )
        assert (origin.asked, backstage.rows(), (shell.folder / "imported").exists()) == ([], {}, False)

        shell.run("post.md", "--remote", "--keep-failed-links")

    assert shell.read("imported/post.md") == "![](PREVIEW) ![](/static/../b) ![](PREVIEW)"
    assert site.paths() == ["/c"]


def test_it_shows_progress_and_can_be_stopped_and_run_again(shell, origin, release):
    origin.serve("/static/slow", held(release, reply(photo())))
    shell.write("post.md", images("a", "b", "slow"))
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(text):
        shown.extend(os.read(screen, 65536))
        return text in shown

    with shell.start("post.md", stderr=terminal) as first:
        try:
            wait_for(lambda: shows(b"2/3"), "two of three links on the bar", timeout=60)
        finally:
            first.send_signal(signal.SIGINT)
        os.close(terminal)
        wait_for(lambda: shows(b"Run the same command to resume"))
    os.close(screen)
    assert first.returncode == 130

    impatient = shell.run("post.md", "--wait", "0")
    assert (impatient.returncode, "still importing" in impatient.stdout) == (5, True)
    assert not (shell.folder / "imported").exists()

    release.set()
    assert shell.run("post.md").returncode == 0
    assert (shell.read("imported/post.md").split(), len(origin.asked)) == (["![](PREVIEW)"] * 3, 3)


def test_it_says_when_links_wait_for_a_limit(start_importing, origin, tmp_path):
    shell = Shell(start_importing(CHECKS_PER_HOUR=1), tmp_path)
    origin.serve("/static/a", photo(1))
    origin.serve("/static/b", photo(2))
    shell.write("post.md", images("a", "b"))

    with shell.start("post.md", stderr=subprocess.PIPE) as waiting:
        try:
            assert waiting.stderr.readline().decode() == f"airlock: post.md: {DELAYS['budget']}\n"
        finally:
            waiting.kill()

    impatient = shell.run("post.md", "--wait", "0")
    assert impatient.returncode == 5
    assert f"  delayed  1 link  {DELAYS['budget']}" in impatient.stdout.splitlines()


def test_a_word_file_gets_the_advice_to_convert_it(tmp_path):
    (path := tmp_path / "Report.DOCX").write_bytes(b"PK\3\4\xff")

    with pytest.raises(DocumentError, match=r"not Markdown.*pandoc"):
        MarkdownFile.read(path, "utf-8")


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8-sig", "cp1252"), ("utf-16", "utf-8"), ("utf-16-be", "UTF-16BE"), ("gb18030", "gb18030")],
)
def test_a_document_is_written_back_in_its_own_encoding(saved_as, named, tmp_path):
    path = tmp_path / "post.md"
    path.write_bytes("猫 🙂\r\nold".encode(saved_as))

    file = MarkdownFile.read(path, named)
    file.write_rewritten(file.text.replace("old", "new"), path)

    assert path.read_bytes() == "猫 🙂\r\nnew".encode(saved_as)


def test_utf_16_with_no_mark_is_named_and_not_taken_for_a_document_with_no_links(tmp_path):
    path = tmp_path / "post.md"
    path.write_bytes(images("a").encode("utf-16").removeprefix(BOM_UTF16_LE))

    with pytest.raises(DocumentError, match=r"Line 1 has a zero byte.*--encoding"):
        MarkdownFile.read(path, "utf-8")


def test_a_document_that_was_edited_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "post.md"
    path.write_text("first")
    file = MarkdownFile.read(path, "utf-8")
    path.write_text("edited")

    with pytest.raises(DocumentError, match="edited during the import"):
        file.write_rewritten("rewritten", path)
    assert path.read_text() == "edited"
