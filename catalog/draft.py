"""Writing the next snapshot. Nothing shows until its manifest is renamed into place. Needs the write lock."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from repolake.catalog.contents import write_plain
from repolake.catalog.home import printable
from repolake.catalog.integrity import seal
from repolake.catalog.manifest import MANIFEST, SEGMENTS, Manifest, Recipe, Run, StoredFile, read_manifest
from repolake.catalog.schemas import CONTENT_ADDRESSED, FORMAT, STORED
from repolake.catalog.segment import write_segment
from repolake.catalog.snapshot import Snapshot
from repolake.catalog.table import StoredTable

_RUNS_KEPT = 50


class Draft:
    """Changes on top of `base`. Segments are written on threads while the caller goes on."""

    def __init__(self, folder: Path, base: Snapshot | None) -> None:
        self.base = base
        self._folder = folder
        self._segments = folder / SEGMENTS
        self._threads = ThreadPoolExecutor(4)
        self._tables: dict[str, Future[tuple[StoredFile, ...]]] = {}
        self._parts: dict[str, tuple[Path, Future[StoredFile]]] = {}

    def __enter__(self) -> Self:
        self._segments.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)
        sweep(self._folder)

    def replace(self, name: str, rows: pa.Table, paths: pa.Array) -> None:
        """Make `rows` all that a table says about `paths`. Call this or `replace_all` once for a table."""
        if self.base is None:
            self.replace_all(name, rows)
        else:
            self._tables[name] = self._threads.submit(self._write_delta, self.base, name, rows, paths)

    def replace_all(self, name: str, rows: pa.Table) -> None:
        self._tables[name] = self._threads.submit(lambda: (write_table(self._segments, name, rows),))

    def add_contents(self, name: str, tables: Iterable[pa.Table]) -> None:
        file = new_file(self._segments, name)
        write_plain(file, CONTENT_ADDRESSED[name], tables)
        self._parts[name] = file, self._threads.submit(seal, file)

    def content_files(self, name: str, *, with_added: bool) -> list[Path]:
        files = [part.file for part in self.base.contents.get(name, ())] if self.base else []
        files += [self._parts[name][0]] if with_added and name in self._parts else []
        return files or [self.share(CONTENT_ADDRESSED[name].empty_table())]

    def share(self, table: pa.Table) -> Path:
        """A file that workers can map while the draft is open. Named for its content, so they know it again."""
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        data = sink.getvalue()
        file = self._segments / f"shared-{xxhash.xxh3_128_hexdigest(data)}.arrow"
        if not file.exists():
            file.write_bytes(data)
        return file

    def finish(self) -> None:
        """Wait until every table is on disk."""
        if self.base is None:
            for name in STORED.keys() - self._tables.keys():
                self.replace_all(name, STORED[name].schema.empty_table())
        for written in self._tables.values():
            written.result()

    def publish(self, root: Path, recipe: Recipe, run: Run) -> None:
        self.finish()
        inherited = self.base.manifest if self.base else None
        contents = dict(inherited.contents) if inherited else {}
        for name, (_, sealed) in self._parts.items():
            contents[name] = (*contents.get(name, ()), sealed.result())
        last = read_manifest(self._folder)
        is_new = last is None or inherited is None or run.seeded_from is not None
        tables = (inherited.tables if inherited else {}) | {name: made.result() for name, made in self._tables.items()}
        if last and (last.tables, last.contents, last.recipe) == (tables, contents, recipe):
            return
        runs = (*(last.runs if last else ()), *([run] if is_new or run.changed or run.removed else ()))
        manifest = Manifest(
            format=FORMAT,
            root=printable(root),
            generation=last.generation + 1 if last else 1,
            created_at=time.time(),
            build_ms=last.build_ms if last and not is_new else run.ms,
            recipe=recipe,
            tables=tables,
            contents=contents,
            runs=runs[-_RUNS_KEPT:],
        )
        publish_manifest(self._folder, manifest)

    def _write_delta(self, base: Snapshot, name: str, rows: pa.Table, paths: pa.Array) -> tuple[StoredFile, ...]:
        table, stored = base.tables[name], base.manifest.tables[name]
        if table.of_paths(paths).equals(rows):
            return stored
        return stored[0], write_table(self._segments, name, *with_delta(table, rows, paths))


def with_delta(table: StoredTable, rows: pa.Table, paths: pa.Array) -> tuple[pa.Table, pa.Array]:
    """The rows and paths of a table's next delta: these, and what its present one says of other paths."""
    if table.delta is None:
        return rows, paths
    kept = table.delta.take(table.delta.rows_of_owners(~table.delta.owned_by(paths)), rows.column_names)
    return pa.concat_tables([pa.table(kept), rows]), pa.concat_arrays([table.delta.paths, paths])


def new_file(folder: Path, table: str) -> Path:
    """Names are never reused, so a name stands for its content in every index that links to it."""
    return folder / f"{table}-{os.urandom(8).hex()}.arrow"


def write_table(folder: Path, name: str, rows: pa.Table, paths: pa.Array | None = None) -> StoredFile:
    file = new_file(folder, name)
    write_segment(file, rows, pc.unique(rows["path"]) if paths is None else paths, STORED[name].keys)
    return seal(file)


def publish_manifest(folder: Path, manifest: Manifest) -> None:
    """Not forced to disk: after a power cut it is whole, or older, or unreadable, and the next scan mends each."""
    pending = folder / f"{MANIFEST}.new"
    pending.write_bytes(msgspec.json.encode(manifest))
    os.replace(pending, folder / MANIFEST)


def sweep(folder: Path) -> None:
    """Delete the segments that the manifest does not name. Readers keep what they have mapped."""
    manifest = read_manifest(folder)
    named = {stored.name for stored in manifest.stored_files()} if manifest else set()
    segments = folder / SEGMENTS
    segments.mkdir(exist_ok=True)
    for name in set(os.listdir(segments)) - named:
        os.unlink(f"{segments}/{name}")
