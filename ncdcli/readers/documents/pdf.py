"""The text of a PDF file, with what was typed into its form."""

import pypdfium2
from pypdfium2 import raw

from ncdcli.core import limits
from ncdcli.core.items import Document
from ncdcli.readers.documents import Unreadable
from ncdcli.readers.documents.text import document_of, textless

_MIN_DRAWING_PATHS = 20  # on a page; fewer are rules and backgrounds


def _has_pictures(page: pypdfium2.PdfPage) -> bool:
    paths = 0
    for shown in page.get_objects():
        paths += shown.type == raw.FPDF_PAGEOBJ_PATH
        if shown.type == raw.FPDF_PAGEOBJ_IMAGE or paths >= _MIN_DRAWING_PATHS:
            return True
    return False


def _with_annotations(pdf: pypdfium2.PdfDocument, number: int) -> pypdfium2.PdfPage:
    """A page's text lacks its filled fields and typed notes until they are drawn into it."""
    page = pdf[number]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[number]


def _document(pdf: pypdfium2.PdfDocument, data: bytes) -> Document:
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its only page asks for another viewer
        return textless(data)
    pdf.init_forms()
    pages, length = [], 0
    for number in range(len(pdf)):
        page = _with_annotations(pdf, number)
        pages.append(page.get_textpage().get_text_range(errors="replace"))
        page.close()
        length += len(pages[-1])
        if length > limits.RECORD_BYTES:
            raise MemoryError
    return document_of("\n".join(pages), data, lambda: any(map(_has_pictures, pdf)))


def read(data: bytes) -> Document:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            return _document(pdf, data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("is an encrypted PDF; save a copy without the password") from None
        raise Unreadable("is damaged, or is not a PDF; copy it again") from None
