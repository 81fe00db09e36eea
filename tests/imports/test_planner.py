"""What is imported from a text, what is skipped, and what gets a warning. No app is needed for these."""

import base64
import re
from types import SimpleNamespace

import pytest

from shared.errors import Refusal
from shared.imports import manifest as limits
from shared.imports import notices
from shared.imports.embedded import Text
from shared.imports.manifest import MAX_MARKDOWN_BYTES, Manifest
from shared.imports.planner import Planner
from shared.imports.record import Options, SentFile
from shared.imports.titles import title_of

CONVERTER, AIRLOCK = "http://converter", "http://airlock"


def planner(converter=CONVERTER, **options):
    settings = SimpleNamespace(
        doc_convert_base_url=converter,
        import_path_prefix="/static/",
        public_base_url=AIRLOCK,
        import_max_bytes=1000,
        max_upload_bytes=2000,
    )
    return Planner(
        "0" * 32, "series", Options(**options), settings, lambda id, _: f"{AIRLOCK}/api/preview/{id}"
    )


def plan(markdown, files=None, **options):
    return planner(**options).revised(Manifest(), Text.of(markdown), files, {}, lambda ids: {})


def fetched(manifest):
    return [manifest.entries[each].source.url.removeprefix(CONVERTER) for each in manifest.listed]


def skipped(manifest):
    return [(each.line, each.source, each.code) for each in manifest.skipped]


def test_relative_addresses_are_resolved_against_base_and_stay_inside_the_prefix():
    markdown = (
        "![](images/a.jpg) ![](./b%201.png) [c](../c.csv) ![](static/d.png)\n![](../../secret) [next](two.md)"
    )

    manifest = plan(markdown, base="/static/job 1")

    folder = "/static/job%201"
    assert fetched(manifest) == [
        f"{folder}/images/a.jpg",
        f"{folder}/b%201.png",
        "/static/c.csv",
        f"{folder}/static/d.png",
    ]
    assert skipped(manifest) == [(2, "../../secret", "outside_prefix"), (2, "two.md", "web_page")]
    assert fetched(plan("![](../job2/a)", base="/static/job1", source_prefix="/static/job1")) == []


@pytest.mark.parametrize(
    ("markdown", "source", "code", "path"),
    [
        ("![](images/a.jpg)", "images/a.jpg", "relative_address", "images/a.jpg"),
        ("![](./my%20files/../a.jpg?raw=1#x)", "./my%20files/../a.jpg?raw=1", "relative_address", "a.jpg"),
        (r'<img src="media\a.png">', r"media\a.png", "relative_address", "media/a.png"),
        ("[Data](tides.csv)", "tides.csv", "relative_address", "tides.csv"),
        ("![](/home/ada/out/a.png)", "/home/ada/out/a.png", "outside_prefix", "/home/ada/out/a.png"),
        ("![](file:///C:/out/a.png)", "file:///C:/out/a.png", "outside_prefix", "C:/out/a.png"),
        ("![](https://example.test/a)", "https://example.test/a", "other_site", None),
        ("<video src=//example.test/a>", "//example.test/a", "other_site", None),
        ("![](cid:image1)", "cid:image1", "unknown_scheme", None),
        ("[a](data:text/csv,1)", "data:text/csv,1", "embedded_download", None),
        ("[a](/static/job/index.html#top)", "/static/job/index.html", "web_page", None),
        ("[a](/static/job/)", "/static/job/", "web_page", None),
        ("![a](/static/a.png large)", "/static/a.png large", "not_a_link", None),
        ("<div>![a](a.png)</div>", "a.png", "not_a_link", None),
        ("![[Pasted image.png|100]]", "Pasted image.png", "not_a_link", None),
        ("""<p style="background: url('a.png')">""", "a.png", "not_a_link", None),
        ("<img data-src=/static/a.png>", "/static/a.png", "not_a_link", None),
        (f"See {CONVERTER}/static/a.png.", f"{CONVERTER}/static/a.png", "not_a_link", None),
        ("[unused]: /static/a.png", "/static/a.png", "not_a_link", None),
        ("[unused]: a.png", "a.png", "not_a_link", None),
        ("[Notes](notes.html)", "notes.html", "web_page", None),
        ('<svg><image xlink:href="cover.jpg"/></svg>', "cover.jpg", "relative_address", "cover.jpg"),
        ('`<image href="cover.jpg">`{=html}', "cover.jpg", "relative_address", "cover.jpg"),
        ('    ![a \\] b](<my (1).png> "title")', "my (1).png", "indented", None),
        ("    [Data](tides.csv)", "tides.csv", "indented", None),
        ('    <img alt="" src="https://example.test/a">', "https://example.test/a", "indented", None),
    ],
)
@pytest.mark.parametrize("start", ["One\n\n", "\ufeff猫\r\n\r\n", "`![](a.png)`\r\r"])
def test_what_is_left_behind_is_named_with_its_line(start, markdown, source, code, path):
    manifest = plan(start + markdown)

    assert (manifest.listed, skipped(manifest)) == ([], [(3, source, code)])
    assert manifest.skipped[0].path == path


