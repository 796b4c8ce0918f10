"""Says which kind of container a file is: by its suffix, its folder, or else its first bytes."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import chain

from ncdcli.readers import FORMATS, maildirs, streams

MAILBOX = "mailbox"  # holds any number of messages; every other kind is one item
MESSAGE = "message"

_KINDS_BY_SUFFIX = {
    **dict.fromkeys(FORMATS["mbox"].suffixes, MAILBOX),
    **dict.fromkeys((".docx", ".docm", ".dotx", ".odt"), "word"),
    **dict.fromkeys((".eml", ".emlx"), MESSAGE),
    ".ipynb": "notebook",
    ".pdf": "pdf",
}
_HEAD_BYTES = 8192  # as much as is read of any whole file to tell its format

_HEADER_NAME = rb"[!-9;-~]+:"
_DATE = rb"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d.{0,32}\d{4}.{0,32}"
# The line that opens each message of a mailbox. A body can have a line that begins with "From "
# too, so this one must have a sender and a date or, as some programs write it, a header below it.
ENVELOPE = (
    rb"From (?:\S{1,256} +" + _DATE + rb"\n"
    rb"|(?:.{0,256} \d\d:\d\d:\d\d.{0,32}|\S{0,128}@\S{0,128}|-|MAILER-DAEMON)? ?\r?\n"
    rb"(?=" + _HEADER_NAME + rb"))"
)
_MAIL_HEADER = (
    rb"(?im)^(from|to|cc|date|subject|sender|received|return-path|message-id|mime-version|status"
    rb"|references|path|(?:delivered|envelope|reply|in-reply)-to|(?:authentication|dkim)-\w+"
    rb"|(?:x|arc|list|content|received)-[\w-]+):"
)
# Only programs write these, so a form that someone typed has none.
_TRANSPORT_HEADER = (
    rb"(?im)^(?:message-id: *<|mime-version:|return-path:|delivered-to:|received: (?:from|by|\())"
)
_HEADER_LINES = rb"(?:(?:" + _HEADER_NAME + rb"|[ \t]).*\n)*+"
# The output of `grep Subject:` is a list of lines, and no message.
_LIST_OF_HEADERS = rb"(?is)(from:|subject:|date:|to:).*?\n\1"
_NOTEBOOK = rb'\{\s*"cells":\s*\[\s*\{(?s:.*)"cell_type"'


def _begins_like_mail(head: bytes) -> bool:
    """A quick test, so that most inputs never compile the patterns above."""
    name, colon, _ = head[:40].partition(b":")
    return bool(colon) and name.replace(b"-", b"").isalnum() and bool(re.match(_MAIL_HEADER, head))


def _headers_in(head: bytes) -> bytes:
    found = re.match(_HEADER_LINES, head)
    return found[0] if found else b""


def _is_message(head: bytes, beside_mail: bool) -> bool:
    """Whether it opens with headers that a program wrote, or with mail's alone and a blank line."""
    if beside_mail and re.match(rb"[A-Z]\w*(?:-\w+)+:", head):
        return True
    if not _begins_like_mail(head) or re.match(_LIST_OF_HEADERS, headers := _headers_in(head)):
        return False
    if beside_mail or (b"@" in headers and re.search(_TRANSPORT_HEADER, headers)):
        return True
    names = re.findall(rb"(?m)^" + _HEADER_NAME, headers)
    is_typed_mail = b"Subject:" in names and re.search(rb"(?m)^From:.*@", headers)
    has_body = re.match(rb"\r?\n", head[len(headers) :])
    return bool(is_typed_mail and has_body) and all(re.match(_MAIL_HEADER, x) for x in names)


def is_mailbox(head: bytes) -> bool:
    head = head.lstrip(b"\r\n")
    return head.startswith(b"From ") and bool(re.match(ENVELOPE, head))


def named_kind(path: str) -> str | None:
    return _KINDS_BY_SUFFIX.get(os.path.splitext(streams.without_compression(path))[1].lower())


def kind_of_container(path: str, head: bytes, *, beside_mail: bool = False) -> str | None:
    """Return MAILBOX, or the name of the module that reads the file, or None for any other.

    `beside_mail`, one header makes a message, so that a damaged one gets one answer.
    """
    head = head[:_HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    if kind := named_kind(path):
        return kind
    if maildirs.holds(path) or _is_message(head, beside_mail):
        return MESSAGE
    if is_mailbox(head):
        return MAILBOX
    if head.startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(b"{") and b'"cells"' in head and re.match(_NOTEBOOK, head):
        return "notebook"
    if head.startswith(streams.ARCHIVE_STARTS):
        is_word = streams.file_type(head) in ("docx", "odt", "doc") or path.lower().endswith(".doc")
        return "word" if is_word else None
    return None


def _may_become_mail(head: bytes) -> bool:
    head = head.removeprefix(codecs.BOM_UTF8)
    if head.startswith(b"From "):  # a bare envelope is known by the line below it
        return head.count(b"\n") == 1 and bool(re.match(ENVELOPE, head + b"To:"))
    if not _begins_like_mail(head) or re.match(_LIST_OF_HEADERS, head):
        return False
    return b"\n" not in head[len(_headers_in(head)) :]


def with_mail_headers(head: bytes, chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Extend the head of a slow pipe for as long as it could be the headers of a message.

    `chunks` begin with the head, and so do those that are returned.
    """
    next(chunks, None)
    while len(head) < _HEAD_BYTES and _may_become_mail(head) and (more := next(chunks, None)):
        head += more
    return head, chain([head] if head else [], chunks)
