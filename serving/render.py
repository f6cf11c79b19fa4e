"""An answer as text or JSON, within a budget of tokens. Whatever is cut is said to be cut."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from repolake.catalog.errors import RepolakeError
from repolake.serving.answer import Answer, Item, Page

if TYPE_CHECKING:
    import pyarrow as pa

    from repolake.pipelines.reports import Notice

# Code and paths take three to four bytes a token in common tokenizers; the lower figure keeps the cap hard.
BYTES_PER_TOKEN = 3

Spell = Callable[[str, str], str]

_MENTION = re.compile(r"`(\w+)=([^`]+)`")
_CUT = "… [cut by max_tokens]"
_encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def as_keyword(name: str, value: str) -> str:
    return f"{name}={value}"


def render_text(answer: Answer, notice: Notice | None, max_tokens: int | None, spell: Spell = as_keyword) -> str:
    items = _items(answer.page)

    def spelt(line: str) -> str:
        return _MENTION.sub(lambda match: spell(match[1], match[2]), line)

    def with_rows(count: int, notes: Sequence[str] = answer.notes) -> str:
        lines = [notice_line(notice)] if notice else []
        lines += filter(None, [answer.headline])
        if answer.page:
            lines += answer.page.draw(items[:count])
            lines += map(spelt, _paging(answer.page, count, cut=count < len(items)))
        return "\n".join([*lines, *map(spelt, notes)])

    whole = with_rows(len(items))
    if max_tokens is None or _fits(whole, max_tokens):
        return whole
    if count := _most_that_fit(with_rows, len(items), max_tokens):
        return with_rows(count)
    # Not even one row fits whole, so its beginning is shown.
    return cut_text(with_rows(min(1, len(items)), notes=()), max_tokens)


def render_json(answer: Answer, notice: Notice | None, max_tokens: int | None) -> str:
    items = _items(answer.page)

    def with_rows(count: int, truncated: bool) -> dict[str, Any]:
        """The keys stand in the order in which they are kept when not all fit."""
        body: dict[str, Any] = {"truncated": True} if truncated else {}
        if notice:
            body["notice"] = {"state": notice.state, "message": notice.message, "retry": notice.retry}
        if page := answer.page:
            body |= {"items": items[:count], "total": page.total}
            if page.offset + count < page.total:
                body["next_offset"] = page.offset + count
        return body | dict(answer.facts)

    whole = to_json(with_rows(len(items), truncated=False))
    if max_tokens is None or _fits(whole, max_tokens):
        return whole
    count = _most_that_fit(lambda count: to_json(with_rows(count, truncated=True)), len(items), max_tokens)
    body = with_rows(count, truncated=True)
    if notice and not _fits(to_json(body), max_tokens):
        del body["notice"]["message"]
    kept: dict[str, Any] = {}
    for key, value in body.items():
        if _fits(to_json(kept | {key: value}), max_tokens):
            kept[key] = value
    return to_json(kept)


def to_json(value: Any) -> str:
    return _encoder.encode(value).decode()


def as_items(rows: pa.Table | pa.RecordBatch) -> list[Item]:
    try:
        items: list[Item] = rows.to_pylist()
    except (OverflowError, ValueError, NotImplementedError):
        raise RepolakeError("a value is out of Python's range, as an infinite date is; cast it to VARCHAR") from None
    return items


def notice_line(notice: Notice) -> str:
    return f"[{notice.state}] {notice.message}{' (retry shortly)' if notice.retry else ''}"


def cut_text(text: str, max_tokens: int) -> str:
    room = max_tokens * BYTES_PER_TOKEN - len(_CUT.encode())
    return text.encode()[:room].decode(errors="ignore") + _CUT


def _items(page: Page | None) -> list[Item]:
    if page is None:
        return []
    return page.items if isinstance(page.items, list) else as_items(page.items)


def _paging(page: Page, shown: int, cut: bool) -> list[str]:
    end = page.offset + shown
    if end < page.total:
        return [f"… {page.total - end:,} more{' (cut by max_tokens)' if cut else ''}: `offset={end}`"]
    if page.offset and not shown:
        return [f"`offset={page.offset}` is past the end"]
    return []


def _fits(text: str, max_tokens: int) -> bool:
    return len(text.encode()) <= max_tokens * BYTES_PER_TOKEN


def _most_that_fit(with_rows: Callable[[int], str], available: int, max_tokens: int) -> int:
    """How many rows fit, given that all of them do not."""
    counts = range(1, min(available, max_tokens * BYTES_PER_TOKEN))
    return bisect_left(counts, True, key=lambda count: not _fits(with_rows(count), max_tokens))