def test_ordinary_links_and_code_need_no_word():
    markdown = (
        "[a](https://example.test/static/a.pdf) [b](#top) [c](/about) [d](two.md) [e](../setup) "
        "<a@example.test>\n"
        '[/static/a.pdf](/static/a.pdf) ![a](/static/a.png "see /static/a.png") ![b][b] `/static/b.png`\n\n'
        "```\n![](a.png) /static/c.png\n```\n\n    on[0](event.target) [a](https://example.test/a.pdf)"
        "\n\n[b]: /static/a.png"
    )

    assert skipped(plan(markdown)) == []


def test_without_a_converter_its_addresses_are_skipped():
    manifest = plan("![](/static/a.png) ![](b.png)", converter=None, base="/static/job")

    assert skipped(manifest) == [(1, "/static/a.png", "no_converter"), (1, "b.png", "no_converter")]


def test_a_sent_file_is_known_by_its_bytes_and_goes_before_the_converter():
    def files(**sizes):
        return [
            SentFile(path=f"static/{name}.png", size=size, sha256=f"{size:064}")
            for name, size in sizes.items()
        ]

    markdown = (
        "![](static/a.png) ![](./static/a.png) ![](static/same.png) ![](static/big.png) ![](static/lost.png)"
    )
    first = plan(markdown, files(a=1, same=1, big=1001))

    assert [first.entries[each].name for each in first.listed] == ["a.png", "big.png"]
    assert first.entries[first.listed[1]].source.refusal == "The file is over the limit of 1,000 bytes."
    assert skipped(first) == [(1, "static/lost.png", "relative_address")]
    assert planner().revised(first, Text.of(markdown), None, {}, dict).listed == first.listed
    assert planner().revised(first, Text.of(markdown), files(a=2), {}, dict).listed[0] not in first.listed


GRID = """\
+--------------------+---+
| ![](/static/a.png) | 1 |
+====================+===+
| text               | 2 |
+--------------------+---+
"""
SIMPLE = """\
  Picture              Note
  -------------------- ----
  猫 ![](/static/a.png) 1
  text                 ![](/static/last-column.png)
"""
MULTILINE = """\
  -------------------------
  Picture              Note
  -------------------- ----
  text                 1

  ![](/static/a.png)   2
  -------------------------
"""


