"""Code, cut along its symbols. Each line goes to one chunk: that of the innermost symbol worth finding by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from repolake.stages.chunk.passages import Passage, passages
from repolake.stages.parse.facts import FUNCTION_KINDS, TYPE_KINDS

MOST_CHARACTERS = 2400

STANDALONE_KINDS = FUNCTION_KINDS | TYPE_KINDS | {"type", "property"}
VALUE_KINDS = ("constant", "variable")
# A function that is longer than this is more like a module, and what it declares stands alone.
_LONGEST_WHOLE = 60
_LEADS_IN = ("//", "/*", "*", "# ", "#[", "@")
# What is left between two methods is often a brace or an `end`.
_HAS_WORDS = re.compile(r"\w{4}|\w\W+\w")


class Declared(NamedTuple):
    """The columns of a symbol that chunks need."""

    id: int
    qualified_name: str
    kind: str
    line: int
    start_line: int
    end_line: int
    doc: str | None
    role: str | None = None


def split_code(text: str, symbols: Sequence[Declared]) -> Iterator[tuple[Declared | None, Passage]]:
    """Each passage with its symbol, or with None at the top level."""
    lines = text.split("\n")
    owners: list[Declared | None] = [None] * len(lines)
    named_lines = set()
    for symbol in sorted(symbols, key=lambda each: (each.start_line, -each.end_line)):
        if symbol.end_line > len(lines) or symbol.line in named_lines:
            continue
        around = owners[symbol.line - 1]
        if _stands_alone(symbol, around):
            named_lines.add(symbol.line)
            start = symbol.start_line - 1
            while start and owners[start - 1] is around and lines[start - 1].lstrip().startswith(_LEADS_IN):
                start -= 1
            owners[start : symbol.end_line] = [symbol] * (symbol.end_line - start)
    start = 0
    for owner, run in groupby(owners):
        end = start + len(list(run))
        stretch = "\n".join(lines[start:end])
        if (owner and start < owner.line <= end) or _HAS_WORDS.search(stretch):
            for passage in passages(stretch, start + 1, MOST_CHARACTERS):
                yield owner, passage
        start = end


def inline_tests(symbols: Sequence[Declared], language: str) -> set[int]:
    """The lines of a source file that are tests, or in a module of tests."""
    if language == "python":  # It marks a test by its name alone, which means nothing outside the tests.
        return set()
    tests = (
        each
        for each in symbols
        if each.role == "test" or (each.kind == "module" and each.qualified_name.rpartition(".")[2] == "tests")
    )
    return {line for each in tests for line in range(each.start_line, each.end_line + 1)}


def _stands_alone(symbol: Declared, around: Declared | None) -> bool:
    if around and around.kind in FUNCTION_KINDS and around.end_line - around.start_line < _LONGEST_WHOLE:
        return False
    if symbol.kind in VALUE_KINDS:
        return around is None and (bool(symbol.doc) or symbol.end_line > symbol.line)
    return symbol.kind in STANDALONE_KINDS
