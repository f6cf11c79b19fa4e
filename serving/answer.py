"""What an operation returns, before it is shaped into text, JSON or an Arrow table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

from repolake.catalog.errors import RepolakeError

if TYPE_CHECKING:
    import pyarrow as pa

Item = dict[str, Any]
Draw = Callable[[Sequence[Item]], Iterable[str]]


@dataclass(frozen=True)
class Page:
    """Some rows of a longer list.

    `draw` turns any leading part of the items into lines of text, so that `max_tokens` can cut between rows.
    `columns` are the keys of an item, for a table without rows.
    """

    items: list[Item] | pa.Table
    total: int
    offset: int
    draw: Draw
    columns: Sequence[str] = ("path", "line", "name")

    @classmethod
    def of(cls, items: list[Item], limit: int, offset: int, draw: Draw, columns: Sequence[str]) -> Page:
        """The asked part of a list that is at hand in full."""
        return cls(items[offset : offset + limit], len(items), offset, draw, columns)


@dataclass(frozen=True)
class Answer:
    """Text shows `headline`, the page and `notes`. JSON shows the page and `facts`, which must tell the same.

    Notes say what the answer leaves out. They write an argument as `name=value` in backticks, and each interface
    spells it in its own way.
    """

    headline: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    page: Page | None = None
    notes: Sequence[str] = ()


class UnknownSymbol(RepolakeError):
    """An address names no symbol. `nearest` are the addresses most like it."""

    def __init__(self, message: str, nearest: Sequence[str] = ()) -> None:
        super().__init__(f"{message}; nearest: {', '.join(nearest)}" if nearest else message)
        self.nearest = nearest


class AmbiguousSymbol(RepolakeError):
    """An address names several symbols. Each of `candidates` has an address of its own under `symbol`."""

    def __init__(self, address: str, candidates: list[Item]) -> None:
        shown = ", ".join(candidate["symbol"] for candidate in candidates[:5])
        super().__init__(f"{address!r} names {len(candidates):,} symbols, such as {shown}")
        self.address = address
        self.candidates = candidates


def by_file(row: Callable[[Item], str]) -> Draw:
    """Draw each run of items of one file under its path."""

    def draw(items: Sequence[Item]) -> Iterator[str]:
        for path, run in groupby(items, key=lambda item: item["path"]):
            yield path
            yield from (f"  {row(item)}" for item in run)

    return draw


def numbered_lines(items: Sequence[Item]) -> Iterator[str]:
    return (f"{item['line']}\t{item['content']}" for item in items)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def clipped(text: str, width: int, around: int = 0) -> str:
    """At most about `width` characters of `text` that hold position `around`, with an ellipsis for each cut."""
    if len(text) <= width:
        return text
    start = 0 if around < width // 2 else min(around - width // 4, len(text) - width)
    return ("…" if start else "") + text[start : start + width] + ("…" if start + width < len(text) else "")
