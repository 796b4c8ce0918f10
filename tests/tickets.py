"""A few labelled rows, which the tests of readers save in many forms."""

import csv
import io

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
