"""What a comment, a string and a keyword are in each language that `code` knows.

Comments and strings are regular expressions, in which `.` matches a line break too. The earliest
match wins, and then a comment before a string. Leave a closing mark optional: a search that fails
after reading far takes quadratic time.

To add a language, give it a row here, its suffixes in `core/source_files.py`, and a sample in
`tests/compressors/test_code.py`, which compares it with Pygments.
"""

from typing import NamedTuple

_MAX_NESTING = 3  # of comments in comments; a regular expression cannot count

# Keywords of so many languages that nobody takes one for a name. `--given` marks its cuts by `def`.
SHARED_DEFINERS = "class def"
SHARED_KEYWORDS = "and break case catch continue do else false for if not or return true try while"


class Language(NamedTuple):
    comments: tuple[str, ...] = ()
    strings: tuple[str, ...] = ()
    definers: str = ""  # its other keywords that begin a definition
    keywords: str = ""  # the rest. There are symbols for 48 that `ANY` lacks
    ignores_case: bool = False
    hides_names: bool = True
    by_indentation: bool = False  # whether a line that is not indented begins a definition


def _line(start: str) -> str:
    return rf"{start}[^\n]*"


def _block(start: str, end: str) -> str:
    return rf"{start}.*?(?:{end}|\Z)"


def _nested(start: str, end: str, depth: int = _MAX_NESTING) -> str:
    inner = _nested(start, end, depth - 1) + "|" if depth > 1 else ""
    return rf"{start}(?:{inner}(?!{end}).)*+(?:{end})?"


def _quoted(quote: str) -> str:
    """On one line, with backslashes as escapes."""
    return rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}?"


def _multiline(quote: str, inner: str = "") -> str:
    """With backslashes as escapes. `inner` is code in the string, which may hold quotes."""
    return rf"{quote}(?:\\.|{inner and inner + '|'}(?!{quote}).)*+(?:{quote})?"


def _doubled(quote: str) -> str:
    """A quote inside is written twice, and a backslash means nothing."""
    return rf"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}?"


def _here_document(start: str) -> str:
    return _block(rf"""{start}["'\\]?(?P<tag>[A-Za-z_]\w*+)(?! *\)\))""", r"\n[ \t]*(?P=tag)\b")


def _docstring(string: str) -> str:
    """It differs from any other string by beginning its line."""
    return rf"^[ \t]*+{string}"


_SLASHES = (_line("//"), _block(r"/\*", r"\*/"))
_NESTED_SLASHES = (_line("//"), _nested(r"/\*", r"\*/"))
_HASH = _line("#")
_CONTINUATION = r"\\\r?\n"  # it is layout, so it goes with the comments

_DOUBLE = _quoted('"')
_BOTH = (_DOUBLE, _quoted("'"))
_TRIPLE_DOUBLE, _TRIPLE_SINGLE = _multiline('"""'), _multiline("'''")
_RAW_TRIPLE = _block('"""', '"{3,}')
# Where a quote is also a prime, a lifetime or a digit separator.
_CHARACTER = r"(?<![\w'])(?:[LuUb]|u8)?'(?:[^'\\\n][\x80-\xbf]*|\\.[^'\n]{0,9})'"
_BRACES, _PARENTHESES = _nested(r"\{", r"\}"), _nested(r"\(", r"\)")
_BRACKETS = "|".join([_BRACES, _PARENTHESES, _nested(r"\[", r"\]")])
# A slash divides after a value, and begins a regular expression anywhere else.
_REGEX = (
    r"(?:(?<=[(,=:\[!&|?{;~])|(?<==>)|(?<=\breturn)|(?<=\bif)|(?<=\bwhen)|^(?![ \t]*/ ))"
    r"[ \t]*/(?![*/>])"
    r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?[a-z]*"
)

_MODIFIERS = "private protected public static"
_C_KEYWORDS = "bool char const default double enum float int long new switch throw void"

