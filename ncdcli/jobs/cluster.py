"""`ncd cluster`"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Unpack

from ncdcli.clustering import LINKAGES, methods
from ncdcli.clustering.methods import Clustering, Plan
from ncdcli.clustering.spaces import ItemSpace, MatrixSpace, Space
from ncdcli.clustering.trees import Tree
from ncdcli.core.errors import UsageError
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.jobs.inputs import Input, Source, collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.matrix import Matrix
from ncdcli.jobs.options import (
    CheckpointOptions,
    MeasureOptions,
    check_choice,
    check_numbers,
    refuse,
    settings_of,
    workers_of,
)
from ncdcli.parallel.workers import Workers
from ncdcli.readers import matrices


class ClusterOptions(MeasureOptions, CheckpointOptions, total=False):
    threshold: float | None
    linkage: str
    from_matrix: bool  # the `Source` is a saved matrix
    shortlist: int | None
    seed: int


class ClusterSummary(NamedTuple):
    cluster: int
    size: int
    centre: int  # the position of its most central item
    phrases: list[str] | None  # that tell it from the rest; none for a matrix, which has no texts


@dataclass(frozen=True)
class Clusters:
    records: Records  # only their ids, if the clusters came from a matrix
    _clustering: Clustering
    _workers: Workers

    @property
    def clusters(self) -> list[int]:
        """Of each item, numbered from 1, largest first."""
        return self._clustering.clusters.tolist()

    @property
    def linkage(self) -> str:
        return self._clustering.linkage

    @property
    def tree(self) -> Tree:
        if self._clustering.tree is None:
            raise UsageError("these clusters have no tree; find them with tree=True")
        return self._clustering.tree

    def summary(self) -> list[ClusterSummary]:
        members = self._clustering.members()
        phrases: list[list[str]] | list[None] = [None] * len(members)
        if self.records.items:
            from ncdcli.clustering.summary import telling_phrases

            phrases = telling_phrases(self.records, members, self._workers)
        return [
            ClusterSummary(number, len(rows), int(rows[0]), phrases[number - 1])
            for number, rows in enumerate(members, 1)
        ]


def _plan(k: int | None, tree: bool, options: ClusterOptions, settings: Settings) -> Plan:
    linkage, threshold = options.get("linkage", "auto"), options.get("threshold")
    check_choice("linkage", linkage, LINKAGES)
    check_numbers(k=k, threshold=threshold)
    if k is not None and threshold is not None:
        raise UsageError("give -k or --threshold, not both")
    if tree and linkage == "graph":
        raise UsageError("-m graph makes no tree; use average, single, complete or nj")
    if linkage == "auto" and settings.shortlist and not tree and threshold is None:
        linkage = "graph"  # which alone has a use for shortlists
    return Plan(linkage, k, threshold, needs_tree=tree, seed=settings.seed)


def _saved_matrix(
    items: Input | Matrix, options: ClusterOptions, workers: Workers
) -> tuple[Records, Space]:
    measure = {
        name: options.get(name) for name in ("compressor", "metric", "combiner", "shortlist")
    }
    refuse("to --from-matrix", **measure)
    if isinstance(items, Matrix):
        if not items.is_symmetric:
            raise UsageError("give a matrix of one collection, without against or raw")
        ids, values = items.row_ids, matrices.symmetric("the matrix", items.values)
    elif isinstance(items, Source) and len(items.paths) == 1:
        items.refuse_layout("to --from-matrix", but_encoding=True)
        ids, values = matrices.read(items.paths[0], items.layout().encoding)
    else:
        raise UsageError("from_matrix takes a Source of one file")
    return Records(ids), MatrixSpace(values, workers)


@job
def find_clusters(
    items: Input | Matrix,
    k: int | None = None,
    *,
    tree: bool = False,
    **options: Unpack[ClusterOptions],
) -> Clusters:
    """What `cluster` gives, with a summary on demand, and with a tree if that is asked for."""
    settings, workers = settings_of(options, takes_tables=False), workers_of(options)
    if "metric" in options:  # which `auto` would otherwise choose for its graph
        settings = replace(settings, compressor=settings.search_compressor)
    plan = _plan(k, tree, options, settings)
    if isinstance(items, Matrix) or options.get("from_matrix"):
        records, space = _saved_matrix(items, options, workers)
    else:
        records = collection(items)
        space = ItemSpace(records, settings, workers)
        note(f"compressor {settings.search_compressor}")
    clustering = methods.cluster(space, plan)
    note(f"linkage {clustering.linkage}, {clustering.clusters.max()} clusters")
    return Clusters(records, clustering, workers)


@job
def build_tree(items: Input | Matrix, **options: Unpack[ClusterOptions]) -> Clusters:
    """The whole tree, when no clusters are wanted, so that none need be searched for."""
    refuse("to -f newick, which prints the whole tree", threshold=options.get("threshold"))
    if options.get("linkage", "auto") == "auto":
        options["linkage"] = "average"
    return find_clusters(items, tree=True, **options)


@job
def cluster(
    items: Input | Matrix, k: int | None = None, **options: Unpack[ClusterOptions]
) -> list[int]:
    """Each item's cluster, numbered from 1, largest first."""
    return find_clusters(items, k, **options).clusters
