"""Writing the next state of a later part. Nothing shows until its manifest is renamed into place."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.draft import new_file, with_delta
from repolake.catalog.errors import RepolakeError
from repolake.catalog.integrity import seal
from repolake.catalog.later import lance
from repolake.catalog.later.layouts import FORMATS, LAYOUTS
from repolake.catalog.later.part import Part, PartManifest, PartReader, manifest_name
from repolake.catalog.locks import write_lock
from repolake.catalog.manifest import StoredFile
from repolake.catalog.segment import write_segment

_LEAST_FOLDED_BYTES = 2**20  # or a 32nd of the base


class PartDraft:
    """Changes on top of `base`, which is empty if there was no part of this identity."""

    def __init__(self, reader: PartReader, identity: str, *, afresh: bool) -> None:
        self.folder = reader.index / reader.name
        self._reader = reader
        self._layouts = LAYOUTS[reader.name]
        self.folder.mkdir(exist_ok=True)
        base = None if afresh else reader.latest()
        if base is None or base.manifest.identity != identity or not base.is_whole():
            empty: dict[str, tuple[StoredFile, ...]] = {
                name: (self._write(name, layout.schema.empty_table()),) for name, layout in self._layouts.items()
            }
            base = Part(
                reader.index, reader.name, PartManifest(format=FORMATS[reader.name], identity=identity, tables=empty)
            )
        self.base = base
        self.lance = base.manifest.lance
        self._tables = dict(base.manifest.tables)

    def replace(self, name: str, rows: pa.Table, paths: pa.Array) -> None:
        """Make `rows` all that a table says about `paths`. Call this once for a table."""
        table, base = self.base.tables[name], self._tables[name][0]
        if not len(paths):
            return
        rows, paths = with_delta(table, rows.select(table.layout.schema.names), paths)
        if rows.nbytes <= max(_LEAST_FOLDED_BYTES, base.size // 32):
            self._tables[name] = base, self._write(name, rows, paths)
        else:
            kept = table.base.take(table.base.rows_of_owners(~table.base.owned_by(paths)), rows.column_names)
            self._tables[name] = (self._write(name, pa.concat_tables([pa.table(kept), rows])),)

    def publish(self, **fields: Any) -> None:
        manifest = msgspec.structs.replace(self.base.manifest, tables=self._tables, lance=self.lance, **fields)
        if (published := self._reader.latest()) is None or published.manifest != manifest:
            _publish(self._reader, manifest)

    def _write(self, name: str, rows: pa.Table, paths: pa.Array | None = None) -> StoredFile:
        file = new_file(self.folder, name)
        write_segment(file, rows, pc.unique(rows["path"]) if paths is None else paths, self._layouts[name].keys)
        return seal(file)


@contextlib.contextmanager
def drafting(reader: PartReader, identity: str, *, afresh: bool = False) -> Iterator[PartDraft]:
    """Holds the part's lock."""
    try:
        with write_lock(reader.index, reader.name):
            try:
                yield PartDraft(reader, identity, afresh=afresh)
            finally:
                _sweep(reader)
    except lance.ERRORS as error:
        reason = (
            os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error).partition("\n")[0]
        )
        raise RepolakeError(f"cannot write the {reader.name} in {reader.index}: {reason}") from None


def adopt(reader: PartReader, sibling: Path, identity: str) -> None:
    """Start from another index's part, by linking its files. Lance, too, never changes a file that it has written."""
    with contextlib.suppress(OSError), write_lock(reader.index, reader.name):
        theirs = PartReader(sibling, reader.name).latest()
        if theirs and theirs.manifest.identity == identity and reader.latest() is None:
            _sweep(reader)
            shutil.copytree(theirs.folder, reader.index / reader.name, copy_function=os.link, dirs_exist_ok=True)
            # Otherwise a writer there may have taken files away meanwhile.
            if (after := PartReader(sibling, reader.name).latest()) and after.manifest == theirs.manifest:
                _publish(reader, theirs.manifest)


def _publish(reader: PartReader, manifest: PartManifest) -> None:
    pending = reader.index / f"{reader.name}.new"
    pending.write_bytes(msgspec.json.encode(manifest))
    os.replace(pending, reader.index / manifest_name(reader.name))


def _sweep(reader: PartReader) -> None:
    part = reader.latest()
    named = {stored.name for files in part.manifest.tables.values() for stored in files} if part else set()
    named |= {part.manifest.lance.entry} if part and part.manifest.lance else set()
    for entry in (reader.index / reader.name).glob("*"):
        if entry.name not in named:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
