"""`ncd cluster`"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Unpack

from ncdcli.clustering import LINKAGES, methods, trees
from ncdcli.clustering.methods import Clustering, Plan
from ncdcli.clustering.spaces import ItemSpace, MatrixSpace, Space
from ncdcli.clustering.trees import Tree
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Item, content
from ncdcli.core.kinds import Kind
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured, for_kind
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
from ncdcli.readers import formats, matrices

if TYPE_CHECKING:  # it loads numba, which a saved matrix has no use for
    from ncdcli.compressors.template.line_kinds import LineKinds


class ClusterOptions(MeasureOptions, CheckpointOptions, GivenOptions, total=False):
    threshold: float | None
    linkage: str
    outgroup: str | None  # the id on whose branch the root lies
    from_matrix: bool  # the `Source` is a saved matrix
    shortlist: int | None
    seed: int


class ClusterSummary(NamedTuple):
    cluster: int
    size: int
    centre: int  # the position of its most central item
    phrases: list[str] | None  # that tell it from the rest; none for a matrix, which has no texts
    template: str | None = None  # of its centre, if the items are a log's lines


@dataclass(frozen=True)
class Clusters:
    records: Records  # only their ids, if the clusters came from a saved matrix
    measure: str  # of the tree or else of the clusters, in words
    _clustering: Clustering
    _workers: Workers
    _tree: Tree | None = None
    _templates: "LineKinds | None" = None

    @property
    def clusters(self) -> list[int]:
        """Of each item, numbered from 1, largest first."""
        return self._clustering.clusters.tolist()

    @property
    def linkage(self) -> str:
        return self._clustering.linkage

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            raise UsageError("these clusters have no tree; find them with tree=True")
        return self._tree

    @property
    def has_templates(self) -> bool:
        return self._templates is not None

    @cached_property
    def templates(self) -> list[str]:
        """Of each line of a log, with <*> for a value."""
        if self._templates is None:
            raise UsageError("only the lines of a log have templates; add -c template")
        return self._templates.wordings()

    def summary(self, largest: int | None = None) -> list[ClusterSummary]:
        members = self._clustering.members()[:largest]
        phrases: list[list[str]] | list[None] = [None] * len(members)
        if self._templates:
            from ncdcli.compressors.phrase.quoting import MOST_QUOTED

            kinds = self._templates
            words = (kinds.telling_words(kinds.numbers[rows[0]]) for rows in members)
            phrases = [[x.decode(errors="replace") for x in some[:MOST_QUOTED]] for some in words]
        elif self.records.items:
            from ncdcli.clustering.summary import telling_phrases

            phrases = telling_phrases(self.records, members, self._workers)
        return [
            ClusterSummary(
                cluster=number,
                size=len(rows),
                centre=int(rows[0]),
                phrases=phrases[number - 1],
                template=self.templates[rows[0]] if self._templates else None,
            )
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
    if not tree or linkage not in ("auto", "nj"):
        refuse("without a tree by -m nj, as in -f newick", outgroup=options.get("outgroup"))
    if linkage == "auto" and settings.shortlist and not tree and threshold is None:
        linkage = "graph"  # which alone has a use for shortlists
    return Plan(linkage, k, threshold, seed=settings.seed)


def _saved_matrix(
    items: Input | Matrix, options: ClusterOptions, workers: Workers
) -> tuple[Records, Space]:
    measure = {
        name: options.get(name)
        for name in ("compressor", "metric", "combiner", "shortlist", "given")
    }
    refuse("to --from-matrix", **measure)
    if isinstance(items, Matrix):
        if not items.is_symmetric:
            raise UsageError("give a matrix of one collection, without against or raw")
        values = matrices.symmetric("the matrix", items.values)
        return items.rows or Records(items.row_ids), MatrixSpace(values, workers)
    if not isinstance(items, Source) or len(items.paths) != 1:
        raise UsageError("from_matrix takes a Source of one file")
    items.refuse_layout("to --from-matrix", but_encoding=True)
    ids, values = matrices.read(items.paths[0], items.layout.encoding)
    return Records(ids), MatrixSpace(values, workers)


def _row_of_outgroup(ids: list[str], name: str | None) -> int | None:
    """By its id, or by its file's name, with its suffixes or without."""
    if name is None:
        return None
    files = [os.path.basename(path) for path in ids]
    stems = [os.path.splitext(formats.without_compression(file))[0] for file in files]
    for names in (ids, files, stems):
        if names.count(name) == 1:
            return names.index(name)
    raise UsageError(f"--outgroup {name} is not the id of one item; give one such as {ids[0]}")


