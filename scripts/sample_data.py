"""Small, seeded, labelled data of each kind, for the scripts that record what `ncd` answers."""

import random
from pathlib import Path

CLASSES = ("north", "south", "east")


def _words(rng: random.Random, count: int) -> list[str]:
    return ["".join(rng.choices("aeioulnrstdmk", k=rng.randint(3, 7))) for _ in range(count)]


def texts(rows: int, length: int, vocabulary: int, seed: int) -> list[tuple[str, str]]:
    """Labels and texts. A quarter of the words belong to the class."""
    fixed, rng = random.Random(0), random.Random(seed)
    common = [*_words(fixed, vocabulary), "café", "東京", "!"]
    own = {label: _words(fixed, vocabulary // 5) for label in CLASSES}
    labels = rng.choices(CLASSES, (3, 2, 2), k=rows - 3) + list(CLASSES)

    def text(label: str) -> str:
        sources = rng.choices([own[label], common], (1, 3), k=rng.randint(length // 2, length))
        return " ".join(map(rng.choice, sources)).capitalize()

    return [(label, text(label)) for label in labels]


def variants(rows: int, length: int, alphabet: bytes, seed: int) -> list[tuple[str, bytes]]:
    """Labels and strings, each its class's ancestor with a twentieth of it changed."""
    fixed, rng = random.Random(0), random.Random(seed)
    ancestors = {label: fixed.choices(alphabet, k=length) for label in CLASSES}
    labels = [CLASSES[row % 3] for row in range(rows)]
    return [
        (label, bytes(rng.choice(alphabet) if rng.random() < 0.05 else x for x in ancestors[label]))
        for label in labels
    ]


def table(rows: int, seed: int) -> str:
    rng, lines = random.Random(seed), ["id,colour,shape,weight,label"]
    for row in range(rows):
        at = rng.randrange(3)
        colour = rng.choice([["red", "green", "blue"][at], "grey", "?"])
        shape = rng.choice(["round", "flat"][: 1 + at % 2])
        lines.append(f"r{row},{colour},{shape},{rng.gauss(10 * at, 6):.1f},{CLASSES[at]}")
    return "\n".join(lines) + "\n"


def write(path: Path, data: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def write_tsv(path: Path, rows: list[tuple[str, str]]) -> None:
    write(path, "".join(f"{label}\t{text}\n" for label, text in rows))


def write_fasta(path: Path, rows: list[tuple[str, bytes]]) -> None:
    write(path, "".join(f">s{at} {label}\n{x.decode()}\n" for at, (label, x) in enumerate(rows)))


def write_files(folder: Path, rows: list[tuple[str, bytes]]) -> None:
    for at, (label, data) in enumerate(rows):
        write(folder / label / f"{at}.bin", data)
