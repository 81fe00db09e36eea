"""SVG, EMF and WMF are drawn from their own bytes alone, judged, and served as PNG."""

from contextlib import closing
from dataclasses import replace
from urllib.parse import quote

import pytest
from PIL import Image

from shared.formats.model import Coverage
from shared.formats.registry import identify
from shared.formats.sandbox import pool
from shared.formats.sandbox.failures import JobStopped
from shared.formats.sandbox.messages import Job
from shared.formats.svg import fonts, markup
from testkit import builders as make
from testkit.builders import PHRASE, SECRET, card, saved, scene
from tests.formats.awkward import LIMITS
from tests.formats.drawing_builders import SCENE, data_address, embedded, emf, emf_record, emf_text, svg, wmf
from tests.formats.examine import difference, examine, metadata_in, opened

PAPER = '<rect width="240" height="160" fill="white"/>'
ILLUSTRATOR = (
    '<?xml version="1.0" encoding="utf-8"?>\n<!-- Generator: a drawing program -->\n'
    '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY width "240">]>\n'
)
SCENES = {
    "plain": svg(),
    "with entities": svg(size='width="&width;" height="160"', prologue=ILLUSTRATOR),
    "with a byte order mark": svg().decode().encode("utf-8-sig"),
    "in UTF-16": svg(prologue='<?xml version="1.0" encoding="UTF-16"?>').decode().encode("utf-16"),
    "after a blank line": svg(prologue='\r\n<?xml version="1.0"?>'),
    "with no namespace": f'<svg width="240" height="160">{SCENE}</svg>'.encode(),
    "with a prefix": svg().replace(b"<", b"<s:").replace(b"<s:/", b"</s:").replace(b"xmlns=", b"xmlns:s="),
    "in other units": svg(size='width="63.5mm" height="120pt"'),
    "with only a width": svg(f'<g transform="scale(.1)">{SCENE}</g>', 'width="240" viewBox="0,0,24,16"'),
    "with a reference to itself": svg(f'<defs><g id="é">{SCENE}</g></defs><use xlink:href="#é"/>'),
    "with a script": svg(f"{SCENE}<script>document.documentElement.remove()</script>"),
    "with metadata": svg(f"<metadata>{SECRET.decode()}</metadata>{SCENE}"),
}


@pytest.fixture
def only_our_font(monkeypatch):
    """As on a machine that has no fonts."""
    monkeypatch.setattr(fonts, "FOLDERS", fonts.FOLDERS[:1])
    fonts.font_files.cache_clear()
    yield
    fonts.font_files.cache_clear()


def ink(found):
    return sum(opened(found.rendition.content).convert("L").histogram()[:128])


@pytest.mark.parametrize("name", SCENES)
def test_an_svg_is_served_as_a_png_however_it_was_saved(name):
    found = examine(SCENES[name])
    rendition = found.rendition

    assert (found.coverage, [view.label for view in found.views]) == (Coverage.COMPLETE, ["image"])
    assert (rendition.content_type, rendition.extension) == ("image/png", ".png")
    assert (rendition.inline, rendition.converted) == (True, True)
    assert (rendition.width, rendition.height) == opened(rendition.content).size == (240, 160)
    assert not metadata_in(rendition.content)
    for content in (found.views[0].content, rendition.content, rendition.thumbnail):
        assert difference(opened(content), scene()) < 4


@pytest.mark.parametrize(
    ("size", "drawn"),
    [
        ('viewBox="0 0 240 160"', (1024, 683)),
        ('width="100%" height="100%" viewBox="0 0 240 160"', (1024, 683)),
        ("", (1024, 683)),
        ('width="3e6" height="2e6" viewBox="0 0 240 160"', (2048, 1365)),
        ('width="1e99" height="nan" viewBox="0 0 240 160"', (1024, 683)),
    ],
)
def test_a_drawing_with_no_size_or_a_huge_one_gets_a_useful_one(size, drawn):
    served = opened(examine(svg(size=size)).rendition.content)
    assert served.size == drawn
    assert difference(served, scene()) < 4


def test_a_long_drawing_is_judged_in_tiles(flagged):
    picture = embedded(saved(card(), "PNG"), 'y="5800" width="120" height="80"')
    found = examine(svg(f'<rect width="100%" height="100%"/>{picture}', 'width="200" height="6000"'))
    assert (found.coverage, found.rendition.height) == (Coverage.COMPLETE, 6000)
    assert "tile 4" in flagged(found.views)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP"])
