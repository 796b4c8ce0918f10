"""The settings that determine a result. `jobs/plan.py` builds them from the options."""

from dataclasses import dataclass

SIZE_METRICS = ("ncd", "cdm", "clm", "cosine", "containment")  # formulas over compressed sizes
METRICS = (*SIZE_METRICS, "mutation")  # mutation is containment over two sequences' sites
TABLE_METRICS = ("hamming", "heom")  # distances between rows of attributes
VOTES = ("weighted", "majority")
PARTS = ("neighbours", "bayes", "svm", "views")  # of the default classifier
TABLE_SEARCHES = ("linear", "cover-tree")


@dataclass(frozen=True)
class Settings:
    """`None` leaves the choice to the method, which may look at the data."""

    method: str = "knn"
    compressor: str = "phrase"
    metric: str = "ncd"
    combiner: str | None = None
    k: int | None = None
    vote: str | None = None
    shortlist: int | None = None
    search: str | None = None
    categorical: tuple[str, ...] | None = None
    order: int | None = None
    dictionaries: int | None = None
    dict_size: int | None = None
    level: int | None = None
    trees: int | None = None
    depth: int | None = None
    min_leaf: int | None = None
    seed: int = 0
    exact_labels: bool = False  # labels, and a table's categories, are never merged
    balanced: bool = False  # every class has equal weight, whatever its size
    cut: bool = True  # few or large references are cut into passages
    parts: tuple[str, ...] = PARTS  # only `ablate` leaves any out

    @property
    def on_table(self) -> bool:
        return self.metric in TABLE_METRICS

    @property
    def searches_phrases(self) -> bool:
        return self.compressor == "phrase"
