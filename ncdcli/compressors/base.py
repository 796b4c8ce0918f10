"""The interface of every compressor: prepare references once, then answer blocks of queries.

An answer is the *shared* size, C(x) + C(y) - C(xy): what compressing a query together with a
reference saves. Every metric is a formula over that and the two sizes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

if TYPE_CHECKING:
    from ncdcli.arrays import Array
    from ncdcli.compressors.combiners import Combiner
    from ncdcli.items import Item

Result = TypeVar("Result")


class Spread(Protocol):
    """Runs a task on each tile and yields the results in order, as `Workers.map` does."""

    def __call__(
        self, task: Callable[[Any], Result], tiles: Sequence[Any], what: str, *, threads: bool
    ) -> Iterator[Result]: ...


class Queries(Protocol):
    """A block of queries in the form that one kind of references compares."""

    @property
    def sizes(self) -> Array:
        """C(x) of each query, as float64."""


Block = TypeVar("Block", bound=Queries)


class References(ABC, Generic[Block]):
    """A prepared collection."""

    sizes: Array  # C(y) of each reference, as float64
    threads = False  # whether the work releases the GIL, so that threads can share it

    def recognise_copies(self) -> None:
        """From now on, let identical items share all of their size."""

    @abstractmethod
    def encode(self, items: Sequence[Item]) -> Block:
        """Make a block of queries."""

    @abstractmethod
    def own(self, start: int, stop: int) -> Block:
        """Some of the references themselves as a block of queries."""

    @abstractmethod
    def shared(self, queries: Block, start: int, stop: int, columns: Array | None = None) -> Array:
        """Shared sizes, a row for each query from `start` to `stop` and a column for each
        reference, or for those that `columns` lists."""

    @abstractmethod
    def effort(self, nbytes: int) -> int:
        """Roughly the nanoseconds that a query of this length takes against all references."""


class Compressor(ABC):
    def __init__(self, name: str, level: int, window: int | None) -> None:
        self.name = name
        self.level = level
        self.window = window

    @abstractmethod
    def prepare(
        self, items: Sequence[Item], combiner: Combiner, metric: str, spread: Spread
    ) -> References[Any]:
        """Do once whatever the comparisons with these items have in common."""
