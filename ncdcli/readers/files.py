"""Whole files as records: named one by one, listed in a file, or found under folders."""

import codecs
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, filterfalse
from typing import NamedTuple, cast

from ncdcli.core import limits
from ncdcli.core.errors import DataError, UnreadableDocument
from ncdcli.core.items import (
    Document,
    File,
    Files,
    Folder,
    Item,
    Residues,
    content,
    parts_of,
    suffix_of,
    total_bytes,
)
from ncdcli.core.kinds import is_binary
from ncdcli.core.records import Records
from ncdcli.readers import fasta, formats, streams, unread
from ncdcli.readers.documents import mailbox
from ncdcli.readers.documents.detection import MAILBOX, kind_of_container
from ncdcli.readers.documents.unpacking import Container, Unpacker, finished
from ncdcli.readers.folders import Skip, walk
from ncdcli.readers.layout import Labels, Layout

_HEAD_BYTES = 8192  # enough to tell a format, or text from binary data
_PACKED_BYTES = 64 << 20  # of containers that wait to be read together; enough for all workers


def _check_size(name: str, nbytes: int) -> None:
    if nbytes > limits.FILE_BYTES:
        raise DataError(f"{name}: larger than the limit of 1 GiB a file; split it")


def _held(name: str, chunks: Iterable[bytes]) -> bytes:
    pieces, nbytes = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        nbytes += len(chunk)
        _check_size(name, nbytes)
    return b"".join(pieces)


def _stored(path: str, as_bytes: bool) -> tuple[Item, bytes]:
    """Return an item and its first bytes. A file that can be read again stays on disk."""
    name = streams.name_of(path)
    with streams.opened(path) as stream:
        status = os.fstat(stream.fileno())
        # Pipes can be read only once, and files under /proc report no size.
        if path != "-" and stat.S_ISREG(status.st_mode) and status.st_size:
            head = os.pread(stream.fileno(), _HEAD_BYTES, 0)
            if as_bytes or not streams.compression_of(name, head):
                return File(os.path.abspath(path), status.st_size), head
        chunks = streams.arrivals(name, stream)
        try:
            data = _held(name, chunks if as_bytes else streams.contents(name, chunks))
        except DataError as error:
            raise error if as_bytes else DataError(f"{error}, or add --bytes") from None
    return data, data[:_HEAD_BYTES]


def _is_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in head


def _as_text(name: str, item: Item, head: bytes, layout: Layout) -> Item:
    """Recode the item as UTF-8 if it is text in another encoding."""
    is_marked = _is_utf16(head)
    if is_binary(head) and not (is_marked or layout.encoding):
        return item
    stored = content(item)
    if stored.isascii() and not layout.encoding:
        return item
    text = "".join(streams.decoded(name, [stored], layout.encoding)).encode(errors="replace")
    is_garbled = is_binary(text) or (is_marked and "\ufffd".encode() in text)
    return item if text == stored or is_garbled else text


def _sequence_reader(path: str, head: bytes) -> Callable[..., Iterator[Records]] | None:
    start = head.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
    if formats.named_format(path) == "fasta" or fasta.is_fasta(start):
        return fasta.parse
    is_fastq = formats.named_format(path) == "fastq" or fasta.is_fastq(start)
    return fasta.parse_fastq if is_fastq else None


