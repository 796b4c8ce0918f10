"""Sizes of DNA and proteins, in which unknown letters count as neither alike nor different.

An item's size is scaled up by the share of it that is known, and a shared size by the share that is
known in both. Two runs of N at the same place so count once, and at different places twice.

**Mutation.** If each site changes at rate d, a k-mer survives with probability exp(-k d). So the
share of the smaller item's k-mers that the other holds, less chance, gives d. For this metric, a
size is a number of sites and the shared size is those that have not changed.

That estimate mistakes a gap in a draft, or a gene that one genome has lost, for mutation, and it
undercounts mutations that lie close together. So genomes use the estimate of `flanks.py`, as long
as they share enough k-mers.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ncdcli.compressors.base import References
from ncdcli.compressors.phrase.flanks import FlankComparison, Flanks
from ncdcli.compressors.phrase.references import UNITS_PER_BIT, PhraseQueries, PhraseReferences
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item

_MIN_KNOWN = 0.2  # floor on the known share; scaling up from less would inflate chance matches
_DEVIATIONS = 4  # a pair has a rate only if it shares this many standard deviations over chance,
_MIN_SHARED = 1.5  # and this many k-mers more

# The flanks' estimate is supported by the share of k-mers that survive. A small share may be only a
# plasmid, or a few conserved genes. Support also falls as the rate grows, since the flanks' weights
# then add noise, while a gap matters less to the other estimate.
_EQUAL_SUPPORT = 1 / 30  # at which the two estimates have equal weight
_SUPPORT_DECAY = 20  # so that whole genomes have that much at a rate of about 0.1
_STEEPNESS = 3  # so that a draft that lacks a fifth has under 0.000001 added to its rate


class SequenceQueries(NamedTuple):
    counted: PhraseQueries
    known: Array  # as in `kmers.py`
    sizes: Array
    flanks: Any  # whatever `_refined` needs, or None


class Matches(NamedTuple):
    """The sampled k-mers that some queries share with each reference."""

    span: slice  # of the queries
    related: Array  # their number, less those that chance would give
    unit: Array  # the size that one match stands for
    of_flanks: FlankComparison | None


def _shares(known: Array) -> Array:
    return known[:, 0].astype(float).clip(_MIN_KNOWN)


class SequenceReferences(References[SequenceQueries]):
    releases_gil = True

    def __init__(self, counted: PhraseReferences, *, as_sites: bool) -> None:
        assert counted.index.known is not None
        self.counted = counted
        self._as_sites = as_sites
        self._known = counted.index.known
        self._known_shares = _shares(self._known)
        self._with_runs = np.flatnonzero(self._known[:, 1:].min(axis=1) < 1)
        has_flanks = as_sites and counted.index.flanks is not None
        self._flanks = Flanks(counted.index) if has_flanks else None
        self.sizes = counted.sizes / self._known_shares

    @property
    def is_plain(self) -> bool:
        """Whether the distances among the references follow from their phrases' costs alone."""
        return not self._as_sites and self._known_shares.min() == 1

    def encode(self, items: Sequence[Item]) -> SequenceQueries:
        sketches = self.counted.index.sketch(items)
        assert sketches.known is not None
        counted = self.counted.with_sizes(sketches)
        sizes = counted.sizes / _shares(sketches.known)
        return SequenceQueries(counted, sketches.known, sizes, sketches.flanks)

    def as_queries(self, start: int, stop: int) -> SequenceQueries:
        counted = self.counted.as_queries(start, stop)
        flanks = self.counted.index.flanks  # whole, since the offsets of the rows are kept too
        return SequenceQueries(counted, self._known[start:stop], self.sizes[start:stop], flanks)

    def _known_in_both(self, known: Array) -> Array:
        """The share that is known in both items of each pair, in the better of two orientations."""
        both = _shares(known)[:, None] * self._known_shares
        others = self._known[self._with_runs, 1:]
        for row in np.flatnonzero(known[:, 1:].min(axis=1) < 1):
            own = known[row, 1:]
            forward = np.minimum(own, others).mean(axis=1)
            backward = np.minimum(own[::-1], others).mean(axis=1)
            overlap = np.maximum(forward, backward)
            if_independent = (own.mean() * others.mean(axis=1)).clip(_MIN_KNOWN**2)
            both[row, self._with_runs] *= overlap / if_independent
        return both.clip(_MIN_KNOWN, np.minimum(_shares(known)[:, None], self._known_shares))

    def _refined(self, rates: Array, queries: SequenceQueries, matches: Matches) -> Array:
        """Move the rates towards those that the flanks give."""
        if not matches.of_flanks:
            return rates
        _, compared, by_flanks = matches.of_flanks
        sampled = np.minimum(queries.sizes[matches.span, None], self.sizes) / matches.unit
        share = np.minimum(matches.related, compared) / sampled
        support = share * np.exp(-_SUPPORT_DECAY * by_flanks)
        return rates + (by_flanks - rates) / (1 + (_EQUAL_SUPPORT / support) ** _STEEPNESS)

    def _rates(
        self,
        queries: SequenceQueries,
        span: slice,
        counted: Array,
        shared: Array,
        of_flanks: FlankComparison | None,
    ) -> Array:
        """Each pair's mutation rate, or 1 if it shares no more than chance could give."""
        index = self.counted.index
        [k, *_] = index.scheme.ngrams
        own = queries.sizes[span, None]
        survival = shared / np.minimum(own, self.sizes)
        strands = 2 if index.scheme.alphabet == "DNA" else 1
        kmers = np.maximum(own, self.sizes) / UNITS_PER_BIT * strands
        chance = -np.expm1(-kmers * index.scheme.chance**k)
        # The size that one match between two samples stands for.
        unit = UNITS_PER_BIT * 2.0 ** np.maximum(queries.counted.levels[span, None], index.levels)
        by_chance = chance * counted / unit / survival
        threshold = by_chance + _DEVIATIONS * np.sqrt(by_chance) + _MIN_SHARED
        true_survival = (survival - chance) / (1 - chance)
        rates = -np.log(true_survival) / k
        matches = Matches(span, counted / unit * true_survival / survival, unit, of_flanks)
        rates = self._refined(rates, queries, matches)
        return np.where(counted / unit > threshold, rates.clip(0, 1), survival < 1)

    def shared(
        self, queries: SequenceQueries, start: int, stop: int, columns: Array | None = None
    ) -> Array:
        span, of_flanks = slice(start, stop), None
        if self._flanks:  # comparing them counts the shared k-mers too
            first_row = 0 if columns is None else int(columns.min(initial=len(self.sizes)))
            phrases = queries.counted.phrases.between(start, stop)
            of_flanks = self._flanks.compare(phrases, queries.flanks, first_row)
            in_samples = of_flanks.shared * float(UNITS_PER_BIT)
            counted = self.counted.scaled_up(in_samples, queries.counted, span)
        else:
            counted = self.counted.shared(queries.counted, start, stop)
        smaller = np.minimum(queries.sizes[start:stop, None], self.sizes)
        shared = np.minimum(counted / self._known_in_both(queries.known[start:stop]), smaller)
        if self._as_sites:
            with np.errstate(divide="ignore", invalid="ignore"):  # where nothing is shared
                rates = self._rates(queries, span, counted, shared, of_flanks)
            shared = smaller * (1 - rates)
        return shared if columns is None else shared[:, columns]

    def estimated_ns(self, nbytes: int) -> int:
        phrases = min(nbytes, self.counted.index.scheme.cap)
        return 50_000 + 3 * nbytes + (40 + phrases // 4) * len(self.sizes)
