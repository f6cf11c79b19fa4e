"""Remembers answers across files, together with the keys that each one looked up."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

from repolake.stages.resolve.values import Value

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


class Memo:
    """A file's result must not depend on which files were resolved before it.

    An answer that met a cycle depends on where the cycle was entered, so it is kept only until the file ends.
    """

    def __init__(self) -> None:
        self.trace: set[int] = set()  # keys looked up by the answer in progress
        self.terms: dict[int, Value] = {}  # terms evaluated for it, whose keys are in the trace already
        self._settled: dict[object, tuple[Any, set[int]]] = {}
        self._cyclic: dict[object, tuple[Any, set[int]]] = {}
        self._cycles_met = 0

    def start_file(self) -> None:
        self.trace, self.terms, self._cyclic = set(), {}, {}

    def remember(self, compute: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result | None:
        """`compute(*arguments)`, worked out once; None where it is needed for its own answer."""
        key = compute, arguments
        entry = self._settled.get(key)
        if entry is None:
            entry = self._cyclic.get(key)
            if entry is not None:
                self._cycles_met += 1
            else:
                outer, met = (self.trace, self.terms), self._cycles_met
                self.trace, self.terms = set(), {}
                self._cyclic[key] = None, set()
                try:
                    entry = compute(*arguments), self.trace
                finally:
                    self.trace, self.terms = outer
                    del self._cyclic[key]
                (self._settled if met == self._cycles_met else self._cyclic)[key] = entry
        self.trace |= entry[1]
        result: _Result | None = entry[0]
        return result
