import random

import pyarrow as pa
import pytest

from repolake.catalog.schemas import SYMBOLS
from repolake.stages.chunk.code import Declared, inline_tests, split_code
from repolake.stages.chunk.passages import passages
from repolake.stages.chunk.prose import split_prose
from repolake.stages.chunk.selection import is_searched
from repolake.stages.chunk.stage import chunk_files
from repolake.stages.chunk.words import stems


def declared(number, name, kind, line, end_line):
    return Declared(number, name, kind, line, line, end_line, None)


def test_code_is_cut_along_symbols_with_their_comments():
    text = """import a.b;
class Cart {
  int count;
  /** Adds. */
  void add() {
    run(() -> { class Local {} });
  }
}
"""
    symbols = [
        declared(1, "Cart", "class", 2, 8),
        declared(2, "Cart.count", "field", 3, 3),
        declared(3, "Cart.add", "method", 5, 7),
        declared(4, "Cart.add.Local", "class", 6, 6),
    ]
    found = [(owner and owner.qualified_name, part.line, part.end_line) for owner, part in split_code(text, symbols)]
    assert found == [(None, 1, 1), ("Cart", 2, 3), ("Cart.add", 4, 7)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("intro\n# A\n## B\none\n## C\ntwo\n# D\nthree", [("", 1), ("A > B", 2), ("A > C", 5), ("D", 7)]),
        ("# A\n```sh\n# comment\n```\n# B\ntext", [("A", 1), ("B", 5)]),
        ("Top\n===\none\n\nSub\n~~~\ntwo\n\nNext\n====\nthree", [("Top", 1), ("Top > Sub", 5), ("Next", 9)]),
        ("= Book\none\n== Part\ntwo", [("Book", 1), ("Book > Part", 3)]),
        ("\\section{A}\none\n\\subsection{B}\ntwo", [("A", 1), ("A > B", 3)]),
        ("# Only a title", [("Only a title", 1)]),
        ("---\ntitle: 'Set-up'\nlayout: page\n---\none\n# A\ntwo", [("Set-up", 1), ("Set-up > A", 6)]),
        ("", []),
    ],
)
def test_prose_is_cut_along_headings(text, expected):
    assert [(name, part.line) for name, part in split_prose(text)] == expected


@pytest.mark.parametrize("seed", range(20))
def test_cutting_loses_no_word_and_keeps_lines_right(seed):
    rng = random.Random(seed)
    pieces = ["word", " ", "\n", "\n\n", "\n# Title\n", "\nName\n----\n", "\n```\n", "é漢", "x" * 700]
    text = "".join(rng.choices(pieces, k=300))
    lines = text.split("\n")
    for parts in ([part for _, part in split_prose(text)], list(passages(text, 1, 200))):
        assert "".join("".join(part.text for part in parts).split()) == "".join(text.split())
        for part in parts:
            assert len(part.text) <= 1500
            assert part.text in "\n".join(lines[part.line - 1 : part.end_line])


def test_inline_tests_are_marked_functions_and_their_module():
    marked = declared(1, "test_db", "function", 1, 2)._replace(role="test")
    symbols = [marked, declared(2, "run", "function", 3, 4), declared(3, "inner.tests", "module", 5, 7)]
    assert inline_tests(symbols, "rust") == {1, 2, 5, 6, 7}
    assert inline_tests([marked], "python") == set()


def test_a_bare_heading_has_no_card_and_a_member_of_an_archive_is_named():
    pages = [
        {"page": 1, "text": "## Sheet2"},
        {"page": 2, "text": "# Rent\n\nDue monthly", "part": "lease.pdf: page 3"},
    ]
    file = {"path": "a.zip", "scope": "repo", "language": None, "is_test": False, "title": None, "text": None}
    symbols = pa.array([[]], pa.list_(SYMBOLS.empty_table().to_struct_array().type))
    batch = pa.Table.from_pylist([file | {"pages": [{"part": None} | page for page in pages]}])
    bare, member = chunk_files(batch.append_column("symbols", symbols)).to_pylist()
    assert bare["card"] is None and member["card"]
    assert member["name"] == "lease.pdf: page 3 > Rent"


def test_words_are_split_and_stemmed():
    assert stems("where are parseHTTPHeaders and rotated_tokens") == ["pars", "http", "header", "rotat", "token"]
    assert stems("東京都") == ["東京", "京都"]


def test_translations_locks_and_bundles_are_not_searched():
    paths = [
        "de/django.po",
        "uv.lock",
        "package-lock.json",
        "a.min.js",
        "lock.py",
        "admin.js",
        "https://a.example/b.po",
    ]
    assert [path for path in paths if is_searched(path)] == paths[4:]
