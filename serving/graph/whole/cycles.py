"""Groups of files or functions that all lead to each other, each with one of its shortest rounds."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import rustworkx as rx

from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item
from repolake.serving.graph.whole.frames import (
    call_edges,
    graph_of,
    imports_of,
    is_function,
    refs_of,
    symbols_of,
    within,
)

_MOST_MEMBERS = 50
# A shortest round is looked for from this many members of a group.
_MOST_STARTS = 50


@dataclass(frozen=True)
class Cycles:
    """`doubtful` counts the calls that were left out for being only likely."""

    items: list[Item]
    doubtful: int = 0


def import_cycles(snapshot: Snapshot, scope: pa.Array | None, top_level_only: bool) -> Cycles:
    imports = within(_without_packages_passed(snapshot), scope, "source", "target")
    functions = symbols_of(snapshot).filter(is_function()).select("start_line", "end_line", source="path")
    inside = imports.select("source", "line").unique().join(functions, on="source")
    inside = inside.filter(pl.col("line").is_between("start_line", "end_line")).select("source", "line").unique()
    imports = imports.join(inside.with_columns(deferred=True), on=["source", "line"], how="left").fill_null(False)
    if top_level_only:
        imports = imports.filter(~pl.col("deferred"))
    edges = imports.sort("source", "target", "deferred", "line").unique(
        ["source", "target"], keep="first", maintain_order=True
    )
    steps = [
        (source, target, {"path": source, "line": line, "name": None, "deferred": deferred})
        for source, target, line, deferred in edges.select("source", "target", "line", "deferred").iter_rows()
    ]
    return Cycles(_cycles({path: path for path in sorted({*edges["source"], *edges["target"]})}, steps))


def call_cycles(snapshot: Snapshot, scope: pa.Array | None) -> Cycles:
    functions = within(symbols_of(snapshot), scope, "path").filter(is_function()).select("id", "path", "qualified_name")
    calls = call_edges(snapshot).join(functions, left_on="source", right_on="id")
    calls = calls.join(functions, left_on="target", right_on="id", how="semi")
    # Only what both calls and is called can be on a cycle.
    calls = calls.filter(
        pl.col("source").is_in(pl.col("target").implode()), pl.col("target").is_in(pl.col("source").implode())
    )
    proved = calls.filter("exact").sort("path", "line", "source", "target")
    members = functions.filter(pl.col("id").is_in(pl.concat([proved["source"], proved["target"]]).implode()))
    names: dict[Hashable, str] = {
        key: f"{path}::{name}" for key, path, name in members.sort("path", "qualified_name", "id").iter_rows()
    }
    steps = [
        (source, target, {"path": path, "line": line, "name": name, "deferred": False})
        for source, target, path, line, name in proved["source", "target", "path", "line", "qualified_name"].iter_rows()
    ]
    return Cycles(_cycles(names, steps), len(calls) - len(proved))


def _without_packages_passed(snapshot: Snapshot) -> pl.DataFrame:
    """`from package import module` needs nothing that the package's own file defines."""
    names = refs_of(snapshot).filter(pl.col("kind") == "import").select("line", source="path").unique()
    imports = imports_of(snapshot).join(names.with_columns(named=True), on=["source", "line"], how="left")
    folder = pl.col("target").str.strip_suffix("__init__.py")
    on_line = ("source", "line")
    is_parent = (pl.col("target") != folder) & (folder.str.len_bytes() == folder.str.len_bytes().min().over(on_line))
    all_inside = pl.col("target").str.starts_with(folder.min().over(on_line)).all().over(on_line)
    return imports.filter(~(is_parent & all_inside & (pl.len().over(on_line) > 1) & pl.col("named").is_null()))


def _cycles(names: dict[Hashable, str], steps: list[tuple[Any, Any, Item]]) -> list[Item]:
    graph = graph_of(names, steps)
    items = []
    for group in map(sorted, rx.strongly_connected_components(graph)):
        if len(group) > 1 or graph.has_edge(group[0], group[0]):
            inside = set(group)
            onward = {node: sorted(inside.intersection(graph.successor_indices(node))) for node in group}
            way = min((_round(onward, start) for start in group[:_MOST_STARTS]), key=len)
            cycle = [graph.get_edge_data(*pair) for pair in _pairs(way)]
            members = [names[graph[node]] for node in group[:_MOST_MEMBERS]]
            place = {key: cycle[0][key] for key in ("path", "line", "name")}
            items.append(place | {"size": len(group), "cycle": cycle, "members": members})
    return sorted(items, key=lambda item: (-item["size"], item["path"], item["line"], item["members"]))


def _round(onward: dict[int, list[int]], start: int) -> list[int]:
    """A shortest way from a node back to itself; by way of another, unless it is alone."""
    came_from, queue = {start: start}, [start]
    for node in queue:
        if node != start and start in onward[node]:
            way = [node]
            while way[-1] != start:
                way.append(came_from[way[-1]])
            return way[::-1]
        fresh = [each for each in onward[node] if each not in came_from]
        came_from |= dict.fromkeys(fresh, node)
        queue += fresh
    return [start]


def _pairs(way: list[int]) -> Iterator[tuple[int, int]]:
    return zip(way, [*way[1:], way[0]], strict=True)
