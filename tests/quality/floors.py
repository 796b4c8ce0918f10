"""The worst figures that `make quality` accepts.

Each lies just beyond what `ncd` gives, by a few test rows, since processors and libraries round
differently. When a change improves a figure, move its floor with it.
"""

from typing import NamedTuple

import figures
import genomes


class Floor(NamedTuple):
    value: float
    more_is_better: bool

    def is_met_by(self, figure):
        return figure >= self.value if self.more_is_better else figure <= self.value


def at_least(value):
    return Floor(value, more_is_better=True)


def at_most(value):
    return Floor(value, more_is_better=False)


# The job, the set that it is given, and a floor for each of its figures.
FLOORS = [
    # ECE is the expected calibration error.
    (figures.classify, "r8", {"accuracy": at_least(0.971), "ECE": at_most(0.012)}),
    (figures.classify, "ohsumed", {"accuracy": at_least(0.704), "ECE": at_most(0.028)}),
    (figures.classify, "20news", {"accuracy": at_least(0.873), "ECE": at_most(0.030)}),
    (figures.classify, "agnews", {"accuracy": at_least(0.917), "ECE": at_most(0.015)}),
    (figures.classify, "banking77", {"accuracy": at_least(0.916), "ECE": at_most(0.016)}),
    (figures.classify, "trec", {"accuracy": at_least(0.894), "ECE": at_most(0.036)}),
    (figures.classify, "mr", {"accuracy": at_least(0.782), "ECE": at_most(0.029)}),
    (figures.classify, "tweet_sentiment", {"accuracy": at_least(0.605), "ECE": at_most(0.040)}),
    (figures.classify, "thucnews", {"accuracy": at_least(0.891), "ECE": at_most(0.018)}),
    (figures.classify, "masakhanews_run", {"accuracy": at_least(0.878), "ECE": at_most(0.044)}),
    (figures.classify, "domains", {"accuracy": at_least(0.875)}),
    (figures.authors, "novels", {"accuracy": at_least(0.850)}),
    (figures.mix, "ohsumed", {"accuracy": at_least(0.732), "ECE": at_most(0.030)}),
    (figures.mix, "banking77", {"accuracy": at_least(0.917), "ECE": at_most(0.016)}),
    (figures.mix, "trec", {"accuracy": at_least(0.898), "ECE": at_most(0.037)}),
    (figures.mix, "mr", {"accuracy": at_least(0.788), "ECE": at_most(0.019)}),
    (figures.several_labels, "cooking", {"micro-F1": at_least(0.577)}),
    (figures.mixed_columns, "games", {"accuracy": at_least(0.815)}),
    (figures.mixed_columns, "midwest", {"accuracy": at_least(0.967)}),
    (figures.mixed_columns, "adult", {"accuracy": at_least(0.868)}),
    (figures.cluster, "agnews", {"NMI": at_least(0.550)}),
    (figures.cluster, "banking77", {"NMI": at_least(0.700)}),
    (figures.cluster, "r8", {"NMI": at_least(0.628)}),
    (figures.join, "abt-buy", {"share matched": at_least(0.900)}),
    (figures.join, "dblp-acm", {"share matched": at_least(0.987)}),
    (figures.join, "titles", {"share matched": at_least(0.633)}),
    (figures.uniq, "cora", {"recall": at_least(0.351), "wrong drops": at_most(5)}),
    (figures.uniq_within, "cora", {"recall": at_least(0.592), "wrong drops": at_most(14)}),
    (figures.uniq_of_distinct, "abt-buy", {"wrong drops": at_most(2)}),
    (figures.uniq_of_distinct, "dblp-acm", {"wrong drops": at_most(5)}),
    (figures.uniq_of_distinct, "award", {"wrong drops": at_most(6)}),
    (figures.uniq_of_distinct, "drug", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "election", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "enzyme", {"wrong drops": at_most(12)}),
    (figures.uniq_of_distinct, "hospital", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "monarch", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "museum", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "song", {"wrong drops": at_most(1)}),
    (figures.uniq_of_distinct, "stadium", {"wrong drops": at_most(4)}),
    (figures.uniq_of_distinct, "wrestler", {"wrong drops": at_most(2)}),
    (figures.document_files, "txt", {"accuracy": at_least(0.58)}),
    (figures.document_files, "pdf", {"accuracy": at_least(0.58)}),
    (figures.document_files, "docx", {"accuracy": at_least(0.58)}),
    (figures.logs, "raw", {"grouping accuracy": at_least(0.971)}),
    (figures.logs, "message", {"grouping accuracy": at_least(0.974)}),
]
if genomes.real():  # they come from a Debian package, and not from the folder of data
    FLOORS.append((figures.mutation, "ragout-examples", {"worst error": at_most(0.10)}))
