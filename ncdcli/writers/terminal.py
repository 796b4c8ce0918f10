"""Views for people, drawn by rich. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from ncdcli.writers.rows import as_text, decimals_of, encoded, printable

_COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")
_MAX_DECIMALS = 4
_GAP = 2  # between columns
_MIN_TEXT_WIDTH = 16
_MAX_RULE_WIDTH = 200  # in a pipe, where one long text makes a column of any width
_MAX_WORD_WIDTH = 24  # a longer one, such as a path, may be folded; no number is as long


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
    def of(cls, name: str, values: Sequence[Any], decimals: int | None) -> "_Column":
        decimals = decimals or min(decimals_of(name), _MAX_DECIMALS)
        title, cells = printable(name), [printable(as_text(value, decimals)) for value in values]
        widest = max(map(cell_len, [title, *cells]))
        words = (word for text in {title, *cells} for word in text.split())
        longest_word = max(map(cell_len, words), default=0)
        narrowest = min(widest, max(min(longest_word, _MAX_WORD_WIDTH), _MIN_TEXT_WIDTH))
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


def _lines_of(console: Console, cell: str, width: int, is_numeric: bool) -> list[str]:
    """Folded, and each padded to the width."""
    lines = [cell]
    if cell_len(cell) > width:
        lines = [line.plain.rstrip() for line in Text(cell).wrap(console, width, overflow="fold")]
    pads = (" " * (width - cell_len(line)) for line in lines)
    return [pad + line if is_numeric else line + pad for line, pad in zip(lines, pads, strict=True)]


def _row(console: Console, cells: Sequence[str], page: list[_Column], widths: list[int]) -> str:
    folded = [
        _lines_of(console, cell, width, column.numeric)
        for cell, column, width in zip(cells, page, widths, strict=True)
    ]
    height = max(map(len, folded))
    filled = (
        x + [" " * width] * (height - len(x)) for x, width in zip(folded, widths, strict=True)
    )
    return "\n".join((" " * _GAP).join(line).rstrip() for line in zip(*filled, strict=True))


def table(
    stream: BinaryIO,
    names: Sequence[str],
    values: Sequence[Sequence[Any]],
    *,
    decimals: int | None = None,
    may_fold: bool = True,
) -> None:
    """Nothing is cut: text is folded, and columns that do not fit follow in another table.

    rich's own tables would take a second for each few thousand cells.
    """
    console = console_of(stream)
    columns = [_Column.of(*pair, decimals) for pair in zip(names, values, strict=True)]
    if not may_fold:
        columns = [column._replace(narrowest=column.widest) for column in columns]
    for number, page in enumerate(_pages(columns, console.width)):
        widths = _widths(page, console.width)
        head = _row(console, [column.name for column in page], page, widths)
        if number:
            stream.write(b"\n")
        show(stream, console, Text(head, "bold"), wrap=False)
        rule = "─" * min(sum(widths) + _GAP * (len(widths) - 1), _MAX_RULE_WIDTH)
        rows = zip(*(column.cells for column in page), strict=True)
        lines = [rule, *(_row(console, cells, page, widths) for cells in rows), ""]
        stream.write(encoded("\n".join(lines)))


def tree(stream: BinaryIO, lines: Iterable[tuple[str, str, int]]) -> None:
    """Lines of branches, each with its leaf's name and cluster."""
    console = console_of(stream)
    texts = []
    for branches, name, cluster in lines:
        number = f" [{cluster}]"
        shown = Text(printable(name))
        room = console.width - len(branches) - 1 - len(number)
        shown.truncate(max(room, _MIN_TEXT_WIDTH), overflow="ellipsis")
        colour = _COLOURS[(cluster - 1) % len(_COLOURS)]
        texts.append(Text.assemble(f"{branches} ", (shown.plain + number, colour)))
    show(stream, console, Text("\n").join(texts), wrap=False)
