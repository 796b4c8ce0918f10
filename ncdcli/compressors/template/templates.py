"""The templates of a log, and that of each further line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import count

import numpy as np

from ncdcli.compressors.phrase.quoting import MOST_QUOTED
from ncdcli.compressors.template.headers import header_of
from ncdcli.compressors.template.miner import Miner
from ncdcli.compressors.template.shapes import Shape, masked, shape_of
from ncdcli.compressors.template.wording import wording
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, content, contents, total_bytes
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers

_SAMPLED_LINES = 500  # to tell a log
_FEWEST_LINES = 6
_LONGEST_LINE = 4000  # bytes, on average
_MOST_TEMPLATES_A_LINE = 0.7  # of distinct lines; logs have under 0.5, and prose over 0.95


class Templates:
    def __init__(self, lines: Sequence[Item], workers: Workers) -> None:
        self.header = header_of(lines)
        firsts: dict[bytes, int] = {}
        rows = count()
        first_of_line = np.fromiter(
            (
                first
                for tile in self._masked_tiles(lines, workers)
                for first in map(firsts.setdefault, tile, rows)
            ),
            np.int64,
            len(lines),
        )
        sizes = np.bincount(first_of_line).tolist()
        shapes = {first: shape_of(text) for text, first in firsts.items()}
        frequencies: Counter[Shape] = Counter()
        for first, shape in shapes.items():
            frequencies[shape] += sizes[first]

        self.miner = Miner()
        numbers = {shape: self.miner.add(shape) for shape, _ in frequencies.most_common()}
        self.miner.settle()
        number_of_first = np.zeros(len(sizes), np.int64)
        number_of_first[list(shapes)] = [self.miner.root(numbers[x]) for x in shapes.values()]
        self.numbers: Array = number_of_first[first_of_line]  # of each line's template
        self.examples = sorted(shapes, key=lambda first: -sizes[first])  # a line of each shape

    def _masked_tiles(self, lines: Sequence[Item], workers: Workers) -> Iterator[list[bytes]]:
        task = partial(masked, self.header)
        return workers.map(task, tiles_by_length(lines), "finding templates", releases_gil=True)

    def words(self, number: int) -> Shape:
        return self.miner.templates[number].words

    def some_words(self, row: int) -> list[str]:
        """The first few of a line's template."""
        words = self.words(self.numbers[row])[:MOST_QUOTED]
        return [word.decode(errors="replace") for word in words]

    def wordings(self, lines: Sequence[Item]) -> list[str]:
        """For each of the lines that it learnt from, its template for people to read."""
        order = np.argsort(self.numbers, kind="stable")
        texts = {}
        for rows in np.split(order, np.flatnonzero(np.diff(self.numbers[order])) + 1):
            number = int(self.numbers[rows[0]])
            own = contents([lines[row] for row in rows.tolist()])
            texts[number] = wording(self.words(number), own)
        return list(map(texts.__getitem__, self.numbers.tolist()))

    def own_texts(self) -> list[Item]:
        """For each line that it learnt from, its template's words."""
        text_of = lru_cache(None)(lambda number: b" ".join(self.words(number)))
        return list(map(text_of, self.numbers.tolist()))

    def texts(self, lines: Sequence[Item]) -> list[Item]:
        """The same for any lines."""
        text_of = lru_cache(None)(lambda text: b" ".join(self.miner.find(shape_of(text))))
        return list(map(text_of, masked(self.header, lines)))


def is_log(lines: Sequence[Item]) -> bool:
    """Whether lines that differ are mostly made from a few templates."""
    spread = lines[:: len(lines) // _SAMPLED_LINES + 1]
    if total_bytes(spread) > _LONGEST_LINE * len(spread):
        return False
    sample = list(dict.fromkeys(map(content, spread)))
    if len(sample) < _FEWEST_LINES:
        return False
    templates = Templates(sample, Workers(1))
    numbers = templates.numbers.tolist()
    wordless = sum(not templates.words(number) for number in numbers)  # as a table's rows are
    return len(set(numbers)) + wordless <= _MOST_TEMPLATES_A_LINE * len(sample)