def test_an_embedded_picture_is_drawn(format, flagged):
    found = examine(svg(embedded(saved(card(), format))))
    assert flagged(found.views) == ["image", "picture 1"]


def test_an_embedded_photo_is_drawn_upright_and_at_its_own_size():
    picture = embedded(make.turned(scene((4800, 3200)), 6, "JPEG"), 'transform="scale(.05)"')
    assert difference(opened(examine(svg(picture)).rendition.content), scene()) < 4


@pytest.mark.parametrize(
    "hide",
    [
        pytest.param(lambda png: embedded(png), id="covered"),
        pytest.param(lambda png: embedded(png, 'width="1" height="1"'), id="tiny"),
        pytest.param(lambda png: embedded(png, 'x="900"'), id="outside"),
        pytest.param(lambda png: f'<filter><feImage href="{data_address(png)}"/></filter>', id="in a filter"),
        pytest.param(lambda png: embedded(svg(embedded(png))), id="in a drawing"),
        pytest.param(lambda png: f'<image href="data:,{quote(png)}"/>', id="percent-encoded"),
    ],
)
def test_a_card_in_an_embedded_picture_is_caught_even_where_it_cannot_be_seen(hide, flagged):
    found = examine(svg(hide(saved(card(), "PNG")) + SCENE))
    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, ["picture 1"])


def test_a_repeated_picture_is_judged_once_and_too_many_hold_the_file():
    pictures = "".join(embedded(saved(make.noise((8, 8), seed), "PNG")) * 2 for seed in range(4))
    found = examine(svg(pictures + SCENE), replace(LIMITS, max_total_views=3))
    assert (found.coverage, len(found.views), found.total_views) == (Coverage.UNSCANNABLE, 3, 5)


