"""A workbook's cells are read as a person sees them, and nothing is lost in silence."""

import csv
import io
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from ncdcli.core.errors import DataError, NcdWarning
from ncdcli.readers.workbooks import sheet_of
from ncdcli.writers.csv_text import as_csv

pytestmark = pytest.mark.filterwarnings("error")

TABLE = [["label", "text"], ["a", "one"], ["a", "two"], ["b", "three"]]


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    return book


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def with_xml(book, change):
    """Saved, with the XML of its first sheet changed to what another program would write."""
    old = zipfile.ZipFile(io.BytesIO(saved(book)))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for part in old.namelist():
            text = old.read(part).decode()
            new.writestr(part, change(text) if part.endswith("sheet1.xml") else text)
    return out.getvalue()


def with_cells(cells):
    row = f'<sheetData><row r="1">{cells}</row></sheetData>'
    return with_xml(book_of(one=[[1]]), lambda xml: re.sub("<sheetData>.*</sheetData>", row, xml))


def rows_of(book, wanted=None, may_lack_wanted=False):
    data = book if isinstance(book, bytes) else saved(book)
    sheet = sheet_of("book", data, wanted, may_lack_wanted)
    return [[cell.decode() for cell in row] for row in sheet.cells]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (123, "00000", "00123"),
        (-123, "00000", "-00123"),
        (1234567, "00000", "1234567"),
        (12.5, "0000", "0012.5"),
        (1.5, "00.00", "01.50"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (7, '"R&D-"000', "R&D-007"),
        (0.15, "0%", "15%"),
        (0.07, "0%", "7%"),
        (0, "0%", "0%"),
        (12, "0%", "1200%"),
        (0.15678, "0%", "15.678%"),
        (0.15, "0.00%", "15.00%"),
        (-0.015, "#,##0.0%_);[Red](0.0%)", "-1.5%"),
        (15, '0"%"', "15"),
        ("text", "00000", "text"),
        (True, "0%", "TRUE"),
        (1234.5678, "#,##0.00", "1234.5678"),
        (1500, "00.0E+00", "1500"),
        (1.234567890123457e19, "General", "12345678901234570000"),
        (False, "General", "FALSE"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (" 007 ", "General", " 007 "),
        (date(2024, 1, 2), "dd/mm/yy", "2024-01-02"),
        (datetime(2024, 1, 2, 3, 4), "yyyy-mm-dd h:mm", "2024-01-02 03:04:00"),
        (time(10, 5), "h:mm:ss.00", "10:05:00"),
        (timedelta(hours=30, seconds=5), "[h]:mm:ss", "30:00:05"),
        (timedelta(minutes=-90), "[h]:mm:ss", "-1:30:00"),
    ],
)
def test_a_value_keeps_its_meaning_and_all_its_digits(value, code, shown):
    book = book_of(one=[[value]])
    book["one"]["A1"].number_format = code
    assert rows_of(book) == [[shown]]


def test_a_whole_number_may_have_more_digits_than_a_float():
    assert rows_of(with_cells("<c><v>9007199254740993</v></c>")) == [["9007199254740993"]]


def test_a_formula_gives_its_result_or_else_its_text_and_a_warning():
    stored = '<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c><c><f si="0"/><v>3</v></c>'
    assert rows_of(with_cells(stored)) == [["2", "", "3"]]
    lacking = '<c><f>1&lt;2</f></c><c><f>B1</f><v/></c><c t="n"><f>C1</f><v></v></c>'
    with pytest.warns(NcdWarning, match=r"no stored result \(3\)"):
        assert rows_of(with_cells(lacking)) == [["=1<2", "=B1", "=C1"]]


def test_xml_may_have_prefixes_and_indentation():
    def rewritten(xml):
        xml = re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")
        return xml.replace("><", ">\n  <")

    book = book_of(one=[[0.5, "a"]])
    book["one"]["A1"].number_format = "0%"
    book["one"]["XFD1048576"] = "far"
    assert rows_of(with_xml(book, rewritten))[0] == ["50%", "a", ""]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    book = book_of(data=TABLE, lists=TABLE[::-1])
    book["lists"].sheet_state = state
    assert rows_of(book) == rows_of(book, "other", may_lack_wanted=True) == TABLE
    assert rows_of(book, "Lists") == rows_of(book, "2") == TABLE[::-1]
    with pytest.raises(DataError, match="no sheet 'other'"):
        rows_of(book, "other")
    book["data"].delete_rows(1, len(TABLE))
    with pytest.raises(DataError, match="name one of lists with --sheet"):
        rows_of(book)