def _interpreted(path: str, item: Item, head: bytes, layout: Layout) -> Item | Container:
    name = streams.name_of(path)
    kind = None
    if layout.reads_documents:
        kind = kind_of_container(path, head, beside_mail=layout.like.is_mail)
    if kind != MAILBOX:  # which is read a message at a time
        _check_size(name, len(item))
    if kind:
        return Container(path, kind, item)
    if layout.as_bytes:
        return item
    unread.refuse_model(name, head)
    if layout.raw_fasta and not layout.encoding and fasta.is_fasta(head):
        return item
    if layout.format != "files" and (reader := _sequence_reader(path, head)):
        chunks = streams.chunks(path) if isinstance(item, File) else [item]
        text = streams.Text(name, streams.blocks_of(name, chunks, layout.encoding), is_held=False)
        parts = chain.from_iterable(batch.items for batch in reader(text, Layout()))
        are_reads = reader is fasta.parse_fastq
        return fasta.concatenated(cast(list[Residues], list(parts)), are_reads=are_reads)
    is_classified = layout.labels is not Labels.OPTIONAL
    # UTF-16 shares no phrase with the same text in UTF-8, so like a document it means its text.
    if is_classified or layout.encoding or (layout.reads_documents and _is_utf16(head)):
        return _as_text(name, item, head, layout)
    return item


def opened(path: str, layout: Layout) -> Item | Container:
    """One file, or `-`, as an item or a container. Raises OSError now if it cannot be read."""
    item = _interpreted(path, *_stored(path, layout.as_bytes), layout)
    if type(item) is bytes and path != "-" and os.path.isfile(path):  # it was unpacked or decoded
        return Files.of([("", suffix_of(streams.without_compression(path)), item)])
    return item


def opened_bytes(name: str, data: bytes, layout: Layout) -> Item | Container:
    """Like `opened`, for a file's contents that the caller has already read."""
    if streams.compression_of(name, data[:_HEAD_BYTES]):
        data = _held(name, streams.contents(name, iter([data])))
    return _interpreted(name, data, data[:_HEAD_BYTES], layout)


def _messages(packed: Container) -> Iterator[Container]:
    stored = packed.stored
    chunks = streams.chunks(packed.path) if isinstance(stored, File) else [stored]
    return chain.from_iterable(mailbox.messages_in(packed.path, chunks))


def _as_one_item(packed: Container, unpacker: Unpacker) -> Document:
    messages = unpacker.documents(list(_messages(packed)))
    if len(messages) == 1:
        return messages[0]
    return Document.of([("", "txt", message) for message in messages])


def items_of(values: Sequence[Item | Container], layout: Layout) -> list[Item]:
    """One item for each value, so a mailbox is all of its messages."""
    containers = [x for x in values if isinstance(x, Container) and x.kind != MAILBOX]
    with Unpacker(layout) as unpacker:
        documents = iter(unpacker.documents(containers))

        def item(value: Item | Container) -> Item:
            if not isinstance(value, Container):
                return value
            return _as_one_item(value, unpacker) if value.kind == MAILBOX else next(documents)

        return list(map(item, values))


class _Waiting(NamedTuple):
    records: Records  # that it is to join
    path: str
    value: Item | Container


class _Collector:
    """Reads whole files, and counts the memory of those that cannot be left on disk.

    Containers wait until there are enough to share among the workers.
    """

    def __init__(self, layout: Layout, skip: Skip, unpacker: Unpacker) -> None:
        self._layout, self._skip, self._unpacker = layout, skip, unpacker
        self._waiting: list[_Waiting] = []
        self._packed_bytes = self._held_bytes = 0

    def _values(self, path: str) -> Iterator[Item | Container]:
        layout, value = self._layout, opened(path, self._layout)
        if not (isinstance(value, Container) and value.kind == MAILBOX):
            yield value
        elif layout.joins_messages or layout.format in ("files", "folders"):
            yield _as_one_item(value, self._unpacker)
        else:
            layout.record(input_format=None)  # `-i files` would join the messages
            messages, are_labelled = _messages(value), layout.labels is Labels.NEEDED
            yield from filterfalse(mailbox.is_expunged, messages) if are_labelled else messages

    def _keep(self, records: Records, name: str, item: Item) -> None:
        if not isinstance(item, File):
            self._held_bytes += len(item)
            limits.check_memory(self._held_bytes, f"{name}: the input so far", "use fewer files")
        records.ids.append(name)
        records.items.append(item)

    def add(self, path: str, records: Records) -> None:
        """Add a file's items to `records`, now or at the next `flush`."""
        try:
            for value in self._values(path):
                if isinstance(value, Container) or self._waiting:
                    self._waiting.append(_Waiting(records, path, value))
                    self._packed_bytes += len(
                        value.stored if isinstance(value, Container) else value
                    )
                else:
                    self._keep(records, path, value)
                if self._packed_bytes > _PACKED_BYTES:
                    self.flush()
        except OSError as error:
            self._skip(error)

    def flush(self) -> None:
        waiting, self._waiting, self._packed_bytes = self._waiting, [], 0
        containers = [x.value for x in waiting if isinstance(x.value, Container)]
        results = iter(self._unpacker.results(containers))
        for records, path, value in waiting:
            if not isinstance(value, Container):
                self._keep(records, path, value)
            elif isinstance(result := next(results), UnreadableDocument):
                self._skip(result)
            else:
                place = str(value.line) if path == "-" else f"{path}:{value.line}"
                self._keep(records, mailbox.id_of(value, result) or place, result)


