"""The Python API: the jobs that the commands call, and the writers of their results."""

from collections.abc import Sequence

from ncdcli.classifiers.predictor import Neighbour, Prediction
from ncdcli.core.errors import DataError, NcdError, NcdWarning, UsageError
from ncdcli.core.records import Records
from ncdcli.distances.pairs import Comparison
from ncdcli.distances.passages import Passage
from ncdcli.evaluation.scores import Evaluation
from ncdcli.jobs.ablate import AblationTable, AxiomTable, ablate, axioms
from ncdcli.jobs.classify import Classifier, load, train
from ncdcli.jobs.cluster import Clusters, build_tree, cluster, find_clusters
from ncdcli.jobs.compile import compile_kernels
from ncdcli.jobs.compressors import list_compressors
from ncdcli.jobs.distance import compare, compare_pairs, distance, stream_pairs
from ncdcli.jobs.evaluate import cross_validate, evaluate, sweep
from ncdcli.jobs.index import index
from ncdcli.jobs.inputs import read
from ncdcli.jobs.keywords import job
from ncdcli.jobs.matrix import Matrix, labelled_matrix, matrix
from ncdcli.jobs.nearest import nearest, stream_nearest
from ncdcli.jobs.options import Path
from ncdcli.jobs.passages import passages
from ncdcli.jobs.source import Source
from ncdcli.jobs.uniq import Duplicate, stream_uniq, uniq
from ncdcli.search.edges import Edges
from ncdcli.writers import charts, distance_plots
from ncdcli.writers.results import Writable, write_result
from ncdcli.writers.trees import newick

__all__ = [
    "AblationTable",
    "AxiomTable",
    "Classifier",
    "Clusters",
    "Comparison",
    "DataError",
    "Duplicate",
    "Edges",
    "Evaluation",
    "Matrix",
    "NcdError",
    "NcdWarning",
    "Neighbour",
    "Passage",
    "Prediction",
    "Records",
    "Source",
    "UsageError",
    "ablate",
    "axioms",
    "build_tree",
    "cluster",
    "compare",
    "compare_pairs",
    "compile_kernels",
    "cross_validate",
    "distance",
    "evaluate",
    "find_clusters",
    "index",
    "labelled_matrix",
    "list_compressors",
    "load",
    "matrix",
    "nearest",
    "newick",
    "passages",
    "plot",
    "read",
    "stream_nearest",
    "stream_pairs",
    "stream_uniq",
    "sweep",
    "train",
    "uniq",
    "write",
]

Drawable = Matrix | Clusters | Edges | Evaluation | list[Evaluation] | AblationTable | AxiomTable


@job
def write(result: Writable, path: Path, *, columns: Sequence[str] = ()) -> None:
    """Write a result as `--columns`, `--header` and `-o` do, in the format that `path` names."""
    write_result(result, str(path), columns)


@job
def plot(result: Drawable, path: Path, *, coverage: bool = False) -> None:
    """Draw a result as `--plot` does, into an SVG, PNG or PDF file."""
    path = str(path)
    match result:
        case Matrix():
            distance_plots.heat_map(path, result)
        case Clusters():
            distance_plots.dendrogram(path, result)
        case Edges():
            distance_plots.nearest_distances(path, [result.nearest_distances])
        case Evaluation() if coverage:
            charts.coverage(path, result)
        case Evaluation():
            charts.evaluations(path, [result])
        case AblationTable():
            charts.ablation(path, result)
        case AxiomTable():
            charts.self_distances(path, result)
        case [_, *_] if all(isinstance(part, Evaluation) for part in result):
            charts.evaluations(path, result)
        case _:
            raise UsageError(f"a {type(result).__name__} has no plot; see docs/api.md")
