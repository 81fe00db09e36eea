"""Lays a page's icons side by side, so that many of them cost one picture."""

from copy import deepcopy
from xml.etree.ElementTree import Element, tostring

from shared.formats.model import Undecodable
from shared.formats.svg.markup import NAMESPACE, outlined, parse, view_box_size

# With a picture of its own, a drawing is judged at full size. That is worth a few calls.
MOST_ICONS_ALONE = 2
_LONGEST_ICON_BYTES = 4000
_CELL, _CELLS_ACROSS = 256, 8
# Anything else, such as text or a style sheet, needs a drawing of its own.
_PARTS_OF_AN_ICON = {
    NAMESPACE + name
    for name in ("svg", "g", "title", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon")
}


class Icons:
    def __init__(self) -> None:
        self._icons: dict[bytes, Element] = {}

    def take(self, drawing: bytes) -> bool:
        """Keep a drawing for a sheet, if it is an icon and not one of the first. Return whether it was."""
        if len(drawing) > _LONGEST_ICON_BYTES:
            return False
        try:
            root = parse(drawing.decode())
        except Undecodable:
            return False
        if not (view_box_size(root) and {each.tag for each in root.iter()} <= _PARTS_OF_AN_ICON):
            return False
        self._icons.setdefault(drawing, root)
        return len(self._icons) > MOST_ICONS_ALONE

    def sheets(self) -> list[bytes]:
        """Return SVG files that show each icon twice: as it is, and outlined, since a page may colour it."""
        icons = list(self._icons.values())[MOST_ICONS_ALONE:]
        cells = [look for icon in icons for look in (icon, outlined(deepcopy(icon)))]
        full = _CELLS_ACROSS**2
        return [_sheet_of(cells[start : start + full]) for start in range(0, len(cells), full)]


def _sheet_of(cells: list[Element]) -> bytes:
    # A square is never cut into tiles.
    across = next(count for count in range(1, _CELLS_ACROSS + 1) if count**2 >= len(cells))
    sheet = Element(NAMESPACE + "svg", width=str(across * _CELL), height=str(across * _CELL))
    for place, cell in enumerate(cells):
        left, top = place % across * _CELL, place // across * _CELL
        cell.attrib |= {"x": str(left), "y": str(top), "width": str(_CELL), "height": str(_CELL)}
        # Otherwise one could paint over the others.
        cell.attrib |= {
            "overflow": "hidden",
            "transform": "",
            "style": _without_placement(cell.get("style", "")),
        }
        sheet.append(cell)
    content: bytes = tostring(sheet)
    return content


def _without_placement(style: str) -> str:
    return ";".join(rule for rule in style.split(";") if rule.strip().startswith(("fill", "stroke", "color")))
