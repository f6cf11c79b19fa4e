"""Bases, heirs and constructors of a whole level of symbols at once."""

from collections.abc import Container, Iterable

import pyarrow.compute as pc

from repolake.catalog.snapshot import Snapshot
from repolake.serving.graph.walk.trace import tuples, weakest
from repolake.serving.lookup.derived import derived

# For each symbol that has any: its relatives, nearest first, and how sure the way to each is.
Kin = dict[int, dict[int, str]]


def above(snapshot: Snapshot, ids: Iterable[int], kind: str) -> Kin:
    """What each of `ids` inherits from or overrides, at any depth."""
    return _closure(snapshot, set(ids), kind, "source_id", "target_id", barred=())


def below(snapshot: Snapshot, ids: Iterable[int], kind: str, barred: Container[int] = ()) -> Kin:
    """What inherits from or overrides each of `ids`, at any depth, but not by way of any of `barred`."""
    return _closure(snapshot, set(ids), kind, "target_id", "source_id", barred)


def open_to_outside(snapshot: Snapshot, ids: Iterable[int], kind: str) -> set[int]:
    """Those of `ids` that inherit from, or may override, something outside the repository."""
    rows = tuples(snapshot.relations.where("source_id", list(set(ids)), ["source_id", "target_id", "kind"]))
    return {source for source, target, relation in rows if target is None and relation == kind}


@derived
def constructors(snapshot: Snapshot) -> dict[int, list[int]]:
    """The constructors of each type that declares any."""
    rows = snapshot.symbols.select(
        lambda segment: pc.indices_nonzero(pc.equal(segment.column("role"), "constructor")).to_numpy(),
        ["parent_id", "id"],
    )
    found: dict[int, list[int]] = {}
    for owner, constructor in tuples(rows.drop_null()):
        found.setdefault(owner, []).append(constructor)
    return found


def _closure(snapshot: Snapshot, ids: set[int], kind: str, start: str, end: str, barred: Container[int]) -> Kin:
    steps: dict[int, list[tuple[int, str]]] = {}
    seen, frontier = set(ids), ids
    while frontier:
        rows = tuples(snapshot.relations.where(start, list(frontier), [start, end, "kind", "confidence"]))
        rows = [row for row in rows if row[1] is not None and row[2] == kind and row[1] not in barred]
        for near, far, _, confidence in rows:
            steps.setdefault(near, []).append((far, confidence))
        frontier = {row[1] for row in rows} - seen
        seen |= frontier
    return {each: _reachable(steps, each) for each in ids if each in steps}


def _reachable(steps: dict[int, list[tuple[int, str]]], origin: int) -> dict[int, str]:
    found, queue = {origin: "exact"}, [origin]
    for near in queue:
        for far, confidence in steps.get(near, ()):
            if far not in found:
                found[far] = weakest(found[near], confidence)
                queue.append(far)
    del found[origin]
    return found
