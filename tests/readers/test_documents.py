"""PDF and Word files, and notebooks."""

import gzip
import os
import random
import resource
import signal
import time

import docx
import pytest
from documents import archive, message, notebook, pdf, pdf_bomb, saved, word
from support import ROOT

import ncdcli
from ncdcli.parallel.confined import map_confined
from ncdcli.readers.documents.text import MIN_WORDS

TRAIN = ROOT / "docs/examples/train.tsv"
ROWS = [line.split("\t") for line in TRAIN.read_text().splitlines()]
MAKERS = {"pdf": pdf, "docx": word}
STAMP = "Scanned with a phone"
PROGRAM = [
    "import csv\nrows = list(csv.reader(open('towns.csv')))\n",
    "totals = {}\nfor town, value in rows:\n    totals.setdefault(town, []).append(float(value))\n",
    "best = max(totals, key=lambda town: sum(totals[town]) / len(totals[town]))\nprint(best)",
]


def distinct_words(count):
    rng = random.Random(0)
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=7)) for _ in range(count))


def items_of(tmp_path, name, **layout):
    return ncdcli.read(tmp_path / name, labelled=False, **layout).items


@pytest.mark.parametrize("suffix", MAKERS)
@pytest.mark.parametrize("seed", range(5))
def test_a_document_is_its_text(write, tmp_path, suffix, seed):
    rng = random.Random(seed)
    text = " ".join(
        rng.choices(["café", "<b>", "R&D", "(1)", "100%", "word"], k=rng.randrange(2000))
    )
    data = MAKERS[suffix](text)
    names = write(f"a.{suffix.upper()}", data), write("bare", data)
    for name in (*names, write(f"a.{suffix}.gz", gzip.compress(data))):
        [item] = items_of(tmp_path, name)
        assert item.decode().split() == text.split()
    assert len(items_of(tmp_path, names[0], as_bytes=True)[0]) == len(data)


@pytest.mark.parametrize("suffix", MAKERS)
def test_documents_are_classified_as_their_texts_are(ncd, write, suffix):
    for number, (label, text) in enumerate(ROWS):
        write(f"train/{label}/{number}.{suffix}", MAKERS[suffix](text))
        write(f"plain/{label}/{number}.txt", text)
    query = "You charged my card twice"
    data = MAKERS[suffix](query)
    wanted = ncd("classify", "--train", "plain", input=query).rows[0][:2]
    assert ncd("classify", "--train", "train", input=data).rows == [[*wanted, "-"]]
    by_rows = ncd("classify", "--train", TRAIN, input=query).rows[0][:2]
    assert ncd("classify", "--train", TRAIN, input=data).rows[0][:2] == by_rows
    names = write(f"a.{suffix}", data), write(f"b.{suffix}", data)
    assert ncd("classify", "--train", TRAIN, *names).rows == [[*by_rows, name] for name in names]
    assert ncdcli.distance(data, query) == 0


def test_all_of_a_word_file_s_text_counts(write, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("spl")
    paragraph.add_run("it\tby").bold = True
    paragraph.paragraph_format.tab_stops.add_tab_stop(1000)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("one", "two"), strict=True):
        cell.text = text
    document.sections[0].header.paragraphs[0].text = "above"
    [item] = items_of(tmp_path, write("a.docx", saved(document)))
    assert item == b"split\tby\none\ntwo\nabove"


@pytest.mark.parametrize(
    ("name", "part", "xml"),
    [
        (
            "a.docx",
            "word/document.xml",
            "<w:p><w:del><w:delText>old</w:delText></w:del><w:ins><w:t>new</w:t></w:ins>\n"
            "<w:instrText>PAGE</w:instrText><w:t> </w:t><w:t>text</w:t></w:p>",
        ),
        ("a.odt", "content.xml", "<text:p>new<text:s/><text:span>text</text:span></text:p>"),
    ],
)
def test_only_what_is_shown_counts(write, tmp_path, name, part, xml):
    assert items_of(tmp_path, write(name, archive(part, [xml.encode()]))) == [b"new text"]


def test_a_form_has_what_was_typed_into_it(write, tmp_path):
    [item] = items_of(tmp_path, write("a.pdf", pdf("Your town:", field="Springfield")))
    assert b"Springfield" in item


@pytest.mark.parametrize("suffix", MAKERS)
@pytest.mark.parametrize("text", ["", STAMP, distinct_words(MIN_WORDS - 1)])
def test_a_scan_is_like_only_its_own_copy_and_gets_no_label(ncd, write, suffix, text):
    first, second = (MAKERS[suffix](text, picture_seed=seed) for seed in (1, 2))
    names = [
        write(f"{name}.{suffix}", x) for name, x in zip("abc", (first, second, first), strict=True)
    ]
    assert ncd("uniq", "-q", "--within", "0.5", *names).column(0) == names[:2]
    far, equal = map(float, ncd("distance", "-q", *names).column(0))
    assert far > 0.5 and equal == 0
    outcome = ncd.run("classify", "--train", TRAIN, *names)
    assert [row[:2] for row in outcome.rows] == [["", "0.0000"]] * 3
    assert outcome.err.count("\n") == 1 and f"{names[0]} and 2 more: little or no" in outcome.err


