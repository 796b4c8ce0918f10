"""The format that an output's name promises. A name whose promise cannot be kept is refused."""

from collections.abc import Collection
from importlib.util import find_spec

from ncdcli.core.destination import suffixes_of
from ncdcli.core.errors import MissingLibrary, UsageError

# Every result that has rows can be written in these. `json` is not among them: that is `-f json`,
# which keeps a record in one field and adds fields of its own.
TABLE_FORMATS = ("tsv", "csv", "array", "jsonl", "xlsx", "parquet")
KEPT_FORMATS = (*TABLE_FORMATS, "mbox")  # for the records that `uniq` keeps
_FORMATS = {
    ".tsv": "tsv",
    ".tab": "tsv",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".json": "array",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".npy": "npy",
    ".phy": "phylip",
    ".nwk": "newick",
    ".newick": "newick",
    ".mbox": "mbox",
}
_LIBRARIES = {"xlsx": "xlsxwriter", "parquet": "pyarrow"}  # each is in the extra of its format
_UNWRITTEN_FORMATS = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".numbers"),
    *(".arrow", ".feather", ".orc", ".avro", ".sqlite", ".npz"),
    *(".pdf", ".doc", ".docx", ".odt", ".eml", ".ipynb"),
)
_UNWRITTEN_PACKINGS = (
    *(".zip", ".7z", ".rar", ".tar", ".tgz", ".z", ".br", ".lz", ".lzma", ".lzo", ".sz"),
    *(".snappy", ".gzip", ".bgz", ".bz", ".bzip2", ".zstd"),
    *(".gz", ".bz2", ".xz", ".zst", ".lz4"),  # within another compression
)


def promised_format(path: str | None) -> str | None:
    """Return the format that a name's suffix stands for, or None if it stands for none."""
    suffix, _ = suffixes_of(path)
    if suffix in _UNWRITTEN_FORMATS:
        raise UsageError(f"{path}: cannot write {suffix}; name a .csv, .xlsx or .parquet file")
    if suffix in _UNWRITTEN_PACKINGS:
        raise UsageError(f"{path}: cannot write {suffix}; use one of .gz, .bz2, .xz, .zst or .lz4")
    return _FORMATS.get(suffix)


def format_for(
    path: str | None, stated: str | None = None, offered: Collection[str] = TABLE_FORMATS
) -> str:
    """Return the format that was `stated`, or else the promised one, or else TSV."""
    promised = promised_format(path)
    suffix, _ = suffixes_of(path)
    if stated and promised in _LIBRARIES:
        raise UsageError(f"{path}: a {suffix} file cannot hold -f {stated}; leave out -f")
    if stated or not promised:
        return stated or "tsv"
    if promised not in offered:
        raise UsageError(f"{path}: this output cannot be a {suffix} file; give it another name")
    if promised in _LIBRARIES and find_spec(_LIBRARIES[promised]) is None:
        raise MissingLibrary(f"{path}: writing it", _LIBRARIES[promised], extra=promised)
    return promised
