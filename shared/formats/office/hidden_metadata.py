"""Says what is hidden metadata in each kind of XML part. A part is known by its outermost element."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from shared.formats.office.paths import (
    PATH_HINTS,
    file_name,
    formula_without_folders,
    is_on_the_web,
    without_folders,
    without_login,
)
from shared.formats.office.xml_edits import ANY_OTHER, Change, Removal, Rule
from shared.formats.text.xml import Attributes

# Editors choose their rules of layout by the program that wrote a file.
_KEPT_PROPERTIES = {
    *("title", "language", "created", "modified", "creation-date", "date", "generator", "document-statistic"),
    "_markasfinal",
    *("meta", "documentmanagement"),  # These only hold the others.
}
_HIDDEN_APP_PROPERTIES = ("Company", "Manager", "Template", "HyperlinkBase", "HLinks", "TotalTime")
_HIDDEN_ODF_SETTING = re.compile(r"Printer(?:Name|Setup)|PrintFaxName|CurrentDatabase\w+|\w+TableURL")
_OUTSIDE_THE_PACKAGE = re.compile(r"file:|/|\.\./\.\./")


@dataclass(frozen=True)
class Rules:
    by_element: Mapping[str, Rule]
    hints: Collection[bytes] | None = None
    """A part that has none of these bytes need not be parsed. None stands for every part."""


def rules_for(root: str, shown: Collection[str], dropped_ids: Collection[str]) -> Rules:
    """Return a part's rules. It must lose its references to `dropped_ids`, which are relationships."""
    rules = _own_rules(root, shown)
    if not dropped_ids:
        return rules

    def if_dropped(change: Change) -> Rule:
        return lambda _, attributes: (
            change if any(each in dropped_ids for each in attributes.values()) else None
        )

    elements = ("printerSettings", "externalData", "docsCustomData", "sheetsCustomData", "slidesCustomData")
    references = {
        "pageSetup": if_dropped({"id": None}),
        "imgLayer": if_dropped({"embed": None}),
        "customProperties": _remove,
        **dict.fromkeys(elements, if_dropped(Removal.ELEMENT)),
    }
    return Rules({**references, **rules.by_element})


def _own_rules(root: str, shown: Collection[str]) -> Rules:
    def unless_shown(element: str, attributes: Attributes) -> Change:
        is_named = element in ("property", "user-defined", "docVar")
        name = (attributes.get("name", "") if is_named else element).lower()
        return None if name in _KEPT_PROPERTIES or name in shown else Removal.WITH_TEXT

    def unless_commenter(_: str, attributes: Attributes) -> Change:
        if f"person {attributes.get('id', '').lower()}" not in shown:
            return Removal.WITH_TEXT
        # A comment shows its author's name, but not the account behind it.
        name = attributes.get("name") or attributes.get("displayName", "")
        return {"userId": name, "providerId": "None"} if attributes.get("userId", name) != name else None

    match root:
        # The last two are Word's cover page and SharePoint's columns.
        case "coreProperties" | "document-meta" | "CoverPageProperties" | "properties":
            return Rules({ANY_OTHER: unless_shown})
        case "Properties":
            return Rules(dict.fromkeys(("property", *_HIDDEN_APP_PROPERTIES), unless_shown))
        case "settings":
            return Rules({"docVar": unless_shown, "attachedTemplate": _remove, "mailMerge": _remove})
        case "cmAuthorLst" | "authorLst" | "personList" | "people":
            people = dict.fromkeys(("cmAuthor", "author", "person"), unless_commenter)
            return Rules({"presenceInfo": _remove} | ({} if root == "people" else people))
        case "document-content" | "document-styles":
            return Rules({ANY_OTHER: _odf_paths}, (b"file:", b'href="/', b'href="../../', b"table-source"))
    return _FIXED_RULES.get(root, _PICTURE_RULES)


def _remove(_name: str, _attributes: Attributes) -> Change:
    return Removal.ELEMENT


def _without(*names: str) -> Rule:
    return lambda _, attributes: {name: None for name in names if name in attributes}


def _changing(change: Callable[[str], str], *names: str) -> Rule:
    def rule(_: str, attributes: Attributes) -> Change:
        old = {name: attributes[name] for name in names if name in attributes}
        return {name: new for name, value in old.items() if (new := change(value)) != value}

    return rule


def _odf_setting(_: str, attributes: Attributes) -> Change:
    return Removal.WITH_TEXT if _HIDDEN_ODF_SETTING.fullmatch(attributes.get("name", "")) else None


def _odf_paths(name: str, attributes: Attributes) -> Change:
    new = {key: formula_without_folders(value) for key, value in attributes.items() if "'file:" in value}
    address = attributes.get("href", "")
    # The formulas find a linked workbook's stored values by this address.
    if name == "table-source" and address and not is_on_the_web(address):
        new["href"] = f"file:///{file_name(address)}"
    elif name != "a" and _OUTSIDE_THE_PACKAGE.match(address):
        new["href"] = f"../{file_name(address)}"
    return {key: value for key, value in new.items() if value != attributes[key]}


# Office fills a picture's alternative text with the path that it was inserted from.
_PICTURE_RULES = Rules(
    dict.fromkeys(
        ("cNvPr", "docPr", "shape", "imagedata", "fill"),
        _changing(without_folders, "descr", "name", "title", "alt", "href"),
    ),
    PATH_HINTS,
)
_FIXED_RULES = {
    "workbook": Rules({"absPath": _remove, "revisionPtr": _remove, "fileSharing": _without("userName")}),
    "worksheet": Rules({"scenario": _without("user")}, (b"scenario ",)),
    "sst": Rules({}, ()),
    "externalLink": Rules({"alternateUrls": _remove}, (b"alternateUrls",)),
    "pivotCacheDefinition": Rules({"pivotCacheDefinition": _without("refreshedBy")}),
    "connections": Rules(
        dict.fromkeys(
            ("connection", "dbPr", "textPr"),
            _changing(without_login, "odcFile", "sourceFile", "connection"),
        )
    ),
    "document-settings": Rules({"config-item": _odf_setting}),
}
