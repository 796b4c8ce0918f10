"""Views for people, drawn by rich. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ncdcli.writers.rows import as_text, decimals_of, encoded, printable

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")
_GAP = 2  # between columns
_NARROWEST_TEXT = 16
_LONGEST_WORD = 24  # a longer one, such as a path, may be folded; no number is as long


def console_of(stream: BinaryIO) -> Console:
    """A pipe has no width, so nothing is folded there."""
    terminal = stream.isatty()
    return Console(force_terminal=terminal, width=None if terminal else 1 << 20, markup=False)


def show(stream: BinaryIO, console: Console, view: RenderableType, wrap: bool) -> None:
    with console.capture() as capture:
        console.print(view, soft_wrap=not wrap, highlight=False, crop=False)
    stream.write(encoded("".join(f"{line.rstrip()}\n" for line in capture.get().split("\n")[:-1])))


class _Column(NamedTuple):
    name: str
    cells: list[str]
    numeric: bool
    narrowest: int  # the width at which no number, and no ordinary word, is split
    widest: int  # the width at which nothing is folded

    @classmethod
    def of(cls, name: str, values: Sequence[Any]) -> "_Column":
        title, cells = printable(name), [printable(as_text(v, decimals_of(name))) for v in values]
        widest = max(map(cell_len, [title, *cells]))
        words = (word for text in {title, *cells} for word in text.split())
        longest_word = max(map(cell_len, words), default=0)
        narrowest = min(widest, max(min(longest_word, _LONGEST_WORD), _NARROWEST_TEXT))
        numeric = all(isinstance(value, int | float | None) for value in values)
        return cls(title, cells, numeric, narrowest, widest)


def _pages(columns: list[_Column], width: int) -> list[list[_Column]]:
    """The columns in sets that each fit the width. Each repeats those that tell the rows apart."""
    keys = columns[:1]
    if len(set(keys[0].cells)) < len(keys[0].cells):
        keys = columns[:2]
    pages = [list(keys)]
    for column in columns[len(keys) :]:
        needed = sum(other.narrowest + _GAP for other in pages[-1]) + column.narrowest
        if needed > width and len(pages[-1]) > len(keys):
            pages.append(list(keys))
        pages[-1].append(column)
    return pages


def _widths(columns: list[_Column], width: int) -> list[int]:
    """The widest text gives way first. If all will not fit, the terminal wraps the lines."""
    widths = [min(column.widest, max(width, column.narrowest)) for column in columns]
    while sum(widths) + _GAP * (len(widths) - 1) > width:
        foldable = [at for at, column in enumerate(columns) if widths[at] > column.narrowest]
        if not foldable:
            break
        widths[max(foldable, key=widths.__getitem__)] -= 1
    return widths


def table(stream: BinaryIO, names: Sequence[str], values: Sequence[Sequence[Any]]) -> None:
    """Nothing is cut: text is folded, and columns that do not fit follow in another table."""
    console = console_of(stream)
    room = console.width
    columns = list(map(_Column.of, names, values))
    for number, page in enumerate(_pages(columns, room)):
        widths = _widths(page, room)
        view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column, width in zip(page, widths, strict=True):
            justify: Any = "right" if column.numeric else "left"
            view.add_column(Text(column.name), justify=justify, overflow="fold", width=width)
        for cells in zip(*(column.cells for column in page), strict=True):
            view.add_row(*map(Text, cells))
        console.width = sum(widths) + 2 * _GAP * len(widths)  # so that rich narrows nothing
        stream.write(b"\n" * (number > 0))
        show(stream, console, view, wrap=True)


def tree(stream: BinaryIO, lines: Iterable[tuple[str, str, int]]) -> None:
    """Lines of branches, each with its leaf's name and cluster."""
    texts = (
        Text.assemble(f"{branches} ", (f"{printable(name)} [{cluster}]", _colour(cluster)))
        for branches, name, cluster in lines
    )
    show(stream, console_of(stream), Text("\n").join(texts), wrap=False)


def _colour(cluster: int) -> str:
    return _COLOURS[(cluster - 1) % len(_COLOURS)]
