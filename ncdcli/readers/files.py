"""Whole files as records: named one by one, listed in a file, or found under folders."""

import codecs
import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import cast

from ncdcli.core import limits, own_files
from ncdcli.core.errors import DataError
from ncdcli.core.items import (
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
from ncdcli.core.source_files import is_code
from ncdcli.readers import fasta, formats, streams, unread
from ncdcli.readers.layout import Labels, Layout

Skip = Callable[[OSError], None]  # called for each unreadable file; may raise to end the job

_CHECKPOINT = {own_files.CHECKPOINT_FILE, f"{own_files.CHECKPOINT_FILE}-journal"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "_success", *_CHECKPOINT}
_HEAD_BYTES = 8192  # enough to tell a format, or text from binary data
# Suffixes that `label_of` strips, besides those of record formats and source code.
_SUFFIXES = """txt text md rst tex html htm xml yaml yml toml ini css log out dat data bin exe dll
    so o seq gb eml mbox pdf doc docx odt rtf ipynb zip tar png jpg jpeg gif wav mp3 mid"""


def refuse(error: OSError) -> None:
    """The `Skip` that skips nothing."""
    raise error


def entries(folder: str) -> list[str]:
    """The paths in a folder, in order, without hidden files and without our own outputs."""
    own_files.note_input_folder(os.path.realpath(folder))
    names = (name for name in os.listdir(folder) if name[0] != "." and name.lower() not in _CLUTTER)
    paths = (os.path.join(folder, name) for name in sorted(names))
    return [path for path in paths if not own_files.is_output(path)]


def walk(path: str, skip: Skip) -> Iterator[str]:
    """The path itself or, for a folder, every file under it. Each folder is entered once."""
    pending, entered = [path], set()
    while pending:
        current = pending.pop()
        if current != "-" and os.path.isdir(current):
            if (real := os.path.realpath(current)) not in entered:
                entered.add(real)
                try:
                    pending += reversed(entries(current))
                except OSError as error:
                    skip(error)
        elif current == path or os.path.isfile(current) or not os.path.exists(current):
            yield current  # a pipe or device found under a folder could block for ever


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
                _check_size(name, status.st_size)
                return File(os.path.abspath(path), status.st_size), head
        chunks = streams.arrivals(name, stream)
        try:
            data = _held(name, chunks if as_bytes else streams.contents(name, chunks))
        except DataError as error:
            raise error if as_bytes else DataError(f"{error}, or add --bytes") from None
    return data, data[:_HEAD_BYTES]


def _as_text(name: str, item: Item, head: bytes, layout: Layout) -> Item:
    """Recode the item as UTF-8 if it is text in another encoding."""
    is_marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in head
    if is_binary(head) and not (is_marked or layout.encoding):
        return item
    stored = content(item)
    if stored.isascii() and not layout.encoding:
        return item
    text = "".join(streams.decoded(name, [stored], layout.encoding)).encode(errors="replace")
    is_garbled = is_binary(text) or (is_marked and "\ufffd".encode() in text)
    return item if text == stored or is_garbled else text


def item_of(path: str, layout: Layout) -> Item:
    """One file, or `-`, as one item. Raises OSError now if it cannot be read."""
    item = _interpreted(path, *_stored(path, layout.as_bytes), layout)
    if type(item) is bytes and path != "-" and os.path.isfile(path):  # it was unpacked or decoded
        return Files.of([("", suffix_of(formats.without_compression(path)), item)])
    return item


def item_of_bytes(name: str, data: bytes, layout: Layout) -> Item:
    """Like `item_of`, for a file's contents that the caller has already read."""
    if streams.compression_of(name, data[:_HEAD_BYTES]):
        data = _held(name, streams.contents(name, iter([data])))
    return _interpreted(name, data, data[:_HEAD_BYTES], layout)


def _sequence_reader(path: str, head: bytes) -> Callable[..., Iterator[Records]] | None:
    start = head.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
    if formats.named_format(path) == "fasta" or fasta.is_fasta(start):
        return fasta.parse
    is_fastq = formats.named_format(path) == "fastq" or fasta.is_fastq(start)
    return fasta.parse_fastq if is_fastq else None


def _interpreted(path: str, item: Item, head: bytes, layout: Layout) -> Item:
    name = streams.name_of(path)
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
    return _as_text(name, item, head, layout) if is_classified or layout.encoding else item


class _Collector:
    """Reads whole files, and counts the memory of those that cannot be left on disk."""

    def __init__(self, layout: Layout, skip: Skip) -> None:
        self._layout, self._skip, self._held_bytes = layout, skip, 0

    def read(self, paths: Iterable[str]) -> Records:
        found = Records(whole_files=True)
        for path in (path for top in paths for path in walk(top, self._skip)):
            try:
                item = item_of(path, self._layout)
            except OSError as error:
                self._skip(error)
                continue
            if not isinstance(item, File):
                self._held_bytes += len(item)
                what = f"{path}: the input so far"
                limits.check_memory(self._held_bytes, what, "use fewer files")
            found.items.append(item)
            found.ids.append(path)
        found.originals = list(found.ids) if self._layout.keep else []
        return found


def read(paths: Iterable[str], layout: Layout, skip: Skip) -> Records:
    """One item for each file. A FASTA file is its sequences, unless the format is `files`."""
    return _Collector(layout, skip).read(paths)


def folders(paths: Iterable[str], layout: Layout, skip: Skip) -> Records:
    """One item for each folder, or file, that is named."""
    collector, found = _Collector(layout, skip), Records(whole_files=True)
    held_bytes = 0
    for path in paths:
        inside = collector.read([path])
        if inside.items or os.path.isdir(path):
            _check_size(path, total_bytes(inside.items))
            held_bytes += total_bytes(inside.items)
            limits.check_memory(held_bytes, f"{path}: the input so far", "use fewer folders")
            found.ids.append(path.rstrip("/") or path)
            files = zip(inside.ids, inside.items, strict=True)
            folder = Folder.of([(name, parts_of(x)[0].suffix, content(x)) for name, x in files])
            found.items.append(folder)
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


def _is_checkpoint(path: str) -> bool:
    names = set(os.listdir(path)) if os.path.isdir(path) else set()
    return bool(names) and names <= _CHECKPOINT


def label_of(path: str) -> str:
    """Return the class that a path names: `sci.med` for both `sci.med` and `sci.med.txt`."""
    name = os.path.basename(path)
    if not os.path.isdir(path):
        name = formats.without_compression(name)
        stem, suffix = os.path.splitext(name)
        is_known = suffix[1:].lower() in _SUFFIXES.split() or is_code(name)
        name = stem if is_known or formats.named_format(name) else name
    return unicodedata.normalize("NFC", name)


def class_entries(folder: str) -> list[str]:
    """Return one path per class: the subfolders or, if there are none, the files."""
    paths = [path for path in entries(folder) if not _is_checkpoint(path)]
    loose = [path for path in paths if not os.path.isdir(path)]
    if 0 < len(loose) < len(paths):
        raise DataError(f"{loose[0]}: lies beside the class folders; move it into one, or away")
    for path in paths:
        if next(walk(path, lambda error: None), None) is None and os.access(path, os.R_OK):
            raise DataError(f"{path}: this class has no files; add some, or remove the folder")
    return paths


def classes(folder: str, layout: Layout, skip: Skip) -> Records:
    """Whole files, each with the label of its class."""
    collector, batches = _Collector(layout, skip), []
    for path in class_entries(folder):
        batches.append(batch := collector.read([path]))
        batch.labels = [label_of(path)] * len(batch.items)
    return Records.join(folder, batches)
