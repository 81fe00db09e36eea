"""HTML, XML, and the files that a text embeds."""

import base64
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.formats import text
from shared.formats.model import Coverage
from shared.formats.text.html import read_html
from testkit.builders import PHRASE, card, noise, saved
from testkit.office_files import FONT, PROGRAM, data_address, zipped
from tests.formats.awkward import FILLER, LIMITS
from tests.formats.examine import examine

CARD = saved(card(), "PNG")
ADDRESS, WRAPPED = data_address(CARD), base64.encodebytes(CARD).decode()
PAGE, XML = "<!DOCTYPE html><title>Notes</title>", '<?xml version="1.0"?>'
START, END = PHRASE[:4], PHRASE[4:]


@pytest.mark.parametrize(
    "source",
    [
        f"{PAGE}<p>{PHRASE}",
        f"{PAGE}<p>{START}<b><!-- a --><my-tag title='a > b'>{END}",
        f"{PAGE}<p>&#97;{PHRASE[1:].replace(' ', '&nbsp;')}",
        f"{PAGE}<table><tr><td>{PHRASE.replace(' ', '<td>')}",
        f"{PAGE}<img alt='&#97;{PHRASE[1:]}'>",
        f"{PAGE}<![if old]><![what]><p data-note='{PHRASE}'",
        f"<script>\nlet a = 1 < 2; // {PHRASE}\n</script>\n<template>{{{{ a }}}}</template>",
        f"{XML}<feed><entry note='{PHRASE}'/></feed>",
        f"{XML}<a><![CDATA[{START}]]>{END}</a>",
        f"{XML}<doc><p>{START}<span>{END}</span></p></doc>",
        f"{XML}<!DOCTYPE a [<!ENTITY start '{START}'>]><a>&start;{END}</a>",
        f"{XML}<log><line>{PHRASE} & more</li",
    ],
    ids=lambda source: source.removeprefix(PAGE).removeprefix(XML)[:30],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_markup_is_judged_as_text_and_served_as_nothing_that_runs(source, encoding, flagged):
    found = examine(source.encode(encoding))
    assert (flagged(found.views), found.coverage) == (["passage 1"], Coverage.COMPLETE)
    assert (found.file_type.kind, found.rendition.content_type) == ("text", "application/octet-stream")
    assert not found.rendition.inline


EMBEDDED = {
    "img": f'{PAGE}<img src="{ADDRESS}">',
    "unquoted": f"{PAGE}<img src={ADDRESS.rstrip('=')} alt=a>",
    "wrapped": f'{PAGE}<img src="DATA:image/png; BASE64,\n{WRAPPED}">',
    "escaped": f'{PAGE}<img src="d\nat&#97;{ADDRESS[4:].replace("A", "&#65;")}">',
    "percent-encoded": f'{PAGE}<img src="data:image/png,{quote(CARD)}">',
    "another type": f'{PAGE}<img src="{data_address(CARD, "font/woff")}">',
    "srcset": f'{PAGE}<img srcset="a.png 1x, {ADDRESS} 2x">',
    "style sheet": f"{PAGE}<style>p {{ background: url({ADDRESS}) }}</style>",
    "percent-encoded style": f"{PAGE}<p style=\"background: url('data:image/png,{quote(CARD)}')\">",
    "script": f"{PAGE}<script>image.src = '{ADDRESS}'</script>",
    "fragment": f'<div><img src="{ADDRESS}"></div>',
    "Markdown": f"# Notes\n\n![a]({ADDRESS})",
    "XML attribute": f'{XML}<a><img src="{ADDRESS}"/></a>',
    "flat OpenDocument": f"{XML}<a><office:binary-data>{WRAPPED}</office:binary-data></a>",
}


@pytest.mark.parametrize("case", EMBEDDED)
def test_an_embedded_picture_is_a_member(case, flagged):
    found = examine(EMBEDDED[case].encode())
    assert (flagged(found.views), found.coverage) == (["embedded file 1: image"], Coverage.COMPLETE)


def test_a_large_embedded_picture_costs_one_view_however_often_it_is_used():
    picture = f'<img src="{data_address(saved(noise((700, 700)), "PNG"))}">'
    found = examine((PAGE + picture * 3).encode())
    assert [view.label for view in found.views] == ["embedded file 1: image", "passage 1"]
    assert found.coverage == Coverage.COMPLETE


def test_words_after_an_address_stay_in_the_text(flagged):
    assert "passage 1" in flagged(examine(f"Look: {ADDRESS.rstrip('=')}\n{PHRASE}".encode()).views)


@pytest.mark.parametrize(
    ("body", "coverage"),
    [
        (f"<style>@font-face {{ src: url({data_address(FONT, 'font/ttf')}) }}</style>", Coverage.COMPLETE),
        ("<code>data:image/png;base64,iVBORw0KGgo...</code><link href='data:,'>", Coverage.COMPLETE),
        (f'<a download href="{data_address(PROGRAM)}">', Coverage.UNSCANNABLE),
        (f'<img src="{data_address(CARD[:200])}">', Coverage.UNSCANNABLE),
        (FILLER * 5, Coverage.UNSCANNABLE),
    ],
    ids=["font", "example", "program", "damaged picture", "too long"],
)
def test_a_page_is_complete_only_if_all_that_it_shows_is_judged(body, coverage):
    assert examine((PAGE + body).encode(), replace(LIMITS, max_total_views=4)).coverage == coverage


def test_a_page_past_the_size_limit_is_unscannable(monkeypatch):
    monkeypatch.setattr(text, "MAX_MARKUP_BYTES", 50)
    assert examine((PAGE + "<p>More</p>" * 9).encode()).coverage == Coverage.UNSCANNABLE


def test_an_inline_svg_is_rebuilt_as_a_file():
    drawing = """<SVG viewBox="0 0 6 4" :class=a hidden><rect width=6 fill=red><use xlink:href='#a'></rect>
        <text>a&nbsp;&amp; b</text></svg>"""
    files = []
    embedded = SimpleNamespace(add=files.append, take_from=str, take_from_attribute=str)

    read_html(f"{drawing}<p>After<svg><image/></svg>", SimpleNamespace(add_text=str), embedded)

    assert [b" ".join(file.split()) for file in files] == [
        b'<svg viewBox="0 0 6 4" hidden="" xmlns="http://www.w3.org/2000/svg"><rect width="6" fill="red">'
        b'<use href="#a" /></rect> <text>a&#160;&amp; b</text></svg>'
    ]


def test_a_drawing_inside_xml_is_not_called_judged():
    assert examine(f"{XML}<a><svg><rect/></svg></a>".encode()).coverage == Coverage.UNSCANNABLE


LAUGHS = "<!ENTITY e0 'ha'>" + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
ENTITIES = {
    "nested": f"{XML}<!DOCTYPE a [{LAUGHS}]><a>&e9;</a>",
    "without a declaration": f"<!DOCTYPE a [{LAUGHS}]><a>&e9;</a>",
    "XHTML": f"{XML}<!DOCTYPE html [{LAUGHS}]><html>&e9;</html>",
    "long": f"{XML}<!DOCTYPE a [<!ENTITY e '{'a' * 5000}'>]><a>{'&e;' * 5000}</a>",
    "external": f"{XML}<!DOCTYPE a [<!ENTITY e SYSTEM 'other.txt'>]><a>&e;</a>",
}


@pytest.mark.parametrize("case", ENTITIES)
def test_expanding_entities_hold_a_file_whatever_unscannable_says(case):
    for content in (ENTITIES[case].encode(), zipped({"a.xml": ENTITIES[case]})):
        found = examine(content)
        assert found.coverage == Coverage.PARTLY_CHECKED
        assert found.total_views < 8


def test_an_svg_s_expanding_entities_hold_it_too():
    svg = f"{XML}<!DOCTYPE svg [{LAUGHS}]><svg xmlns='http://www.w3.org/2000/svg'><text>&e9;</text></svg>"
    assert examine(svg.encode()).coverage == Coverage.UNDECODABLE
    assert examine(zipped({"a.svg": svg})).coverage == Coverage.PARTLY_CHECKED


PIECES = [
    *(
        "<",
        ">",
        "</",
        "/>",
        "<![",
        "<!--",
        "-->",
        "]]>",
        "<?",
        "'",
        '"',
        "=",
        " ",
        "&",
        "&#",
        "&#xD800;",
        ";",
    ),
    *("<svg ", "<svg>", "</svg>", "<rect ", "<p>", "</p>", "<style>", "<script>", "a", "é", "a:", "_xD800_"),
    *("data:", ",", ";base64,", "url(", ")", "%", "A" * 65, "<binary>", "</binary>"),
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from([PAGE, f"{XML}<a>"]), st.lists(st.sampled_from(PIECES), max_size=20))
def test_no_broken_markup_hides_its_source(start, pieces):
    found = examine(f"{start}{''.join(pieces)} {PHRASE}".encode())
    assert PHRASE.encode() in found.views[-1].content.encode()
