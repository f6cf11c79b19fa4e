"""Several rankings into one, by reciprocal rank."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

# The usual 60 suits many long lists. With two or three, it lets what all find middling beat what one finds best.
DAMPING = 15


class Fused(NamedTuple):
    score: float
    lanes: tuple[str, ...]


def fuse(
    rankings: Mapping[str, Sequence[Key]], weights: Mapping[str, float] | None = None, best_lane: float = 0
) -> dict[Key, Fused]:
    """Best first. A first place scores the weight of its lane, which is 1 by default.

    The highest score of a key is added again, times `best_lane`.
    """
    places: dict[Key, dict[str, float]] = {}
    for lane, ranking in rankings.items():
        weight = (weights or {}).get(lane, 1) * DAMPING
        for rank, key in enumerate(ranking, DAMPING):
            places.setdefault(key, {})[lane] = weight / rank
    scores = {key: sum(each.values()) + best_lane * max(each.values()) for key, each in places.items()}
    return {key: Fused(scores[key], tuple(places[key])) for key in sorted(scores, key=scores.__getitem__, reverse=True)}
