"""The manual is short, current and whole."""

import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from docs import generate
from tests.manual.pages import DOCS, PAGES, TASK_PAGES, examples_on, name_of
from tests.support import CHECKOUT

MOST_WORDS, MOST_LINES_IN_THE_README = 30_000, 75


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def links_on(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and not re.match(r"https?:", target)]


def anchors_on(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_on(target))


def app_source():
    return "".join(path.read_text() for path in (CHECKOUT / "shared").rglob("*.py"))


def first_column(page, heading):
    """The names in the table that has this heading."""
    rows = (DOCS / page).read_text().split(f"| `{heading}` |")[1].split("\n\n")[0].splitlines()[2:]
    return {name for row in rows for name in re.findall(r"`(.*?)`", row.split("|")[1])}


def test_it_is_within_its_limit_of_words():
    assert sum(len(page.read_text().split()) for page in PAGES) <= MOST_WORDS


def test_the_readme_fits_two_screens():
    assert len((CHECKOUT / "README.md").read_text().splitlines()) <= MOST_LINES_IN_THE_README


def test_every_link_and_anchor_resolves():
    links = [(page, link) for page in (*PAGES, CHECKOUT / "CHANGELOG.md") for link in links_on(page)]
    assert len(links) > 100
    assert [f"{name_of(page)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_the_index_lists_every_page():
    listed = {(DOCS / link).resolve() for link in links_on(DOCS / "README.md")}
    assert [name_of(page) for page in PAGES if page not in listed and page.name != "README.md"] == []


def test_every_page_that_the_code_names_exists():
    search = ["git", "grep", "-ohI", r"docs/[a-z/-]*\.md", "--", ".", ":!*.md"]
    found = subprocess.run(search, cwd=CHECKOUT, capture_output=True, text=True)
    if found.returncode:
        pytest.skip("Needs a Git checkout")
    assert {name for name in found.stdout.split() if not (CHECKOUT / name).exists()} == set()


def test_the_generated_parts_are_current():
    texts = {name_of(page): page.read_text() for page in PAGES}
    assert [name for name, text in texts.items() if generate.up_to_date(text) != text] == [], (
        "Run `make docs`"
    )
    assert sorted(re.findall(r"<!--generated:(.*?)-->", "".join(texts.values()))) == sorted(generate.PARTS)


def test_it_lists_every_event_and_no_other():
    sent = set(re.findall(r'Event\.of\(\s*"([\w.]+)"', app_source()))
    assert first_column("reference/api.md", "type") == sent


def test_the_app_logs_each_event_that_it_explains():
    source, explained = app_source(), first_column("run/troubleshoot.md", "event")
    assert explained and [event for event in explained if f'"{event}"' not in source] == []


@pytest.mark.parametrize("page", TASK_PAGES, ids=name_of)
def test_a_task_opens_with_an_example_that_is_run(page):
    opening = page.read_text().split("\n## ")[0]
    first = examples_on(page)[0]
    assert first.code in opening and (first.mark == "tested" or first.file)


def test_each_example_with_a_title_is_code_that_the_browser_tests_run():
    browser_tests = "".join(path.read_text() for path in (CHECKOUT / "tests/web").glob("*.py"))
    for example in (each for page in PAGES for each in examples_on(page) if each.file):
        if example.file.startswith("examples/forum/"):
            assert example.code in (CHECKOUT / example.file).read_text()
        else:
            assert f'documented("{example.file}")' in browser_tests


def test_an_example_that_shows_its_output_is_run():
    examples = [each for page in PAGES for each in examples_on(page)]
    assert [each.code for each in examples if each.expected and each.mark != "tested"] == []
