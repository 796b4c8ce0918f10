"""Records what many commands print: python scripts/record_outputs.py NCD FOLDER

To check that a change alters no result, record before and after it, and `diff -r` the folders.
The records are not kept in the project, since sizes vary with the versions of the compressors.
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sample_data as data

METHODS = ("knn", "mix", "ppm", "dict", "tree", "forest", "bow")
CODECS = ("phrase", "gzip", "gzip:1", "deflate", "zstd", "lz4", "bz2", "lzma", "ppmd")
STAGES = ("lz77", "huffman", "arithmetic", "rle", "bwt-mtf", "lz77+huffman", "bwt+mtf+rle+huffman")
METRICS = ("cdm", "clm", "cosine", "containment")
WITH_QUERIES = (
    "short.tsv test.tsv",
    "long.tsv test.tsv",
    "dna.fasta reads.fasta",
    "binary binary/east",
    "lists < test.tsv",
    "books < test.tsv",
    "genomes.fasta reads.fasta",
)
COLLECTIONS = ("few.txt", "dna.fasta", "binary", "repetitive")
TEXT, TABLE = "--train short.tsv", "--train table.csv --metric"
FULL = "--top 3 --explain -f json"
NO_SECONDS = "| cut -f 1-6,8"

COMMANDS = [
    *(f"classify -m {m} {FULL} --train {given}" for m in METHODS for given in WITH_QUERIES),
    *(f"train -m {m} {TEXT} -o - | ncd classify --model - test.tsv {FULL}" for m in METHODS),
    *(f"classify {TEXT} few.txt -c {c} {FULL}" for c in CODECS + STAGES),
    *(f"classify {TEXT} few.txt --metric {m} {FULL}" for m in METRICS),
    *(
        f"classify {TEXT} test.tsv {options}"
        for options in (
            "--vote majority -k 7 --explain",
            "-c gzip --shortlist 20 --vote majority --explain",
            "--unknown-below 0.9 --only north,east --top 2 --header",
            "--columns record,text,distance,id --seed 3",
            "-m ppm --order 2",
            "-m dict --dict-size 500 --level 3 --dictionaries 2",
            "-m forest --trees 7 --depth 3 --min-leaf 2 --rules",
            "-m tree --rules",
            "-v -j 1",
        )
    ),
    f"classify --train lists few.txt -i lines -c gzip {FULL}",
    "classify --train books --no-cut --explain < few.txt",
    f"classify --model languages few.txt {FULL}",
    *(
        f"classify {TABLE} {options} queries.csv {FULL}"
        for options in (
            "heom",
            "hamming --ignore weight",
            "heom --search cover-tree --vote weighted",
        )
    ),
    *(
        f"evaluate {options}"
        for options in (
            TEXT,
            f"{TEXT} --test test.tsv -f json",
            f"{TEXT} --folds 3 --per-class --confusion --errors -f table",
            f"{TEXT} --confusion --plot PLOT",
            f"{TEXT} --shots 2,5 --trials 3 -k 3,5 --header --plot PLOT",
            f"{TEXT} -k 1,9 -f table --plot PLOT",
            f"{TEXT} --test test.tsv -c gzip -k 2 --oracle-ties",
            f"{TABLE} heom --protocol",
            "--train binary --folds 3 --errors",
            "--train lists",
        )
    ),
    f"ablate {TEXT} --sample 60 --plot PLOT {NO_SECONDS}",
    f"ablate {TEXT} --test test.tsv --vary method --vary shots=3 --trials 2 {NO_SECONDS}",
    f"ablate {TEXT} -c gzip --vary k=1,5 --vary metric=ncd,cdm --vary level {NO_SECONDS}",
    f"ablate {TEXT} --sample 30 --vary compressor=lz4,phrase --vary combiner --per-item",
    f"ablate {TABLE} heom {NO_SECONDS}",
    "ablate --axioms long.tsv --largest 70000 --plot PLOT",
    *(f"distance binary/east/2.bin binary -c {c} -f json" for c in ("auto", *CODECS, "lz77")),
    *(f"distance few.txt test.tsv long.tsv --metric {m} --raw" for m in METRICS),
    *(f"distance --pairs test.tsv {options}" for options in ("", "-c phrase", "-c ppmd -f json")),
    "distance --strings 'the cat' 'the hat' --columns distance,cx,cy,cxy,compressor --header",
    "distance long.tsv short.tsv -c gzip --combiner shuffle",
    "distance repetitive/*",
    "distance -i fasta dna.fasta",
    *(
        f"matrix {x} {options}"
        for x in COLLECTIONS
        for options in ("", "-c phrase", "--raw -c lz4")
    ),
    *(f"matrix few.txt -f {f}" for f in ("json", "pairs --header", "phylip", "npy")),
    "matrix short.tsv -c gzip --plot PLOT",
    "matrix few.txt --against test.tsv -f pairs --plot PLOT",
    *(f"nearest {x} -k 3 {options}" for x in COLLECTIONS for options in ("", "-c zstd")),
    "nearest short.tsv --within 0.85 -f json",
    "nearest few.txt --against short.tsv -c gzip --shortlist 9 --columns text,neighbour_text",
    "nearest table.csv --metric heom -k 2 --label label",
    *(
        f"cluster {x} {options}"
        for x in (*COLLECTIONS, "short.tsv")
        for options in ("", "-k 3 --summary", "-m nj -f newick", "-f tree --plot PLOT")
    ),
    *(
        f"cluster short.tsv {options}"
        for options in (
            "--threshold 0.8",
            "-m graph --threshold 0.7",
            "-m complete -k 4 -f table --columns cluster,text",
            "--metric ncd -k 3",
            "-c gzip --shortlist 20 -k 3",
        )
    ),
    "cluster log.txt --summary -f json",
    "matrix short.tsv | ncd cluster --from-matrix - -k 3 --summary",
    "compressors --header",
    "compressors -f json",
    # Refusals
    "classify few.txt",
    "classify --train few.txt",
    "classify --model few.txt",
    "classify --model languages -k 3",
    "classify --train - ",
    *(
        f"classify {TEXT} few.txt {options}"
        for options in (
            *("-c nope", "-c gzip:0", "--shortlist 5", "--combiner space", "-m ppm -k 3"),
            *("--rules", "-m ppm --columns distance", "--only x", "--ignore 1", "-0 -i csv"),
            "--search cover-tree",
        )
    ),
    *(f"train {TEXT} {options}" for options in ("", "--rules", "-o short.tsv")),
    *(
        f"evaluate {TEXT} {options}"
        for options in (
            "--trials 2",
            "--test test.tsv --folds 3",
            "--oracle-ties",
            "--protocol -k 3",
        )
    ),
    f"evaluate {TEXT} --errors --confusion",
    *(f"ablate {x}" for x in ("", "--axioms", f"{TEXT} --largest 5", f"{TEXT} --vary x")),
    f"ablate --axioms few.txt {TEXT}",
    *(f"distance {x}" for x in ("few.txt", "- -", "binary few.txt", "few.txt gone few.txt")),
    "matrix few.txt --metric heom",
    "matrix few.txt --against few.txt -f phylip",
    "nearest - --against -",
    *(
        f"cluster few.txt {options}"
        for options in (
            "-k 2 --threshold 1",
            "-m graph -f tree",
            "-f newick -k 2",
            "--from-matrix x",
        )
    ),
]


def write_inputs(folder: Path) -> None:
    short = data.texts(300, 14, 150, seed=1)
    data.write_tsv(folder / "short.tsv", short)
    data.write_tsv(folder / "long.tsv", data.texts(400, 400, 150, seed=1))
    data.write_tsv(folder / "test.tsv", data.texts(40, 14, 150, seed=2))
    data.write(folder / "few.txt", "".join(f"{text}\n" for _, text in data.texts(12, 14, 150, 3)))
    data.write_fasta(folder / "dna.fasta", data.variants(15, 600, b"ACGT", seed=1))
    data.write_fasta(folder / "genomes.fasta", data.variants(3, 30_000, b"ACGT", seed=1))
    data.write_fasta(folder / "reads.fasta", data.variants(6, 600, b"ACGT", seed=2))
    data.write_files(folder / "binary", data.variants(12, 3000, bytes(range(256)), seed=1))
    data.write(folder / "table.csv", data.table(300, seed=1))
    data.write(folder / "queries.csv", data.table(20, seed=2))
    lines = (f"{data.texts(9, 9, 50, 4)[at % 9][1]} {at}\n" for at in range(3500))
    data.write(folder / "log.txt", "".join(lines))
    for at, label in enumerate(data.CLASSES):
        own = [text for its, text in short if its == label]
        data.write(folder / "lists" / label, "\n".join(own))
        data.write(folder / "books" / label, "\n\n".join(own * 3))
        data.write(folder / "repetitive" / label, "on;" * 900 + "x" * at + "on;" * 900)


def record(ncd: Path, inputs: str, number: int, folder: Path) -> None:
    command, plot = COMMANDS[number], Path(inputs, f"{number}.svg")
    script = f'PATH="{ncd.parent}:$PATH"; ncd {command.replace("PLOT", plot.name)}'
    done = subprocess.run(["bash", "-c", script], cwd=inputs, input=b"", capture_output=True)
    drawn = hashlib.sha256(plot.read_bytes()).hexdigest() if plot.exists() else ""
    head = f"{command}\nstatus {done.returncode} {drawn}\n".encode()
    data.write(folder / re.sub(r"\W+", "-", command)[:120], head + done.stderr + done.stdout)


def main(ncd: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as inputs, ThreadPoolExecutor(2) as pool:
        write_inputs(Path(inputs))
        jobs = [pool.submit(record, ncd, inputs, at, folder) for at in range(len(COMMANDS))]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