_LANGUAGES = {
    "c h cc cpp cxx hpp hh": Language(
        comments=(*_SLASHES, _CONTINUATION),
        strings=(_block(r'R"(?P<tag>\w*)\(', r'\)(?P=tag)"'), _DOUBLE, _CHARACTER),
        definers=_MODIFIERS,
        keywords=f"{_C_KEYWORDS} sizeof struct typedef unsigned",
    ),
    "cs": Language(
        comments=_SLASHES,
        strings=(_RAW_TRIPLE, r"@\$?" + _doubled('"'), _DOUBLE, _CHARACTER),
        definers=_MODIFIERS,
        keywords=f"{_C_KEYWORDS} as async await finally foreach in interface is null struct var",
    ),
    "java": Language(
        comments=_SLASHES,
        strings=(_TRIPLE_DOUBLE, _DOUBLE, _CHARACTER),
        definers=_MODIFIERS,
        keywords=f"{_C_KEYWORDS} assert extends finally implements import interface null throws",
    ),
    "kt scala": Language(
        comments=_NESTED_SLASHES,
        strings=(_RAW_TRIPLE, _DOUBLE, _CHARACTER),
        definers=f"{_MODIFIERS} fun",
        keywords="as extends finally import in is match new null object throw val var when",
    ),
    "swift": Language(
        comments=_NESTED_SLASHES,
        strings=(_block('#"', '"#'), _TRIPLE_DOUBLE, _DOUBLE),
        definers=f"{_MODIFIERS} func",
        keywords="as default defer enum guard import in is let nil struct switch throw throws var",
    ),
    "dart": Language(
        comments=_NESTED_SLASHES,
        strings=(_TRIPLE_DOUBLE, _TRIPLE_SINGLE, _block(r"""\br(?P<q>['"])""", "(?P=q)"), *_BOTH),
        keywords=f"{_C_KEYWORDS} as async await extends final import in is null var",
    ),
    "go": Language(
        comments=_SLASHES,
        strings=(_block("`", "`"), _DOUBLE, _CHARACTER),
        definers="func",
        keywords="bool const default defer go import int interface map nil range struct switch var",
    ),
    "rs": Language(
        comments=_NESTED_SLASHES,
        strings=(_block(r'\bb?r(?P<tag>#*)"', '"(?P=tag)'), _multiline('"'), _CHARACTER),
        definers="fn pub",
        keywords="as async await const enum impl in let loop match mut struct trait use",
    ),
    "js jsx mjs ts tsx": Language(
        comments=(*_SLASHES, _line(r"\A#!")),
        strings=(_multiline("`", r"\$" + _BRACES), *_BOTH, _REGEX),
        definers=f"{_MODIFIERS} function",
        keywords="""async await const default extends finally import in interface let new null
            switch throw var void yield""",
    ),
    "py ipy": Language(
        comments=(
            _HASH,
            _CONTINUATION,
            _docstring(f"[rRuU]?(?:{_TRIPLE_DOUBLE}|{_TRIPLE_SINGLE})"),
        ),
        strings=(_TRIPLE_DOUBLE, _TRIPLE_SINGLE, *_BOTH),
        keywords="""as assert async await elif except False finally from import in is lambda None
            pass raise True with yield""",
    ),
    "rb": Language(
        comments=(_HASH, _block("^=begin", "^=end")),
        strings=(
            _multiline('"', "#" + _BRACES),
            _multiline("'"),
            _here_document(r"<<[-~]?(?=\W?[A-Z])"),
            f"%[qQrwWi]?(?:{_BRACKETS})",
            _REGEX,
            r"""\$["'`]""",  # variables, which open no string
        ),
        keywords="begin elsif end ensure in module nil raise rescue then unless until when yield",
    ),
    "php": Language(
        comments=(r"(?:#(?!\[)|//)(?:(?!\?>)[^\n])*+", _block(r"/\*", r"\*/")),
        strings=(
            _block(r"(?:\?>|\A\s*<(?!\?))", r"<\?(?:php|=)?"),  # the page around the code
            _here_document("<<< *"),
            _multiline('"'),
            _multiline("'"),
        ),
        definers=f"{_MODIFIERS} function",
        keywords="as const default echo elseif extends foreach new null switch throw",
        ignores_case=True,
    ),
    "lua": Language(
        comments=(_block(r"--\[(?P<level>=*)\[", r"\](?P=level)\]"), _line("--")),
        strings=(_block(r"\[(?P<tag>=*)\[", r"\](?P=tag)\]"), *_BOTH),
        definers="function",
        keywords="elseif end in local nil repeat then until",
    ),
    "r": Language(
        comments=(_HASH,),
        strings=(_multiline('"'), _multiline("'")),
        definers="function",
        keywords="FALSE in next NULL repeat TRUE",
    ),
    "jl": Language(
        comments=(_nested("#=", "=#"), _HASH, _docstring(_TRIPLE_DOUBLE)),
        strings=(_TRIPLE_DOUBLE, _multiline('"'), _CHARACTER),
        definers="function",
        keywords="begin const elseif end finally import in let struct using",
    ),
    "hs": Language(
        comments=(_nested(r"\{-", r"-\}"), _line(r"--++(?![!#$%&*+./<=>?@\\^|~:])")),
        strings=(_DOUBLE, _CHARACTER),
        keywords="data deriving import in instance let module of then type where",
        by_indentation=True,
    ),
    "ml": Language(
        comments=(_nested(r"\(\*", r"\*\)"),),
        strings=(_block(r"\{\|", r"\|\}"), _multiline('"'), _CHARACTER),
        keywords="begin done end fun function in let match module of rec then to type when with",
        by_indentation=True,
    ),
    "sh bash": Language(
        comments=(_line(r"(?<![^\s;&|(])#"), _CONTINUATION),  # so not in `$#` or `${x#y}`
        strings=(
            _here_document("(?<!<)<<-? *"),
            _multiline('"', r"\$" + _PARENTHESES),
            r"\$" + _multiline("'"),
            _block("'", "'"),
            r"\\.",
        ),
        definers="function",
        keywords="done elif esac fi in local then until",
    ),
    "sql": Language(
        comments=(_line("--"), _line(r"(?<!\S)#(?=\s)"), _block(r"/\*", r"\*/")),
        # A quoted name that looks like the start of a comment is a path, and so a string.
        # MySQL escapes a quote with a backslash, and a quote before a letter never ends a string.
        strings=(r"'(?:''|\\\\|\\'(?=\w)|[^'])*+'?", r"[\"`][^\"`\n]*/\*[^\"`\n]*[\"`]"),
        definers="create",
        keywords="""all alter as asc begin between by default delete desc distinct drop end exists
            from group having in inner insert into is join left like limit null on order outer
            primary references select set table then union update values when where with""",
        ignores_case=True,
    ),
    "f90": Language(
        comments=(_line("!"), "&"),  # which continues a line
        strings=(_doubled('"'), _doubled("'")),
        definers="function module program subroutine",
        keywords="call character contains end implicit integer intent logical print real then use",
        ignores_case=True,
    ),
    "pas": Language(
        comments=(_line("//"), _block(r"\{", r"\}"), _block(r"\(\*", r"\*\)")),
        strings=(_doubled("'"),),
        definers="function procedure",
        keywords="""array begin const div downto end integer mod nil of real record repeat string
            then to type until uses var with""",
        ignores_case=True,
    ),
    "vhd": Language(
        comments=(_line("--"), _block(r"/\*", r"\*/")),
        strings=(_doubled('"'), r"(?<!\w)'.'"),
        definers="architecture entity function procedure process",
        keywords="""begin constant downto elsif end in is loop map of others out port signal then
            to type variable when""",
        ignores_case=True,
    ),
}
LANGUAGES = {suffix: row for suffixes, row in _LANGUAGES.items() for suffix in suffixes.split()}

