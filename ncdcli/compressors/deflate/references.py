"""References whose pairs are sized by the deflate kernels, which also give cheap bounds."""

from collections.abc import Sequence

import numpy as np

from ncdcli.compressors.base import Bounded
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.deflate.matches import ReferenceMatches
from ncdcli.compressors.pairwise import KernelPairwise, SizedItems, Sizer
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, Strand, content
from ncdcli.parallel.workers import Workers


class DeflateReferences(KernelPairwise):
    has_bounds = True

    def __init__(
        self,
        codec: Sizer,
        items: Sequence[Item],
        combiner: Combiner,
        workers: Workers,
        wrapper_bytes: int,
    ) -> None:
        super().__init__(codec, items, combiner, workers, self._deflated)
        self._matches = ReferenceMatches.within(items, workers)
        self._wrapper_bytes = wrapper_bytes

    def _deflated(self, prefix: bytes, columns: Array) -> Array:
        return self._matches.count(prefix, columns).deflated(self._wrapper_bytes)

    def bounded(self, queries: SizedItems, query: int, columns: Array) -> Bounded:
        """Parse every pair now, for the bounds, but build its Huffman codes only on demand."""
        item, size = queries.items[query], queries.sizes[query]
        if isinstance(item, Strand):
            return super().bounded(queries, query, columns)
        x = content(item)
        counts = self._matches.count(x + self.combiner.separator, columns)

        def exact(places: Array) -> Array:
            joint = counts.pick(places).deflated(self._wrapper_bytes)
            self.fill_declined(x, columns[places], joint)
            return self.shared_from(item, size, columns[places], joint)

        least = np.maximum(counts.min_deflated(self._wrapper_bytes), 1)
        return Bounded(self.shared_from(item, size, columns, least), exact)
