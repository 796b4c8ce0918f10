"""Learns the templates of a log, and finds the template of any further line.

A saved model finds its references' templates again as it loads. So these rules, and those of the
header, the shapes and the miner, cannot change without changing its answers.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import chain

from ncdcli.compressors.template.headers import header_of
from ncdcli.compressors.template.miner import Miner
from ncdcli.compressors.template.shapes import Shape, masked, shape_of
from ncdcli.core.items import Item
from ncdcli.parallel.tiles import tiles_by_length
from ncdcli.parallel.workers import Workers


def mine(masked_lines: Sequence[bytes], sizes: Sequence[int]) -> tuple[Miner, list[int]]:
    """Learn from lines that occur `sizes` times. Returns the miner and each line's template."""
    shapes = list(map(shape_of, masked_lines))
    frequencies: Counter[Shape] = Counter()
    for shape, size in zip(shapes, sizes, strict=True):
        frequencies[shape] += size
    miner = Miner()
    numbers = {shape: miner.add(shape) for shape, _ in frequencies.most_common()}
    miner.settle()
    return miner, [miner.root(numbers[shape]) for shape in shapes]


class Templates:
    def __init__(self, lines: Sequence[Item], workers: Workers) -> None:
        self.header = header_of(lines)
        task = partial(masked, self.header)
        tiles = workers.map(task, tiles_by_length(lines), "finding templates", releases_gil=True)
        distinct: dict[bytes, bytes] = {}  # so that equal ones share their memory
        own = [distinct.setdefault(text, text) for text in chain.from_iterable(tiles)]
        sizes = Counter(own)
        self._miner, numbers = mine(list(sizes), list(sizes.values()))
        words = (b" ".join(self._miner.templates[number].words) for number in numbers)
        text_of = dict(zip(sizes, words, strict=True))
        self.own_texts: list[Item] = list(map(text_of.__getitem__, own))  # each line's template

    def texts(self, lines: Sequence[Item]) -> list[Item]:
        """The words of each line's template. The lines need not be ones that it learnt from."""
        text_of = lru_cache(None)(lambda text: b" ".join(self._miner.find(shape_of(text))))
        return list(map(text_of, masked(self.header, lines)))
