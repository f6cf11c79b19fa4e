"""Data worked out from a segment or a snapshot, kept for as long as that lives. Both are immutable."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Source = TypeVar("Source")
Derived = TypeVar("Derived")


def derived(build: Callable[[Source], Derived]) -> Callable[[Source], Derived]:
    """Remember `build` for each source. Its result must not refer to the source, or neither is ever freed."""
    kept: WeakKeyDictionary[Source, Derived] = WeakKeyDictionary()

    @wraps(build)
    def get(source: Source) -> Derived:
        if source not in kept:
            kept[source] = build(source)
        return kept[source]

    return get
