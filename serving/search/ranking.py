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
_SPELT_AS_CODE = re.compile(r"\b(?:(?=\w*(?:_|[a-z][A-Z]))\w+|\w+(?=[(`])|(?<=\w[.#])\w+|(?<=::)\w+)")
_ASKS_FOR_TESTS = frozenset({"test", "spec", "fixtur"})
_ASKS_FOR_ASIDES = frozenset({"exampl", "sampl", "demo", "benchmark", "changelog", "releas", "vendor"})


@dataclass(frozen=True)
class Rules:
    """How much each rule counts. At zero it is off."""

    graph: float = 0.2  # the weight of that lane
    names: float = 1.0
    definitions: float = 0.7
    several_hits: float = 0.25
    unembedded: float = 0.8
    tests: float = 0.55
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
    asked, named = frozenset(stems(query)), _identifiers(query)
    # What has no card can score in one lane fewer, which says nothing against it.
    handicap = rules.unembedded if lanes.get("vector") else 0
    hits = [
        Hit(chunks[key], score * _worth(chunks[key], asked, named, rules, handicap), found_by, query)
        for key, (score, found_by) in fuse(rankings, {"graph": rules.graph}).items()
    ]
    return _best_first(_favour_files(_best_first(hits), rules.several_hits))


def asks_for_tests(query: str) -> bool:
    return not _ASKS_FOR_TESTS.isdisjoint(stems(query))


def _worth(chunk: Chunk, asked: frozenset[str], named: frozenset[str], rules: Rules, handicap: float) -> float:
    worth = 1.0
    if chunk.symbol_id and chunk.name.rpartition(".")[2].lower() in named:
        worth *= 1 + rules.names
    if chunk.symbol_id or (chunk.kind == "code" and chunk.card_id):
        worth *= 1 + rules.definitions
    if chunk.card_id is None and (chunk.is_test or not chunk.symbol_id):
        worth *= 1 + handicap
    if chunk.is_test:
        worth *= 1 - rules.tests if asked.isdisjoint(_ASKS_FOR_TESTS) else 1 + rules.tests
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


def _identifiers(query: str) -> frozenset[str]:
    """The names that a query spells as code, or the one that it consists of."""
    return frozenset(name.lower() for name in ("".join(query.split()), *_SPELT_AS_CODE.findall(query)))


def _best_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)


@lru_cache(1 << 14)
def _is_aside(path: str) -> bool:
    return _ASIDE.search(path) is not None