TEXT = Language(ignores_case=True, hides_names=False)  # any other file, word by word

# For text that has no file name: the rules that most languages share. Models of format 2 use them
# for every file, so neither they nor the order of their keywords may change.
ANY = Language(
    comments=(
        _HASH,
        _block(r"/\*", r"\*/"),
        _line(r"(?<![^\0- ])-- "),
        *(_block(3 * quote, 3 * quote) for quote in "\"'`"),
    ),
    strings=tuple(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}" for quote in "\"'`"),
    definers="class def fn func function private protected pub public static",
    keywords="""and as assert async await bool break case catch char const continue default defer do
        double elif else elsif end enum except extends False false finally float for foreach from if
        impl implements import in int interface is lambda let long loop match mut new nil None not
        null or pass raise return sizeof struct switch then throw throws True true try typedef
        unless unsigned until var void when while with yield""",
)
_ANY_WITH_SLASHES = ANY._replace(comments=(*ANY.comments, _line("//")))


def language_of(suffix: str | None, source: bytes) -> Language:
    """With no name, two slashes start a comment unless blocks open with colons, as in Python."""
    if suffix is not None:
        return LANGUAGES.get(suffix, TEXT)
    ends = source.replace(b"\r", b"")
    has_colons = ends.count(b":\n") > ends.count(b";\n") + ends.count(b"{\n")
    return ANY if has_colons else _ANY_WITH_SLASHES