def _read_each(groups: Iterable[Iterable[str]], layout: Layout, skip: Skip) -> list[Records]:
    """The files under each group of paths."""
    found = []
    with Unpacker(layout) as unpacker:
        collector = _Collector(layout, skip, unpacker)
        for paths in groups:
            found.append(Records(whole_files=True))
            for path in (path for top in paths for path in walk(top, skip)):
                collector.add(path, found[-1])
        collector.flush()
    return found


def read(paths: Iterable[str], layout: Layout, skip: Skip) -> Records:
    """One item for each file, and for each message of a mailbox.

    A FASTA file is its sequences. The format `files` takes both it and a mailbox whole.
    """
    [found] = _read_each([paths], layout, skip)
    found.originals = list(found.ids) if layout.keep else []
    return finished(found, layout)


def _folder_of(inside: Records) -> Folder:
    files = []
    for name, item in zip(inside.ids, inside.items, strict=True):
        whole = content(item)
        files += [(name, part.suffix, whole[part.start : part.stop]) for part in parts_of(item)]
    return Folder.of(files)


def folders(paths: Sequence[str], layout: Layout, skip: Skip) -> Records:
    """One item for each folder, or file, that is named."""
    found, held_bytes = Records(whole_files=True), 0
    for path, inside in zip(paths, _read_each(zip(paths), layout, skip), strict=True):
        if inside.items or os.path.isdir(path):
            _check_size(path, total_bytes(inside.items))
            held_bytes += total_bytes(inside.items)
            limits.check_memory(held_bytes, f"{path}: the input so far", "use fewer folders")
            found.ids.append(path.rstrip("/") or path)
            found.items.append(_folder_of(inside))
            inside.items.clear()  # or each text would be held twice
    found.originals = list(found.ids) if layout.keep else []
    return found


def listed(path: str, layout: Layout, skip: Skip) -> Iterator[Records]:
    """Read the files that a file lists. Paths are bytes in the file system's encoding."""
    name, end = streams.name_of(path), "\0" if layout.null else "\n"
    texts = (chunk.decode("latin-1") for chunk in streams.chunks(path))
    for _, text in streams.cut_at(end, name, texts):
        data = text.encode("latin-1")
        if layout.null:
            paths = data.split(b"\0")
        elif b"\0" in data:
            raise DataError(f"{name}: its paths end with NUL; add -0")
        else:
            paths = data.removeprefix(codecs.BOM_UTF8).splitlines()
        yield read(map(os.fsdecode, filter(None, paths)), layout, skip)


def classes(name: str, entries: Sequence[tuple[str, str]], layout: Layout, skip: Skip) -> Records:
    """Whole files with the labels of their classes, which are given as (label, path)."""
    batches = _read_each(([path] for _, path in entries), layout, skip)
    for (label, _), batch in zip(entries, batches, strict=True):
        batch.labels = [label] * len(batch.items)
    return finished(Records.join(name, batches), layout)