@pytest.mark.parametrize("suffix", MAKERS)
@pytest.mark.parametrize("words", [MIN_WORDS, 300])
def test_a_duplicate_must_have_the_same_pictures(ncd, write, suffix, words):
    text = distinct_words(words)
    versions = [(text, 1), (text, 2), (text.upper(), 1)]
    names = [write(f"{n}.{suffix}", MAKERS[suffix](*x)) for n, x in enumerate(versions)]
    assert ncd("uniq", *names).column(0) == names[:2]
    assert ncdcli.uniq([ncd.folder / name for name in names]) == [0, 1]


def test_forms_with_other_choices_are_no_duplicates():
    def chosen(number):
        xml = f'<w:p><w:t>Leave</w:t><w:ffData><w:result w:val="{number}"/></w:ffData></w:p>'
        return archive("word/document.xml", [xml.encode()])

    assert ncdcli.uniq([chosen(0), chosen(1), chosen(0)]) == [0, 1]
    assert ncdcli.uniq([pdf("Agree?", ticked=box) for box in (0, 1, 0)]) == [0, 1]


def test_scans_teach_nothing(write, tmp_path):
    paths = [write("t/a/1.pdf", pdf("one")), write("t/a/2.pdf", pdf(STAMP, picture_seed=1))]
    paths.append(write("t/b/3.pdf", pdf("two")))
    with pytest.warns(ncdcli.NcdWarning, match="passed over"):
        assert ncdcli.read(tmp_path / "t").items == [b"one", b"two"]
    with pytest.warns(ncdcli.NcdWarning, match="passed over"):
        assert ncdcli.train([tmp_path / x for x in paths], ["a", "c", "b"]).labels == ["a", "b"]


ENTITIES = b'<!DOCTYPE d [<!ENTITY a "aaaa">]><w:t>&a;</w:t>'
FAULTS = {
    "locked.pdf": (lambda: pdf("text", password="secret"), "encrypted"),
    "cut.pdf": (lambda: pdf("text")[:300], "damaged"),
    "empty.pdf": (bytes, "damaged"),
    "cut.docx": (lambda: word("text")[:3000], "damaged"),
    "entities.docx": (lambda: archive("word/document.xml", [ENTITIES]), "damaged"),
    "old.doc": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old .doc"),
    "cut.ipynb": (lambda: notebook(PROGRAM)[:200], "damaged"),
    "bomb.docx": (lambda: archive("word/document.xml", [b" " * 2**20] * 257), "limits"),
    "bomb.pdf": (lambda: pdf_bomb(200), "limits"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_document_is_named_and_the_rest_are_read(ncd, write, name):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    make, cause = FAULTS[name]
    names = write("a.pdf", pdf("my card")), write(name, make()), write("z.docx", word("a parcel"))
    outcome = ncd.run("classify", "--train", TRAIN, *names, preexec_fn=cap_memory)
    assert (outcome.status, outcome.column(2)) == (1, ["a.pdf", "z.docx"])
    [line] = outcome.err.splitlines()
    assert line.startswith(f"ncd: {name}: ") and cause in line
    assert len(ncd("nearest", "--bytes", *names).rows) == 3


def test_python_gets_a_data_error(write, tmp_path):
    with pytest.raises(ncdcli.DataError, match="encrypted"):
        ncdcli.distance(tmp_path / write("a.pdf", pdf("text", password="secret")), "text")


def test_a_confined_task_loses_only_the_input_that_breaks_a_limit():
    def spin():
        while True:
            time.time()

    def crash():
        os.kill(os.getpid(), signal.SIGKILL)

    inputs = [int, spin, float, lambda: len(bytearray(1 << 28)), crash, str]
    assert map_confined(lambda x: x(), inputs, 1 << 26, 0.2) == [0, None, 0.0, None, None, ""]


def test_a_notebook_is_code_whatever_its_cells_and_outputs(ncd, write):
    write("a/work.ipynb", notebook(PROGRAM, "# My answer", "output " * 500))
    write("b/work.ipynb", notebook(["\n".join(PROGRAM)], "# My answer", "other"))
    write("c/work.py", "\n".join(PROGRAM).replace("totals", "sums").replace("town", "city"))
    write("d/work.ipynb", notebook(["while x < 3:\n    x += 1"], "# My answer", "output " * 500))
    outcome = ncd.run("distance", "-v", "-i", "folders", "a", "b", "c", "d")
    same, renamed, other = map(float, outcome.column(0))
    assert "-c code" in outcome.err and same == 0 and renamed < 0.4 < 0.8 < other


def test_a_notebook_names_its_language(write, tmp_path):
    [item] = items_of(tmp_path, write("bare", notebook(["x <- 1"], kernelspec={"language": "R"})))
    assert item == b"x <- 1" and [part.suffix for part in item.parts] == ["r"]


@pytest.mark.parametrize("name", ["a.pdf", "a.eml"])
def test_a_model_of_stored_bytes_reads_its_queries_so(ncd, write, name):
    data = pdf("my card") if name == "a.pdf" else bytes(message("my card"))
    write(f"t/x/{name}", data), write("t/y/b", "my card")
    ncd("train", "--train", "t", "--bytes", "--no-cut", "-o", "m")
    assert ncd("classify", "--model", "m", "--columns", "distance", input=data).out == "0.000000\n"


def test_other_runs_load_no_library_of_documents(ncd):
    outcome = ncd.run("distance", TRAIN, TRAIN, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in outcome.err.splitlines()}
    assert "click" in loaded and loaded.isdisjoint({"pypdfium2", "email", "html", "xml"})
