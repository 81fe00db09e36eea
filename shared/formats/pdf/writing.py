"""Writes a PDF afresh, so that the same objects always give the same bytes."""

import ctypes
import mmap
from functools import cache
from io import BufferedWriter

import pikepdf
import pikepdf._core

from shared.formats.members.cleaner import CopyFile

_FIXED_NUMBER = b"<31415926535897932384626433832795>"
_FIXED_IDENTIFIER = b"/ID [" + _FIXED_NUMBER * 2 + b"]"


def write(pdf: pikepdf.Pdf, copy: CopyFile) -> None:
    if pdf.is_encrypted:
        _use_a_fixed_initial_vector()
    # qpdf writes word by word, and the copy checks its room at each write.
    with BufferedWriter(copy) as buffered:
        pdf.save(
            buffered,
            static_id=True,
            encryption=pdf.is_encrypted,
            fix_metadata_version=False,
            stream_decode_level=None if pdf.is_encrypted else pikepdf.StreamDecodeLevel.none,
        )
    # qpdf always writes an identifier. Readers would take files that share one for the same document.
    with copy.path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        if not pdf.is_encrypted and (start := content.rfind(_FIXED_IDENTIFIER)) >= 0:
            content[start : start + len(_FIXED_IDENTIFIER)] = b" " * len(_FIXED_IDENTIFIER)


@cache
def _use_a_fixed_initial_vector() -> None:
    """Make AES repeatable in this process. That gives nothing away of a file that needs no password.

    pikepdf does not offer this setting, so it is made through the C interface of the qpdf that it has loaded.
    """
    qpdf = ctypes.CDLL(pikepdf._core.__file__)
    qpdf.qpdf_init.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(qpdf.qpdf_init())
    qpdf.qpdf_empty_pdf(handle)
    qpdf.qpdf_init_write_memory(handle)
    qpdf.qpdf_set_static_aes_IV(handle, 1)
    qpdf.qpdf_cleanup(ctypes.byref(handle))