def test_notes_and_charts_are_passed_over_but_a_long_list_is_not():
    book = book_of(notes=[["about"], ["this"], ["book"]], by=[["made", "today"]], data=TABLE)
    book.create_chartsheet("chart").add_chart(openpyxl.chart.BarChart())
    assert rows_of(book) == TABLE
    with pytest.raises(DataError, match="texts, data; name one with --sheet"):
        rows_of(book_of(texts=[[f"text {n}"] for n in range(99)], data=TABLE))


@pytest.mark.parametrize("stray", [None, "Z90000"])
def test_a_merged_cell_fills_its_rows_and_not_its_columns(stray):
    rows = [[], [None, "Title"], [], *([None, *row] for row in TABLE)]
    book = book_of(one=rows)
    for cells in ("B2:C3", "B5:B6"):
        book["one"].merge_cells(cells)
    if stray:
        book["one"][stray] = "x"
    assert [row[:2] for row in rows_of(book)[:5]] == [["Title", ""], *TABLE]
    assert sheet_of("book", saved(book), None, False).lines[:5] == [2, 4, 5, 6, 7]


@pytest.mark.parametrize(("far", "gap"), [("T1048576", 0), ("XFD1048576", 0), ("E9", 2)])
def test_a_far_cell_is_kept_and_takes_little_memory(far, gap):
    book = book_of(one=[*TABLE, ["c", '<c r="B7"> is text']])
    book["one"][far] = "x"
    data = saved(book)
    table = [row + [""] * (gap + 1) for row in [*TABLE, ["c", '<c r="B7"> is text']]]
    assert rows_of(data) == [*table, [""] * (2 + gap) + ["x"]]
    assert sheet_of("book", data, None, False).lines[-1] == book["one"][far].row
    script = (
        "import resource, sys; from ncdcli.readers.workbooks import sheet_of;"
        "import python_calamine, psutil; size = psutil.Process().memory_info().vms + (100 << 20);"
        "resource.setrlimit(resource.RLIMIT_AS, (size, size));"
        "sheet_of('book', sys.stdin.buffer.read(), None, False)"
    )
    subprocess.run([sys.executable, "-c", script], input=data, check=True)


def test_open_document():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in TABLE
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="one">{rows}</table:table>')
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    assert rows_of(out.getvalue()) == TABLE


def test_an_empty_workbook_has_no_rows_and_a_damaged_one_is_refused():
    assert rows_of(book_of(one=[])) == []
    book = book_of(one=TABLE)
    for data in (saved(book)[:-99], with_xml(book, lambda xml: xml[: xml.index("three")])):
        with pytest.raises(DataError, match="not a whole workbook"):
            rows_of(data)


def test_no_text_is_written_as_a_formula():
    texts = ["=1+1", "+49 30", "-2+3", "@x", "\tx", "\rx", "-", "-5\n=1"]
    values = ["-5", "-1.5e-07", "-15%", "-1:30:00", "a=b", 'a "b", c', "a\rb", ""]
    written = as_csv([[cell.encode() for cell in texts + values]]).decode()
    assert list(csv.reader(io.StringIO(written, newline=""))) == [["'" + t for t in texts] + values]


def test_uniq_writes_what_the_sheet_shows(ncd, write):
    text = "=SUM(1,2) is what I typed"
    book = book_of(one=[["id", "text", "share"], [1, text, -0.15], [], [2, text, -0.15]])
    for row in (2, 4):
        book["one"][f"B{row}"].data_type = "s"
        book["one"][f"C{row}"].number_format = "0%"
    assert ncd("uniq", write("in.xlsx", saved(book))).out == f'id,text,share\n1,"\'{text}",-15%\n'


def test_a_stray_cell_is_no_record_but_uniq_keeps_it(ncd, read):
    book = book_of(one=[["text", "label"], *(row[::-1] for row in TABLE[1:])])
    book["one"]["T1048576"] = "x"
    assert read("in.xlsx", saved(book)) == TABLE[1:]
    assert ncd("uniq", "in.xlsx").out.endswith("three,b,\n,,x\n")


def test_percentages_are_numbers_in_a_table(ncd, write):
    book = book_of(one=[["share", "label"], *([n / 100, "ab"[n > 50]] for n in range(0, 99, 7))])
    for cell in book["one"]["A"]:
        cell.number_format = "0%"
    job = "classify", "--train", write("t.xlsx", saved(book)), "--metric", "heom"
    assert ncd(*job, write("q.csv", "share\n9%\n0.9\n")).column(0) == ["a", "b"]
