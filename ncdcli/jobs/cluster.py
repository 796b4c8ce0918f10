"""`ncd cluster`"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Unpack

from ncdcli.clustering import LINKAGES, methods, trees
from ncdcli.clustering.methods import Clustering, Target
from ncdcli.clustering.spaces import ItemSpace, MatrixSpace, Space
from ncdcli.clustering.trees import Tree
from ncdcli.compressors.template.detection import is_log
from ncdcli.core.errors import UsageError
from ncdcli.core.kinds import Kind
from ncdcli.core.progress import chose, note
from ncdcli.core.records import Records
from ncdcli.distances.metrics import warn_of_too_distant
from ncdcli.jobs.comparing import Discount, GivenOptions, as_measured
from ncdcli.jobs.inputs import collection
from ncdcli.jobs.keywords import job
from ncdcli.jobs.matrix import Matrix
from ncdcli.jobs.options import (
    CheckpointOptions,
    MeasureOptions,
    check_choice,
    check_numbers,
    given,
    refuse,
    workers_of,
)
from ncdcli.jobs.plan import Job, Options, Plan, adopt, plan_for, settings_for, settings_for_text
from ncdcli.jobs.source import Input, Source
from ncdcli.parallel.workers import Workers
from ncdcli.readers import formats, matrices, streams

if TYPE_CHECKING:  # it loads kernels, which a saved matrix has no use for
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
        """The cluster of each item, numbered from 1, largest first."""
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
        """The template of each line of a log, with <*> for a value."""
        if self._templates is None:
            raise UsageError("only the lines of a log have templates; add -c template")
        return self._templates.wordings()

    def summary(self, largest: int | None = None) -> list[ClusterSummary]:
        members = self._clustering.members()[:largest]
        phrases: list[list[str]] | list[None] = [None] * len(members)
        if self._templates:
            from ncdcli.compressors.phrase.quoting import MAX_QUOTED

            kinds = self._templates
            words = (kinds.telling_words(kinds.numbers[rows[0]]) for rows in members)
            phrases = [[x.decode(errors="replace") for x in some[:MAX_QUOTED]] for some in words]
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


def _target(k: int | None, tree: bool, options: ClusterOptions) -> Target:
    """What the clusters must satisfy. This also checks the options that go with it."""
    seed = settings_for_text(Job.GROUPS, options).seed
    linkage, threshold = given(options, "linkage"), options.get("threshold")
    check_choice("linkage", linkage, LINKAGES)
    check_numbers(k=k, threshold=threshold)
    if k is not None and threshold is not None:
        raise UsageError("give -k or --threshold, not both")
    if tree and linkage in ("graph", "sampled"):
        raise UsageError(f"-m {linkage} makes no tree; use average, single, complete or nj")
    if not tree or linkage not in (None, "nj"):
        refuse("without a tree by -m nj, as in -f newick", outgroup=options.get("outgroup"))
    return Target(k, threshold, seed)


def _saved_matrix(
    items: Input | Matrix, options: ClusterOptions, workers: Workers
) -> tuple[Records, Space]:
    measure = {
        name: given(options, name)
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
    """An item may be named by its id, or by its file's name with or without suffixes."""
    if name is None:
        return None
    files = [os.path.basename(path) for path in ids]
    stems = [os.path.splitext(streams.without_compression(file))[0] for file in files]
    for names in (ids, files, stems):
        if names.count(name) == 1:
            return names.index(name)
    raise UsageError(f"--outgroup {name} is not the id of one item; give one such as {ids[0]}")


def _may_be_json(items: Input) -> bool:
    """Whether it may be JSON of which no field was chosen. Only reading shows what a pipe holds."""
    if not isinstance(items, Source) or items.layout.text or items.layout.ignore:
        return False
    named = {items.layout.format or formats.named_format(path) for path in items.paths or ["-"]}
    return named <= {None, "jsonl", "json"}


def _line_kinds(records: Records, is_whole_json: bool, workers: Workers) -> "LineKinds":
    """Objects count whole, since only their keys tell a status from another number."""
    from ncdcli.compressors.template.line_kinds import LineKinds, as_lines

    if not is_whole_json:
        return LineKinds(records.items, workers)
    chose(text=None)
    return LineKinds(as_lines(records.originals), workers)


def _read(items: Input, options: ClusterOptions) -> tuple[Records, Options]:
    """The records, and the options with `template` as their compressor if the records are a log."""
    if isinstance(items, Source) and _may_be_json(items):
        items = items.keeping_json()
    records = collection(as_measured(items, options))
    are_lines = records.kind is Kind.TEXT and not (records.whole_files or records.format == "mbox")
    if given(options, "compressor") or not (are_lines and is_log(records)):
        return records, options
    return records, {**options, "compressor": "template"}


