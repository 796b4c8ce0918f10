"""Messages, mailboxes and Maildirs."""

import gzip
import mailbox
import random
from pathlib import Path

import pytest
from documents import ENVELOPE, mbox, message

import ncdcli
from ncdcli.readers.documents import mailbox as cutting
from ncdcli.readers.documents.message import read as read_message

HAM = [
    "Shall we move the planning meeting to Thursday afternoon?",
    "The agenda for the meeting is in the shared folder.",
    "Here are my notes from the planning review.",
    "Could you check the budget before Thursday?",
]
SPAM = [
    "Claim your free cash prize now!",
    "Limited offer: free pills, act now",
    "You have won a prize, claim the cash today",
    "Free money, limited offer, click now",
]
QUERIES = ["Is the planning meeting on Thursday?", "Claim a free prize now", "See the agenda notes"]
ANSWERS = ["ham", "spam", "ham"]


def text_of(mail):
    return read_message(bytes(mail)).fields()["text"]


@pytest.fixture
def folders(write):
    for label, texts in (("ham", HAM), ("spam", SPAM)):
        for number, text in enumerate(texts):
            write(f"mail/{label}/{number}.eml", bytes(message(text)))
    return "mail"


@pytest.fixture
def mailboxes(write):
    write("boxes/ham.mbox", mbox(map(message, HAM)))
    write("boxes/spam", mbox(map(message, SPAM)))
    return "boxes"


@pytest.fixture
def rows(write):
    lines = [f"ham\t{text}\n" for text in HAM] + [f"spam\t{text}\n" for text in SPAM]
    return write("rows.tsv", "".join(lines))


@pytest.mark.parametrize("seed", range(30))
def test_no_encoding_changes_a_message(seed):
    rng = random.Random(seed)
    charset, words = rng.choice(
        [
            ("utf-8", ["café", "Привет", "日本語", "From", "=?"]),
            ("iso-8859-1", ["café", "Größe", "a=b"]),
            ("koi8-r", ["Привет", "мир"]),
            ("iso-2022-jp", ["日本語", "メール"]),
            ("gb2312", ["中文", "邮件"]),
        ]
    )
    text = "\n".join(" ".join(rng.choices(words, k=30)) for _ in range(3))
    subject, sender = " ".join(rng.choices(words[:2], k=2)), f"{words[0]} <a@example.org>"
    encoding = rng.choice(["base64", "quoted-printable", "8bit"])
    data = bytes(message(text, subject, sender, charset=charset, cte=encoding))
    data = data.replace(b"\n", rng.choice([b"\n", b"\r\n"]))
    assert read_message(data).fields() == {"from": sender, "subject": subject, "text": text}


@pytest.mark.parametrize("charset", [b"us-ascii", b"DEFAULT", b"zlib", b'""'])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_text_with_a_false_charset_is_read_like_any_other(charset, encoding):
    word = "café".encode(encoding)
    data = b"Subject: %b\nContent-Type: text/plain; charset=%b\n\n%b" % (word, charset, word)
    assert read_message(data) == "\ncafé\ncafé".encode()


def test_html_gives_what_a_reader_sees_and_its_links():
    page = (
        "<html><head><style>p {color: red}</style></head><body><!-- x --><![if mso]>"
        "<p>Fr<b>ee</b>\n&amp; 1 < 2</p><a href='http://prize.example/'>here</a>"
    )
    assert text_of(message(page, subtype="html")) == "Free & 1 < 2\nhere\nhttp://prize.example/"


@pytest.mark.parametrize(("plain", "wanted"), [("plain", "plain"), ("see", "rich")])
def test_the_longest_of_the_alternatives_counts(plain, wanted):
    mail = message(plain)
    mail.add_alternative("<p>rich</p>", subtype="html")
    mail.add_attachment(b"\0\1", "application", "octet-stream", filename="a.bin")
    assert text_of(mail) == wanted


