"""The rankings that are compared, each as a list of files."""

import dataclasses
import re
from pathlib import Path

import lancedb
import pyarrow as pa

from repolake.catalog.snapshot import Snapshot
from repolake.serving.search.engine import Searcher
from repolake.serving.search.ranking import Rules, rank

NO_RULES = dataclasses.replace(Rules(**dict.fromkeys(dataclasses.asdict(Rules()), 0)), graph=Rules().graph)


class PlainBM25:
    """BM25 over whole text files, with Lance's default tokenizer: English stems and stop words."""

    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        paths = snapshot.files.all(["path"])["path"].to_pylist()
        files = pa.table({"path": paths, "text": [snapshot.text_of(path) or "" for path in paths]})
        self._table = lancedb.connect(folder).create_table("files", files, mode="overwrite")
        self._table.create_index("text", config=lancedb.index.FTS())

    def files(self, query: str) -> list[str]:
        match = lancedb.query.MatchQuery(" ".join(re.findall(r"\w+", query)), "text")
        return self._table.search(match).select(["path", "_score"]).limit(10).to_arrow()["path"].to_pylist()


def rankings(searcher: Searcher, query: str, ablate: bool) -> dict[str, list[str]]:
    """The path of each hit, best first."""
    lanes = searcher.lanes(query)

    def fused(rules: Rules, chosen: dict = lanes) -> list[str]:
        return [hit.chunk.path for hit in rank(query, searcher.with_graph(query, chosen, rules), rules)]

    every = searcher.with_graph(query, lanes, Rules())
    found = {f"{lane} lane": [chunk.path for chunk in every.get(lane, ())] for lane in ("keyword", "vector", "graph")}
    found["fusion before there are vectors"] = fused(Rules(), {"keyword": lanes["keyword"]})
    found["fusion"] = fused(Rules())
    if ablate:
        for rule in dataclasses.asdict(Rules()):
            found[f"without {rule.replace('_', ' ')}"] = fused(dataclasses.replace(Rules(), **{rule: 0}))
        found["without any rule"] = fused(NO_RULES)
    return found
