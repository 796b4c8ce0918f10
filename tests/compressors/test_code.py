"""The measure `code`: what counts in it, and when it is chosen."""

import gzip
import json
import random
import re

import pytest
from support import words

import ncdcli

C = """\
int v_total(int *v_rows, int v_count) {
    int v_sum = 0; // so far
    for (int v_at = 0; v_at < v_count; v_at++) {
        if (v_rows[v_at] > 0) { v_sum += v_rows[v_at]; }
    }
    return v_sum;
}
void v_show(double v_mean, char *v_name) {
    /* for the report */
    while (*v_name == ' ') v_name++;
    printf("mean of %s: %f", v_name, v_mean * 100);
}
long v_power(long v_base, int v_times) {
    return v_times ? v_base * v_power(v_base, v_times - 1) : 1;
}
"""
LUA = "local function sum(t)\n  for i = 1, #t do s = s + t[i] * weight(i, t) end --all\nend\n"


def renamed(code):
    return re.sub(r"v_(\w+)", lambda name: f"{name[1][::-1]}2", code)


def prose(seed):
    return " ".join(words(random.Random(seed), 80))


@pytest.fixture
def distance(write, tmp_path):
    def distance(suffix, a, b, **options):
        paths = tmp_path / write(f"a.{suffix}", a), tmp_path / write(f"b.{suffix}", b)
        return ncdcli.distance(*paths, **options)

    return distance


def test_a_renamed_copy_is_near_but_not_equal(distance):
    assert 0.05 < distance("c", C, renamed(C)) < 0.25
    assert distance("c", C, renamed(C)) == distance("c", C, renamed(C), compressor="code")


def test_comments_layout_and_order_do_not_count(distance):
    bare = re.sub(r"//.*|/\*.*\*/", "", C)
    assert distance("c", C, bare.replace("\n", " ")) == 0
    assert distance("c", C, re.sub(r"(?m)^ +", "", C).replace("\n", "\r\n")) == 0
    assert distance("c", C, "}\n".join(re.split(r"(?m)^}\n", C)[-2::-1]) + "}\n") < 0.04
    assert distance("py", "print('a b', x)", 'print("a b", x)') == 0
    query = "SELECT Name, COUNT(id) FROM users WHERE id > 10 GROUP BY name"
    assert distance("sql", query, query.lower()) == 0


TABLES = {
    "words": ("sql", lambda rng, n: f"INSERT INTO t VALUES ({n}, '{' '.join(words(rng, 4))}');\n"),
    "numbers": ("sql", lambda rng, n: f"INSERT INTO t VALUES {n, *rng.sample(range(99), 3)};\n"),
    "bits": ("c", lambda rng, n: "{" + ",".join(rng.choices("01", k=8)) + "},\n"),
    "names": ("c", lambda rng, n: f"N{rng.getrandbits(30)},\n"),
}


@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize("table", TABLES)
def test_unrelated_tables_are_far_apart_and_an_edited_one_is_near(distance, table, rows):
    suffix, row = TABLES[table]
    rng = random.Random(0)
    a, b = ([row(rng, n) for n in range(rows)] for _ in "ab")
    assert distance(suffix, "".join(a), "".join(b)) > 0.7
    assert distance(suffix, "".join(a), "".join(b[:1] + a[1:])) < 0.15


def test_files_that_are_all_comments_are_compared_as_text(distance):
    assert distance("py", f"# {prose(0)}", f"# {prose(1)}") > 0.7


@pytest.mark.parametrize("suffix", ["txt", "pl"])
def test_any_other_file_is_compared_as_text(distance, suffix):
    a, b = (f"x = 1; # {prose(seed)}" for seed in (0, 1))
    assert distance(suffix, a, b, compressor="code") > 0.7
    assert distance(suffix, a, a.upper(), compressor="code") == 0


def test_binary_files_are_far_apart_unless_they_share_bytes(distance):
    a, b = (bytes(random.Random(seed).choices(range(32), k=50_000)) for seed in (0, 1))
    assert distance("o", a, b, compressor="code") > 0.95
    half = distance("o", a, a[:25_000] + b[25_000:], compressor="code")
    assert half == pytest.approx(0.6, abs=0.05)


def test_text_with_no_name_is_read_by_the_rules_that_most_languages_share(ncd, write):
    assert ncdcli.distance(C, renamed(C) + "# mine", compressor="code") < 0.25
    assert ncd("distance", "-c", "code", write("a.c", C), "-", input=C).out == "0.000000\n"


def test_a_compressed_file_and_each_file_of_a_folder_keep_their_language(ncd, write):
    """By any other rules, `#t` would begin a comment and `--all` would not."""
    copy, other = LUA.replace("--all", ""), LUA.replace("s + t[i] * weight(i, t)", "-f{}")
    for folder, lua in {"a": LUA, "copy": copy, "other": other}.items():
        write(f"{folder}/sum.lua.gz", gzip.compress(lua.encode()))
        write(f"{folder}/total.c", C)
        write(f"{folder}/notes.txt", prose(folder)[:200])
    for inputs in (["{}/sum.lua.gz"], ["-i", "folders", "{}"]):
        *options, name = inputs
        rows = ncd("distance", *options, *map(name.format, ("a", "copy", "other"))).rows
        [near], [far] = ([float(x) for x in row if x[0].isdigit()] for row in rows)
        assert near == 0 and far > 0.1


