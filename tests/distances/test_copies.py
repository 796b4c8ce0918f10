"""`--passages`, `--given`, `-i folders` and `-c code`."""

import random
import re
import textwrap

import numpy as np
import pytest
from support import lines, words

import ncdcli
from ncdcli.distances.matches import MatchFinder


def prose(seed, count):
    return " ".join(words(random.Random(seed), count))


def function(seed):
    rng = random.Random(seed)
    name, *names = (f"v_{word}" for word in words(rng, 5))

    def term():
        return f"{rng.choice(names)} {rng.choice('+-*%')} {rng.choice([*names, rng.randrange(99)])}"

    forms = [
        "{0} = {1}",
        "if {1} > {2}:\n        {0} += 1",
        "{0} = max({1}, {2})  # keep the larger",
    ]
    forms += ["for {0} in range({1}):\n        print('at', {2})"]
    body = [rng.choice(forms).format(rng.choice(names), term(), term()) for _ in range(7)]
    return "\n    ".join([f"def {name}({', '.join(names)}):", *body, f"return {term()}\n"])


def renamed(code):
    return re.sub(r"v_(\w+)", lambda name: f"{name[1][::-1]}2", re.sub(r"  #.*", "", code))


@pytest.mark.kernels
@pytest.mark.parametrize("shortest", [4, 9, 32])
def test_every_match_is_true_and_maximal_and_no_long_one_is_missed(shortest):
    rng = random.Random(shortest)
    for _ in range(30):
        source = rng.randbytes(rng.randrange(2000))
        pieces = [source[rng.randrange(2000) :][: rng.randrange(80)] for _ in range(9)]
        target = b"".join(rng.randbytes(rng.randrange(9)) + piece for piece in pieces)
        finder = MatchFinder(np.frombuffer(source, np.uint8), shortest)
        covered = set()
        for start, at, length in finder.matches(np.frombuffer(target, np.uint8)):
            assert length >= shortest and source[start:][:length] == target[at:][:length]
            assert source[start + length :][:1] != (target[at + length :][:1] or None)
            covered |= set(range(at, at + length))
        for at in range(len(target) - shortest + 1):
            assert target[at : at + shortest] not in source or covered & set(
                range(at, at + shortest)
            )


def test_a_fragment_has_its_offset(ncd, write):
    whole = random.Random(0).randbytes(3_000_000)
    a, b = write("whole", whole), write("parts", whole[9:109] + b"?" + whole[2_000_001:2_004_097])
    assert ncd("distance", "--passages", a, b).rows == [
        ["4096", "2000001", "2004097", "101", "4197", a, "", b, ""],
        ["100", "9", "109", "0", "100", a, "", b, ""],
    ]
    assert "2000001" in ncd("distance", "--passages", a, b, "-f", "table").out


def test_repetitive_files_take_linear_time():
    a, b = b"\0\1" * 2_000_000, (b"\0\1" * 50 + b"\2") * 40_000
    assert len(ncdcli.passages([a, b]).passages) == 40_000


def test_text_is_found_whatever_its_wrapping_and_case(ncd, write):
    taken = prose(0, 40)
    a = write("a.txt", f"{prose(1, 30)}.\n{taken}\n1 {prose(2, 9)}\n")
    b = write("b.txt", f"[red]own\n\nwords!\n{textwrap.fill(taken.upper(), 60)}\n2\n")
    [row] = ncd("distance", "--passages", a, b).rows
    assert (ncd.folder / a).read_text()[int(row[1]) : int(row[2])].strip() == taken
    assert row[5:] == [a, "2-2", b, "4-8"]
    shown = ncd("distance", "--passages", a, b, "-f", "table").out
    assert "b.txt, lines 4-8" in shown and taken.upper()[:50] in shown
    assert ncd("distance", "--passages", a, b, "--given", a).out == ""


@pytest.fixture
def course(write):
    """Students 1, 3, 5 and 7 copy from the one before. 14 and 15 hand in only the starter."""
    own = [[function(100 * student + n) for n in range(6)] for student in range(1, 15)]
    own[1] = own[0]
    own[3] = own[2][::-1]
    own[5] = list(map(renamed, own[4]))
    own[7] = [*map(renamed, own[6][:2]), *own[7][2:]]
    own += [["x = 1\n"]] * 2
    starter = [function(n) for n in range(12)]
    for folder, functions in [("starter", []), *((f"class/{n:02}", x) for n, x in enumerate(own))]:
        for at, file in enumerate(("main.py", "lib/util.py")):
            write(f"{folder}/{file}", lines(starter[at::2] + functions[at::2]))
        write(f"{folder}/build/main.o", random.Random(folder).randbytes(9000))
    return [f"class/{n:02}" for n in range(16)]


def test_every_guilty_pair_comes_before_every_innocent_one(ncd, course):
    options = ("-i", "folders", *course, "--given", "starter")
    rows = sorted(ncd("nearest", *options).rows, key=lambda row: float(row[2]))
    assert {(int(a[-2:]), int(b[-2:])) for a, b, _ in rows[:8]} == {(n, n ^ 1) for n in range(8)}
    assert float(rows[5][2]) < 0.3 and float(rows[8][2]) > 0.85
    pairs = {(a, b): float(d) for a, b, d in ncd("matrix", *options, "-f", "pairs").rows}
    assert all(pairs[min(a, b), max(a, b)] == pytest.approx(float(d), abs=0.01) for a, b, d in rows)
    assert ncd("cluster", *options, "--threshold", 0.3).column(0)[:8] == list("11223345")
    assert set(course) - set(ncd("uniq", *options).column(0)) == {"class/01", "class/03"}


@pytest.mark.parametrize("compressor", ["auto", "phrase", "deflate"])
def test_the_starter_alone_is_no_copy(ncd, course, compressor):
    command = ("distance", "-i", "folders", "-c", compressor, "--given", "starter")
    files = [f"{folder}/main.py" for folder in course]
    assert float(ncd(*command, *files[14:]).out) > 0.6
    assert float(ncd(*command, *files[:2]).out) < 0.05


def test_passages_of_folders_name_their_files(ncd, course):
    rows = ncd("distance", "--passages", *course[6:8], "--given", "starter").rows
    files = [(f"class/06/{name}", f"class/07/{name}") for name in ("lib/util.py", "main.py")]
    assert sorted({(row[5], row[7]) for row in rows}) == files
    for _, _, _, start, end, _, _, name, _ in rows:
        assert (
            "v_"
            not in (ncd.folder / name).read_text()[int(start) : int(end)].partition("def v_")[0]
        )


def test_a_given_signature_does_not_count_and_is_still_printed(ncd, write):
    signature = prose(0, 60)
    texts = [f"{prose(seed, 12)} {signature}" for seed in (1, 2, 1)]
    given = ("--given", write("signature.txt", signature))
    rows = ncd("nearest", *given, "--columns", "distance,text", input=lines(texts)).rows
    assert [text for _, text in rows] == texts
    assert float(rows[1][0]) > 0.9 and float(rows[0][0]) < 0.5
    assert ncdcli.distance(*texts[:2], given=[signature]) > 0.6 > 0.3 > ncdcli.distance(*texts[:2])


@pytest.mark.parametrize(
    "options",
    ["--passages a b c", "--passages a b -c gzip", "--passages --pairs", "a b --shortest 9"],
)
def test_usage_errors(ncd, write, options):
    for name in "abc":
        write(name, name)
    ncd.fails("distance", *options.split(), status=2)
