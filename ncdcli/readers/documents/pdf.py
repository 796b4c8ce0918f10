"""The text of a PDF file, with what was typed into its form."""

import ctypes
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from ncdcli.core import limits
from ncdcli.core.items import Document
from ncdcli.readers.documents import Unreadable
from ncdcli.readers.documents.text import digest, document_of, textless

_MIN_DRAWING_PATHS = 20  # on a page; fewer are rules and backgrounds
_STATE_BYTES = 256  # of a box's state, which is a name such as "Yes" or "Off"


def _pictures(page: pypdfium2.PdfPage) -> Iterator[str]:
    """A digest of each image, and one of the drawing if there is one."""
    paths = []
    for shown in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if isinstance(shown, pypdfium2.PdfImage):
            yield digest(bytes(shown.get_data()))
        else:
            paths.append(shown.get_bounds())
    if len(paths) >= _MIN_DRAWING_PATHS:
        yield digest(repr(paths).encode())


def _box_states(page: pypdfium2.PdfPage) -> Iterator[str]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        state = (raw.FPDF_WCHAR * (_STATE_BYTES // 2))()
        raw.FPDFAnnot_GetStringValue(annotation, b"AS", state, ctypes.sizeof(state))
        raw.FPDFPage_CloseAnnot(annotation)
        if any(state):
            yield bytes(state).hex()


def _with_annotations(page: pypdfium2.PdfPage, number: int) -> pypdfium2.PdfPage:
    """A page's text lacks its filled fields and typed notes until they are drawn into it."""
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    pdf = page.pdf
    page.close()
    return pdf[number]


def _document(pdf: pypdfium2.PdfDocument, data: bytes) -> Document:
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its only page asks for another viewer
        return textless(data)
    pdf.init_forms()
    pages, length, pictures, states = [], 0, set[str](), list[str]()
    for number in range(len(pdf)):
        page = pdf[number]
        states += _box_states(page)
        page = _with_annotations(page, number)
        pictures.update(_pictures(page))
        pages.append(page.get_textpage().get_text_range(errors="replace"))
        page.close()
        length += len(pages[-1])
        if length > limits.RECORD_BYTES:
            raise MemoryError
    return document_of("\n".join(pages), data, pictures, states)


def read(data: bytes) -> Document:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            return _document(pdf, data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("is an encrypted PDF; save a copy without the password") from None
        raise Unreadable("is damaged, or is not a PDF; copy it again") from None
