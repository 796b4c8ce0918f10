"""Writes the model fixtures of one format: python scripts/write_fixtures.py NCD FOLDER

NCD is the `ncd` of the commit that the format is named for, and FOLDER is new. Each kind of data
gets a subfolder with its queries, and with a model of each method and that model's answers.
Fixtures stand for the models that users have stored, so they are never written again.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import sample_data as data

METHODS = {name: f"-m {name}" for name in ("knn", "mix", "ppm", "dict", "tree", "bow")}
METHODS["forest"] = "-m forest --trees 5"
ANSWERS = ["-f", "json", "--top", "3", "--explain"]

# For each kind: its training data, its queries, and the options of each model.
KINDS = {
    "short-text": (
        "short.tsv",
        "queries.txt",
        METHODS
        | {
            "knn-majority": "--vote majority -k 5 --metric cosine",
            "dict-trained": "-m dict --dict-size 300 --dictionaries 1",
        },
    ),
    "long-text": ("long.tsv", "queries.txt", METHODS),
    "sequences": ("dna.fasta", "queries.fasta", METHODS | {"knn-ppmd": "-c ppmd"}),
    "binary": ("binary", "queries", METHODS | {"knn-zstd": "-c zstd --combiner shuffle:64"}),
    "short-binary": ("short-binary", "queries", {"knn": "-m knn"}),
    "sampled-binary": ("sampled-binary", "queries", {"knn": "-m knn"}),
    "table": (
        "table.csv",
        "queries.csv",
        {
            "knn-heom": "--metric heom --vote weighted -k 5",
            "knn-hamming": "--metric hamming --ignore weight",
            "knn-cover-tree": "--metric heom --search cover-tree",
        },
    ),
    "named-compressor": (
        "short.tsv",
        "queries.txt",
        {
            "knn-gzip": "-c gzip -k 3",
            "knn-shortlist": "-c gzip --shortlist 8 --vote majority",
            "knn-stages": "-c lz77+huffman --metric clm",
        },
    ),
}


def write_inputs(training: Path, folder: Path) -> None:
    every_byte = bytes(range(256))
    data.write_tsv(training / "short.tsv", data.texts(45, 10, 30, seed=1))
    data.write_tsv(training / "long.tsv", data.texts(120, 1100, 10, seed=1))
    data.write_fasta(training / "dna.fasta", data.variants(9, 200, b"ACGT", seed=1))
    data.write(training / "table.csv", data.table(200, seed=1))
    for kind, rows, length in (("binary", 9, 300), ("short-binary", 9, 60)):
        data.write_files(training / kind, data.variants(rows, length, every_byte, seed=1))
        data.write_files(folder / kind / "queries", data.variants(3, length, every_byte, seed=2))
    data.write_files(training / "sampled-binary", data.variants(3, 70_000, every_byte, seed=1))
    fragments = [(label, x[:900]) for label, x in data.variants(3, 70_000, every_byte, seed=2)]
    data.write_files(folder / "sampled-binary/queries", fragments)
    for kind, length, words in (
        ("short-text", 8, 30),
        ("named-compressor", 8, 30),
        ("long-text", 30, 10),
    ):
        queries = [text for _, text in data.texts(5, length, words, seed=2)]
        data.write(folder / kind / "queries.txt", "\n".join([*queries, "Zzz жжж " + "q" * 30, ""]))
    data.write_fasta(folder / "sequences/queries.fasta", data.variants(3, 200, b"ACGT", seed=2))
    data.write(folder / "table/queries.csv", data.table(8, seed=2) + "r8,RED,Round,3,north\n")


def main(ncd: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as training:
        write_inputs(Path(training), folder)
        for kind, (train, queries, models) in KINDS.items():
            for name, options in models.items():
                command = [ncd, "train", "--train", train, *options.split(), "-o", "model"]
                subprocess.run(command, cwd=training, check=True)
                model = Path(training, "model")
                command = [ncd, "classify", "--model", str(model), queries, *ANSWERS]
                answers = subprocess.check_output(command, cwd=folder / kind)
                data.write(folder / kind / f"{name}.jsonl", answers)
                packed = gzip.compress(model.read_bytes(), mtime=0)
                data.write(folder / kind / f"{name}.ncd.gz", packed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
