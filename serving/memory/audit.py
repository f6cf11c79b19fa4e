"""Whether the files and symbols that a memory cites are still what they were, by the live index."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import pyarrow as pa
import xxhash

from repolake.catalog.errors import RepolakeError
from repolake.catalog.snapshot import Snapshot
from repolake.catalog.store.memory.records import Memory
from repolake.serving.answer import AmbiguousSymbol
from repolake.serving.lookup.addresses import find_symbol
from repolake.serving.sql.engine import query_slice

Spans = tuple[tuple[int, int], ...]

_UNKNOWN = "?"  # as a fingerprint: it may be there, but the index cannot tell
_ANY = ""  # it is there, and has no fingerprint

# Rows with a memory are what it cites; the others are what the index has now.
_ROWS = pa.schema({"memory": pa.int32(), "is_symbol": pa.bool_(), "name": pa.string(), "print": pa.string()})
_FINDINGS = f"""
    SELECT cited.memory, cited.name, CASE
        WHEN live.print IS NULL AND cited.is_symbol AND cited.print IS NULL THEN 'never'
        WHEN live.print IS NULL THEN 'gone'
        WHEN live.print = '{_UNKNOWN}' THEN 'unknown'
        WHEN cited.print IS NULL AND cited.is_symbol THEN 'unmeasured'
        WHEN cited.print IS NULL OR cited.print = live.print THEN 'same'
        WHEN cited.is_symbol THEN 'changed'
        ELSE 'edited' END
    FROM (SELECT * FROM slice WHERE memory IS NOT NULL) AS cited
    LEFT JOIN (SELECT * FROM slice WHERE memory IS NULL) AS live USING (is_symbol, name)
"""
# The gravest finding comes first.
_MEANINGS: dict[str, tuple[Literal["verified", "stale", "unverified"], str]] = {
    "gone": ("stale", "{} is gone"),
    "changed": ("stale", "{} has changed since"),
    "never": ("stale", "{} is not found"),
    "unknown": ("unverified", "{} is not indexed"),
    "unmeasured": ("unverified", "{} exists, but was cited without the index; put the memory again to verify it"),
    "edited": ("verified", "{} exists, but was edited since"),
}


def findings(snapshot: Snapshot, memories: Sequence[Memory]) -> list[tuple[str, str | None]]:
    """The verdict on each memory, and its reason."""
    files = {path for memory in memories for path in memory.files}
    symbols = {address for memory in memories for address in memory.symbols}
    rows: list[_Row] = [_Row(None, False, *each) for each in _file_prints(snapshot, files)]
    known = {(name, print.partition(":")[0]): print for each in memories for name, print in each.prints.items()}
    rows += (_Row(None, True, name, _syntax(print)) for name, print in _symbol_prints(snapshot, symbols, known))
    for at, memory in enumerate(memories):
        rows += (_Row(at, False, path, memory.prints.get(path)) for path in memory.files)
        rows += (_Row(at, True, address, _syntax(memory.prints.get(address))) for address in memory.symbols)
    found: list[dict[str, list[str]]] = [{} for _ in memories]
    for at, name, finding in query_slice(_FINDINGS, pa.table(list(zip(*rows, strict=True)), schema=_ROWS)):
        found[at].setdefault(finding, []).append(name)
    return list(map(_gravest, found))


def fingerprints(snapshot: Snapshot, files: Collection[str], symbols: Collection[str]) -> dict[str, str]:
    """Where a symbol is cited, it speaks for its file: an edit elsewhere in the file is of no account."""
    whole = set(files) - {address.partition("::")[0] for address in symbols}
    found = (*_file_prints(snapshot, whole), *_symbol_prints(snapshot, symbols, {}))
    return {name: print for name, print in found if print not in (_ANY, _UNKNOWN)}


class _Row(NamedTuple):
    memory: int | None
    is_symbol: bool
    name: str
    print: str | None


def _syntax(print: str | None) -> str | None:
    return print and print.rpartition(":")[2]


def _gravest(found: dict[str, list[str]]) -> tuple[str, str | None]:
    for finding, (verdict, reason) in _MEANINGS.items():
        if names := found.get(finding):
            return verdict, reason.format(min(names)) + (f" (and {len(names) - 1} more)" if names[1:] else "")
    return "verified", None


def _file_prints(snapshot: Snapshot, paths: Collection[str]) -> Iterator[tuple[str, str]]:
    rows = snapshot.files.of_paths(pa.array(list(paths), pa.string()), ["path", "content_id"])
    indexed = dict(zip(*rows.to_pydict().values(), strict=True))
    for path in paths:
        if path in indexed:
            yield path, (indexed[path] or _ANY)[:16]
        elif os.path.lexists(place := os.path.join(snapshot.manifest.root, path)):
            yield path, _ANY if os.path.isdir(place) else _UNKNOWN


def _symbol_prints(
    snapshot: Snapshot, addresses: Collection[str], known: Mapping[tuple[str, str], str]
) -> Iterator[tuple[str, str]]:
    """A print is `text:syntax`, two hashes. A text that is `known` for its address is not parsed."""
    by_file: dict[str, dict[str, str]] = {}
    for address in addresses:
        path, separator, name = address.partition("::")
        by_file.setdefault(path if separator else "", {})[address] = name
    for path, wanted in by_file.items():
        status = snapshot.files.of_path(path, ["status"])["status"].to_pylist()
        if status == ["indexed"]:
            data, spans = (snapshot.text_of(path) or "").encode(), _spans(snapshot, path, set(wanted.values()))
        elif status:
            yield from ((address, _UNKNOWN) for address in wanted)
            continue
        else:
            data, spans = b"", {}
        for address, name in wanted.items():
            if name in spans:
                text = xxhash.xxh3_64_hexdigest(b"\0".join(data[start:end] for start, end in spans[name]))
                yield (
                    address,
                    known.get((address, text)) or f"{text}:{_parsed(snapshot, path, data, spans[name]) or text}",
                )
            elif not (path and "." in path) and _is_known(snapshot, address):
                yield address, _ANY


def _spans(snapshot: Snapshot, path: str, names: Collection[str]) -> dict[str, Spans]:
    found: dict[str, Spans] = {}
    rows = snapshot.symbols.of_path(path, ["qualified_name", "start_byte", "end_byte"])
    for name, start, end in zip(*rows.to_pydict().values(), strict=True):
        if name in names:
            found[name] = (*found.get(name, ()), (start, end))
    return found


def _parsed(snapshot: Snapshot, path: str, data: bytes, spans: Spans) -> str | None:
    from repolake.serving.git.structure import indexed_syntax

    return indexed_syntax(snapshot.files.of_path(path, ["language"])["language"][0].as_py(), data, spans)


def _is_known(snapshot: Snapshot, address: str) -> bool:
    """For an address without a file: one that was imported, or put before its symbol existed."""
    try:
        find_symbol(snapshot, address)
    except RepolakeError as error:
        return isinstance(error, AmbiguousSymbol)
    return True
