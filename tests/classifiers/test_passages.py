"""References that are few or large: a file, a book or a genome for each class."""

import gzip
import json
import random
import re
import textwrap

import numpy as np
import pytest
from support import corpus, lines, opposite, tsv

import ncdcli
from ncdcli.classifiers import passages
from ncdcli.core.lists import are_lists, paragraph_lengths
from ncdcli.core.records import Records


def by_class(texts, labels):
    return {name: [t for t, c in zip(texts, labels, strict=True) if c == name] for name in labels}


def accuracy_and_confidence(result, truth):
    right = np.array(result.column(0)) == truth
    return right.mean(), np.mean(list(map(float, result.column(1))))


@pytest.mark.parametrize("files", [1, 10])
@pytest.mark.parametrize("method", ["knn", "mix"])
def test_lists_of_texts_do_as_well_as_rows(ncd, write, files, method):
    (texts, labels), (queries, truth) = corpus(800, signal=0.15), corpus(600, 1, signal=0.15)
    texts = [text[: random.Random(text).randint(40, 99)] for text in texts]
    for label, some in by_class(texts, labels).items():
        for part in range(files):
            write(
                f"c/{label}/{part}.txt" if files > 1 else f"c/{label}.txt", lines(some[part::files])
            )
    ncd("train", "--train", "c", "-m", method, "-o", "m")
    result = ncd("classify", "--model", "m", input=lines(queries))
    accuracy, confidence = accuracy_and_confidence(result, truth)
    rows = ncdcli.evaluate(ncdcli.train(texts, labels, method=method), queries, truth).accuracy
    assert accuracy > rows - 0.03 and abs(accuracy - confidence) < 0.08


@pytest.fixture
def books(write):
    """Two wrapped books for each of four authors, of very different lengths."""
    for seed in range(2):
        for label, some in by_class(*corpus(4000, seed, signal=0.05)).items():
            text = " ".join(some[: 100 if label == "c0" else None])
            write(f"books/{label}/{seed}.txt", textwrap.fill(text, 70))


@pytest.mark.parametrize("method", ["knn", "mix"])
def test_books(ncd, books, method):
    queries, truth = corpus(40, seed=9, signal=0.05, length=1000)
    result = ncd("classify", "--train", "books", "-m", method, input=lines(queries))
    assert accuracy_and_confidence(result, truth)[0] > 0.9


def test_a_neighbour_names_its_file_and_lines(ncd, books):
    text = (ncd.folder / "books/c2/1.txt").read_text().splitlines()
    job = "classify", "--train", "books", "--explain", "-f", "json"
    nearest = json.loads(ncd(*job, input=" ".join(text[500:502])).out)["neighbours"][0]["id"]
    path, place = nearest.split(":")
    first, last = map(int, place.split("-"))
    assert path == "books/c2/1.txt" and first <= 502 and 501 <= last < first + 25
    whole = json.loads(ncd(*job, "--no-cut", input=text[500]).out)["neighbours"]
    assert all(":" not in near["id"] for near in whole)


def test_held_out_passages_are_not_placed_by_their_neighbours(ncd, write):
    """Each chapter has words of its own, and nothing tells the two books apart."""
    rng = random.Random(0)

    def chapter():
        words = [rng.randbytes(3).hex() for _ in range(30)]
        return [" ".join(rng.choices(words, k=rng.randint(5, 25))) for _ in range(10)]

    for name in "ab":
        write(f"c/{name}", lines(line for _ in range(40) for line in chapter()))
    scores = dict(ncd("evaluate", "--train", "c").rows)
    assert scores["rows"] == "800" and float(scores["accuracy"]) < 0.65


def test_class_files_as_people_save_them(ncd, write):
    texts = {
        "été": "le café est très chaud\r\nun café glacé\r\n",
        "neige": "où est la forêt\rôte-toi",
    }
    write("c/été.txt.gz", gzip.compress(texts["été"].encode("utf-16")))
    write("c/neige.txt", texts["neige"].encode("cp1252"))
    result = ncd(
        "classify", "--train", "c", "--columns", "label,distance", input="un café glacé\nôte-toi"
    )
    assert result.rows == [["été", "0.000000"], ["neige", "0.000000"]]


