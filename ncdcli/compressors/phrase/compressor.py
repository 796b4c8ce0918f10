"""`phrase` as a compressor. Others, such as `template`, rewrite their items and then use it."""

from collections.abc import Sequence
from typing import Any, cast

from ncdcli import compressors
from ncdcli.compressors.base import Compressor, PairSizes, References
from ncdcli.compressors.combiners import Combiner
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import UNITS_PER_BIT, PhraseReferences, Rewrite
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.compressors.phrase.sequences import SequenceReferences
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item, first_copies
from ncdcli.core.kinds import Kind
from ncdcli.parallel.workers import Workers


def for_comparing(references: PhraseReferences, metric: str) -> References[Any]:
    """Wrap DNA and protein references, whose sizes are more than a sum of phrase costs."""
    if references.index.scheme.alphabet:
        return SequenceReferences(references, as_sites=metric == "mutation")
    if metric == "mutation":
        raise DataError("--metric mutation is for DNA, or proteins in FASTA; these are neither")
    return references


class Phrase(Compressor):
    compresses_pairs = False
    units_per_byte = 8 * UNITS_PER_BIT

    def rewritten(
        self, items: Sequence[Item], workers: Workers
    ) -> tuple[Sequence[Item], Rewrite | None]:
        """Return the items as they are to be indexed, and the function that rewrites queries."""
        return items, None

    def scheme(self, rewritten: Sequence[Item]) -> Scheme:
        return Scheme.for_search(rewritten, self.kind)

    def costed(self, index: Index, metric: str, copies: Sequence[int] = ()) -> PhraseReferences:
        """Give each phrase a cost. Rows that are `copies` of others do not count towards rarity."""
        return PhraseReferences.by_rarity(index, metric, copies)

    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        items, rewrite = self.rewritten(items, workers)
        index = Index.build(items, self.scheme(items).for_metric(metric), workers)
        copies = [row for row, first in enumerate(first_copies(items)) if first != row]
        references = self.costed(index, metric, copies)
        references.rewrite = rewrite
        return for_comparing(references, metric)

    def sizes_against(
        self,
        x: Item,
        ys: Sequence[Item],
        x_first: Sequence[bool],
        combiner: Combiner,
        metric: str,
        workers: Workers,
    ) -> list[PairSizes]:
        references = self.prepare([x, *ys], combiner, metric, workers)
        [shared] = references.shared(references.as_queries(0, 1), 0, 1)
        x_size, *y_sizes = (references.sizes / self.units_per_byte).tolist()
        _, *shared_sizes = (shared / self.units_per_byte).tolist()
        return [
            PairSizes(x_size, y_size, joint=x_size + y_size - common)
            for y_size, common in zip(y_sizes, shared_sizes, strict=True)
        ]

    def pair_sizes(
        self, x: Item, y: Item, x_first: bool, combiner: Combiner, metric: str
    ) -> PairSizes:
        return self.sizes_against(x, [y], [x_first], combiner, metric, Workers(1))[0]


def create_indexed(name: str, kind: Kind) -> Phrase:
    """Create the named compressor, for which `compressors.has_index` must be true."""
    return cast(Phrase, compressors.create(name, kind))
