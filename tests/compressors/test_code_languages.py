"""The comments and strings of each language are those that Pygments finds."""

import random

import numpy as np
import pytest
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Other, String

from ncdcli.compressors.code.languages import LANGUAGES, language_of
from ncdcli.compressors.code.tokens import STRING, tokens_of
from ncdcli.core.source_files import CODE_SUFFIXES

pytestmark = pytest.mark.kernels

# Each holds what is a comment or a string only in its own language, or only in others.
SAMPLES = {
    ("cpp", "cpp"): r"""
        int n = 1'000, m = a -- - b; // it's "one"
        char c = '"', d = '\''; /* no /* nesting */ int e;
        auto s = "a \" // b", t = "/*";
        """,
    ("cs", "csharp"): r"""
        var p = @"C:\dir\"; // a path
        var q = @"say ""//"" twice"; char c = '"'; /* done */ int x;
        """,
    ("java", "java"): r'''
        String s = """
            a " and // no comment
            """; // a block
        char c = '"'; /* x */ int y = a / b;
        ''',
    ("kt", "kotlin"): r'''
        val s = """raw " /* here""" // after
        val c = '"' /* x */ + "//"
        ''',
    ("scala", "scala"): r'''
        val s = """a " b""" /* one /* two */ still */
        val c = '"' // x
        ''',
    ("swift", "swift"): r"""
        let s = "it's // here" /* one /* two */ still */
        let t = a / b // x
        """,
    ("dart", "dart"): r"""
        var p = r'C:\'; // a path
        var s = '''a ' b
          // c''' + "it's"; /* x */
        """,
    ("go", "go"): r"""
        s := `raw \ "
          // still` + "x" // y
        c := '"' /* z */
        """,
    ("rs", "rust"): r"""
        fn f<'a>(x: &'a str) -> char { '"' } // lifetimes
        let s = r#"a " // b"#; /* one /* two */ still */ let t = "two
          lines";
        """,
    ("js", "javascript"): r"""
        const strip = s => s.replace(/\/*$/, ""); // a regex
        let r = a / b / c, q = /["'/]/g; /* x */
        function f() { return /#'/.test(`two
          // lines`) }
        class A { #own = i -- - 1 }
        """,
    ("py", "python"): r'''
        def f(a):
            """It's a docstring."""
            glob = "/*" + '#' # a comment
            return a // 2 -- 1, """data
            # more"""
        ''',
    ("rb", "ruby"): r"""
        x = a / b # it's a half
        y = s.sub(/'/, '#') + %w(it's # here)
        z = <<~TEXT
          it's # text
        TEXT
        list << item
=begin
it's a comment
=end
        """,
    ("php", "php"): r"""<p>it's a page</p><?php
        $a = 'two
          # lines'; # one
        $b = $a / 2; // two
        /* three */ ?> it's // more <?php echo 1;
        """,
    ("lua", "lua"): r"""
        local n = #t // 2 --no blank
        --[==[ long ]] still
        ]==] s = [[it's
          -- text]] .. "--"
        """,
    ("r", "r"): r"""
        x <- a %/% b # it's whole
        s <- "two
          # lines"; t <- '/*'
        """,
    ("jl", "julia"): r"""
        y = A' * B' // 2 # it's transposed
        #= one #= two =# still =# c = '"'
        s = "#"
        """,
    ("hs", "haskell"): r"""
        f x' = x' --> y' -- it's primed
        {- one {- two -} still -} g = '"' : "--"
        """,
    ("ml", "ocaml"): r"""
        let f x' = x' # m (* one (* two *) still *)
        let s = "(* two
          lines" and c = '"'
        """,
    ("sh", "bash"): r"""
        for f in /srv/*.log; do rm -- $f; done # it's a glob
        echo $# ${#f} ${f#a} a#b http://host 'a\' "it's # here"
        cat <<END
it's # text
END
        echo $((1 << n)) # a shift
        """,
    ("sql", "sql"): r"""
        SELECT 'it''s -- here', 'C:\' FROM t --no blank
        WHERE a = 1 /* it's
          long */ AND b = '/*';
        """,
    ("f90", "fortran"): r"""
        s = 'it''s ! here' // "a" ! it's joined
        x = a / b !no blank
        """,
    ("pas", "delphi"): r"""
        s := 'it''s { here' + 'C:\'; { it's one }
        (* two *) x := a / b; // three
        """,
    ("vhd", "vhdl"): r"""
        if clk'event and s = "--" then --it's an edge
          q <= d; /* x */
        end if;
        """,
}


