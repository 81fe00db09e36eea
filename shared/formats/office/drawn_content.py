"""Notices shapes, charts and coloured cells. No page is drawn, so a picture made of them is in no view."""

from collections.abc import Callable

from shared.formats.members.collector import ViewCollector
from shared.formats.text.xml import Attributes

SHAPES = "shapes"

_DRAWN = (
    *("plotArea", "plot-area", "contentPart", "colorScale", "gradientFill"),
    # Those of VML and OpenDocument.
    *("rect", "roundrect", "oval", "circle", "ellipse", "arc", "line", "polyline", "polygon", "curve"),
    *("regular-polygon", "custom-shape", "connector"),
)
_NO_COLOUR = ("", "auto", "ffffff", "#ffffff", "transparent", "none", "gray125")


class DrawnContent:
    def __init__(self, collector: ViewCollector) -> None:
        self._collector = collector
        self._is_in_styles = self._is_in_shape = self._is_text_box = False

    def begin_part(self, name: str) -> None:
        # Every file defines coloured styles that it never uses.
        self._is_in_styles, self._is_in_shape = "styles" in name, False

    def watchers(self) -> dict[str, Callable[[Attributes], object]]:
        return {
            **dict.fromkeys(_DRAWN, lambda _: self.note()),
            **dict.fromkeys(("sp", "wsp", "cxnSp", "tcPr"), self._enter_shape),
            # A placeholder is where a slide's text goes, and the others come after a shape's own properties.
            **dict.fromkeys(("ph", "pic", "style", "txBody", "txbx", "bodyPr", "p"), self._leave_shape),
            **dict.fromkeys(("custGeom", "solidFill", "gradFill", "pattFill"), self._note_in_shape),
            "cNvSpPr": self._note_text_box,
            "prstGeom": lambda attributes: self._is_text_box or self._note_in_shape(attributes),
            "shape": lambda attributes: "path" in attributes and self.note(),
            "path": lambda attributes: "d" in attributes and self.note(),
            "patternFill": lambda attributes: self._note_colour(attributes.get("patternType", "none")),
            "shd": lambda attributes: self._is_in_styles or self._note_colour(attributes.get("fill", "")),
            "table-cell-properties": lambda attributes: (
                self._is_in_styles or self._note_colour(attributes.get("background-color", ""))
            ),
        }

    def note(self) -> bool:
        self._collector.note_unchecked(SHAPES)
        return True

    def _note_colour(self, colour: str) -> bool:
        return colour.lower() not in _NO_COLOUR and self.note()

    def _note_in_shape(self, _: Attributes) -> bool:
        return self._is_in_shape and self.note()

    def _note_text_box(self, attributes: Attributes) -> None:
        self._is_text_box = attributes.get("txBox") in ("1", "true")

    def _enter_shape(self, _: Attributes) -> None:
        self._is_in_shape, self._is_text_box = True, False

    def _leave_shape(self, _: Attributes) -> None:
        self._is_in_shape = False
