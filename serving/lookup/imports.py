"""Which files depend on which: by an import, or by referring to a symbol, as files of one package do without any."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item


@dataclass(frozen=True)
class Dependencies:
    """`outside` are the imported modules that lead to no file here: libraries, or imports that did not resolve."""

    items: list[Item]
    outside: list[str]


def dependents_of(snapshot: Snapshot, paths: pa.Array) -> list[Item]:
    """The files outside `paths` that depend on one of them."""
    imports = snapshot.imports.select(
        lambda segment: pc.indices_nonzero(pc.is_in(segment.column("target_path"), value_set=paths)).to_numpy(),
        ["path", "line"],
    )
    ids = snapshot.symbols.of_paths(paths, ["id"])["id"].to_numpy()
    refs = snapshot.refs.where("target_id", ids, ["path", "line", "confidence"])
    return _files(imports, refs, leave_out=paths)


def dependencies_of(snapshot: Snapshot, paths: pa.Array) -> Dependencies:
    """The files outside `paths` that one of them depends on. `line` is where it first does so."""
    imports = snapshot.imports.of_paths(paths, ["target_path", "line", "module"])
    outside = imports["module"].filter(imports["target_path"].is_null()).unique().to_pylist()
    refs = snapshot.refs.of_paths(paths, ["target_id", "line", "confidence"]).drop_null()
    targets = snapshot.symbols.where("id", refs["target_id"].unique().to_numpy(), ["id", "path"])
    target_paths = targets["path"].take(pc.index_in(refs["target_id"], value_set=targets["id"]))
    imported = imports.select(["target_path", "line"]).drop_null()
    return Dependencies(_files(imported, refs.set_column(0, "path", target_paths), leave_out=paths), sorted(outside))


def _files(imports: pa.Table, refs: pa.Table, leave_out: pa.Array) -> list[Item]:
    """A row for each file in `imports` (path, line) or `refs` (path, line, confidence), the proved ones first."""
    files: dict[str, Item] = {}
    for path, line in sorted(_tuples(imports)):
        files.setdefault(path, {"path": path, "line": line, "imported": True, "references": 0, "confidence": "exact"})
    for path, line, confidence in _tuples(refs):
        if path not in files:
            files[path] = {"path": path, "line": line, "imported": False, "references": 0, "confidence": "likely"}
        files[path]["references"] += 1
        if confidence == "exact":
            files[path]["confidence"] = "exact"
    own = set(leave_out.to_pylist())
    others = (item for path, item in files.items() if path not in own)
    return sorted(others, key=lambda item: (item["confidence"], item["path"]))


def _tuples(rows: pa.Table) -> Iterable[tuple[Any, ...]]:
    return zip(*rows.to_pydict().values(), strict=True)