def test_two_source_files_are_compared_as_code_whatever_lies_beside_them(ncd, write):
    pair = write("a.c", C), write("b.c", renamed(C))
    texts = [write(f"{n}.txt", prose(n)) for n in range(9)]
    alone = float(ncd("distance", *pair).out)
    [first, *others] = ncd("matrix", *pair, *texts, "-f", "pairs").rows
    assert float(first[2]) == pytest.approx(alone, abs=0.04) and alone < 0.25
    assert min(float(row[2]) for row in others) > 0.7


@pytest.mark.parametrize(
    ("names", "is_code"),
    [("a.c", True), ("a.c b.txt", False), ("a.c b.txt c.txt", False), ("a.c b.PY c d e", True)],
)
def test_it_takes_two_source_files_or_the_only_one(write, tmp_path, names, is_code):
    for name in names.split():
        write(f"in/{name}", C)
    records = ncdcli.read(tmp_path / "in", format="files")
    assert (records.kind.value == "code") == is_code


def test_what_is_given_is_cut_out_by_the_rules_of_the_language(ncd, write):
    starter = "local function f(a, b) return #a + #b * g(a[1], b[2]) end\n"
    a, b = (
        write("a.lua", starter + LUA),
        write("b.lua", starter.replace("g(", "h(") + LUA[:-10] + "end"),
    )
    given = ("--given", write("starter.lua", starter))
    assert float(ncd("distance", a, b, *given).out) == 0
    assert [row[6] for row in ncd("distance", "--passages", a, b).rows] == ["1-4"]
    assert [row[6] for row in ncd("distance", "--passages", a, b, *given).rows] == ["2-4"]


def test_a_saved_model_answers_as_its_training_files_do(ncd, write):
    for n in range(4):
        write(f"train/sums/{n}.lua", LUA + f"x = #t + {n} --{prose(n)}")
        write(f"train/totals/{n}.c", f"#define N {n}\n{C}")
    write("train/totals/notes.txt", prose(9))
    queries = write("new/a.lua", LUA), write("new/b.c", renamed(C)), write("new/c.txt", prose(9))
    asked = ("-i", "files", *queries, "-f", "json", "--explain")
    ncd("train", "--train", "train", "-c", "code", "-o", "model")
    saved = ncd("classify", "--model", "model", *asked).out
    assert saved == ncd("classify", "--train", "train", "-c", "code", *asked).out
    nearest = [json.loads(line)["neighbours"][0] for line in saved.splitlines()]
    assert [row["label"] for row in nearest] == ["sums", "totals", "totals"]
    assert nearest[2]["distance"] == 0


def test_a_backup_or_an_exact_copy_is_read_as_its_source_is(ncd, write):
    source = "def area(width, height):\n    return width * height + margin(width, 2)\n"
    write("src/a.py", source)
    write("src/b.py", "for line in open(path):\n    print(line.upper())\n")
    copies = write("copy.txt", source), write("a.py.orig", source + "# to do\n")
    rows = ncd("nearest", *copies, "--against", "src").rows
    assert [row[1:] for row in rows] == [["src/a.py", "0.000000"]] * 2


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        ("jsx", "const p = <p>Upload to images/* here</p>;\n{}"),
        ("py", '"""{}"""\nimport os\n'),
        ("sql", 'SELECT "logs/*" FROM f;\n{}'),
        ("sql", "SELECT x FROM `gs://b/*`;\n{}"),
    ],
)
def test_files_that_are_mostly_taken_for_comments_are_far_apart(distance, suffix, form):
    assert distance(suffix, form.format(prose(0)), form.format(prose(1))) > 0.6


def test_a_comment_that_never_closes_is_none(distance):
    start = "if (x) /\\/*/.test(y);\n"
    assert distance("js", start + "f(a, b + 1);\n" * 2, start + "while (p) { q.pop(); }\n") > 0.1


def test_one_script_does_not_make_unlike_folders_alike(ncd, write):
    for folder in "ab":
        write(f"{folder}/build.sh", "pandoc essay.md -o essay.pdf\n")
        write(f"{folder}/essay.md", prose(folder))
    assert float(ncd("distance", "-i", "folders", "a", "b").out) > 0.6


@pytest.mark.parametrize(
    ("suffix", "form"), [("sql", "{}\nSELECT 'a' FROM t;"), ("php", "<?php {} ?><p><?php f($x);")]
)
def test_a_comment_ends_where_its_language_says(distance, suffix, form):
    assert distance(suffix, form.format("# don't run twice"), form.format("")) == 0
