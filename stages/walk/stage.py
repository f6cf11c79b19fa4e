"""The walk stage: the stamps of the last scan in, what differs from them out."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import printable
from repolake.catalog.schemas import LISTING
from repolake.catalog.settings import Settings
from repolake.stages.walk.lister import Entry, Lister
from repolake.stages.walk.stamps import FOLDER_KINDS, UNSETTLED, Known, changed_paths, parent_of

Found = dict[str, Entry | None]


def walk(root: Path, settings: Settings, known: Known, hints: Collection[str] | None = None) -> pa.Table:
    """With `hints`, only those paths and what lies under them are looked at, and hinted files count as changed."""
    touched = {path for path in hints or () if path in known and known[path][0] == "file"}
    found = _walk_changes(root, settings, known, hints, touched) if known else None
    if found is None:
        found = _differences(_walk_everything(root, settings, known), known, touched)
    paths = sorted(found)
    rows = [found[path] or (None,) * len(Entry._fields) for path in paths]
    return pa.table([paths, *zip(*rows, strict=True)], schema=LISTING) if rows else LISTING.empty_table()


def _walk_everything(root: Path, settings: Settings, known: Known) -> Found:
    lister = Lister(root, settings, trusted={})
    lister.list_folders([""])
    top = lister.found[""]
    if top is None or top.kind != "folder":
        raise RepolakeError(f"cannot read the folder {printable(root)}")
    return dict.fromkeys(known) | lister.found


def _walk_changes(
    root: Path, settings: Settings, known: Known, hints: Collection[str] | None, touched: set[str]
) -> Found | None:
    """Look again at what changed. None if that includes an ignore rule, whose effect can be anywhere."""
    suspects = known.items() if hints is None else [(path, known[path]) for path in _suspects(known, hints)]
    changed = touched.union(changed_paths(root, suspects))
    if not changed:
        return {}
    if any(known[path][0] == "rule" or _decides_ignoring(path) for path in changed):
        return None
    lister = Lister(root, settings, trusted=known)
    lister.list_folders(path for path in changed if known[path][0] in FOLDER_KINDS)
    for path in changed:
        if known[path][0] == "file" and parent_of(path) not in lister.listed and lister.is_reachable(path):
            lister.look_at(path)
    found = _differences(dict.fromkeys(_lost(known, lister.listed)) | lister.found, known, touched)
    return None if any(map(_decides_ignoring, found)) or lister.listed.get("") == set() else found


def _suspects(known: Known, hints: Iterable[str]) -> set[str]:
    """A new path shows in the stamp of a folder above it, and so does a folder that was swapped for a link."""
    suspects = {""}
    for path in hints:
        while path not in suspects:
            suspects.add(path)
            path = parent_of(path)
    return (suspects & known.keys()) | _under(known, hints)


def _lost(known: Known, listed: dict[str, set[str]]) -> set[str]:
    if not listed:
        return set()
    lost = {path for path in known if path and (parent := parent_of(path)) in listed and path not in listed[parent]}
    return lost | _under(known, lost)


def _under(known: Known, paths: Iterable[str]) -> set[str]:
    folders = {path for path in paths if path in known and known[path][0] in FOLDER_KINDS}
    if "" in folders:
        return set(known)
    prefixes = tuple(f"{folder}/" for folder in folders if parent_of(folder) not in folders)
    return {path for path in known if path.startswith(prefixes)} if prefixes else set()


def _differences(found: Found, known: Known, touched: set[str]) -> Found:
    return {
        path: entry
        for path, entry in found.items()
        if (entry and entry[:2]) != known.get(path) or path in touched or (entry and entry.stamp == UNSETTLED)
    }


def _decides_ignoring(path: str) -> bool:
    return path.rpartition("/")[2] in (".gitignore", ".git")
