"""Search among the names of symbols, by scanning one buffer of a segment's distinct names."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from repolake.catalog.segment import Rows, Segment
from repolake.catalog.snapshot import Snapshot
from repolake.serving.lookup.derived import derived
from repolake.serving.lookup.symbols import Symbol, as_symbols

# How a name matches, best first.
_SAME_CASE, _EXACT, _PREFIX, _WORD, _INSIDE, _NO_MATCH = range(6)

# Larger temporary arrays come fresh from the kernel each time, and their page faults cost more than the scan.
_STRIDE = 100_000

MINOR_KINDS = ("field", "variable", "constant", "test")
_IS_UPPER = np.array([bytes([byte]).isupper() for byte in range(256)])
_IS_LETTER = np.array([bytes([byte]).isalpha() or byte > 127 for byte in range(256)])


@dataclass(frozen=True)
class _Buffer:
    """Strings end to end: string `n` is `data[starts[n]:starts[n + 1]]`."""

    data: NDArray[np.uint8]
    starts: NDArray[np.intp]

    @classmethod
    def of(cls, strings: pa.Array) -> "_Buffer":
        _, offsets, data = strings.buffers()
        starts = np.frombuffer(offsets, np.int32, len(strings) + 1).astype(np.intp)
        return cls(np.frombuffer(data, np.uint8, starts[-1]), starts)

    def find(self, needle: bytes) -> tuple[Rows, Rows]:
        """Every occurrence, as the string that it lies in and its position there."""
        # Testing the two ends everywhere leaves so few places that the bytes between are cheap to gather.
        lasts = self.data[len(needle) - 1 :]
        firsts = self.data[: len(lasts)]
        strides = (slice(start, start + _STRIDE) for start in range(0, len(lasts) + 1, _STRIDE))
        places = np.concatenate(
            [((firsts[part] == needle[0]) & (lasts[part] == needle[-1])).nonzero()[0] + part.start for part in strides]
        )
        for shift in range(1, len(needle) - 1):
            if not len(places):
                break
            places = places[self.data[shift:][places] == needle[shift]]
        strings = self.starts.searchsorted(places, "right") - 1
        whole = places + len(needle) <= self.starts[strings + 1]
        return strings[whole], (places - self.starts[strings])[whole]


@dataclass(frozen=True)
class _Names:
    """`codes` gives each row's place among the distinct names. `is_minor` marks the rows of lesser kinds."""

    distinct: pa.Array
    written: _Buffer
    lowered: _Buffer
    lengths: NDArray[np.intp]
    codes: NDArray[np.intp]
    is_minor: NDArray[np.bool_]

    def ranks(self, word: str) -> NDArray[np.int8]:
        """How each distinct name matches one word."""
        needle = (word.lower() if word.isascii() else pc.utf8_lower(word).as_py()).encode()
        names, positions = self.lowered.find(needle)
        places = np.minimum(self.written.starts[names] + positions, len(self.written.data) - 1)
        here, before = self.written.data[places], self.written.data[places - 1]
        ranks = np.full(len(self.lengths), _NO_MATCH, np.int8)
        ranks[names] = _INSIDE
        ranks[names[~_IS_LETTER[before] | ~_IS_LETTER[here] | _IS_UPPER[here]]] = _WORD
        ranks[names[positions == 0]] = _PREFIX
        for name in names[self.lengths[names] == len(needle)].tolist():
            ranks[name] = _SAME_CASE if self.distinct[name].as_py() == word else _EXACT
        return ranks


@derived
def _names_of(segment: Segment) -> _Names:
    encoded = segment.column("name").dictionary_encode()
    lowered = _Buffer.of(pc.utf8_lower(encoded.dictionary))
    is_minor = pc.is_in(segment.column("kind"), value_set=pa.array(MINOR_KINDS))
    return _Names(
        distinct=encoded.dictionary,
        written=_Buffer.of(encoded.dictionary),
        lowered=lowered,
        lengths=np.diff(lowered.starts),
        codes=encoded.indices.to_numpy().astype(np.intp),
        is_minor=is_minor.to_numpy(zero_copy_only=False),
    )