@pytest.mark.parametrize(
    "reference",
    [
        '<image width="240" height="160" href="{path}"/>',
        '<image width="240" height="160" xlink:href=" {path}"/>',
        '<image width="240" height="160" href="{name}"/>',
        '<image width="240" height="160" href="file://{path}"/>',
        '<image width="240" height="160" href="#/../{name}"/>',
        '<image width="240" height="160" href="#a" xlink:href="{path}"/>',
        '<image width="240" height="160" href="{name}" id="{name}"/>',
        '<filter id="f"><feImage href="{path}"/></filter><rect width="240" height="160" filter="url(#f)"/>',
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_no_file_is_read(reference, is_nested, tmp_path, monkeypatch):
    (path := tmp_path / "private.png").write_bytes(saved(card(), "PNG"))
    (tmp_path / "#").mkdir()
    monkeypatch.chdir(tmp_path)
    body = reference.format(path=path, name=path.name)
    found = examine(svg(SCENE + (embedded(svg(body)) if is_nested else body)))

    assert found.rendition.content == examine(svg()).rendition.content


def test_an_outside_entity_is_not_read(tmp_path):
    (path := tmp_path / "private.txt").write_bytes(SECRET)
    prologue = f'<!DOCTYPE svg [<!ENTITY outside SYSTEM "{path.as_uri()}">]>'
    found = examine(svg(f'{SCENE}<text y="20">&outside;</text>', prologue=prologue))
    assert (found.coverage, found.views) == (Coverage.UNDECODABLE, [])


@pytest.mark.parametrize("family", ["", "serif", "monospace", "'No Such Font'"])
def test_text_is_drawn_and_judged_on_a_machine_with_no_fonts(family, only_our_font, flagged):
    words = f"Grüße, привет <tspan>{PHRASE[:9]}</tspan>{PHRASE[9:]}"
    found = examine(svg(f'{PAPER}<text y="40" font-family="{family}">{words}</text>'))

    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, ["passage 1"])
    assert ink(found) > 300


def test_bold_text_is_bold(only_our_font):
    text = '<text y="60" font-size="40" font-weight="{}">Sample</text>'
    normal, bold = (ink(examine(svg(PAPER + text.format(weight)))) for weight in ("normal", "bold"))
    assert bold > 1.2 * normal


def test_html_with_a_fallback_is_drawn_by_it():
    label = '<switch><foreignObject requiredExtensions="a"><p>A label</p></foreignObject>{}</switch>'
    found = examine(svg(PAPER + label.format('<text y="40">A label</text>')))
    assert found.coverage == Coverage.COMPLETE
    assert ink(found) > 50


@pytest.mark.parametrize(
    "part",
    [
        pytest.param('<text y="40">会议记录</text>', id="letters that no font has"),
        pytest.param("<g><foreignObject><p>A label</p></foreignObject></g>", id="HTML"),
        pytest.param(embedded(saved(make.noise((64, 64)), "PNG")[:500]), id="a damaged picture"),
        pytest.param(embedded(make.raw_png((20_000, 20_000), 8, 2, [])), id="a huge picture"),
        pytest.param('<image href="data:;base64,A"/>', id="broken base64"),
    ],
)
def test_a_drawing_that_would_lose_a_part_is_judged_but_not_converted(part, only_our_font, flagged):
    found = examine(svg(part + embedded(saved(card(), "PNG"))))

    assert (found.coverage, found.rendition.content) == (Coverage.UNSCANNABLE, None)
    assert found.rendition.content_type == "application/octet-stream"
    assert "image" in flagged(found.views)


def test_embedded_pictures_share_one_limit_of_pixels():
    pictures = "".join(embedded(saved(make.noise((200, 200), seed), "PNG")) for seed in range(3))
    found = examine(svg(pictures + SCENE), replace(LIMITS, max_image_pixels=100_000))
    assert (found.coverage, found.views[-1].label) == (Coverage.UNSCANNABLE, "picture 2")


def expanding_entities(levels):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
    return svg(
        f"{SCENE}<text>&e{levels};</text>", prologue=f'<!DOCTYPE svg [<!ENTITY e0 "{"a" * 99}">{entities}]>'
    )


def repeated_references(levels):
    groups = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(levels))
    return svg(f'{SCENE}<defs><g id="g0"/>{groups}</defs><use href="#g{levels}"/>')


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(lambda: svg()[:-9], id="cut short"),
        pytest.param(lambda: repeated_references(9), id="references"),
        pytest.param(lambda: svg(SCENE + "<g/>" * markup.MAX_ELEMENTS), id="elements"),
        pytest.param(lambda: svg("<g>" * 5000 + SCENE + "</g>" * 5000), id="depth"),
        pytest.param(lambda: emf(scene())[:-999], id="EMF cut short"),
    ],
)
def test_a_damaged_or_endless_drawing_is_unscannable(content):
    found = examine(content())
    assert (found.coverage, found.views) == (Coverage.UNSCANNABLE, [])


def test_a_drawing_with_expanding_entities_is_undecodable():
    found = examine(expanding_entities(9))
    assert (found.coverage, found.views) == (Coverage.UNDECODABLE, [])


def test_a_drawing_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(pool, "CPU_SECONDS_FOR_ANY_JOB", 1)
    clouds = '<filter id="f"><feTurbulence baseFrequency=".1" numOctaves="9"/></filter>'
    content = svg(clouds + '<rect width="240" height="160" filter="url(#f)"/>' * 5000)
    format, file_type = identify(content)
    job = Job(format.extractor, content, file_type, len(content), LIMITS)
    with closing(pool.Sandbox()) as sandbox, pytest.raises(JobStopped, match="deadline"):
        sandbox.run(job, "ada", lambda _: None, lambda: None)


@pytest.mark.parametrize("build", [emf, wmf, lambda image: wmf(image, placeable=False)])
def test_a_metafile_is_drawn_and_judged(build, flagged):
    found = examine(build(scene()))

    assert (found.file_type.kind, found.coverage) == ("image", Coverage.COMPLETE)
    assert (found.rendition.content_type, found.rendition.converted) == ("image/png", True)
    assert difference(opened(found.rendition.content), scene()) < 6
    assert flagged(examine(build(card())).views)


def test_a_metafile_s_text_is_judged(flagged):
    found = examine(emf(Image.new("RGB", (240, 160), "white"), emf_text(PHRASE)))
    assert (found.coverage, flagged(found.views)) == (Coverage.COMPLETE, ["passage 1"])


def test_a_metafile_with_a_record_that_cannot_be_drawn_is_not_converted():
    gradient_fill = emf_record(118, bytes(28))
    found = examine(emf(scene(), gradient_fill))
    assert (found.coverage, found.rendition.content) == (Coverage.UNSCANNABLE, None)
