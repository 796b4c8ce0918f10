"""A few labelled rows, which the tests of readers save in many forms."""

import csv
import io
import json
import unicodedata

import openpyxl
import pyarrow
import pyarrow.parquet
from support import TRAIN

ROWS = [line.split("\t") for line in TRAIN.read_text().splitlines()[:16]]
ROWS[2][1] += ' café; "naïve", 5 €'
PLAIN = "".join(f"{label}\t{text}\n" for label, text in ROWS)
OBJECTS = [{"text": text, "label": label} for label, text in ROWS]
SWAPPED = [row[::-1] for row in ROWS]


def sheet(rows, delimiter=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(out)
    return out.getvalue()


def parquet(objects):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects), out)
    return out.getvalue()


FORMS = {
    "plain.tsv": PLAIN,
    "no-suffix": PLAIN.rstrip("\n"),
    "header.tsv": " Label \tTEXT\n" + PLAIN,
    "title.tsv": "Tickets of March\n\ncategory\tmessage\n" + PLAIN,
    "padded-title.csv": sheet([["Tickets", ""], ["", ""], ["text", "label"], *SWAPPED]),
    "swapped.csv": sheet(SWAPPED),
    "swapped.tsv": "".join(f"{text}\t{label}\n" for label, text in ROWS),
    "semicolons.csv": sheet([["label", "text"], *ROWS], ";"),
    "tabs.csv": sheet(ROWS, "\t"),
    "quoted.tsv": sheet(ROWS, "\t", quoting=csv.QUOTE_ALL),
    "commas.txt": sheet(ROWS),
    "more-columns.csv": sheet(
        [["n", "Message", "date", "class"], *([n, t, n, c] for n, (c, t) in enumerate(ROWS))]
    ),
    "empty-columns.csv": sheet([*row, "", ""] for row in ROWS),
    "crlf.tsv": PLAIN.replace("\n", "\r\n"),
    "cr.tsv": PLAIN.replace("\n", "\r"),
    "blank-rows.tsv": "\n" + PLAIN.replace("\n", "\n\t\n\n"),
    "spaced-labels.tsv": "".join(f" {label} \t{text}\n" for label, text in ROWS),
    "decomposed.tsv": unicodedata.normalize("NFD", PLAIN),
    "bom.csv": sheet([["label", "text"], *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16.txt": sheet(ROWS, "\t").encode("utf-16"),
    "windows.csv": sheet(ROWS).encode("cp1252"),
    "objects.jsonl": "".join(json.dumps({"Text": t, "label": c}) + "\n" for c, t in ROWS),
    "objects.txt": "".join(json.dumps({"label": c, "said": t}) + "\n\n" for c, t in ROWS),
    "label-last.txt": "".join(f"{text} __label__{label}\n" for label, text in ROWS),
    "mixed-ends.tsv": PLAIN.replace("\n", "\r", 9),
    "bars.csv": sheet([["label", "text"], *ROWS], "|"),
    "spaced.csv": "".join(f"{label}, {sheet([[text]])}" for label, text in ROWS),
    "numbered.csv": sheet([["v1", "v2", "", ""], *([*row, "", ""] for row in ROWS)]),
    "pandas.csv": sheet([["", "0", "1"], *([n, *row] for n, row in enumerate(ROWS))]),
    "odd-names.csv": sheet([["Said", "TheClass"], *SWAPPED]),
    "german.tsv": "Kategorie\tBeschreibung\n" + PLAIN,
    "joined.csv": "".join(
        "\ufeff" + sheet([["Label", "text"], *ROWS[n : n + 4]]) for n in (0, 4, 8, 12)
    ),
    "comments.csv": "# Exported on Monday, by hand\n# of March\n"
    + sheet([["label", "text"], *ROWS]),
    "markdown.txt": "label|text\n---|:--\n" + sheet(ROWS, "|"),
    "text.xls": "label\ttext\n" + PLAIN,
    "array.json": json.dumps(OBJECTS, indent=2),
    "array": json.dumps(OBJECTS),
    "array.jsonl": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "jq.json": "".join(json.dumps(value, indent=2) + "\n" for value in OBJECTS),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
}
