"""EMF and WMF, the drawings of Windows and of office files. They are converted to SVG, and treated as one."""

from dataclasses import replace

from shared.formats.model import Coverage, Extraction, FileType, Format, Source, Undecodable, decoder_errors
from shared.formats.signatures import Signatures
from shared.formats.svg import MAX_SVG_BYTES, bytes_needed

EMF = FileType("image/emf", ".emf", "image")
WMF = FileType("image/wmf", ".wmf", "image")

_DPI = 144  # Small print is legible at this resolution.
_SIGNATURES = Signatures(
    (rb"\x01\0\0\0.{36} EMF", EMF),
    (rb"(?:\xd7\xcd\xc6\x9a.{18})?[\x01\x02]\0\x09\0\0[\x01\x03]", WMF),
)


def extract(source: Source) -> Extraction:
    # The host imports this module, and must load no imaging library.
    from metafile_render import render_metafile

    from shared.formats.images.unjudged import has_unjudged_parts
    from shared.formats.metafile_cleaning import blanked
    from shared.formats.svg.extraction import TOO_LARGE, extract_markup

    if source.size > MAX_SVG_BYTES:
        return TOO_LARGE
    try:
        with decoder_errors():
            converted = render_metafile(source.content, output_format="svg", dpi=_DPI)
    except Undecodable as error:
        return Extraction.without_views(Coverage.UNSCANNABLE, cause=str(error))
    found = extract_markup(converted.data.decode(), source, is_whole=not converted.partial)
    drops_parts = not source.is_served and has_unjudged_parts(blanked(source.content)[1])
    return replace(found, view_set=replace(found.view_set, drops_parts=drops_parts))


FORMAT = Format(
    _SIGNATURES.match_binary,
    bytes_needed,
    f"{__name__}:extract",
    cleaner="shared.formats.metafile_cleaning:clean",
)
