"""What a memory cites. The store spells paths from the top of the working tree, and an index from its own root."""

import os
import posixpath
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.memory.records import Memory, Scope
from repolake.serving.answer import AmbiguousSymbol
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.catalog.snapshot import Snapshot


def from_top(scope: Scope, path: str) -> str:
    return posixpath.normpath(posixpath.join(scope.folder, path)) if scope.folder else path


def from_root(scope: Scope, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{scope.folder}") if scope.folder else path


def as_stored(scope: Scope, memory: Memory) -> Memory:
    return _respelt(memory, lambda path: from_top(scope, path)) if scope.folder else memory


def as_seen(scope: Scope, memory: Memory) -> Memory:
    is_moved = scope.folder and memory.written_in == scope.repository
    return _respelt(memory, lambda path: from_root(scope, path)) if is_moved else memory


def out_of_reach(scope: Scope, seen: Memory) -> str | None:
    """Why this root's index cannot judge the memory, if it cannot."""
    if seen.written_in != scope.repository:
        return "cites another repository"
    if scope.folder:
        paths = [*seen.files, *(each.partition("::")[0] if "::" in each else ".." for each in seen.symbols)]
        if any(path.partition("/")[0] == ".." for path in paths):
            return "cites something outside this root"
    return None


def cited(call: Call, scope: Scope, snapshot: "Snapshot | None", memory: Memory) -> Memory:
    """With what was typed spelt as the store does. A file or symbol that is not there is refused."""
    from repolake.serving.lookup.paths import file_at, relative_path
    from repolake.serving.memory.audit import fingerprints

    files = list(dict.fromkeys(relative_path(call.session.root, typed) or "." for typed in memory.files))
    try:
        for path in files:
            if not os.path.lexists(call.session.root / path):
                if snapshot is None:
                    raise RepolakeError(f"there is no file {path!r}")
                file_at(snapshot, path)
        symbols = [_address(snapshot, typed) if snapshot else typed for typed in memory.symbols]
    except RepolakeError as error:
        raise RepolakeError(f"nothing was stored: {error}") from None
    prints = fingerprints(snapshot, files, symbols) if snapshot else {}
    return as_stored(scope, replace(memory, files=files, symbols=list(dict.fromkeys(symbols)), prints=prints))


def renewed(scope: Scope, snapshot: "Snapshot | None", old: Memory) -> Memory:
    """With the same citations, vouched for as they are now. What cannot be looked at keeps its fingerprint."""
    from repolake.serving.memory.audit import fingerprints

    seen = as_seen(scope, old)
    if snapshot is None or out_of_reach(scope, seen):
        return old
    return as_stored(scope, replace(seen, prints=seen.prints | fingerprints(snapshot, seen.files, seen.symbols)))


def _address(snapshot: "Snapshot", typed: str) -> str:
    from repolake.serving.lookup.addresses import find_symbol
    from repolake.serving.lookup.paths import find_file

    try:
        return find_symbol(snapshot, typed)[0].address
    except AmbiguousSymbol:
        raise
    except RepolakeError:
        path, separator, name = typed.partition("::")
        file = find_file(snapshot, path) if separator else None
        if file and file["status"] != "indexed":  # it may well be there
            return f"{file['path']}::{name}"
        raise


def _respelt(memory: Memory, spell: Callable[[str], str]) -> Memory:
    def address(symbol: str) -> str:
        path, separator, name = symbol.partition("::")
        return f"{spell(path)}::{name}" if separator else symbol

    names = {path: spell(path) for path in memory.files} | {symbol: address(symbol) for symbol in memory.symbols}
    return replace(
        memory,
        files=[names[path] for path in memory.files],
        symbols=[names[symbol] for symbol in memory.symbols],
        prints={names[name]: print for name, print in memory.prints.items() if name in names},
    )
