"""A whole repository as the resolver reads it. Nothing is decoded or indexed until it is asked for."""

from collections import defaultdict
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from repolake.stages.parse.facts import Body, Outline, decode_body, decode_outline


class Corpus:
    def __init__(self, files: pa.Table, facts: pa.Table, manifests: pa.Table) -> None:
        self._files = files
        self._facts = facts
        self._columns = {name: facts[name] for name in ("language", "outline", "body")}
        self._manifests = manifests

    @cached_property
    def paths(self) -> dict[str, int]:
        """Each file whose text is known, with the row of its facts, or -1."""
        files = self._files.filter(pc.not_equal(self._files["status"], "skipped"))
        keys = [pc.binary_join_element_wise(t["content_id"], t["language"], " ") for t in (files, self._facts)]
        rows = pc.index_in(keys[0], value_set=keys[1].combine_chunks(), skip_nulls=True)
        rows = pc.if_else(pc.equal(files["status"], "indexed"), rows, None).fill_null(-1)
        return dict(zip(files["path"].to_pylist(), rows.to_numpy().tolist(), strict=True))

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The paths directly inside each folder, sorted. The root is ""."""
        return _folders(tuple(self.paths))

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The files and folders of each base name, sorted."""
        return _by_name(tuple(self.paths))

    @cached_property
    def manifests(self) -> dict[str, str]:
        return dict(zip(self._manifests["path"].to_pylist(), self._manifests["text"].to_pylist(), strict=True))

    def outline(self, path: str) -> Outline | None:
        data = self._cell("outline", path)
        return None if data is None else decode_outline(data.as_buffer())

    def body(self, path: str) -> Body | None:
        data = self._cell("body", path)
        return None if data is None else decode_body(data.as_buffer())

    def language(self, path: str) -> str:
        return str(self._cell("language", path))

    def publishers(self, key: int, most: int | None = None) -> list[str]:
        """The files that publish a key, sorted; or just any `most` of them."""
        entries, paths = self._published
        start, stop = entries.searchsorted(np.array([key << 32, key << 32 | 0xFFFFFFFF], np.uint64))
        return sorted([paths[entry & 0xFFFFFFFF] for entry in entries[start:stop][:most].tolist()])

    @cached_property
    def _published(self) -> tuple[NDArray[np.uint64], list[str]]:
        """Sorted numbers that each hold a key and the position of a file that publishes it."""
        parsed = {path: row for path, row in self.paths.items() if row >= 0}
        lists = self._facts["publishes"].combine_chunks().take(np.array(list(parsed.values()), np.int64))
        keys = pc.list_flatten(lists).to_numpy().astype(np.uint64)
        entries = keys << np.uint64(32) | pc.list_parent_indices(lists).to_numpy().astype(np.uint64)
        entries.sort()
        return entries, list(parsed)

    def _cell(self, column: str, path: str) -> "pa.Scalar | None":
        row = self.paths.get(path, -1)
        cell = self._columns[column][row] if row >= 0 else None
        return cell if cell is not None and cell.is_valid else None


# Most edits leave the set of paths as it is, so a worker that stays warm keeps these.
@lru_cache(maxsize=2)
def _folders(paths: tuple[str, ...]) -> dict[str, list[str]]:
    inside: dict[str, list[str]] = {"": []}
    for path in sorted(paths):
        while (folder := path.rpartition("/")[0]) not in inside:
            inside[folder] = [path]
            path = folder
        inside[folder].append(path)
    return inside


@lru_cache(maxsize=2)
def _by_name(paths: tuple[str, ...]) -> dict[str, list[str]]:
    named = defaultdict(list)
    for path in sorted((*paths, *_folders(paths))):
        named[path.rpartition("/")[2]].append(path)
    return dict(named)