@derived
def _test_owners(snapshot: Snapshot) -> list[NDArray[np.bool_]]:
    """For each segment of the symbols, which of its paths are tests."""
    files = snapshot.files.all(["path", "is_test"])
    tests = files["path"].filter(files["is_test"]).combine_chunks()
    return [segment.owned_by(tests) for segment in snapshot.symbols.segments]


def search_names(
    snapshot: Snapshot, query: str, kind: str | None, scope: pa.Array | None, limit: int, offset: int
) -> tuple[list[Symbol], int]:
    """A page of the symbols that match, best first, and how many there are.

    Each word of the query must occur in the name. In `Class.method`, the first part must occur in the qualified name.
    """
    qualifier, _, name = query.rpartition(".")
    if not name or " " in query:
        qualifier, name = "", query
    best: list[tuple[int, str, int, Symbol]] = []
    total = 0
    for segment, is_test in zip(snapshot.symbols.segments, _test_owners(snapshot), strict=True):
        if not len(segment):
            continue
        names = _names_of(segment)
        ranks = np.maximum.reduce([names.ranks(word) for word in name.split()])
        rows = snapshot.symbols.live(segment, (ranks != _NO_MATCH).take(names.codes).nonzero()[0])
        rows = _filtered(segment, rows, qualifier, kind, scope)
        total += len(rows)
        codes = names.codes[rows]
        matches = ranks[codes].astype(np.int64)
        # Capitals are typed on purpose. Without any, the same case only settles ties.
        tiers = np.maximum(matches, _EXACT) if name.islower() else matches
        scores = tiers << 3 | is_test[segment.owners[rows]] << 2 | names.is_minor[rows] << 1 | (matches != _SAME_CASE)
        scores = scores << 16 | np.minimum(names.lengths[codes], 0xFFFF)
        # Rows are in order of path, so the row in the low bits settles ties as a fresh scan would.
        keys = scores << 32 | rows
        if len(keys) > offset + limit:
            keys = np.partition(keys, offset + limit)[: offset + limit]
        symbols = as_symbols(segment.take(keys & 0xFFFFFFFF, Symbol._fields))
        best += ((key >> 32, each.path, key, each) for key, each in zip(keys.tolist(), symbols, strict=True))
    return [symbol for *_, symbol in sorted(best)[offset : offset + limit]], total


def similar_names(snapshot: Snapshot, name: str) -> list[str]:
    """The names most like one that matched nothing."""
    from difflib import get_close_matches

    wanted = name.lower()[:100]
    needle = wanted.encode()
    pieces = {needle[start : start + 2] for start in range(len(needle) - 1)}
    pool: dict[str, list[str]] = {}
    for segment in filter(len, snapshot.symbols.segments):
        # difflib is too slow for every name, so it gets those that share the most pairs of letters.
        names = _names_of(segment)
        shared = np.zeros(len(names.lengths))
        for piece in pieces:
            shared[names.lowered.find(piece)[0]] += 1
        likeliest = np.argsort(-shared / (names.lengths + len(needle) + 1))[:200]
        for each in names.distinct.take(likeliest).to_pylist():
            pool.setdefault(each.lower(), []).append(each)
    return [each for close in get_close_matches(wanted, pool, n=5, cutoff=0.7) for each in pool[close]]


def _filtered(segment: Segment, rows: Rows, qualifier: str, kind: str | None, scope: pa.Array | None) -> Rows:
    if scope is not None:
        rows = rows[segment.owned_by(scope)[segment.owners[rows]]]
    if kind:
        rows = rows[pc.equal(segment.column("kind").take(rows), kind).to_numpy(zero_copy_only=False)]
    if qualifier:
        qualified = pc.utf8_lower(segment.column("qualified_name").take(rows))
        rows = rows[pc.match_substring(qualified, f"{qualifier.lower()}.").to_numpy(zero_copy_only=False)]
    return rows
