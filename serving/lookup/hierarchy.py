"""Walks over the `relations` table: what inherits from a type, and what a member overrides."""

from collections.abc import Iterable
from dataclasses import dataclass

from repolake.catalog.snapshot import Snapshot


@dataclass(frozen=True)
class Relative:
    """A symbol `depth` relations away, reached from `through`. It is `exact` only if every step was."""

    id: int
    through: int
    depth: int
    confidence: str


def descendants(snapshot: Snapshot, ids: Iterable[int], kind: str | None = None) -> list[Relative]:
    """What inherits from or overrides any of `ids`, at any depth, nearest first."""
    return _walk(snapshot, ids, kind, start="target_id", end="source_id")


def ancestors(snapshot: Snapshot, ids: Iterable[int], kind: str | None = None) -> list[Relative]:
    """What any of `ids` inherits from or overrides within the repository, at any depth, nearest first."""
    return _walk(snapshot, ids, kind, start="source_id", end="target_id")


def _walk(snapshot: Snapshot, ids: Iterable[int], kind: str | None, start: str, end: str) -> list[Relative]:
    reached = {each: Relative(each, each, 0, "exact") for each in ids}
    frontier = list(reached)
    while frontier:
        rows = snapshot.relations.where(start, frontier, ["confidence", start, end, "kind"])
        steps = (step for step in zip(*rows.to_pydict().values(), strict=True) if step[2] is not None)
        frontier = []
        # Sorted, so that an exact step is taken before a likely one whatever the order of the segments.
        for confidence, near, far, relation in sorted(steps):
            if far not in reached and kind in (None, relation):
                weakest = confidence if reached[near].confidence == "exact" else "likely"
                reached[far] = Relative(far, near, reached[near].depth + 1, weakest)
                frontier.append(far)
    return [relative for relative in reached.values() if relative.depth]
