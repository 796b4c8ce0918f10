"""From the text that a container holds to an item, and what to do if there is too little of it."""

import hashlib
import re
import textwrap
from collections.abc import Callable

from ncdcli.core.items import Document, Textless
from ncdcli.readers.streams import utf8

# Both count distinct words, since a stamp is repeated on every page of a scan.
MIN_WORDS = 20  # beside pictures, fewer are a scanner's stamp or a caption, and not the contents
TELLING_WORDS = 100  # fewer may be a letterhead or a legal footer, which other documents share

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d_\u0e00-\u0eff\u3040-\u9fff]+")
# Controls, soft hyphens, and the marks that PDFium puts where a word was split between lines.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\xad\ufffe]")
_DIGEST_WORD = 8  # letters; longer runs would be taken for DNA or protein


def tidied(text: str) -> bytes:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return utf8(_INVISIBLE.sub("", text).strip())


def digest(*parts: bytes) -> str:
    hashes = (hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def _count_words(text: str) -> int:
    """Distinct ones, up to TELLING_WORDS. In Chinese, Japanese and Thai, each letter counts."""
    words = set()
    for word in _WORD.finditer(text):
        words.add(word[0])
        if len(words) == TELLING_WORDS:
            break
    return len(words)


def textless(stored: bytes) -> Document:
    """An item that is far from everything but a copy of the same file."""
    words = " ".join(textwrap.wrap(digest(stored), _DIGEST_WORD))
    return Textless.of([("", "txt", words.encode())])


def document_of(text: str, stored: bytes, has_pictures: Callable[[], bool]) -> Document:
    data = tidied(text)
    words = _count_words(data.decode())
    is_mostly_pictures = words < TELLING_WORDS and has_pictures()
    if not data or (is_mostly_pictures and words < MIN_WORDS):
        return textless(stored)
    document = Document.of([("", "txt", data)])
    document.unread = digest(stored) if is_mostly_pictures else digest()
    return document
