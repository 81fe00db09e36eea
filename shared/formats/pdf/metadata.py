"""Removes hidden metadata from a PDF's objects."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PureWindowsPath

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream, String

from shared.formats.model import Source, Undecodable, decoder_errors

ObjectNumber = tuple[int, int]

# Each key goes only with a value of its kind, since a font or a destination may have any name.
_HIDDEN: dict[str, type[Object]] = {
    **dict.fromkeys(("/Metadata", "/Thumb"), Stream),
    # An editor's own data, web capture, the paths of placed pictures, and who made or uses a layer.
    **dict.fromkeys(("/PieceInfo", "/SpiderInfo", "/IDS", "/URLS", "/OPI", "/CreatorInfo"), Dictionary),
    **dict.fromkeys(("/PTEX.InfoDict", "/User"), Dictionary),
    **dict.fromkeys(("/LastModified", "/PTEX.FileName", "/PTEX.Fullbanner"), String),
    "/Alternates": Array,
}
_NEEDED_IN_THE_TRAILER = {
    *("/Root", "/Info", "/Encrypt", "/Size"),
    *("/Type", "/W", "/Index", "/Length", "/Filter", "/DecodeParms"),  # Those of a compressed index.
}
_NAMES_OF_A_FILE = ("/F", "/UF", "/DOS", "/Mac", "/Unix")


def title_in_xmp(source: Source) -> str:
    with suppress(Undecodable), decoder_errors(), source.open() as file, pikepdf.open(file) as pdf:  # type: ignore[arg-type]
        return str(pdf.open_metadata().get("dc:title") or "")
    return ""


def clean_trailer(pdf: pikepdf.Pdf, title: str) -> bool:
    """Leave the title as the only information on the document. Return whether anything was removed."""
    # The key of an encrypted file is made from its identifier.
    unwanted = set(pdf.trailer.keys()) - _NEEDED_IN_THE_TRAILER - ({"/ID"} if pdf.is_encrypted else set())
    for key in unwanted:
        del pdf.trailer[key]
    information = pdf.trailer.get("/Info")
    keys = set(information.keys()) if isinstance(information, Dictionary) else set()
    if keys == ({"/Title"} if title else set()):
        return bool(unwanted)
    if title:
        pdf.trailer.Info = pdf.make_indirect(Dictionary(Title=title))
    else:
        del pdf.trailer.Info
    return True


def clean_dictionary(dictionary: Object, keys: set[str]) -> bool:
    """Remove hidden entries, and the folders in an attachment's name. Return whether there were any."""
    hidden = [key for key in keys & _HIDDEN.keys() if isinstance(dictionary.get(key), _HIDDEN[key])]
    if "/ID" in keys and dictionary.get("/Type") == Name.Page:
        hidden.append("/ID")
    for key in hidden:
        del dictionary[key]
    is_changed = bool(hidden)
    for key in _NAMES_OF_A_FILE if "/EF" in keys else ():
        if isinstance(path := dictionary.get(key), String) and file_name(str(path)) != str(path):
            dictionary[key], is_changed = String(file_name(str(path))), True
    return is_changed


def clean_attachment_keys(pdf: pikepdf.Pdf) -> bool:
    """Replace the keys that attachments are listed under, if one is a path. Return whether one was."""
    names = pdf.Root.get("/Names")
    if not (isinstance(names, Dictionary) and isinstance(tree := names.get("/EmbeddedFiles"), Dictionary)):
        return False
    files = list(pikepdf.NameTree(pdf.make_indirect(tree.copy())).items())
    if all(file_name(key) == key for key, _ in files):
        return False
    # The keys must stay distinct and in order.
    listed = [each for number, (_, file) in enumerate(files) for each in (String(f"{number:06}"), file)]
    names.EmbeddedFiles = Dictionary(Names=Array(listed))
    return True


def file_name(path: str) -> str:
    return PureWindowsPath(path).name if "/" in path or "\\" in path else path


def dictionaries(pdf: pikepdf.Pdf, reached: set[ObjectNumber]) -> Iterator[Object]:
    """Yield each dictionary and stream that the trailer leads to. What the caller removes is not followed."""
    waiting: list[object] = [pdf.trailer]
    while waiting:
        if not isinstance(item := waiting.pop(), Object):
            continue
        if item.is_indirect:
            if item.objgen in reached:
                continue
            reached.add(item.objgen)
        if isinstance(item, Array):
            # Most arrays are long lists of numbers.
            written = item.unparse(resolved=True)
            if b" R" in written or b"<<" in written:
                waiting.extend(item)
        elif isinstance(item, Dictionary | Stream):
            yield item
            waiting.extend(value for _, value in item.items())


def is_content(item: object) -> bool:
    """Tell an object of the document from a bare number, an index, or a stream that holds other objects."""
    if isinstance(item, Stream):
        return item.get("/Type") not in (Name.XRef, Name.ObjStm)
    return isinstance(item, Dictionary | Array | String)
