"""Source text from a snapshot."""

from collections.abc import Sequence
from typing import Any

from repolake.catalog.errors import RepolakeError
from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item, clipped
from repolake.serving.lookup.symbols import Symbol

LINE_WIDTH = 200

# A symbol that shares its lines with more text than this, as in a bundle, is cut out of them.
_MOST_BYTES_AROUND = 500


def text_of(snapshot: Snapshot, file: dict[str, Any]) -> str:
    text = snapshot.text_of(file["path"])
    if text is None:
        hint = "; document_get reads it" if file["reason"] == "document" else ""
        raise RepolakeError(f"the text of {file['path']} is not stored: {file['reason'] or file['status']}{hint}")
    return text


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line; `str.splitlines` would also split at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def declarations_of(snapshot: Snapshot, symbols: Sequence[Symbol]) -> dict[int, str]:
    """The source of those symbols that are in the first one's file, by line number."""
    ids = [symbol.id for symbol in symbols if symbol.path == symbols[0].path]
    data = (snapshot.text_of(symbols[0].path) or "").encode()
    spans = snapshot.symbols.where("id", ids, ["start_byte", "end_byte"])
    lines: dict[int, str] = {}
    for start, end in sorted(zip(*spans.to_pydict().values(), strict=True)):
        line_start, line_end = data.rfind(b"\n", 0, start) + 1, (data + b"\n").find(b"\n", max(start, end - 1))
        if (line_end - line_start) - (end - start) <= _MOST_BYTES_AROUND:
            start, end = line_start, line_end
        lines.update(enumerate(lines_of(data[start:end].decode(errors="replace")), data.count(b"\n", 0, start) + 1))
    return lines


def add_content(snapshot: Snapshot, items: Sequence[Item]) -> None:
    """Give each item the text of its line as `content`."""
    files = {path: lines_of(snapshot.text_of(path) or "") for path in {item["path"] for item in items}}
    for item in items:
        line = "".join(files[item["path"]][item["line"] - 1 : item["line"]])
        item["content"] = clipped(line, LINE_WIDTH, item.get("col", 0)).strip()
