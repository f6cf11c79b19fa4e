"""A stored table as readers see it: a base segment, and one delta that shadows the paths it speaks for."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from repolake.catalog.schemas import Layout
from repolake.catalog.segment import Keys, Rows, Segment

Columns = Sequence[str] | None


class StoredTable:
    """Each read narrows a segment to rows first and gathers afterwards.

    Rows of one path come together and in stored order; the delta's paths follow the base's.
    """

    def __init__(self, layout: Layout, base: Segment, delta: Segment | None) -> None:
        self.layout = layout
        self.base = base
        self.delta = delta

    def of_path(self, path: str, columns: Columns = None) -> pa.Table:
        names = list(columns or self.layout.schema.names)
        for segment in reversed(self.segments):
            if (span := segment.span_of(path)) is not None:
                return pa.Table.from_batches([segment.take(span, names)])
        return pa.Table.from_batches([self.base.take(slice(0, 0), names)])

    def of_paths(self, paths: pa.Array, columns: Columns = None) -> pa.Table:
        return self.select(lambda segment: segment.rows_of_owners(segment.owned_by(paths)), columns)

    def where(self, key: str, values: Keys, columns: Columns = None) -> pa.Table:
        """The rows whose indexed column `key` holds one of `values`, which must be distinct."""
        return self.select(lambda segment: segment.rows_where(key, values), columns)

    def select(self, narrow: Callable[[Segment], Rows], columns: Columns = None) -> pa.Table:
        """The rows that `narrow` picks from each segment, less those that are shadowed."""
        return self._gather([(segment, self.live(segment, narrow(segment))) for segment in self.segments], columns)

    def all(self, columns: Columns = None) -> pa.Table:
        if self.delta is None:
            return self._gather([(self.base, None)], columns)
        return self._gather([(self.base, self.base.rows_of_owners(self._visible)), (self.delta, None)], columns)

    def live(self, segment: Segment, rows: Rows) -> Rows:
        """Those of a segment's `rows` that are not shadowed."""
        if self.delta is None or segment is self.delta:
            return rows
        return rows[self._visible[segment.owners[rows]]]

    @property
    def segments(self) -> tuple[Segment, ...]:
        return (self.base,) if self.delta is None else (self.base, self.delta)

    @cached_property
    def count(self) -> int:
        if self.delta is None:
            return len(self.base)
        return int(self._visible[self.base.owners].sum()) + len(self.delta)

    @cached_property
    def _visible(self) -> NDArray[np.bool_]:
        assert self.delta is not None
        return ~self.base.owned_by(self.delta.paths)

    def _gather(self, parts: Sequence[tuple[Segment, Rows | None]], columns: Columns) -> pa.Table:
        names = list(columns or self.layout.schema.names)
        filled = [part for part in parts if part[1] is None or len(part[1])] or parts[:1]
        return pa.Table.from_batches([segment.take(rows, names) for segment, rows in filled])
