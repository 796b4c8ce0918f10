"""The interface of every compressor: prepare references once, then answer blocks of queries.

An answer is the *shared* size, C(x) + C(y) - C(xy): what compressing a query together with a
reference saves. Every metric is a formula over that and the two sizes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:  # the registry imports this module, and `--help` must stay quick
    from ncdcli.compressors.combiners import Combiner
    from ncdcli.core.arrays import Array
    from ncdcli.core.items import Item
    from ncdcli.core.kinds import Kind
    from ncdcli.parallel.workers import Workers

CALL_BYTES = 200  # the overhead of one library call, as the bytes of input that take as long


class Queries(Protocol):
    """A block of queries, encoded for one kind of `References`."""

    @property
    def sizes(self) -> Array:
        """C(x) of each query, as float64."""


Block = TypeVar("Block", bound=Queries)


class Bounded(NamedTuple):
    """Upper bounds on one query's shared sizes with some references, and a way to exact ones."""

    max_shared: Array
    shared: Callable[[Array], Array]  # the exact sizes, given positions in `max_shared`


class References(ABC, Generic[Block]):
    """A prepared collection."""

    sizes: Array  # C(y) of each reference, as float64
    releases_gil = False  # whether threads can share the work
    has_bounds = False  # whether `bounded` costs much less than `shared`

    def recognise_copies(self) -> None:
        """From now on, let identical items share all of their size."""

    @abstractmethod
    def encode(self, items: Sequence[Item]) -> Block:
        """Encode items as a block of queries."""

    @abstractmethod
    def as_queries(self, start: int, stop: int) -> Block:
        """The references start:stop as a block of queries."""

    @abstractmethod
    def shared(self, queries: Block, start: int, stop: int, columns: Array | None = None) -> Array:
        """Shared sizes, a row for each query from `start` to `stop` and a column for each
        reference, or for those that `columns` lists."""

    def bounded(self, queries: Block, query: int, columns: Array) -> Bounded:
        shared = self.shared(queries, query, query + 1, columns)[0]
        return Bounded(shared, shared.__getitem__)

    @abstractmethod
    def estimated_ns(self, nbytes: int) -> int:
        """Roughly the time that a query of this length takes against all references."""


class PairSizes(NamedTuple):
    """C(x), C(y) and C(xy), in bytes."""

    x: float
    y: float
    joint: float


class Compressor(ABC):
    compresses_pairs = True  # each pair costs a compression, and C(xy) need not equal C(yx)
    units_per_byte = 1  # how many units of its references' sizes make one byte
    ns_per_byte = 20  # a rough speed on short text, which sets the size of tiles

    def __init__(self, name: str, level: int, window: int | None, kind: Kind) -> None:
        self.name = name
        self.level = level
        self.window = window
        self.kind = kind

    @abstractmethod
    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, workers: Workers
    ) -> References[Any]:
        """Do once whatever the comparisons with these items have in common."""

    @abstractmethod
    def sizes_against(
        self,
        x: Item,
        ys: Sequence[Item],
        x_first: Sequence[bool],
        combiner: Combiner,
        metric: str,
        workers: Workers,
    ) -> list[PairSizes]:
        """The sizes of x with each of ys. `x_first` gives the order in which to join each pair."""

    @abstractmethod
    def pair_sizes(
        self, x: Item, y: Item, x_first: bool, combiner: Combiner, metric: str
    ) -> PairSizes:
        """Like `sizes_against`, for a single pair and without starting workers."""

    def has_bulk_sizes(self) -> bool:
        """Whether `bulk_sizes` is quicker than single calls. Asking loads its kernels."""
        return False

    def bulk_sizes(self, texts: Sequence[bytes]) -> list[int]:
        """C(x) of each text, computed without holding the GIL."""
        raise NotImplementedError

    def self_distance(self, data: bytes, combiner: Combiner) -> float:
        """NCD(data, data), or 0 where it would not show whether the compressor detects copies."""
        return 0.0