@pytest.mark.parametrize("method", ["knn", "mix"])
def test_a_genome_for_each_class(ncd, write, method):
    rng = random.Random(0)
    sizes = {"small": 6000, "middle": 40_000, "large": 300_000}
    genomes = {name: "".join(rng.choices("ACGT", (2, 2, 3, 3), k=n)) for name, n in sizes.items()}
    for name, genome in genomes.items():
        write(f"g/{name}.fna", f">chr\n{genome}\n")
    places = [(name, rng.randrange(sizes[name] - 150)) for name in list(sizes) * 10]
    reads = [genomes[name][at : at + 150] for name, at in places]
    reads = [*reads[:15], *map(opposite, reads[15:]), "".join(rng.choices("ACGT", k=150))]
    fasta = "".join(f">r{number}\n{read}\n" for number, read in enumerate(reads))
    result = ncd("classify", "--train", "g", "-m", method, "--explain", "-f", "json", input=fasta)
    *answers, stranger = map(json.loads, result.out.splitlines())
    for (name, at), answer in zip(places, answers, strict=True):
        path, contig, place = answer["neighbours"][0]["id"].split(":")
        first, last = map(int, place.split("-"))
        assert (answer["label"], path, contig) == (name, f"g/{name}.fna", "chr")
        assert first <= at + 150 and at < last and answer["confidence"] > 0.9
    assert stranger["confidence"] < 0.6
    assert ncd("classify", "--train", "g", "g/small.fna").column(0) == ["small"]


def test_one_class_of_one_file_beside_many_small_ones():
    texts, labels = corpus(1200, classes=3)
    texts = [text[: random.Random(text).randint(40, 99)] for text in texts]
    rows = [(t, c) for t, c in zip(texts, labels, strict=True) if c != "c0"]
    rows.append((lines(by_class(texts, labels)["c0"]), "c0"))
    classifier = ncdcli.train(*zip(*rows, strict=True))
    assert ncdcli.evaluate(classifier, *corpus(150, seed=1, classes=3)).accuracy > 0.9


def test_a_named_compressor_cuts_only_one_file_a_class():
    texts, labels = corpus(8, length=1500)
    [answer] = ncdcli.train(texts, labels, compressor="gzip").predict(texts[:1], explain=True)
    assert answer.neighbours[0].id == "1"
    lists = {c: lines(some).encode() for c, some in by_class(*corpus(200, length=30)).items()}
    classifier = ncdcli.train(lists.values(), lists, compressor="gzip")
    assert ncdcli.evaluate(classifier, *corpus(60, seed=1, length=30)).accuracy > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_cutting_loses_no_text_and_splits_no_character(seed):
    rng = random.Random(seed)
    pieces = ["。", *rng.sample(["word ", "長い文", "\n", "\n\n", "é,", "x" * 50 + "."], 3)]
    texts = ["".join(rng.choices(pieces, k=rng.randint(2000, 5000))) for _ in range(2)]
    cut = passages.cut(Records(["a", "b"], [text.encode() for text in texts], ["a", "b"]))
    assert len(cut.items) > 2
    for text, parts in zip(texts, by_class(cut.items, cut.labels).values(), strict=True):
        assert "".join("".join(map(bytes.decode, parts)).split()) == "".join(text.split())


def cut_of(texts, labels):
    items = [text.encode() for text in texts]
    return passages.cut(Records(list(map(str, range(len(items)))), items, labels, whole_files=True))


def novel(seed):
    """Short lines of dialogue among long paragraphs."""
    rng = random.Random(seed)
    words = " ".join(corpus(2000, seed)[0]).split()
    return [" ".join(rng.choices(words, k=rng.choice([3, 5, 8, 30, 150]))) for _ in range(300)]


