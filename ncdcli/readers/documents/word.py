"""The text of a Word or OpenDocument file, which is a zip archive of XML.

The XML is streamed, so memory follows the text and not the markup. All of the text counts: tables,
text boxes, notes, headers and tracked insertions, most of which python-docx leaves out.
"""

import io
import re
import zipfile
import zlib
from xml.parsers import expat

from ncdcli.core import limits
from ncdcli.core.items import Document
from ncdcli.readers.documents import Unreadable
from ncdcli.readers.documents.text import document_of

_BODY = re.compile(r"word/document\d*\.xml|content\.xml")
_MARGINS = re.compile(r"word/(footnotes|endnotes|header\d*|footer\d*)\.xml")
_PICTURES = re.compile(r"word/(media|embeddings|charts|diagrams)/.|word/afchunk|Pictures/.|Object ")
_OLE = b"\xd0\xcf\x11\xe0"  # holds both the old .doc and any encrypted file

# Elements by their local names, which Word's two standards and OpenDocument partly share.
_LINE_ENDS = {"p", "h", "br", "cr", "line-break"}
_SPACES = {"tab": "\t", "s": " ", "noBreakHyphen": "-"}
# Deleted text, the codes of fields, settings, and a second copy of a text box for old programs.
_UNSEEN = {
    *("del", "moveFrom", "tracked-changes", "annotation", "instrText", "pPr", "Fallback"),
    *("posOffset", "align", "pctWidth", "pctHeight", "binary-data"),
}
_CHOICES = {
    "ffData",
    "checked",
    "default",
    "result",
}  # of a form's boxes and lists, which have no text


class _Text:
    """Collects the text of XML from the parser's events."""

    def __init__(self) -> None:
        self.written = io.StringIO()
        self.choices: list[str] = []
        self._unseen_depth = 0

    def start(self, tag: str, attributes: object) -> None:
        name = tag.rpartition(":")[2]
        if self._unseen_depth or name in _UNSEEN:
            self._unseen_depth += 1
        elif name in _SPACES:
            self.written.write(_SPACES[name])
        elif name in _CHOICES:
            self.choices.append(f"{name} {attributes}")

    def end(self, tag: str) -> None:
        if self._unseen_depth:
            self._unseen_depth -= 1
        elif tag.rpartition(":")[2] in _LINE_ENDS:
            self.written.write("\n")

    def characters(self, text: str) -> None:
        is_indent = text.isspace() and "\n" in text
        if not (self._unseen_depth or is_indent):
            self.written.write(text)


def _refuse_doctype(*_: object) -> None:
    raise expat.ExpatError  # no word processor writes one, and its entities can expand without end


def _text_of(archive: zipfile.ZipFile, parts: list[zipfile.ZipInfo]) -> _Text:
    text = _Text()
    for part in parts:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = text.start, text.end
        parser.CharacterDataHandler = text.characters
        parser.StartDoctypeDeclHandler = _refuse_doctype
        with archive.open(part) as xml:
            parser.ParseFile(xml)
    return text


def _document(archive: zipfile.ZipFile, data: bytes) -> Document:
    bodies = [part for part in archive.infolist() if _BODY.fullmatch(part.filename)]
    margins = [part for part in archive.infolist() if _MARGINS.fullmatch(part.filename)]
    if not bodies:
        raise zipfile.BadZipFile
    # zipfile never gives more than the size that an entry declares.
    if sum(part.file_size for part in bodies + margins) > limits.RECORD_BYTES:
        raise MemoryError
    margins.sort(key=lambda part: part.filename)
    text = _text_of(archive, bodies + margins)
    pictures = {f"{x.CRC} {x.file_size}" for x in archive.infolist() if _PICTURES.match(x.filename)}
    return document_of(text.written.getvalue(), data, pictures, text.choices)


def read(data: bytes) -> Document:
    if data.startswith(_OLE):
        raise Unreadable("is encrypted, or in Word's old .doc format; save it as a plain .docx")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _document(archive, data)
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, RuntimeError, ValueError):
        raise Unreadable("is damaged or encrypted, or is not a Word file; copy it again") from None
