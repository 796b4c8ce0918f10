"""From the text that a container holds to an item, and what to do if there is too little of it."""

import hashlib
import re
import textwrap
from collections.abc import Collection, Sequence

from ncdcli.core.items import Document, Textless
from ncdcli.readers.streams import utf8

# Beside pictures, fewer are a scanner's stamp or a caption, and not the contents. Only distinct
# words count, since a stamp is repeated on every page.
MIN_WORDS = 20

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
    """Distinct ones, up to MIN_WORDS. In Chinese, Japanese and Thai, each letter counts."""
    words = set()
    for word in _WORD.finditer(text):
        words.add(word[0])
        if len(words) == MIN_WORDS:
            break
    return len(words)


def textless(stored: bytes) -> Document:
    """An item that is far from everything but a copy of the same file."""
    words = " ".join(textwrap.wrap(digest(stored), _DIGEST_WORD))
    return Textless.of([("", "txt", words.encode())])


def document_of(
    text: str, stored: bytes, pictures: Collection[str], choices: Sequence[str]
) -> Document:
    """`pictures` are digests, and `choices` are the states of a form's boxes and lists."""
    data = tidied(text)
    if not data or (pictures and _count_words(data.decode()) < MIN_WORDS):
        return textless(stored)
    document = Document.of([("", "txt", data)])
    document.unread = digest(*map(str.encode, [*sorted(pictures), *choices]))
    return document