def test_a_forwarded_message_counts():
    mail = message("see below")
    mail.add_attachment(message("the news", "topic", "c@example.org", cte="base64"))
    assert text_of(mail).split() == ["see", "below", "c@example.org", "topic", "the", "news"]


@pytest.mark.parametrize(
    "tag",
    [
        "",
        "***SPAM*** ",
        "[SPAM] ",
        "{Spam?} ",
        "*****SPAM(6.1)***** ",
        "SPAM: ",
        "[Suspected Spam] ",
    ],
)
def test_a_filter_s_verdict_never_counts(tag):
    headers = {"X-Spam-Status": "Yes", "X-Gmail-Labels": "Spam", "List-Id": "news"}
    marked = message("text", f"{tag}[list] spam", headers=headers)
    assert read_message(bytes(marked)) == b"a@example.org\n[list] spam\ntext"


def test_a_filter_s_report_gives_way_to_the_original():
    report = message("Spam detection software has identified this")
    report.add_attachment(message("text"), params={"x-spam-type": "original"})
    assert read_message(bytes(report)) == read_message(bytes(message("text")))


@pytest.mark.parametrize("seed", range(10))
def test_any_damage_still_gives_a_message(seed):
    rng, mail = random.Random(seed), message("café", "é" * 50, cte="base64")
    mail.add_alternative("<p>rich</p>", subtype="html")
    mail.add_attachment(message("inner"), filename="é.eml")
    for _ in range(30):
        data = bytearray(bytes(mail))
        for _ in range(8):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(9)] = rng.choice([b"", b"\xff", b"\n", b"=?", b"*", b'"'])
        assert len(read_message(bytes(data)).fields()) == 3


@pytest.mark.parametrize(
    ("encoded", "wanted"),
    [(b"=?utf-7?q?+2D0-?=", "?"), (b"=?gb2312?b?hkQ=?= x", "咲 x"), (b"=?x?b?A?=", "=?x?b?A?=")],
)
def test_a_header_is_decoded_as_far_as_it_can_be(encoded, wanted):
    assert read_message(b"Subject: %b\n\n" % encoded).fields()["subject"] == wanted


def test_apple_s_wrapping_does_not_count():
    data = bytes(message("text"))
    assert read_message(b"%d   \n%b<plist/>" % (len(data), data)) == read_message(data)


def test_parts_nested_too_deeply_are_taken_as_they_stand():
    data = b"Subject: deep\n" + b"Content-Type: message/rfc822\n\n" * 5000 + b"words"
    assert read_message(data).startswith(b"\ndeep\n") and read_message(data).endswith(b"words")


@pytest.mark.parametrize("seed", range(10))
def test_a_mailbox_is_cut_as_python_cuts_it_however_it_arrives(seed, tmp_path):
    rng, box = random.Random(seed), mailbox.mbox(tmp_path / "box")
    texts = ["\n".join(rng.choices(["From me", "", "x" * 70, "To: y"], k=30)) for _ in range(9)]
    for text in texts:
        box.add(message(text))
    box.close()
    data, step = (tmp_path / "box").read_bytes(), rng.choice([1, 7, 500, 10**6])
    chunks = (data[at : at + step] for at in range(0, len(data), step))
    packed = [one for some in cutting.messages_in("-", chunks) for one in some]
    assert [text_of(one.stored) for one in packed] == [text.strip() for text in texts]
    starts = [at for at, line in enumerate(data.split(b"\n"), 1) if line.startswith(b"From ")]
    assert [one.line for one in packed] == starts


