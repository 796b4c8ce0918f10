"""The views of a clustering: assignments, a summary, a tree and a dendrogram."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from ncdcli.analysis.clustering import Clustering
from ncdcli.engine.workers import Workers
from ncdcli.items import Strand, content
from ncdcli.output import plots, trees
from ncdcli.output.records import record_column
from ncdcli.output.rows import encoded, write_table
from ncdcli.records.batch import Records


@dataclass
class ClusterReport:
    result: Clustering
    records: Records  # without items, if the clusters came from a saved matrix

    def _excerpt(self, row: int, most: int) -> str:
        """The start of a text; a file or a sequence is better known by its id."""
        items = self.records.items
        if not items or self.records.whole_files or isinstance(items[row], Strand):
            return ""
        return content(items[row], 4 * most).decode(errors="ignore")[:most]

    def _captions(self, most: int) -> list[str]:
        return [
            f"{name} {self._excerpt(row, most)}".rstrip() if name.isdecimal() else name
            for row, name in enumerate(self.records.ids)
        ]

    def write_rows(self, stream: BinaryIO, names: Sequence[str], format: str, header: bool) -> None:
        columns = [
            self.result.clusters.tolist()
            if name == "cluster"
            else record_column(name, self.records, format == "json")
            for name in names
        ]
        rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        write_table(stream, names, rows, format, header)

    def write_summary(self, stream: BinaryIO, format: str, header: bool, workers: Workers) -> None:
        clusters = self.result.members()
        rows: list[dict[str, Any]] = [
            {"cluster": number, "size": len(members), "centre": self.records.ids[members[0]]}
            for number, members in enumerate(clusters, 1)
        ]
        if self.records.items:
            from ncdcli.analysis.summary import telling_phrases

            phrases = telling_phrases(self.records.items, clusters, workers.map)
            for row, members, telling in zip(rows, clusters, phrases, strict=True):
                row.update(phrases=telling, text=self._excerpt(members[0], 100))
        names = ["cluster", "size", "centre", "phrases", "text"]
        shown = [n for n in names if format != "table" or any(row.get(n) for row in rows)]
        write_table(stream, shown, rows, format, header)

    def write_tree(self, stream: BinaryIO, format: str) -> None:
        tree = self.result.tree
        assert tree is not None
        if format == "newick":
            stream.write(encoded(trees.newick(tree, self.records.ids) + "\n"))
            return
        from ncdcli.output import terminal

        captions, clusters = self._captions(50), self.result.clusters
        terminal.tree(stream, ((line, captions[x], clusters[x]) for line, x in trees.drawing(tree)))

    def plot(self, path: str) -> None:
        tree, linkage = self.result.tree, self.result.linkage.replace("graph", "average")
        assert tree is not None
        plots.dendrogram(path, tree, self._captions(32), self.result.clusters, linkage)
