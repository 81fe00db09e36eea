"""Finding and replacing addresses, with markdown-it as the second opinion."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from shared.imports.links import rewrite, scan
from tests.support import reference


def find_links(markdown):
    return scan(markdown).links


def replace_all(markdown, address="/new"):
    return rewrite(markdown, [(link, address) for link in find_links(markdown)])


# In each, `{}` is where the address stands: as written, then as it is to be fetched.
LINKS = [
    ("![a]({})", "/static/a.png", "/static/a.png"),
    ("[report]({})", "/static/a/doc.pdf", "/static/a/doc.pdf"),
    ('![a]({} "see /static/a.png")', "/static/a.png", "/static/a.png"),
    ("![a](  {}\t'title'  )", "/a", "/a"),
    ("![/a](<{}> (/a))", "/a b.png", "/a b.png"),
    ("![a]({})", "/a(1)(2(3)).png", "/a(1)(2(3)).png"),
    ("![a]({})", r"/a\(1\_.png", "/a(1_.png"),
    ("![a](<{}>)", r"/a\>b", "/a>b"),
    ("![a]({})", "/a?x=1&amp;y=&#50;&copy=3", "/a?x=1&y=2&copy=3"),
    ("![图]({})", "/图片/猫\u3000.png", "/图片/猫\u3000.png"),
    ("![a]({})", "/a%20b.png?v=2", "/a%20b.png?v=2"),
    ("[a]({}#page=2)", "/a.pdf", "/a.pdf"),
    ("[a](<{}#two words>)", "/a&#46;pdf", "/a.pdf"),
    (r"[a]({}\#x)", "/a", "/a"),
    ("[a]({}&#x23;x)", "/a", "/a"),
    ("![a]({})", "data:image/png;base64,iVBORw0K", "data:image/png;base64,iVBORw0K"),
    ("![a `](/x)` [b] \\]]({})", "/a", "/a"),
    ("![]({})", "/a", "/a"),
    ("![a ![only a description](/b)]({})", "/a", "/a"),
    ("![a][Ref]\n\n[ref]: {} 'title'\n[REF]: /loses", "/a", "/a"),
    ("![Straße][] ![strasse]\n\n[STRASSE]:\n   <{}>", "/a b", "/a b"),
    ("> [a\\]\n> b]:\n> {}\n\n![a\\] b]", "/a", "/a"),
    ("> > ![a](\n> > {}\n> > 'title')", "/a", "/a"),
    ("1. one\n   - two\n\n     ![a]({})", "/a", "/a"),
    ("| h |\n|---|\n| ![a]({}) |", r"/a\|b", "/a|b"),
    ("Text[^1]\n\n[^1]: ![a]({})", "/a", "/a"),
    ('<img src="{}">', "/a b.png?x=1&amp;y=2&copy=3", "/a b.png?x=1&y=2&copy=3"),
    ("Text <IMG Alt='src=\"/b\" >' SRC = '{}#x'/>", "/a", "/a"),
    ("<img data-src=/b src={} src=/c>", "/a", "/a"),
    ('<table><tr><td title="<img src=/b>"><!-- <img src=/c> --><img\nsrc="{}">', "/a", "/a"),
    ("> <div><img\n> src={}>", "/a", "/a"),
    ("> Text <img alt=a\r\n> src={}>", "/a", "/a"),
    ('<a href="{}#page=2">Report</a>', "/a.pdf", "/a.pdf"),
    ("Text <video controls src={}></video>", "/a.mp4", "/a.mp4"),
    ("<video poster='{}'>", "/a.jpg", "/a.jpg"),
    ('<audio>\n<source type="audio/ogg" src="{}">\n</audio>', "/a.ogg", "/a.ogg"),
    ('<img srcset=" {0} 1x,{0}, {0} 640w" src="{0}">', "/w_1,h_2/a.png", "/w_1,h_2/a.png"),
    ('<embed src="{}" />', "a.pdf", "a.pdf"),
    ('![]({}){{width="1in"\nheight="2in"}}', "./media/image1.png", "./media/image1.png"),
    ("![a]({} =100x50)", "/static/a.png", "/static/a.png"),
    ('![a]({}#x "title" =50%x)', "/a?x=1&amp;y=2", "/a?x=1&y=2"),
    ("[![`a`]({})](#top)", "my files/Fig. 1 (b).png", "my files/Fig. 1 (b).png"),
    ("[a]({} 'title')", "/static/annual report.pdf", "/static/annual report.pdf"),
    ("\ufeff---\r\ntitle: a.png is it\r\ncover: {} # dawn\r\n---\r\n", "img/a.jpg", "img/a.jpg"),
    ("---\nfiles:\n  - '{0}'\n  - src: {0}\nall: [{0}, \"{0}\"]\n...", "/a&amp;.pdf", "/a&amp;.pdf"),
    ('+++\nimage = "{}"\n+++', "/my files/a.png", "/my files/a.png"),
    ("  a   b\n  --- ---\n      ![]({})\n", "a.png", "a.png"),
    ("  -------\n  a   b\n  --- ---\n  1   2\n\n      ![]({})\n  -------\n", "a.png", "a.png"),
    ("\ufeff![a]({})", "/a", "/a"),
    ("\ufeff[a]: {}\r\n\r\n🙂 ![a]", "/a", "/a"),
    ("```\r![a](/b)\r```\r👩‍👩‍👧 ![a]({})\r", "/a", "/a"),
]


@pytest.mark.parametrize(("around", "written", "address"), LINKS)
def test_only_the_address_changes(around, written, address):
    markdown = around.format(written)

    assert {link.address for link in find_links(markdown)} == {address}
    assert replace_all(markdown) == around.format("/new")


@pytest.mark.parametrize(
    "markdown",
    [
        "```\n![a](/a)\n```",
        "    ![a](/a)",
        "\ufeff~~~\n<img src=/a>\n~~~",
        "`![a](/a)` and ``<img src=/a>``",
        "<!-- ![a](/a) <img src=/a> -->",
        "Text <!-- <img src=/a> --> text",
        "<script>show('<img src=/a>')</script>",
        "See /static/a.png or (/static/a.png), \\[a](/a) and &lt;img src=/a>",
        "[never used]: /a",
        "![a](/a.png or b.png) ![a](/a.png large) ![a](<a b.png> =1x1) a[i](x, y.zip)",
        "`![a](/a b.png)` <!-- ![a](/a.png =1x1) -->\n\n    ![a](/a b.png)",
        "---\ntitle: Notes on a.png\nlayout: page.html\nurl: /about\n---\ncover: /a.png",
        "    a   b\n    --- ---\n    1   ![](a.png)",
        '<div><img src="/a is never closed',
        '+---+---+\n| <img src="/a | b |\n| .png"> | ![](/c | d.png) |\n+---+---+\n',
        "<imgx src=/a> <img alt=/a> <img src> <someone@example.com>",
    ],
)
def test_what_is_no_link_is_not_found(markdown):
    assert list(find_links(markdown)) == []


def test_an_image_inside_a_link_is_told_apart_from_it():
    found = [(link.address, link.is_image) for link in find_links("[![a](/small)](/large) <img src=/c>")]

    assert found == [("/small", True), ("/large", False), ("/c", True)]


def test_a_long_definition_used_often_hides_no_later_reference():
    markdown = f"![a] ![a] ![a] ![b]\n\n[a]: <data:image/png;base64,{'A' * 200_000}>\n[b]: /b"

    assert replace_all(markdown) == "![a] ![a] ![a] ![b]\n\n[a]: </new>\n[b]: /new"


@pytest.mark.parametrize(
    ("markdown", "address", "expected"),
    [
        ("[a](/a(b#c))", "/new", r"[a](/new#c\))"),
        ("[a](/a)", "/my files/(1)|'", "[a](/my%20files/%281%29%7C%27)"),
        ("Text <img src=/a>", "/f?id=1", "Text <img src=/f?id&#61;1>"),
        ("<http://old/a#x>", "https://new/1", "<https://new/1#x>"),
        ("<http://old/a>", "/files/1", "<http://old/a>"),
    ],
)
def test_a_new_address_cannot_break_its_link(markdown, address, expected):
    assert replace_all(markdown, address) == expected


@pytest.mark.parametrize(
    "unit",
    [
        *("[", "![", "[a](", "[a](b (", "<a ", "<img a='", "<div><!--", "<div a ", "> ", "[a]: <", "\\"),
        *("`a", "![a](b ", "![a](()", "<img srcset=,", "-- --\na\n\n", "+---+\n", "-- "),
    ],
)
def test_endless_openings_end(unit):
    """A quadratic pattern would take hours here, rather than a moment."""
    assert [link.address for link in find_links("![a](/a)\n\n" + unit * 60_000)] == ["/a"]


def render(markdown, address=None):
    """HTML from the second parser, which can put its own new address in every link."""
    parser = MarkdownIt("commonmark")
    parser.validateLink = lambda url: True
    parser.normalizeLinkText = str
    if address:
        normalize = parser.normalizeLink
        parser.normalizeLink = lambda url: normalize(re.sub("^[^#]+", address, url))
    return parser.render(markdown)


def test_every_commonmark_example_renders_the_same_but_for_its_addresses():
    new, changed = "https://new.test/1", 0
    for example in json.loads(reference("corpus/commonmark-spec/examples.json").read_text(encoding="utf-8")):
        markdown = example["markdown"]
        expected = render(markdown, new)
        # The second parser passes raw HTML through, and shows an autolink's address as its text.
        expected = re.sub(r"""(<(?:img src|a href)=["']?)(?<=["'=])[^"'#>]+""", rf"\g<1>{new}", expected)
        for autolink in re.findall(r"<([a-zA-Z][\w+.-]+:[^\s<>]*)>", markdown):
            shown = re.escape(autolink.replace("&", "&amp;"))
            expected = re.sub(f'(?<={new}"\\>){shown}(?=</a>)', new, expected)
        emails = re.findall(r"<([^\s<>:]+@[^\s<>]+)>", markdown)
        for email in emails:
            expected = expected.replace(f'{new}">{email}<', f'mailto:{email}">{email}<')

        rewritten = replace_all(markdown, new)

        # An attribute that was wrapped keeps one line end, which is no part of its address.
        assert render(rewritten).replace(f'{new}\n"', f'{new}"') == expected, f"Example {example['example']}"
        changed += rewritten != markdown
    assert changed > 110


PROSE = st.text("abc 猫é🙂.,:/*_#&;()!'\"", max_size=12)
DECOYS = st.sampled_from(["`![a](/a)`", "<!-- <img src=/a> -->", "/static/a.png", "\\[a\\](/a)"])
SPELLINGS = st.lists(
    st.sampled_from(["a", "猫", "🙂", "/", "%20", "(1)", "&amp;", "&#46;", "\\_", "?v", "*", "[1]"]),
    max_size=5,
).map(lambda pieces: "/" + "".join(pieces))
FRAGMENTS = st.sampled_from(["", "#x", "#a(b)"])
FORMS = st.sampled_from(
    [
        "![a]({})",
        "[*b*]({} 'a (/a)')",
        "![](<{}>)",
        "[a](\n{}\n)",
        '<img src="{}">',
        "<iMg alt='>'\nsrc={} >",
        "![a][LABEL]\n\n[LABEL]: {}\n\nx",
    ]
)
PIECES = st.lists(st.tuples(PROSE, DECOYS, FORMS, SPELLINGS, FRAGMENTS), max_size=5)
CONTAINERS = st.sampled_from([("", ""), ("> ", "> "), ("- ", "  "), ("> 1. ", ">    ")])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(PIECES, CONTAINERS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_nothing_outside_an_address_changes(pieces, container, line_end, mark):
    def document(address_for):
        text = "".join(
            f"x{prose} {decoy} {form.replace('LABEL', str(number)).format(address_for(spelling) + fragment)} "
            for number, (prose, decoy, form, spelling, fragment) in enumerate(pieces)
        )
        return mark + container[0] + text.replace("\n", line_end + container[1])

    assert replace_all(document(str)) == document(lambda _: "/new")


SOUP = [
    "[",
    "]",
    "](",
    "![",
    "(",
    ")",
    "<",
    ">",
    "\n",
    "\n> ",
    "\r",
    " ",
    "\t",
    "\\",
    "`",
    "#",
    '"',
    "a",
    "猫",
]
SOUP += ["[a]", "[a]: ", "<img ", "src=", "&#35;", "|", "\n|-|\n", "- ", "\0", "<http://a", "[a](b)"]
SOUP += ["![a](", " b.png", " =1x1", "<a href=", "srcset=", "---\n", "k: ", "/a.png", "\n-- --\n", "    "]


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(st.lists(st.sampled_from(SOUP), max_size=25).map("".join))
def test_any_text_has_links_that_do_not_overlap(markdown):
    places = sorted({(link.start, link.end) for link in find_links(markdown)})
    edges = [edge for place in places for edge in place]

    assert edges == sorted(edges)
    assert replace_all(markdown, "http://new").count("http://new") == len(places)
