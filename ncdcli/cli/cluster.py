"""`ncd cluster`"""

import click

from ncdcli.analysis import LINKAGES
from ncdcli.cli import options
from ncdcli.cli.job import Job, runs_job
from ncdcli.errors import UsageError
from ncdcli.progress import note


def _check(job: Job, as_tree: bool) -> None:
    if as_tree:
        job.refuse(f"to -f {job.format}", "summary", "columns", "header")
    if job.format == "newick" and not job.plot:
        job.refuse("to -f newick, which prints the whole tree", "clusters", "threshold")
    if job.summary:
        job.refuse("to --summary", "columns")
    if job.from_matrix:
        if job.inputs or {"text", "record"}.intersection(job.columns or ()):
            raise UsageError("--from-matrix takes the place of the inputs, and has no texts")
        job.refuse(
            "to --from-matrix", "compressor", "metric", "combiner", "shortlist", *options.LAYOUT
        )


@click.command("cluster", cls=options.Command)
@options.inputs
@click.option("--from-matrix", type=options.PATH, metavar="FILE", help="Cluster a saved matrix.")
@options.choice(
    "-m", "--method", "--linkage", "linkage", values=LINKAGES, default="auto", help="Method"
)
@options.count("-k", "clusters", help="The number of clusters.  [default: chosen from the data]")
@click.option(
    "--threshold", type=click.FloatRange(min=0), metavar="D", help="Join up to this distance."
)
@click.option("--summary", is_flag=True, help="Print each cluster's size, centre and phrases.")
@options.measure
@options.shortlist
@options.seed
@options.reading
@options.writing("table", "newick", "tree")
@options.columns("cluster", "id", "text", "record")
@options.plot("a dendrogram")
@options.scheduler
@options.checkpoint
@runs_job
def command(job: Job) -> None:
    """Group a collection, or build its tree.

    Prints cluster and id in the order of the input. Clusters are numbered from 1, largest first.

    \b
    Examples:
      ncd cluster app.log --summary -f table
      ncd cluster samples/ --threshold 0.5
      ncd cluster genomes/ -f newick --plot genomes.svg
    """
    as_tree = job.format in ("newick", "tree")
    _check(job, as_tree)
    # `auto` would choose the graph's metric too.
    settings, workers = job.settings(), job.workers()
    if job.given("metric") and not settings.on_table:
        settings = job.settings(compressor=settings.search_compressor)

    from ncdcli.analysis import clustering, spaces
    from ncdcli.output.clusters import ClusterReport
    from ncdcli.records import matrices
    from ncdcli.records.batch import Records

    linkage = "graph" if job.shortlist and job.linkage == "auto" and not as_tree else job.linkage
    if linkage == "auto" and job.format == "newick" and not job.plot:
        linkage = "average"  # no clusters are shown, so none need be found
    plan = clustering.Plan(linkage, job.clusters, job.threshold, as_tree or bool(job.plot))
    with job.destination() as stream:
        if job.from_matrix:
            ids, values = matrices.read(job.from_matrix, job.encoding)
            records = Records(ids)
            space: spaces.Space = spaces.Saved(values)
        else:
            records, _ = job.collections()
            space = spaces.Items(records, settings, workers)
            note(f"compressor {settings.search_compressor}")
        result = clustering.cluster(space, plan, settings.seed)
        note(f"linkage {result.linkage}, {result.clusters.max()} clusters")
        report = ClusterReport(result, records)
        if job.plot:
            report.plot(job.plot)
        if as_tree:
            report.write_tree(stream, job.format)
        elif job.summary:
            report.write_summary(stream, job.format, job.header, workers)
        else:
            report.write_rows(stream, job.columns or ["cluster", "id"], job.format, job.header)
