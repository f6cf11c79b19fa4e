"""A stretch of lines, and how one that is too long is cut."""

from collections.abc import Iterator
from typing import NamedTuple


class Passage(NamedTuple):
    line: int
    text: str

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")


def passages(text: str, line: int, most: int) -> Iterator[Passage]:
    """`text`, which begins on `line`, in parts of at most `most` characters. Blank lines at their ends are dropped."""
    start = 0
    while start < len(text):
        end = _break_before(text, start + most // 2, start + most) if len(text) - start > most else len(text)
        part = text[start:end]
        if words := part.lstrip():
            first = part.rfind("\n", 0, len(part) - len(words)) + 1
            yield Passage(line + part.count("\n", 0, first), part[first:].rstrip())
        line += part.count("\n")
        start = end


def _break_before(text: str, earliest: int, latest: int) -> int:
    for gap in ("\n\n", "\n", " "):
        if (found := text.rfind(gap, earliest, latest)) >= 0:
            return found + len(gap)
    return latest