@pytest.mark.parametrize("between", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize("width", [70, 10_000], ids=["wrapped", "unwrapped"])
def test_a_novel_gives_pages_however_it_is_laid_out(between, width):
    books = [between.join(textwrap.fill(text, width) for text in novel(seed)) for seed in range(2)]
    assert 1000 < np.mean(list(map(len, cut_of(books, ["a", "b"]).items))) <= 1500


def test_passages_grow_smoothly_with_the_paragraphs():
    def lines_a_passage(width):
        return 1200 / len(cut_of([lines(["x," * (width // 2)] * 600)] * 2, ["a", "b"]).items)

    widths = [50, 200, 280, 290, 340, 350, 500, 1400]
    assert list(map(lines_a_passage, widths)) == [1, 1, 1, 2, 2, 3, 2, 1]


def test_small_classes_have_shorter_pages():
    def usual_length(words):
        return np.median(list(map(len, cut_of(["word " * words] * 2, ["a", "b"]).items)))

    assert [usual_length(words) for words in (500, 1000, 5000)] == [604, 1004, 1504]


@pytest.mark.parametrize(
    ("files", "length", "is_cut"), [(9, 3, 0), (9, 4, 1), (100, 10, 0), (100, 11, 1)]
)
def test_files_are_cut_past_the_root_of_their_number(files, length, is_cut):
    cut = cut_of([lines(["an example"] * length)] * 2 * files, ["a", "b"] * files)
    assert len(cut.items) == 2 * files * (length if is_cut else 1)


@pytest.mark.parametrize(("length", "count"), [(10, 9), (11, 19)])
def test_one_class_is_cut_alone_past_ten_times_that(length, count):
    texts = [lines(["an example"] * length), *["an example"] * 8]
    assert len(cut_of(texts, ["a", *"bc" * 4]).items) == count


def test_a_class_of_short_files_is_cut_with_the_rest():
    texts = [lines(["an example"] * length) for length in (9, 9, 2, 2, 2, 2, 2)]
    assert len(cut_of(texts, list("abccccc")).items) == 28


@pytest.mark.parametrize(("length", "count"), [(8000, 2), (8001, 8)])
def test_a_genome_is_cut_past_8_kb(length, count):
    genomes = ["".join(random.Random(seed).choices("ACGT", k=length)) for seed in range(2)]
    assert len(cut_of(genomes, ["a", "b"]).items) == count


@pytest.mark.parametrize(("pictures", "count"), [(2, 22), (3, 5)])
def test_nothing_is_cut_among_mostly_binary_files(pictures, count):
    texts = [lines(["an example"] * 10)] * 2 + ["\0\1\n" * 50] * pictures
    assert len(cut_of(texts, list("ababa")[: len(texts)]).items) == count


def test_source_files_stay_whole():
    function = "def f(x):\n" + "    x = step(x) + 1\n" * 20 + "\n"
    assert len(cut_of(["import a\n" + function * 8] * 16, ["a", "b"] * 8).items) == 16


def test_paragraphs_are_lines_unless_wrapped_or_indented():
    assert paragraph_lengths(b" one\n\n two\n   three\n four") == [5, 14, 6]
    for width, count in ((39, 4), (40, 1), (130, 1), (131, 4)):
        assert len(paragraph_lengths(lines(["a " + "x" * (width - 2)] * 4).encode())) == count
    assert are_lists([b"a\nb\nc\n\nd\n"]) and not are_lists([b"a\nb\n\nc\n"])


def test_binaries_stay_whole():
    items = [random.Random(seed).randbytes(100_000) for seed in range(2)]
    records = Records(["a", "b"], items, ["a", "b"], whole_files=True)
    assert passages.cut(records) is records


@pytest.fixture
def lists(write):
    texts, labels = corpus(600)
    classes = by_class([text[: random.Random(text).randint(40, 99)] for text in texts], labels)
    for label, some in classes.items():
        write(f"c/{label}/all.txt", lines(some))
    return classes


def cuts(ncd, *options):
    said = ncd.run("train", "-v", "-o", "m", *options).err
    return int(re.search(r"into (\d+) passages", said)[1])


def test_a_picture_or_some_rows_beside_lists_do_not_sway_the_cut(ncd, write, lists):
    rows = write("more.tsv", tsv(*corpus(300, seed=1, classes=9)))
    assert cuts(ncd, "--train", "c", "--train", rows) == 900
    write("c/c0/cover.jpg", random.Random(0).randbytes(90_000))
    assert cuts(ncd, "--train", "c") == 601


def test_a_list_may_be_double_spaced(ncd, write, lists):
    for label, some in lists.items():
        write(f"c/{label}/all.txt", "\n\n".join(some))
    assert cuts(ncd, "--train", "c") == 600


def test_a_file_of_many_queries_is_not_silently_one(ncd, write, lists):
    job, texts = ("classify", "--train", "c"), lists["c1"]
    assert len(ncd(*job, write("q.tsv", tsv(texts, ["c1"] * 150))).rows) == 150
    whole = ncd.run(*job, write("q.txt", lines(texts)))
    assert whole.column(0) == ["c1"] and "-i lines" in whole.err
    assert ["rows", "600"] in ncd("evaluate", "--train", "c", "--test", "c").rows


def test_one_reference_for_each_class_cannot_be_cross_validated(ncd, write):
    genomes = write("g.fa", ">1 a\n" + "GATTACA" * 9 + "\n>2 b\n" + "CATTAG" * 9)
    assert "give --test" in ncd.fails("evaluate", "--train", genomes)