@pytest.mark.parametrize("training", ["folders", "mailboxes", "rows"])
def test_mail_is_classified_however_it_is_delivered(ncd, write, request, training):
    ncd("train", "--train", request.getfixturevalue(training), "-o", "spam.ncd")
    queries = [message(text, cte="base64") for text in QUERIES]
    files = [write(f"new/{at}.eml", bytes(mail)) for at, mail in enumerate(queries)]
    for at, mail in enumerate(queries):
        write(f"bare/{at}", (ENVELOPE if at else b"") + bytes(mail))
    box = mbox(queries)
    write("inbox.mbox", box), write("Inbox", box), write("inbox.mbox.gz", gzip.compress(box))
    command = ("classify", "--model", "spam.ncd", "--columns", "label,confidence")
    wanted = ncd(*command, input=box)
    assert wanted.column(0) == ANSWERS
    for paths in (files, ["bare"], ["inbox.mbox"], ["Inbox"], ["inbox.mbox.gz"]):
        assert ncd(*command, *paths).out == wanted.out
    assert ncd(*command, files[1]).rows == wanted.rows[1:2]
    from_python = ncdcli.load(ncd.folder / "spam.ncd").predict([ncd.folder / x for x in files])
    assert [answer.label for answer in from_python] == ANSWERS


@pytest.mark.parametrize("training", ["mailboxes", "rows"])
@pytest.mark.parametrize("envelope", [b"", ENVELOPE])
def test_one_message_gives_one_row(ncd, request, training, envelope):
    mail = message("Claim your prize\n\nFrom now on\nNote: free cash\n\nFrom Mon 5 January 9:00 on")
    training = request.getfixturevalue(training)
    assert ncd("classify", "--train", training, input=envelope + bytes(mail)).column(0) == ["spam"]


def test_beside_mail_any_header_opens_a_message(ncd, folders):
    damaged = "Thread-Topic: x\n\nClaim your prize\nfree cash\n"
    assert ncd("classify", "--train", folders, input=damaged).column(0) == ["spam"]
    assert (
        ncd("classify", "--train", folders, input="Re: " + "\n".join(QUERIES)).column(0) == ANSWERS
    )


def test_a_mailbox_for_each_class_may_be_named(ncd, mailboxes):
    options = ("--train", "boxes/ham.mbox", "--train", "boxes/spam")
    assert ncd("classify", *options, input=mbox(map(message, QUERIES))).column(0) == ANSWERS


def test_the_folders_of_a_maildir_are_its_classes(ncd, tmp_path, write):
    inbox = mailbox.Maildir(tmp_path / "Maildir")
    inbox.add_folder("Drafts")
    contents = {inbox: HAM, inbox.add_folder("Junk"): SPAM}
    contents[inbox.add_folder("Entw&APw-rfe.alt")] = ["Ein Entwurf", "Noch ein Entwurf"]
    for folder, texts in contents.items():
        for text in texts:
            folder.add(message(text))
    write("Maildir/dovecot-uidlist", "3 V1 N5"), write("Maildir/tmp/half", "From: a")
    records = ncdcli.read(tmp_path / "Maildir")
    assert records.labels == ["INBOX"] * 4 + ["Entwürfe.alt"] * 2 + ["Junk"] * 4
    answers = ncd("classify", "--train", "Maildir", "Maildir/.Junk", "--columns", "label,id")
    assert answers.column(0) == ["Junk"] * 4
    assert all(Path(tmp_path, path).is_file() for path in answers.column(1))


def test_visible_folders_in_a_maildir_are_read(tmp_path):
    for name, texts in (("top", HAM), ("top/Junk", SPAM), ("top/Junk/Old", SPAM[:1])):
        for text in texts:
            mailbox.Maildir(tmp_path / name).add(message(text))
    assert ncdcli.read(tmp_path / "top").labels == ["INBOX"] * 4 + ["Junk"] * 5
    assert len(ncdcli.read(tmp_path / "top", labelled=False).items) == 9


def test_thunderbird_s_leftovers_teach_nothing(write, tmp_path):
    moved = message(SPAM[0], headers={"X-Mozilla-Status": "0009"})
    write("t/Inbox", b"\xef\xbb\xbf" + mbox([*map(message, HAM), moved]))
    write("t/Junk", b"\n" + mbox(map(message, SPAM))), write("t/Junk.msf", "// index")
    assert ncdcli.read(tmp_path / "t").labels == ["Inbox"] * 4 + ["Junk"] * 4


