"""Turns containers into their text, on all the workers."""

from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from typing import NamedTuple, Self

from ncdcli.core import limits
from ncdcli.core.errors import UnreadableDocument, warn
from ncdcli.core.items import Document, Item, Textless, content
from ncdcli.core.records import Records
from ncdcli.parallel.tiles import tiles_of
from ncdcli.readers.documents import Unreadable
from ncdcli.readers.layout import Labels, Layout
from ncdcli.readers.streams import name_of

# A few kilobytes of these kinds can unpack to gigabytes, or crash the library that reads them.
_CONFINED_KINDS = {"pdf", "word"}
_TOO_LARGE = "unpacks past the limits on a document's size, memory or time; split it"
_OUTCOMES = {
    Labels.NEEDED: "passed over",
    Labels.HIDDEN: "given no label",
    Labels.OPTIONAL: "like only an exact copy",
}
_TILE_BYTES = 1 << 20  # about a tenth of a second, which hides the start of a confined process
_DOCUMENT_BYTES = 1 << 13  # what a document costs beyond its bytes


class Container(NamedTuple):
    """A container that is yet to be read."""

    path: str
    kind: str
    stored: Item
    line: int = 0  # where a message begins, if it is one of a mailbox


def _unpacked(packed: Container) -> Document | str:
    """Return the document, or else what is wrong with it."""
    try:
        return import_module(f"{__package__}.{packed.kind}").read(content(packed.stored))
    except Unreadable as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)
    except MemoryError:
        return _TOO_LARGE


def _unpacked_tile(tile: Sequence[Container]) -> list[Document | str]:
    kinds = {packed.kind for packed in tile} & _CONFINED_KINDS
    if not kinds:
        return list(map(_unpacked, tile))
    from ncdcli.parallel.confined import map_confined

    for kind in kinds:  # here, so that it is not loaded again for each tile
        import_module(f"{__package__}.{kind}")
    results = map_confined(_unpacked, tile, limits.DOCUMENT_MEMORY, limits.DOCUMENT_SECONDS)
    return [_TOO_LARGE if result is None else result for result in results]


class Unpacker:
    """Holds the workers that read one input's documents."""

    def __init__(self, layout: Layout) -> None:
        self._pool = layout.workers.local().pool(_unpacked_tile, releases_gil=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.__exit__(*error)

    def results(self, containers: Sequence[Container]) -> list[Document | UnreadableDocument]:
        if not containers:
            return []
        costs = [len(packed.stored) + _DOCUMENT_BYTES for packed in containers]
        tiles = self._pool.map(tiles_of(containers, costs, _TILE_BYTES), "reading documents")
        return [
            UnreadableDocument(f"{name_of(packed.path)}: {result}, or add --bytes")
            if isinstance(result, str)
            else result
            for packed, result in zip(containers, list(chain.from_iterable(tiles)), strict=True)
        ]

    def documents(self, containers: Sequence[Container]) -> list[Document]:
        """Like `results`, but raise the first error."""
        documents = []
        for result in self.results(containers):
            if isinstance(result, UnreadableDocument):
                raise result
            documents.append(result)
        return documents


def finished(records: Records, layout: Layout) -> Records:
    """Note what documents hold beyond their text, and pass over any that have none to learn."""
    if not any(issubclass(kind, Document) for kind in set(map(type, records.items))):
        return records
    records.filled = [x.unread if isinstance(x, Document) else "" for x in records.items]
    pairs = zip(records.ids, records.items, strict=True)
    if not (textless := [name_of(name) for name, item in pairs if isinstance(item, Textless)]):
        return records
    others = f" and {len(textless) - 1:,} more" if textless[1:] else ""
    warn(f"{textless[0]}{others}: little or no text, so {_OUTCOMES[layout.labels]}; try OCR")
    if layout.labels is not Labels.NEEDED:
        return records
    rows = [row for row, item in enumerate(records.items) if not isinstance(item, Textless)]
    return records.pick(rows)
