"""Turns a metafile into the views of its drawing, its text and its bitmaps, and a PNG to serve."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from metafile_render.backends import svg
from metafile_render.backends.mapping import _document_matrix
from metafile_render.backends.raster import _render_pillow_once
from metafile_render.commands import (
    DrawCommand,
    DrawImageCommand,
    DrawPathCommand,
    DrawTextCommand,
    MetafileDocument,
)
from metafile_render.limits import MAX_RENDER_WORK_PIXELS
from metafile_render.primitives import Matrix
from metafile_render.sizing import render_work_units
from PIL import Image, ImageChops

from shared.formats.images.unjudged import has_unjudged_parts
from shared.formats.members.collector import ViewCollector
from shared.formats.metafiles.cleaning import blanked
from shared.formats.metafiles.playback import bitmap_of, play
from shared.formats.model import (
    OPAQUE_TYPE,
    Coverage,
    Extraction,
    Rendition,
    Source,
    Undecodable,
    decoder_errors,
)
from shared.formats.office.drawn_content import SHAPES
from shared.formats.pixels.picture import Picture, scaled
from shared.formats.pixels.views import SHORTEST_SIDE, ViewPlan
from shared.formats.svg import MAX_SVG_BYTES, fonts, markup
from shared.formats.svg.drawing import draw
from shared.formats.svg.extraction import TOO_LARGE, as_png

# A page may enlarge its clip art, whatever size that declares.
_SHORTEST_MEMBER, _LONGEST_MEMBER = 512, 1024
_BYTES_PER_PIXEL = 24  # The canvas, a layer, their masks, and the copies that blending makes.
# The library blends the whole canvas for each command. This much takes it about a second.
_MOST_BLENDED_PIXELS = MAX_RENDER_WORK_PIXELS // 4
_NEARLY_WHITE = 224


def extract(source: Source) -> Extraction:
    if source.size > MAX_SVG_BYTES:
        return TOO_LARGE
    collector, picture = ViewCollector(source), None
    try:
        with decoder_errors():
            played = play(source.content)
        commands = played.document.commands if played.document else ()
        collector.add_text(text := _text_of(commands))
        if (further_text := _text_of(played.further_commands)).split() != text.split():
            collector.add_text(further_text)
        image = played.document and _drawn(played.document, source)
        if image and image.getbbox():
            picture = Picture(image if source.is_served else _on_white_if_that_shows_all(image))
            _add_picture(picture, "", source, collector)
        for number, bitmap in enumerate(_bitmaps([*commands, *played.further_commands], source), 1):
            _add_picture(Picture(bitmap), f"picture {number}", source, collector)
    except Undecodable as error:
        collector.leave_out(cause=str(error))
    else:
        shortfalls = {
            "it has a record that cannot be drawn": not played.is_whole,
            # A member is served as it is, and its letters are judged as text.
            "it has letters that no installed font has": source.is_served and not fonts.can_write(text),
            "it is blank when it is drawn": not picture and source.is_served,
        }
        for cause in filter(shortfalls.get, shortfalls):
            collector.leave_out(cause=cause)
        if not (source.is_served or (played.is_exact and (picture or not commands))):
            collector.note_unchecked(SHAPES)
    view_set = collector.view_set(Coverage.UNSCANNABLE)
    if not source.is_served:
        view_set = replace(view_set, drops_parts=has_unjudged_parts(blanked(source.content)[1]))
    if picture and view_set.coverage is Coverage.COMPLETE:
        return Extraction(view_set, lambda: as_png(picture))
    return Extraction(view_set, lambda: Rendition(None, OPAQUE_TYPE, None))


def _add_picture(picture: Picture, name: str, source: Source, collector: ViewCollector) -> None:
    plan = ViewPlan(picture, source.limits.max_views)
    # The collector notes the first view that it has no room for.
    collector.add_views(islice(plan.views(name), collector.views_left + 1))


def _text_of(commands: Sequence[DrawCommand]) -> str:
    """Join the runs that share a line. A drawing may place each letter by itself."""
    pieces, last = [], None
    for run in commands:
        if isinstance(run, DrawTextCommand):
            if last and abs(run.origin[1] - last.origin[1]) > last.font_height / 2:
                pieces.append("\n")
            elif last:
                end = last.advance_end or (last.origin[0] + 0.6 * last.font_height * len(last.text), 0)
                pieces.append(" " if abs(run.origin[0] - end[0]) > 0.4 * last.font_height else "")
            pieces.append(run.text)
            last = run
    return "".join(pieces)


def _bitmaps(commands: Sequence[DrawCommand], source: Source) -> Iterator[Image.Image]:
    """Yield each distinct bitmap but a strip or an icon, since the drawing may shrink it or cover it."""
    distinct = {each.image: each for each in commands if isinstance(each, DrawImageCommand)}
    for command in distinct.values():
        with decoder_errors():
            bitmap = bitmap_of(command)
        if min(bitmap.size) >= SHORTEST_SIDE:
            source.allowance.reserve_memory(bitmap.width * bitmap.height * _BYTES_PER_PIXEL)
            yield bitmap


def _drawn(document: MetafileDocument, source: Source) -> Image.Image:
    size = document.width, document.height
    if not source.is_served:
        size = scaled(size, min(max(*size, _SHORTEST_MEMBER), _LONGEST_MEMBER) / max(size))
    if not svg._svg_requires_raster(document):
        with decoder_errors():
            text = _as_svg(replace(document, width=size[0], height=size[1]))
        return draw(markup.parse(text), source)
    # SVG cannot combine a shape with the pixels under it, as a mask does.
    most_pixels = min(_MOST_BLENDED_PIXELS / render_work_units(document), source.limits.max_image_pixels)
    width, height = scaled(size, min(1, (most_pixels / (size[0] * size[1])) ** 0.5))
    source.allowance.reserve_memory(width * height * _BYTES_PER_PIXEL)
    with decoder_errors():
        return _render_pillow_once(replace(document, width=width, height=height), 1)


def _as_svg(document: MetafileDocument) -> str:
    """Write what the library's own SVG has, without the PNG that takes it far longer to draw."""
    matrix = _document_matrix(document)
    definitions, clips = svg._svg_clip_definitions(document, matrix)
    # Each clipped group costs the renderer a layer, so neighbours with one clip share a group.
    elements = [
        svg._wrap_svg_clip("".join(_as_element(each, matrix) for each in commands), clip, clips)
        for clip, commands in groupby(document.commands, lambda command: command.clip)
    ]
    size = f'width="{document.width}" height="{document.height}"'
    body = f"<defs>{''.join(definitions)}</defs>{''.join(elements)}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def _as_element(command: DrawCommand, matrix: Matrix) -> str:
    if isinstance(command, DrawPathCommand):
        pen = svg._svg_pen_attributes(command.pen, matrix, command.miter_limit) if command.stroke else ""
        brush = svg._svg_brush_attributes(command.brush) if command.fill else 'fill="none"'
        outline = svg._svg_path_data(command.path, matrix)
        return f'<path d="{outline}" {pen} {brush} fill-rule="{command.fill_rule}"/>'
    if isinstance(command, DrawTextCommand):
        printable = "".join(each if each.isprintable() else " " for each in command.text)
        return svg._svg_text_elements(replace(command, text=printable), matrix)
    if isinstance(command, DrawImageCommand):
        return svg._svg_image_element(command, matrix)
    return f'<rect width="100%" height="100%" fill="{command.color.svg()}"/>' if command.color.alpha else ""


def _on_white_if_that_shows_all(image: Image.Image) -> Image.Image:
    """Spare an equation or a line drawing its second view, on black."""
    image = image.convert("RGBA")
    is_light = image.convert("L").point(lambda level: 255 * (level > _NEARLY_WHITE))
    if ImageChops.multiply(is_light, image.getchannel("A")).getbbox():
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
