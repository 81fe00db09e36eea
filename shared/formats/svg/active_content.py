"""Takes out of an SVG what a browser would run, move or fetch. The views show none of that."""

import re
from xml.etree.ElementTree import Element

from shared.formats.svg.markup import NAMESPACE

XHTML = "{http://www.w3.org/1999/xhtml}"
_ACTIVE = {
    *("script", "handler", "listener", "discard", "video", "audio", "iframe", "animation"),
    *("set", "animate", "animateColor", "animateMotion", "animateTransform"),
}
_PICTURES = (NAMESPACE + "image", NAMESPACE + "feImage")
_LINK = re.compile(r"https?:|mailto:|tel:|[^:/\\][^:]*$", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6}\s?|[g-zG-Z])")
# A browser passes over a rule that it does not know, as the renderer does with all of these.
_RULE = re.compile(r"@(?!(?:font-face|ignored|charset|namespace)\b)[-a-z]+", re.IGNORECASE)
_STATE = re.compile(r":(?:hover|active|target|focus(?:-within|-visible)?)\b", re.IGNORECASE)
_FONT = r"data:(?:font/|application/(?:x-)?font)"
_ADDRESS = re.compile(rf"""(?:url|image-set)\((?![\s"']*+(?:#|{_FONT}))[^)]*\)?""", re.IGNORECASE)


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def remove_children(parent: Element, is_removed: list[bool]) -> None:
    """Remove these children of an element, and keep the text that follows each."""
    kept: list[Element] = []
    texts = [[parent.text or ""]]
    for child, goes in zip(parent, is_removed, strict=True):
        if not goes:
            kept.append(child)
            texts.append([])
        texts[-1].append(child.tail or "")
    parent[:], parent.text = kept, "".join(texts[0])
    for child, text in zip(kept, texts[1:], strict=True):
        child.tail = "".join(text)


def remove_active_content(element: Element) -> bool:
    """Remove scripts, animation, outside references and HTML with a fallback. Tell if there was any."""
    is_html = [child.tag == NAMESPACE + "foreignObject" for child in element]
    has_fallback = element.tag == NAMESPACE + "switch" and not all(is_html)
    in_html = element.tag.startswith(XHTML) or element.tag == NAMESPACE + "foreignObject"
    is_removed = [
        local_name(child.tag) in _ACTIVE
        or (html and has_fallback)
        or (child.tag.startswith(XHTML) and not in_html)
        for child, html in zip(element, is_html, strict=True)
    ]
    if found := any(is_removed):
        remove_children(element, is_removed)
    before = dict(element.attrib)
    element.attrib = {
        name: _still_style(value) if name == "style" or "url(" in value[:64].lower() else value
        for name, value in before.items()
        if not _is_active(element, local_name(name), value.strip())
    }
    found |= element.attrib != before
    if local_name(element.tag) == "style":
        style = "".join(element.itertext())
        if (still := _still_style(style)) != style:
            element[:], element.text, found = [], still, True
    for child in element:
        found |= remove_active_content(child)
    return found


def has_own_font(root: Element) -> bool:
    return any("@font-face" in "".join(style.itertext()).lower() for style in root.iter(NAMESPACE + "style"))


def _is_active(element: Element, name: str, value: str) -> bool:
    if name != "href":
        return name.lower().startswith("on") and not name.startswith("only")
    if local_name(element.tag) == "a":
        return bool(value) and not _LINK.match(value)
    is_embedded = element.tag in _PICTURES and value[:5].lower() == "data:"
    return bool(value) and not (value.startswith("#") or is_embedded)


def _still_style(style: str) -> str:
    plain = _ESCAPE.sub(_unescaped_letter, style)
    still = _ADDRESS.sub("none", _STATE.sub(":not(*)", _RULE.sub("@ignored", plain)))
    return style if still == plain else still


def _unescaped_letter(escape: re.Match[str]) -> str:
    code = escape[1].strip()
    letter = code if code.lower() > "f" * 6 else chr(min(int(code, 16), 0x7F))
    return letter if letter.isalpha() else escape[0]
