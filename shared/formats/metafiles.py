"""EMF and WMF, the drawings of Windows and of office files. They are converted to SVG, and treated as one."""

from shared.formats.model import Extraction, FileType, Format, Source, Undecodable, decoder_errors
from shared.formats.signatures import Signatures
from shared.formats.svg import bytes_needed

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

    from shared.formats.svg.extraction import UNSCANNABLE, extract_markup

    try:
        with decoder_errors():
            converted = render_metafile(source.content, output_format="svg", dpi=_DPI)
    except Undecodable:
        return UNSCANNABLE
    return extract_markup(converted.data.decode(), source, is_whole=not converted.partial)


FORMAT = Format(_SIGNATURES.match_binary, bytes_needed, f"{__name__}:extract")
