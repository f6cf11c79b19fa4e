"""From the lanes' results to one order. benchmarks/retrieval shows what each rule gains."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from repolake.serving.search.fusion import fuse
from repolake.serving.search.lanes import Chunk
from repolake.stages.chunk.words import stems

_ASIDE = re.compile(
    r"(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures?|vendor|third_party|releases)/"
    r"|(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|markdown|rst|txt))?$",
    re.IGNORECASE,
)
_ASKS_FOR_TESTS = frozenset({"test", "spec", "fixtur"})
_ASKS_FOR_ASIDES = frozenset({"exampl", "sampl", "demo", "benchmark", "changelog", "releas", "vendor"})


@dataclass(frozen=True)
class Rules:
    """How much each rule counts. At zero it is off."""

    graph: float = 0.2  # the weight of that lane
    name_words: float = 1.0
    path_words: float = 0.5
    definitions: float = 0.3
    several_hits: float = 0.2
    tests: float = 0.6
    examples: float = 0.5


class Hit(NamedTuple):
    chunk: Chunk
    score: float
    lanes: tuple[str, ...]
    query: str


def rank(query: str, lanes: Mapping[str, Sequence[Chunk]], rules: Rules) -> list[Hit]:
    chunks: dict[int, Chunk] = {}
    for found in lanes.values():
        for chunk in found:
            chunks.setdefault(chunk.key, chunk)
    rankings = {lane: list(dict.fromkeys(chunk.key for chunk in found)) for lane, found in lanes.items()}
    asked = _stems(query)
    hits = [
        Hit(chunks[key], score * _worth(chunks[key], asked, rules), found_by, query)
        for key, (score, found_by) in fuse(rankings, {"graph": rules.graph}).items()
    ]
    return _best_first(_favour_files(_best_first(hits), rules.several_hits))


def _worth(chunk: Chunk, asked: frozenset[str], rules: Rules) -> float:
    worth = 1 + rules.path_words * _likeness(_path_stems(chunk.path), asked)
    worth *= 1 + rules.name_words * _likeness(_stems(chunk.name.rpartition("." if chunk.symbol_id else ">")[2]), asked)
    if chunk.symbol_id:
        worth *= 1 + rules.definitions
    if chunk.is_test and asked.isdisjoint(_ASKS_FOR_TESTS):
        worth *= 1 - rules.tests
    if _is_aside(chunk.path) and asked.isdisjoint(_ASKS_FOR_ASIDES):
        worth *= 1 - rules.examples
    return worth


def _favour_files(hits: Sequence[Hit], weight: float) -> list[Hit]:
    """The best hit of a file gains from the next few."""
    by_file: dict[str, list[Hit]] = {}
    for hit in hits:
        by_file.setdefault(hit.chunk.path, []).append(hit)
    favoured = []
    for best, *others in by_file.values():
        favoured += [best._replace(score=best.score + weight * sum(hit.score for hit in others[:3])), *others]
    return favoured


def _likeness(own: frozenset[str], asked: frozenset[str]) -> float:
    """1 where the words are the same, and less for each that only one side has."""
    shared = len(own & asked)
    return shared and shared / (len(own) * len(asked)) ** 0.5


def _best_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)


@lru_cache(1 << 14)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stems(text))


@lru_cache(1 << 14)
def _path_stems(path: str) -> frozenset[str]:
    """Of the file's name and its folder's."""
    return _stems(" ".join(path.split("/")[-2:]).rsplit(".", 1)[0])


@lru_cache(1 << 14)
def _is_aside(path: str) -> bool:
    return _ASIDE.search(path) is not None
