"""A message of mail as its decoded sender, subject and text.

No other header counts, since those of a spam filter or a mailing list give the answer away.
"""

import codecs
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser

import webencodings

from ncdcli.core.items import Mail
from ncdcli.readers import streams
from ncdcli.readers.documents.text import digest, tidied

_MAX_HEADER = 2000  # characters; decoding one takes time in the square of its length
_ENCODED_WORDS = re.compile(r"(?a)(?:=\?[\w.:*-]+\?[bqBQ]\?[ ->@-~]*\?=(?: (?==\?))?)+")
# What filters add to a subject: ***SPAM***, [Suspected Spam], {Spam?}, *****SPAM(6.1)***** or SPAM:
_SPAM_TAG = re.compile(
    r"(?i)(?<!\*)[*\[{(]++ ?(?:\w+ )?(?:spam|junk)\b[^*\]}a-z]{0,12}[*\]})]+ ?|^spam: "
)
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\n")  # an .emlx file is this line, a message and a plist

# Python's HTML parser raises on some real mail, and takes quadratic time on tags that never close.
_UNSEEN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)")
_TAG = re.compile(r"(?i)<[/!?]?([a-z\[][\w:]*+)([^<>]*+)>")
_LINK = re.compile(r"""(?i)\b(?:href|src)\s*=\s*["']?(?:mailto:)?([^"'\s]+)""")
_BLOCKS = "br p div tr td th li ul ol dt dd h1 h2 h3 h4 h5 h6 hr table blockquote pre center"
_BLOCK_TAGS = frozenset(_BLOCKS.split())


def _decoded(data: bytes, charset: str | None) -> str:
    """Senders declare ASCII, or a name that nobody knows, for text in any encoding."""
    if charset and charset != "us-ascii":
        encoding = webencodings.lookup(charset)  # which knows that gb2312 means GBK, and the like
        if encoding and encoding.name != "replacement":
            return webencodings.decode(data, encoding)[0]
        with suppress(LookupError, ValueError):  # browsers refuse UTF-7 and ISO-2022-KR
            return data.decode(charset)
    return "".join(streams.decoded("a message", [data], None))


def _decoded_words(words: re.Match[str]) -> str:
    with suppress(HeaderParseError):
        return "".join(_decoded(*word) for word in decode_header(words[0]))
    return words[0]


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name), "")
    value = " ".join(_decoded(raw[:_MAX_HEADER].encode(errors="surrogateescape"), None).split())
    return " ".join(tidied(_ENCODED_WORDS.sub(_decoded_words, value)).decode().split())


def _text_of_html(page: str) -> str:
    """What a reader sees, followed by the addresses of the links and pictures."""
    links: dict[str, None] = {}

    def replacement(tag: re.Match[str]) -> str:
        links.update(dict.fromkeys(_LINK.findall(tag[2])))
        return "\n" if tag[1].lower() in _BLOCK_TAGS else ""

    text = _TAG.sub(replacement, " ".join(_UNSEEN.sub("", page).split()))
    lines = html.unescape("\n".join([text, *links])).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _body(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def _is_text(part: Message) -> bool:
    """A multipart whose boundary never comes is damaged, and is read as text."""
    is_readable = part.get_content_maintype() in ("text", "multipart")
    return is_readable and part.get_content_disposition() != "attachment"


def _texts(part: Message) -> Iterator[str]:
    """The text of each part in turn. Of alternatives, the longest counts, as one may be a stub."""
    if part.get_content_type() == "multipart/alternative" and part.is_multipart():
        versions = ("\n".join(_texts(child)) for child in _children(part))
        yield max(map(str.strip, versions), key=len, default="")
    elif part.is_multipart():
        for child in _children(part):
            if part.get_content_type() == "message/rfc822":
                yield from (_header(child, "from"), _header(child, "subject"))
            yield from _texts(child)
    elif _is_text(part):
        text = _decoded(_body(part), part.get_content_charset())
        yield _text_of_html(text) if part.get_content_subtype() == "html" else text


def _without_report(message: Message) -> Message:
    """SpamAssassin wraps what it takes for spam in a report that says so."""
    wrapped = (part for part in _children(message) if part.get_param("x-spam-type") == "original")
    return next((original for part in wrapped for original in _children(part)), message)


def _mail(message: Message) -> Mail:
    subject = _SPAM_TAG.sub("", _header(message, "subject"))
    text = tidied("\n".join(_texts(message)))
    mail = Mail.of_fields(tidied(_header(message, "from")), tidied(subject), text)
    mail.id = _header(message, "message-id")
    attachments = (part for part in message.walk() if not (part.is_multipart() or _is_text(part)))
    mail.unread = digest(*map(_body, attachments))
    return mail


def read(data: bytes) -> Mail:
    """Any bytes give a message. If its parts cannot be parsed, its body is taken as it stands."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if length := _APPLE_LENGTH.match(data):
        data = data[length.end() : length.end() + int(length[1])]
    try:
        return _mail(_without_report(BytesParser().parsebytes(data)))
    except (RecursionError, ValueError, LookupError, TypeError):
        message = BytesParser().parsebytes(data, headersonly=True)
        for name in ("content-type", "content-disposition"):
            del message[name]
        return _mail(message)