@pytest.mark.parametrize(
    "change", [lambda x: x.replace(b"\n", b"\r"), lambda x: x.decode().encode("utf-16")]
)
def test_a_mailbox_that_cannot_be_cut_is_refused(ncd, write, change):
    assert "not an mbox" in ncd.fails("nearest", write("a.mbox", change(mbox(map(message, HAM)))))


def test_an_id_is_the_message_id_or_else_the_place(ncd, write):
    first = message("one", headers={"Message-ID": "<1@example.org>"})
    write("a.mbox", mbox([first, message("two")])), write("b.eml", bytes(first))
    place = str(mbox([first]).count(b"\n") + 1)
    assert ncd("nearest", "a.mbox").column(0) == ["<1@example.org>", place]
    assert ncd("nearest", "a.mbox", "b.eml").column(0)[1:] == [f"a.mbox:{place}", "b.eml"]


@pytest.mark.parametrize(
    "lines",
    [
        "Subject: to a@example.org\nSubject: free cash\nFrom: b@example.org\n",
        "Date: today\nStatus: open\nReporter: a@example.org\n",
        "From: a@example.org\nSubject: printer\nProblem: it jams\n",
        "From Mon 5 January 9:00 we are closed\nSorry\nThanks\n",
        "From: London\nTo: Paris\nDate: today\n",
        "From a@example.org we heard\nNote: nothing\nFrom here\n",
    ],
)
def test_lines_that_resemble_mail_stay_lines(ncd, rows, lines):
    assert len(ncd("classify", "--train", rows, input=lines).rows) == 3


def test_a_message_is_known_on_a_slow_pipe(ncd, rows):
    process = ncd.start("classify", "--train", rows, "-v")
    process.stderr.readline(), process.stderr.readline()  # it has trained, and now reads
    for line in bytes(message(QUERIES[1])).splitlines(keepends=True):
        process.stdin.write(line)
        process.stdin.flush()
    assert process.communicate()[0].count(b"\n") == 1


@pytest.mark.parametrize("within", [(), ("--within", "0.3")])
def test_uniq_writes_a_mailbox_and_keeps_other_attachments(ncd, write, within):
    def scanned(data):
        mail = message("Please find the scan attached. " + " ".join(HAM))
        mail.add_attachment(data, "application", "pdf", filename="scan.pdf")
        return mail

    kept = [message("From me\nto you"), scanned(b"one"), scanned(b"two")]
    again = [message("From me\nto you", cte="base64"), scanned(b"one")]
    write("old.mbox", mbox(kept[:2])), write("all.mbox", mbox(kept + again))
    written = mbox(kept)  # a message keeps its boundary once it has been written
    assert ncd("uniq", "all.mbox", *within).raw == written
    ncd("index", "old.mbox", "-o", "old.nci")
    for against in ("old.mbox", "old.nci"):
        assert ncd("uniq", "all.mbox", "--against", against, *within).raw == mbox(kept[2:])


def test_distance_takes_a_mailbox_whole(ncd, write):
    write("a.mbox", mbox(map(message, HAM)))
    write("b.mbox", mbox(message(text, cte="base64") for text in HAM))
    assert ncd("distance", "a.mbox", "b.mbox").column(0) == ["0.000000"]
    assert ncd("distance", "--bytes", "a.mbox", "b.mbox").column(0) != ["0.000000"]


def test_mail_is_no_log(ncd, write):
    texts = [f"2026-01-05 10:00:{n:02} INFO job {n} done" for n in range(40)]
    write("cron.mbox", mbox(map(message, texts)))
    assert "template" not in ncd.run("cluster", "cron.mbox", "-v").err


def test_workers_change_nothing(ncd, write, folders):
    write("big.mbox", mbox(message(f"{QUERIES[n % 3]} {n}", cte="base64") for n in range(900)))
    one, two = (ncd("classify", "--train", folders, "big.mbox", "-j", jobs) for jobs in (1, 2))
    assert one.out == two.out and one.column(0) == ANSWERS * 300
