"""Each decision that the readers take by counting is tried on both sides of its threshold."""

import pytest
from support import lines
from tickets import ROWS, sheet, workbook

import ncdcli
from ncdcli.readers.leaks import KnownLabels
from ncdcli.readers.tables.splitting import delimiter_of

TEXTS = [f"the text of row {n} goes on" for n in range(200)]


@pytest.fixture
def unlabelled(write, tmp_path):
    return lambda name, data: ncdcli.read(tmp_path / write(name, data), labelled=False)


def test_only_the_first_line_shows_whether_tabs_make_a_table(unlabelled):
    rows = [f"tag\t{text}" for text in TEXTS[:9]]
    assert unlabelled("t", lines(rows)).labels == ["tag"] * 9
    assert unlabelled("t", lines(["no tab here", *rows])).labels == []


@pytest.mark.parametrize(("cut", "expected"), [(6, ";"), (5, ",")])
def test_a_delimiter_cuts_over_half_of_the_rows(cut, expected):
    assert delimiter_of(b"a;b\n" * cut + b"a\n" * (10 - cut), ",") == expected


@pytest.mark.parametrize(("last", "expected"), [("b, y", "x"), ("b,y", " x")])
def test_a_space_belongs_to_the_delimiter_if_every_row_has_it(read, last, expected):
    assert read("t.csv", f"a, x\na, z\n{last}\n")[0] == ["a", expected]


@pytest.mark.parametrize(("titles", "rows"), [(5, 16), (6, 23)])
def test_up_to_five_titles_stand_above_a_header(unlabelled, titles, rows):
    data = "A title\n" * titles + sheet([["Kategorie", "Beschreibung"], *ROWS], "\t")
    assert len(unlabelled("t.tsv", data).items) == rows


@pytest.mark.parametrize(
    ("first", "rows"),
    [
        ("Ort,Einwohner", 2),  # a word above numbers
        ("Kiel,Einwohner", 3),  # a name that occurs below
        ("Ort,17", 3),
        ("Ort der Wahl heute,Einwohner", 3),
    ],
)
def test_a_header_has_short_names_that_do_not_occur_below(unlabelled, first, rows):
    assert len(unlabelled("t.csv", f"{first}\nKiel,250000\nUlm,130000\n").items) == rows


def test_a_row_that_is_unlike_only_some_columns_is_in_doubt_if_the_others_repeat(unlabelled):
    def table(labels):
        return sheet([["greeting", "hi"], *zip(labels, TEXTS, strict=False)])

    with pytest.raises(ncdcli.DataError, match="--no-input-header"):
        unlabelled("t.csv", table("aabcde"))
    assert len(unlabelled("t.csv", table("aabcdef")).items) == 8


@pytest.mark.parametrize(("shared", "is_label"), [(34, True), (33, False)])
def test_a_column_repeats_if_a_third_of_the_first_hundred_rows_do(unlabelled, shared, is_label):
    labels = ["same"] * shared + [f"own{n}" for n in range(100 - shared)] + ["same"] * 100
    records = unlabelled("t.tsv", sheet(zip(labels, TEXTS, strict=True), "\t"))
    assert records.labels == (labels if is_label else [])


@pytest.mark.parametrize(("second", "labels"), [("ab", ["ab"] * 2), ("abc", [])])
def test_a_second_column_is_the_label_only_if_it_is_the_shorter(unlabelled, second, labels):
    assert unlabelled("t.tsv", f"101\t{second}\n102\t{second}\n").labels == labels


@pytest.mark.parametrize(("last", "text"), [("y", "one"), ("z", "one x")])
def test_a_column_renames_the_label_only_if_it_does_so_in_every_row(read, last, text):
    data = f"note,code,label\none,x,a\ntwo,x,a\nthree,y,b\nfour,{last},b\n"
    assert read("t.csv", data)[0] == ["a", text]


def test_up_to_a_fifth_of_the_rows_may_be_incomplete(read):
    with pytest.warns(ncdcli.NcdWarning, match="4 of 20 rows"):
        assert read("t.csv", sheet(ROWS + [["bug", ""]] * 4)) == ROWS
    with pytest.raises(ncdcli.DataError, match="5 of 21 rows"):
        read("t.csv", sheet(ROWS + [["bug", ""]] * 5))


def test_a_cell_is_a_list_of_labels_if_half_of_its_parts_are_labels():
    known = KnownLabels(["a", "b"], several=True)
    assert b"a,new" in known and b"a,new,other" not in known


def test_a_sheet_of_two_rows_is_notes_and_one_of_three_is_a_table(read):
    assert read("t.xlsx", workbook(notes=ROWS[:2], data=ROWS)) == ROWS
    with pytest.raises(ncdcli.DataError, match="--sheet"):
        read("t.xlsx", workbook(notes=ROWS[:3], data=ROWS))