class _Job:
    """Reads the items once, and then makes their clusters and their tree, each by its plan."""

    def __init__(self, items: Input | Matrix, k: int | None, tree: bool, options: ClusterOptions):
        self._target = _target(k, tree, options)
        self._workers = workers_of(options)
        self._options: Options = options
        self._templates: LineKinds | None = None
        self._matrix: Space | None = None
        self._measure = "a saved matrix"
        if isinstance(items, Matrix) or options.get("from_matrix"):
            self._records, self._matrix = _saved_matrix(items, options, self._workers)
            return
        records, self._options = _read(items, options)
        settings = settings_for(plan_for(Job.GROUPS, records.kind, self._options), options)
        self._records = Discount(options, records, settings).references
        if settings.compressor == "template":
            is_json = _may_be_json(items) and records.format in ("jsonl", "json")
            is_json &= len(records.originals) == len(records.ids)  # in every file
            is_whole_json = is_json and "given" not in options
            self._templates = _line_kinds(self._records, is_whole_json, self._workers)

    def _plan(self, job: Job) -> Plan:
        return plan_for(job, self._records.kind, self._options)

    def _space(self, plan: Plan) -> Space:
        if self._matrix:
            return self._matrix
        records, settings = self._records, settings_for(plan, self._options)
        if self._templates:  # a line is the words of its kind, whose signals must not be masked
            records = replace(records, items=self._templates.own_texts())
            settings = replace(settings, compressor="phrase")
        return ItemSpace(records, settings, self._workers)

    def _adopt(self, plan: Plan) -> None:
        if self._matrix:
            chose(linkage=plan.linkage)
        else:
            adopt(plan, self._options)
            self._measure = f"{plan.metric} by {plan.compressor}"

    def _plan_of_clusters(self) -> Plan:
        """The plan has no linkage if the kinds of line in a log are the clusters."""
        target, groups, graph = self._target, self._plan(Job.GROUPS), self._plan(Job.GRAPH)
        if given(self._options, "linkage"):
            return graph if groups.linkage == "graph" and target.threshold is None else groups
        if self._templates and not (target.clusters or target.threshold):
            return groups._replace(linkage=None)
        if target.threshold is None and (
            self._options.get("shortlist") or not methods.suits_linkage(self._space(groups), target)
        ):
            return graph
        is_large = len(self._records.ids) > methods.MAX_LINKED
        return groups._replace(linkage="sampled") if is_large else groups

    def clustering(self) -> Clustering:
        plan = self._plan_of_clusters()
        self._adopt(plan)
        if plan.linkage:
            result = methods.cluster(self._space(plan), plan.linkage, self._target)
        else:
            assert self._templates
            result = Clustering.of_groups(self._templates.numbers, "none")
        note(f"linkage {result.linkage}, {result.clusters.max()} clusters")
        return result

    def tree(self, found: Tree | None = None) -> Tree:
        """A view changes no cluster, so it may be another tree than the one that was cut."""
        outgroup = _row_of_outgroup(self._records.ids, self._options.get("outgroup"))
        plan, measure_of_found = self._plan(Job.TREE), self._measure
        self._adopt(plan)
        assert plan.linkage
        is_same = found and (found.linkage, measure_of_found) == (plan.linkage, self._measure)
        if found and is_same and outgroup is None and plan.metric != "mutation":
            return found
        distances = self._space(plan).matrix()
        if plan.metric == "mutation":
            warn_of_too_distant("mutation", distances.max())
            distances = trees.within_reach(distances)
            distances = trees.with_species_apart(distances) if plan.linkage == "nj" else distances
        return trees.build(distances, plan.linkage, outgroup)

    def result(self, clustering: Clustering, tree: Tree | None) -> Clusters:
        parts = clustering, self._workers, tree, self._templates
        return Clusters(self._records, self._measure, *parts)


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
    return work.result(clustering, shown)


@job
def build_tree(items: Input | Matrix, **options: Unpack[ClusterOptions]) -> Clusters:
    """The whole tree, when no clusters are wanted. All of the items are in cluster 1."""
    refuse("to -f newick, which prints the whole tree", threshold=options.get("threshold"))
    work = _Job(items, None, True, options)
    tree = work.tree()
    return work.result(Clustering.of_groups(tree.cut(1), tree.linkage), tree)


@job
def cluster(
    items: Input | Matrix, k: int | None = None, **options: Unpack[ClusterOptions]
) -> list[int]:
    """Each item's cluster, numbered from 1, largest first."""
    return find_clusters(items, k, **options).clusters
