"""A file's text, addressed by the byte offsets that tree-sitter reports."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.integer]


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._ascii = data.isascii()
        # Slicing a str is several times cheaper than `Node.text`, and in ASCII a byte is a character.
        self.slices: str | Source = data.decode() if self._ascii else self
        self._bytes = np.frombuffer(data, np.uint8)
        self._line_starts = np.concatenate(([0], np.flatnonzero(self._bytes == ord("\n")) + 1))

    def __getitem__(self, span: slice) -> str:
        return self.data[span].decode(errors="ignore")

    def lines(self, offsets: Numbers) -> Numbers:
        return self._line_starts.searchsorted(offsets, "right")

    def columns(self, offsets: Numbers, lines: Numbers) -> Numbers:
        """Columns in characters, from 1."""
        starts = self._line_starts[lines - 1]
        if self._ascii:
            return offsets - starts + 1
        trailing = np.flatnonzero(self._bytes & 0xC0 == 0x80)
        columns: Numbers = offsets - starts + 1 - (trailing.searchsorted(offsets) - trailing.searchsorted(starts))
        return columns