@pytest.mark.parametrize(("table", "line"), [(GRID, 2), (SIMPLE, 3), (MULTILINE, 6)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_row_that_a_new_address_pushes_out_of_line_gets_a_warning(table, line, line_end):
    markdown = (
        f"![](/static/a.png)\n\n{table}\n![](/static/a.png)\n\n| a |\n|---|\n| ![](/static/a.png) |\n\n---\n"
    )

    [warning] = plan(markdown.replace("\n", line_end)).warnings

    assert (warning.line, warning.code) == (2 + line, "aligned_table")
    assert "pipe tables" in warning.message


def test_embedded_files_have_a_limit_of_their_own(monkeypatch):
    def picture(size):
        return f"![](data:image/png;base64,{base64.b64encode(bytes(size)).decode()})\n"

    monkeypatch.setattr(limits, "MAX_EMBEDDED_BYTES", 4_500_000)
    pictures = "".join(picture(1_400_000 + number) for number in range(3))

    assert len(plan(pictures).listed) == 3
    with pytest.raises(Refusal, match=r"embedded files have 45\d{5} bytes, and the limit is 4500000"):
        plan(pictures + picture(300_000))
    with pytest.raises(Refusal, match="besides any embedded files"):
        plan(picture(3) + "data:," + "[" * MAX_MARKDOWN_BYTES)


@pytest.mark.parametrize(
    "unit", ["![", "![[a]", "![\\", "](", "]((", "]:", "<img ", '<a src="', "`a\n", "[]{"]
)
@pytest.mark.parametrize("start", ["", "    ", "# "])
def test_endless_openings_end(start, unit):
    """A quadratic pattern would take minutes here, rather than a moment."""
    markdown = f"![](/static/a.png)\n\n{start}{unit * 20_000}"

    assert fetched(plan(markdown)) == ["/static/a.png"]
    assert len(title_of(markdown) or "") <= 100


def test_a_list_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(notices, "MOST_NOTICES", 2)

    manifest = plan("![](a) ![](a)\n![](b)\n![](c)\n![](d)")

    assert [each.source for each in manifest.skipped] == ["a", "b"]
    assert [(each.line, each.code) for each in manifest.warnings] == [(3, "too_many")]


def test_only_the_addresses_change_in_html_front_matter_and_loose_links():
    around = (
        '---\ncover: "{}"\n---\n<picture><source srcset="{} 1x, {} 2x"><img src={}></picture>\n\n'
        '<a href="{}">a</a> <video src="{}" poster="{}"></video> <audio src="{}"></audio>\n\n'
        "![a]({} =100x50) ![b]({})\n"
    )
    addresses = [*(f"/static/{number}.png" for number in range(9)), "/static/my photo.png"]
    manifest = plan(around.format(*addresses))

    rewritten = planner().completed(manifest, kept=(), pages=(), pending=()).markdown.decode()

    assert len(manifest.listed) == 10
    assert re.sub(rf"{AIRLOCK}/api/preview/\w+", "{}", rewritten) == around
    assert planner().revised(manifest, Text.of(rewritten), None, {}, dict).listed == manifest.listed


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("Draft\r\n\r\n## Field notes ##\r\n# Later", "Field notes"),
        ('\ufeff---\ntitle: "Tides"\n---\n# Heading', "Tides"),
        ("![](a.png)\n\nThe harbour ![](data:image/png;base64,AAAA)", "The harbour"),
        ("![](a.png)", None),
        ("# []{#anchor}Knots [for [all](a.md)]{.smallcaps} {#top .unnumbered}", "Knots for all"),
        ('# <span id="a"></span>Knots <span class="x">&amp; *bends*</span>[^1]', "Knots & bends"),
        ("# []{#empty}\n\n```\n# comment\n```\n\nReef\\'s `a_b`\n===", "Reef's a_b"),
        ("::: {#cover}\n`<svg>`{=html}![Cover](a.png){width=1in}\n:::\n\n**First** words", "First words"),
        ("---\nauthor: Ada\ntitle: '[]{#a}Tides'\n---\n", "Tides"),
        ("---\nauthor: Ada\n---\nSets {a, b} in C# [draft]", "Sets {a, b} in C# [draft]"),
        pytest.param("# Cut ![](data:," + "A" * 20_000 + ")", "Cut", id="long"),
    ],
)
def test_the_title_is_the_first_heading_or_else_the_first_words(markdown, title):
    assert title_of(markdown) == title
