"""Cuts an mbox into its messages as it arrives.

Python's `mailbox` cannot read a pipe or a compressed file. It also cuts at every line that begins
with "From ", and so would cut up the one message that procmail sends.
"""

import re
from collections.abc import Iterable, Iterator
from typing import cast

from ncdcli.core import limits
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item, Mail, content, total_bytes
from ncdcli.core.records import Records
from ncdcli.readers.documents.detection import ENVELOPE, MESSAGE, named_kind
from ncdcli.readers.documents.unpacking import Container, Unpacker, finished
from ncdcli.readers.layout import Layout
from ncdcli.readers.streams import name_of

_NEXT_ENVELOPE = rb"\n(?=" + ENVELOPE + rb")"
_ESCAPED_FROM = rb"\n>(>*From )"
_FIRST_LINE = rb"(?:\xef\xbb\xbf)?(?:From |[\w-]+:)[^\r\n]*(?:\r?\n|\Z)"
# Thunderbird leaves a message that was moved in its old mailbox, with this flag set.
_EXPUNGED = rb"(?:.+\n){1,4}X-Mozilla-Status: \w{3}[89a-fA-F]"
_ENVELOPE_BYTES = 1024  # more than ENVELOPE can match


def _count_lines(data: bytes) -> int:
    """Lines end with LF, CRLF or CR, as in every reader."""
    count = data.count(b"\n")
    return count + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else count


def _cut(name: str, chunks: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """For each chunk, yield the messages that it completes, each with its first line's number."""
    held, line = bytearray(), 1
    for chunk in chunks:
        searched = max(len(held) - _ENVELOPE_BYTES, 0)
        held += chunk
        messages, start = [], 0
        for end in [found.end() for found in re.compile(_NEXT_ENVELOPE).finditer(held, searched)]:
            message, start = bytes(held[start:end]), end
            if not message.isspace():
                messages.append((line, message))
            line += _count_lines(message)
        del held[:start]
        if messages:
            yield messages
        if len(held) > limits.RECORD_BYTES:
            raise DataError(f"{name}:{line}: longer than the limit of 256 MiB a message")
    if held.strip():
        yield [(line, bytes(held))]


def _packed(path: str, line: int, message: bytes) -> Container:
    return Container(path, MESSAGE, re.sub(_ESCAPED_FROM, rb"\n\1", message), line)


def messages_in(path: str, chunks: Iterable[bytes]) -> Iterator[list[Container]]:
    """Yield batches of messages. A file of one message is named by its path, like any document."""
    batches = _cut(name_of(path), chunks)
    opening = next(batches, [])
    if len(opening) == 1 and path != "-":
        opening += next(batches, [])
        if len(opening) == 1 and not re.match(_FIRST_LINE, opening[0][1]):
            raise DataError(f"{path}:1: is not an mbox in UTF-8 with LF or CRLF; export it again")
        if len(opening) == 1 and not named_kind(path):
            yield [_packed(path, 0, opening[0][1])]
            return
    yield [_packed(path, *message) for message in opening]
    for batch in batches:
        yield [_packed(path, *message) for message in batch]


def is_expunged(message: Container) -> bool:
    return bool(re.match(_EXPUNGED, content(message.stored)))


def id_of(packed: Container, item: Item) -> str:
    """A file's path. In a mailbox, a message's Message-ID, which it may lack."""
    return item.id if packed.line and isinstance(item, Mail) else packed.path


def parse(
    path: str, batches: Iterable[list[Container]], layout: Layout, is_held: bool
) -> Iterator[Records]:
    held_bytes = 0
    with Unpacker(layout) as unpacker:
        for packed in batches:
            mails = cast(list[Mail], unpacker.documents(packed))
            batch = Records(
                ids=list(map(id_of, packed, mails)),
                items=list(mails) if layout.reads_documents else [x.stored for x in packed],
                originals=list(map(Mail.fields, mails)) if layout.keep else [],
                lines=[message.line or 1 for message in packed],
            )
            held_bytes += total_bytes(batch.items) * is_held
            limits.check_loaded(name_of(path), held_bytes)
            yield finished(batch, layout)
