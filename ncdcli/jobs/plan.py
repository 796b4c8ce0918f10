"""Resolves `auto`: from a job, the kind of its data and its options, to one plan.

No module below `jobs/` sees `auto`, or knows whether an option was given. `docs/decisions.md` shows
the table, and `scripts/build_manual.py` writes it there.
"""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from ncdcli.classifiers import METHODS
from ncdcli.compressors import DEFLATE_WINDOW
from ncdcli.core.errors import UsageError
from ncdcli.core.kinds import Kind
from ncdcli.core.progress import chose, note
from ncdcli.core.records import Records
from ncdcli.core.settings import TABLE_METRICS, Settings
from ncdcli.distances.measure import combiner_of
from ncdcli.jobs.options import check_compressor_takes, checked_settings, given, refuse_tables

if TYPE_CHECKING:  # it loads kernels
    from ncdcli.search.collection import Collection

Options = Mapping[str, Any]


class Plan(NamedTuple):
    compressor: str
    metric: str = "ncd"
    linkage: str | None = None


class Job(Enum):
    """The values are the manual's words."""

    CLASSIFY = "`classify`, `train`, `evaluate`"
    SHORT_PAIRS = "`distance`, `matrix`, if every pair fits in 32,506 bytes"
    LONG_PAIRS = "`distance`, `matrix`, otherwise"
    JOIN = "`nearest --against`, `index`, on short records of text"
    SEARCH = "`nearest`, `index`, otherwise"
    UNIQ = "`uniq`"
    GROUPS = "`cluster`, with few items, clear groups or a `--threshold`"
    GRAPH = "`cluster`, otherwise"
    TREE = "the tree that `cluster` draws"


class Plans(NamedTuple):
    """Of one job, for each kind of data."""

    text: Plan  # and any other data
    code: Plan
    sequences: Plan


TABLE = {
    Job.CLASSIFY: Plans(Plan("phrase"), Plan("phrase"), Plan("phrase")),
    Job.SHORT_PAIRS: Plans(Plan("deflate"), Plan("code", "cosine"), Plan("kmers")),
    Job.LONG_PAIRS: Plans(Plan("zstd"), Plan("code", "cosine"), Plan("kmers")),
    Job.JOIN: Plans(Plan("fuzzy", "cosine"), Plan("code", "cosine"), Plan("kmers")),
    Job.SEARCH: Plans(Plan("phrase"), Plan("code", "cosine"), Plan("kmers")),
    Job.UNIQ: Plans(Plan("copies"), Plan("copies"), Plan("copies")),
    Job.GROUPS: Plans(
        text=Plan("phrase", "ncd", "average"),
        code=Plan("code", "cosine", "average"),
        sequences=Plan("kmers", "ncd", "average"),
    ),
    Job.GRAPH: Plans(
        text=Plan("topics", "cosine", "graph"),
        code=Plan("topics", "cosine", "graph"),
        sequences=Plan("kmers", "ncd", "graph"),
    ),
    Job.TREE: Plans(
        text=Plan("phrase", "ncd", "average"),
        code=Plan("code", "cosine", "average"),
        sequences=Plan("kmers", "mutation", "nj"),
    ),
}

# The compressors that are made for the cosine. It does not punish a pair for unequal lengths.
_FOR_COSINE = ("fuzzy", "topics", "code")


def _usual_plan(job: Job, kind: Kind, options: Options) -> Plan:
    plans = TABLE[job]
    if given(options, "combiner"):  # only a real compressor joins two items
        return plans.text
    if kind.has_residues:
        return plans.sequences
    return plans.code if kind is Kind.CODE else plans.text


def _compressor(usual: Plan, options: Options) -> str:
    named, metric = given(options, "compressor"), given(options, "metric")
    if metric in TABLE_METRICS:
        return "bit-packing"
    if named == "phrase" and usual.compressor in ("kmers", "copies"):
        return usual.compressor  # these are what `phrase` is on sequences, and in `uniq`
    if not named and metric == "mutation" and usual.compressor != "kmers":
        return "phrase"  # which counts k-mers if there are any, and otherwise says so
    return named or usual.compressor


def plan_for(job: Job, kind: Kind, options: Options) -> Plan:
    """The table's plan, with whatever the options name in its place."""
    usual = _usual_plan(job, kind, options)
    compressor = _compressor(usual, options)
    own_metric = "cosine" if compressor in _FOR_COSINE else "ncd"
    usual_metric = usual.metric if compressor == usual.compressor else own_metric
    metric = given(options, "metric") or usual_metric
    linkage = usual.linkage
    if job is Job.TREE:  # neighbour joining needs distances that add up, and alone takes a root
        linkage = "nj" if metric == "mutation" or given(options, "outgroup") else "average"
    return Plan(compressor, metric, given(options, "linkage") or linkage)


def settings_for(plan: Plan, options: Options) -> Settings:
    settings = checked_settings(options)
    check_compressor_takes(plan.compressor, options)
    return replace(settings, compressor=plan.compressor, metric=plan.metric)


def settings_for_text(job: Job, options: Options) -> Settings:
    """These need no data, so a job that asks for them first has its options checked at once."""
    settings = settings_for(plan_for(job, Kind.TEXT, options), options)
    if job not in (Job.CLASSIFY, Job.SEARCH):
        refuse_tables(options)
    return settings


def adopt(plan: Plan, options: Options) -> Settings:
    """The settings of a plan that a run will follow, and that `-v` therefore shows."""
    settings = settings_for(plan, options)
    note(f"compressor {plan.compressor}")
    compressor = None if settings.on_table else plan.compressor
    chose(compressor=compressor, metric=plan.metric, linkage=plan.linkage)
    return settings


def job_of_pairs(options: Options, whole_files: bool, x_bytes: int, y_bytes: int) -> Job:
    """For the longest pair."""
    separator = combiner_of(given(options, "combiner"), whole_files).separator
    fits = x_bytes + len(separator) + y_bytes <= DEFLATE_WINDOW
    return Job.SHORT_PAIRS if fits else Job.LONG_PAIRS


def job_against(references: Records) -> Job:
    is_join = references.kind is Kind.TEXT and references.are_short
    return Job.JOIN if is_join else Job.SEARCH


def with_measure_of(index: "Collection", options: Options) -> Options:
    """The options beside an index, whose compressor is the default.

    Only an index that has its items can serve another.
    """
    named, saved = given(options, "compressor"), index.compressor
    if not index.sketches:
        return {**options, "compressor": named or saved}
    if named not in (None, saved) and (named, saved) != ("phrase", "kmers"):
        source = index.records.source
        raise UsageError(f"{source}: this index has only phrases, those of {saved}; leave out -c")
    return {**options, "compressor": saved}


def record_classifier(settings: Settings) -> None:
    """For `-v`. Most methods have no choice of compressor or metric."""
    chose(method=settings.method)
    if "compressor" in METHODS[settings.method].options:
        compressor = None if settings.on_table else settings.compressor
        chose(compressor=compressor, metric=settings.metric)
