"""Several rankings into one, by reciprocal rank."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

# The usual 60 suits many long lists. With two or three, it lets what all find middling beat what one finds best.
DAMPING = 15


class Fused(NamedTuple):
    score: float
    lanes: tuple[str, ...]


def fuse(rankings: Mapping[str, Sequence[Key]], weights: Mapping[str, float] | None = None) -> dict[Key, Fused]:
    """Best first. A first place scores the weight of its lane, which is 1 by default."""
    fused: dict[Key, Fused] = {}
    for lane, ranking in rankings.items():
        weight = (weights or {}).get(lane, 1) * DAMPING
        for rank, key in enumerate(ranking):
            score, lanes = fused.get(key, (0, ()))
            fused[key] = Fused(score + weight / (DAMPING + rank), (*lanes, lane))
    return dict(sorted(fused.items(), key=lambda entry: -entry[1].score))
