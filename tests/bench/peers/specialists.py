"""Tools that each do one job: near-duplicates, joins, logs, copied code and binaries."""

import re
import unicodedata
from itertools import combinations, islice
from pathlib import Path

from common import on_all_cores, shared


def _signatures(texts):
    """Bytes and slices are the quickest way to shingle in Python."""
    from rensa import RMinHash

    def shingles(text):
        if shared["shingle"] == "words":
            words = text.lower().split()
            return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or words
        text = text.lower()
        return [text[at : at + 5] for at in range(max(len(text) - 4, 1))]

    return RMinHash.from_token_sets(list(map(shingles, texts)), 128, 42)


def rensa_uniq(path, shingle, threshold):
    """The numbers of the lines to keep, by rensa's MinHash and LSH, with each candidate checked."""
    from rensa import RMinHashLSH

    shared["shingle"], threshold = shingle, float(threshold)
    index, kept = RMinHashLSH(threshold, 128, 32), {}
    with open(path, encoding="utf-8", newline="\n") as lines:
        start = 0
        while texts := list(islice(lines, 500)):
            for row, signature in enumerate(_signatures(texts), start):
                if not any(
                    signature.jaccard(kept[near]) >= threshold for near in index.query(signature)
                ):
                    kept[row] = signature
                    index.insert(row, signature)
            start += len(texts)
    return list(kept)


def rapidfuzz_join(queries, names, scorer):
    from rapidfuzz import fuzz, process, utils

    queries, names = (
        [
            utils.default_process(
                unicodedata.normalize("NFKD", line).encode("ascii", "ignore").decode()
            )
            for line in Path(path).read_text().splitlines()
        ]
        for path in (queries, names)
    )
    if scorer == "sorted":  # token_sort_ratio, with the sorting done once
        queries, names = ([" ".join(sorted(x.split())) for x in some] for some in (queries, names))
    blocks = (queries[at : at + 1000] for at in range(0, len(queries), 1000))
    scores = (
        process.cdist(block, names, scorer=fuzz.ratio, dtype="uint8", workers=-1)
        for block in blocks
    )
    return [row + 1 for block in scores for row in block.argmax(axis=1).tolist()]


def drain(path, masking):
    """Each line's cluster. The masks are those of Drain3's own sample configuration, in brief."""
    from drain3 import TemplateMiner
    from drain3.masking import MaskingInstruction
    from drain3.template_miner_config import TemplateMinerConfig

    config = TemplateMinerConfig()
    values = [
        r"[0-9a-f]{2,}(:[0-9a-f]{2,}){3,}",
        r"\d{1,3}(\.\d{1,3}){3}",
        r"0x[0-9a-fA-F]+",
        r"[-+]?\d+",
    ]
    patterns = [rf"(?<![A-Za-z0-9]){value}(?![A-Za-z0-9])" for value in values]
    with open(path, encoding="utf-8", newline="\n") as lines:
        if masking == "none":  # the bare algorithm, which is the fastest way to run it
            add = TemplateMiner(config=config).drain.add_log_message
            return [add(line)[0].cluster_id for line in lines]
        config.masking_instructions = [MaskingInstruction(pattern, "*") for pattern in patterns]
        config.drain_extra_delimiters = ["_"]
        miner = TemplateMiner(config=config)
        return [miner.add_log_message(line)["cluster_id"] for line in lines]


def copydetect_pairs(submissions, starter):
    """Each pair of folders, with 1 less the greatest share that two of their files have."""
    from copydetect import CopyDetector

    detector = CopyDetector(
        [submissions], boilerplate_dirs=[starter], extensions=["py"], silent=True
    )
    detector.run()
    folders = [Path(file).parent.name for file in detector.test_files]
    shares = detector.similarity_matrix.min(axis=2)
    pairs = combinations(range(len(folders)), 2)
    return (
        f"{folders[a]}\t{folders[b]}\t{1 - shares[a, b]}"
        for a, b in pairs
        if folders[a] != folders[b]
    )


def _tlsh_of(path):
    import tlsh

    return tlsh.hash(path.read_bytes())


def tlsh_nearest(queries, references):
    import tlsh

    queries, references = (sorted(Path(folder).iterdir()) for folder in (queries, references))
    paths = sorted({*queries, *references})
    digests = dict(zip(paths, on_all_cores(_tlsh_of, paths), strict=True))
    return (
        f"{x}\t{min(set(references) - {x}, key=lambda y: tlsh.diff(digests[x], digests[y]))}"
        for x in queries
    )


def ssdeep_nearest(queries, references):
    import subprocess

    known = subprocess.check_output(["ssdeep", "-r", references])
    matches = subprocess.check_output(
        ["ssdeep", "-r", "-m", "/dev/stdin", queries], input=known, text=False
    )
    found = re.findall(r"(?m)^(.*) matches .*?:(.*) \((\d+)\)$", matches.decode())
    return map("\t".join, {x: y for x, y, _ in sorted(found, key=lambda row: int(row[2]))}.items())