def _whole_lines(items: Input, records: Records) -> Sequence[Item]:
    """A log in JSON Lines is read again, since only its keys tell a status from another number."""
    columns = records.schema.columns
    if not (isinstance(items, Source) and columns) or columns.is_chosen or len(columns.text) < 2:
        return records.items
    if not all(os.path.isfile(x) and formats.named_format(x) == "jsonl" for x in items.paths):
        return records.items
    lines = collection(items.as_log()).items if items.paths and not records.as_read else []
    lines = [line for line in lines if content(line).strip()]
    return lines if len(lines) == len(records.items) else records.items


class _Job:
    """The items that are to be grouped, and what they have shown to be."""

    def __init__(self, items: Input | Matrix, k: int | None, tree: bool, options: ClusterOptions):
        settings = settings_of(options, takes_tables=False)
        self._workers, self._options = workers_of(options), options
        self._plan = _plan(k, tree, options, settings)
        self._templates: LineKinds | None = None
        self._settings: Settings | None = None
        if isinstance(items, Matrix) or options.get("from_matrix"):
            self._records, self._space = _saved_matrix(items, options, self._workers)
            return
        records = collection(as_measured(items, settings, options))
        self._records = Discount(options, records, settings).references
        settings = self._with_templates(for_kind(settings, records), items)
        if "metric" in options:  # which `auto` would otherwise choose for its graph
            settings = replace(settings, compressor=settings.search_compressor)
        note(f"compressor {settings.search_compressor}")
        self._settings = settings
        if self._templates:  # to find the templates of those again would mask their signals
            settings = replace(settings, compressor="phrase")
        self._space = ItemSpace(self._records, settings, self._workers, self._templates)

    def _with_templates(self, settings: Settings, items: Input) -> Settings:
        records = self._records
        is_free = settings.compressor == "auto" and "metric" not in self._options
        is_free &= records.kind is Kind.TEXT and not records.whole_files
        if not (is_free or settings.compressor == "template"):
            return settings
        from ncdcli.compressors.template.line_kinds import LineKinds, is_log

        if is_free and not is_log(records.items):
            return settings
        self._templates = LineKinds(_whole_lines(items, records), self._workers)
        return replace(settings, compressor="template")

    @property
    def _counts_mutations(self) -> bool:
        """In a tree."""
        settings = self._settings
        if not (settings and settings.searches_phrases):
            return False
        is_free = "metric" not in self._options and self._records.kind.has_residues
        return is_free or settings.metric == "mutation"

    def clustering(self) -> Clustering:
        plan = self._plan
        if self._templates and plan.linkage == "auto" and not plan.clusters and not plan.threshold:
            result = Clustering.of_groups(self._templates.numbers, "none")
        else:
            result = methods.cluster(self._space, plan)
        note(f"linkage {result.linkage}, {result.clusters.max()} clusters")
        return result

    def tree(self, found: Tree | None = None) -> Tree:
        """A view changes no cluster, so it may be another tree than the one that was cut."""
        outgroup = _row_of_outgroup(self._records.ids, self._options.get("outgroup"))
        linkage = self._plan.linkage
        if linkage == "auto":
            linkage = "nj" if self._counts_mutations or outgroup is not None else "average"
        if self._counts_mutations:
            space = ItemSpace(self._records, Settings(metric="mutation"), self._workers)
            rates = space.matrix()
            warn_of_too_distant("mutation", rates.max())
            return trees.build(trees.within_reach(rates), linkage, outgroup)
        if found and outgroup is None:
            return found
        return trees.build(self._space.matrix(), linkage, outgroup)

    def result(self, clustering: Clustering, tree: Tree | None, *, is_own_tree: bool) -> Clusters:
        measure = "a saved matrix"
        if settings := self._settings:
            metric = "mutation" if is_own_tree and self._counts_mutations else settings.metric
            measure = f"{metric} by {settings.search_compressor}"
        return Clusters(self._records, measure, clustering, self._workers, tree, self._templates)


@job
def find_clusters(
    items: Input | Matrix,
    k: int | None = None,
    *,
    tree: bool = False,
    **options: Unpack[ClusterOptions],
) -> Clusters:
    """What `cluster` gives, with a summary on demand, and with a tree if that is asked for."""
    work = _Job(items, k, tree, options)
    clustering = work.clustering()
    shown = work.tree(clustering.tree) if tree else clustering.tree
    return work.result(clustering, shown, is_own_tree=tree)


@job
def build_tree(items: Input | Matrix, **options: Unpack[ClusterOptions]) -> Clusters:
    """The whole tree, when no clusters are wanted. All of the items are in cluster 1."""
    refuse("to -f newick, which prints the whole tree", threshold=options.get("threshold"))
    work = _Job(items, None, True, options)
    tree = work.tree()
    return work.result(Clustering.of_groups(tree.cut(1), tree.linkage), tree, is_own_tree=True)


@job
def cluster(
    items: Input | Matrix, k: int | None = None, **options: Unpack[ClusterOptions]
) -> list[int]:
    """Each item's cluster, numbered from 1, largest first."""
    return find_clusters(items, k, **options).clusters
