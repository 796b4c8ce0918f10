"""Makes mail, PDF, Word files and notebooks for tests, each with another library than ncd's."""

import io
import json
import random
import textwrap
import zipfile
import zlib
from email.message import EmailMessage

import docx
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

ENVELOPE = b"From sender@example.org Mon Jan  5 10:00:00 2026\n"


def message(text, subject="hello", sender="a@example.org", headers=(), **content):
    """`content` is passed to `set_content`, as in cte="base64" or charset="koi8-r"."""
    mail = EmailMessage()
    for name, value in dict(headers).items():
        mail[name] = value
    mail["From"], mail["To"], mail["Subject"] = sender, "b@example.org", subject
    mail.set_content(text, **content)
    return mail


def mbox(messages):
    return b"".join(ENVELOPE + bytes(x).replace(b"\nFrom ", b"\n>From ") + b"\n" for x in messages)


def picture(seed):
    png = io.BytesIO()
    Image.frombytes("L", (32, 32), random.Random(seed).randbytes(1024)).save(png, "PNG")
    png.seek(0)
    return png


def pdf(text, picture_seed=None, field=None, password=None, ticked=None):
    out = io.BytesIO()
    canvas = Canvas(out, encrypt=password, invariant=True)
    if picture_seed is not None:
        canvas.drawImage(ImageReader(picture(picture_seed)), 0, 0, 595, 842)
    if field is not None:
        canvas.acroForm.textfield(name="answer", value=field, x=50, y=20, width=400, height=20)
    for box in () if ticked is None else (0, 1):
        canvas.acroForm.checkbox(name=f"box{box}", checked=box == ticked, x=50 + 50 * box, y=20)
    for number, line in enumerate(textwrap.wrap(text, 90, break_on_hyphens=False)):
        if number and number % 50 == 0:
            canvas.showPage()
        canvas.drawString(40, 800 - 15 * (number % 50), line)
    canvas.showPage()
    canvas.save()
    return out.getvalue()


def pdf_bomb(megabytes):
    """One page that draws a letter again and again."""
    deflate = zlib.compressobj()
    block = b"BT /F 9 Tf (a) Tj ET\n" * 50_000
    stream = b"".join(deflate.compress(block) for _ in range(megabytes)) + deflate.flush()
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF\n" % (len(stream), stream)
    )


def saved(document):
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def word(text, picture_seed=None):
    document = docx.Document()
    for paragraph in text.split("\n"):
        document.add_paragraph("".join(filter(str.isprintable, paragraph)))
    if picture_seed is not None:
        document.add_picture(picture(picture_seed))
    return saved(document)


def archive(name, pieces):
    """A zip file of one entry."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped, zipped.open(name, "w") as entry:
        entry.writelines(pieces)
    return out.getvalue()


def notebook(cells, prose="", output="", **metadata):
    outputs = [{"output_type": "stream", "name": "stdout", "text": [output]}]
    code = [
        {"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": outputs}
        for cell in cells
    ]
    all_cells = [{"cell_type": "markdown", "source": prose}, *code]
    return json.dumps({"cells": all_cells, "metadata": metadata, "nbformat": 4}, indent=1).encode()