def kinds_by_pygments(source, lexer):
    """For each character: c in a comment, s in a string, and t in any other token."""
    kinds = ""
    for _, token, text in get_lexer_by_name(lexer).get_tokens_unprocessed(source):
        if token in String.Interpol:  # the braces of a shell variable
            kinds += len(text) * "t"
        elif text == "<<~":  # in Ruby it takes this for an operator
            kinds += "sss"
        elif token in Comment.Preproc or token in String or token is Other:  # as around PHP
            kinds += len(text) * ("c" if token in String.Doc else "s")
        else:
            kinds += len(text) * ("c" if token in Comment else "t")
    return kinds


def own_kinds(source, suffix):
    kinds = ["c"] * len(source)
    symbols, starts, ends, _ = tokens_of(source.encode(), LANGUAGES[suffix])
    for symbol, start, end in zip(symbols, starts, ends, strict=True):
        is_string = symbol == STRING and end - start > 1  # a quote by itself is a mark
        kinds[start:end] = (end - start) * ("s" if is_string else "t")
    return kinds


@pytest.mark.parametrize(("suffix", "lexer"), SAMPLES)
def test_comments_and_strings_agree_with_pygments(suffix, lexer):
    source = SAMPLES[suffix, lexer]

    def parts(kinds):
        marked = [(x, kind) for x, kind in zip(source, kinds, strict=True) if not x.isspace()]
        return ["".join(x for x, kind in marked if kind == wanted) for wanted in "cst"]

    assert parts(own_kinds(source, suffix)) == parts(kinds_by_pygments(source, lexer))


def test_every_language_has_a_sample_and_is_known_as_code():
    assert {LANGUAGES[suffix] for suffix, _ in SAMPLES} == set(LANGUAGES.values())
    assert CODE_SUFFIXES - set(LANGUAGES) == {"m", "pl", "pm", "v"}
    assert set(LANGUAGES) <= CODE_SUFFIXES


def symbols(source, suffix):
    return tokens_of(source.encode(), language_of(suffix, source.encode())).symbols.tobytes()


@pytest.mark.parametrize("suffix", ["c", None])
def test_tokens_leave_out_names_comments_and_layout(suffix):
    one, other = 'int a = b + a; // why\nputs(a, "x /* y");\n', 'int/* c */x=y+x;puts(x,"");'
    assert symbols(one, suffix) == symbols(other, suffix)
    different = ("a = a + b", "a = b + c", "a = a - b", "if = a + b")
    assert len({symbols(source, suffix) for source in different}) == 4


def test_a_keyword_of_one_language_is_a_name_in_another():
    assert symbols("func(end, int)", "py") == symbols("a(b, c)", "py")
    assert symbols("func(end, int)", "go") != symbols("a(b, c)", "go")


@pytest.mark.parametrize("suffix", ["sql", "f90", "pas", "vhd", "php", "c"])
def test_case_counts_only_where_the_language_minds_it(suffix):
    is_same = symbols("IF Total OR TOTAL", suffix) == symbols("if total or total", suffix)
    assert is_same == (suffix != "c")


@pytest.mark.parametrize("suffix", [*(suffix for suffix, _ in SAMPLES), "txt", None])
def test_tokens_of_broken_code_lie_in_order_within_it(suffix):
    rng = random.Random(0)
    for _ in range(300):
        source = bytes(rng.choices(b"ar1 \n/*#-\"'`\\<[({})=$", k=rng.randrange(16)))
        _, starts, ends, _ = tokens_of(source, language_of(suffix, source))
        assert (np.diff(np.c_[starts, ends].ravel(), prepend=0, append=len(source)) >= 0).all()
