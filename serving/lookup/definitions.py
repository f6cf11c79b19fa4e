"""From a place or a symbol's body to what its names refer to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow.compute as pc

from repolake.catalog.errors import RepolakeError
from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item, counted
from repolake.serving.lookup.source import lines_of, text_of
from repolake.serving.lookup.symbols import Symbol, symbols_by_id, with_members


@dataclass(frozen=True)
class Targets:
    """The symbols referred to, and under `external` and `unresolved` the names that lead to none."""

    items: list[Item]
    without_target: dict[str, list[str]]


def definitions_at(snapshot: Snapshot, file: dict[str, Any], line: int, column: int | None) -> Targets:
    """What the names on a line refer to. A name that is declared there is its own definition."""
    path = file["path"]
    if file["status"] != "indexed":
        raise RepolakeError(f"{path} is not parsed: {file['reason'] or 'it is stored as plain text'}")
    length = len(lines_of(text_of(snapshot, file)))
    if line > length:
        raise RepolakeError(f"{path} has only {counted(length, 'line')}")
    refs = snapshot.refs.of_path(path, ["line", "col", "name", "target_id", "confidence"])
    declared = snapshot.symbols.of_path(path, ["line", "col", "name", "id"])
    names = refs.filter(pc.equal(refs["line"], line)).to_pylist()
    names += (
        each | {"target_id": each["id"], "confidence": "exact"}
        for each in declared.filter(pc.equal(declared["line"], line)).to_pylist()
    )
    names = [each for each in names if column is None or each["col"] <= column < each["col"] + len(each["name"])]
    names.sort(key=lambda each: each["col"])
    items = [symbol.item() | {"confidence": _strongest(sites)} for symbol, sites in _by_target(snapshot, names)]
    return Targets(items or _imported_modules(snapshot, path, line), _without_target(names))


def callees_of(snapshot: Snapshot, declarations: Sequence[Symbol]) -> Targets:
    """What a symbol and all that is nested in it call: proved targets first, each with the lines of its calls."""
    ids = list({symbol.id for symbol in with_members(snapshot, declarations)})
    refs = snapshot.refs.where("source_id", ids, ["line", "name", "kind", "target_id", "confidence"]).to_pylist()
    calls = [ref for ref in refs if ref["kind"] == "call"]
    items = [
        symbol.item() | {"confidence": _strongest(sites), "call_lines": sorted({site["line"] for site in sites})}
        for symbol, sites in _by_target(snapshot, calls)
    ]
    items.sort(key=lambda item: (item["confidence"], item["path"], item["line"]))
    return Targets(items, _without_target(calls))


def _by_target(snapshot: Snapshot, refs: Sequence[Item]) -> list[tuple[Symbol, list[Item]]]:
    symbols = symbols_by_id(snapshot, (ref["target_id"] for ref in refs))
    sites: dict[Symbol, list[Item]] = {}
    for ref in refs:
        if ref["target_id"] in symbols:
            sites.setdefault(symbols[ref["target_id"]], []).append(ref)
    return list(sites.items())


def _strongest(sites: Sequence[Item]) -> str:
    return "exact" if any(site["confidence"] == "exact" for site in sites) else "likely"


def _without_target(refs: Sequence[Item]) -> dict[str, list[str]]:
    return {
        confidence: list(dict.fromkeys(ref["name"] for ref in refs if ref["confidence"] == confidence))
        for confidence in ("unresolved", "external")
    }


def _imported_modules(snapshot: Snapshot, path: str, line: int) -> list[Item]:
    """A module has no symbol, so an import that names nothing else leads to the top of its file."""
    imports = snapshot.imports.of_path(path).to_pylist()
    return [
        Symbol(0, each["target_path"], each["module"], each["module"], "module", 1, 1, 1, None, None, None).item()
        | {"confidence": "exact"}
        for each in imports
        if each["line"] == line and each["target_path"]
    ]
