"""The cochange stage: changes in; the pairs of files that are usually committed together out."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.history_schemas import COCHANGES
from repolake.catalog.settings import Settings

Tables = Mapping[str, pa.Table]


def mine_cochanges(root: Path, settings: Settings, inputs: Tables, previous: Tables | None) -> Tables:
    """Files count under their latest names, and only while HEAD has them."""
    changes = inputs["changes"].select(["commit", "latest_path", "in_head"])
    changes = changes.filter(
        pc.and_(is_telling(inputs["commits"], settings).take(changes["commit"]), changes["in_head"])
    )
    names = pc.unique(changes["latest_path"]).sort()
    files = pc.index_in(changes["latest_path"], value_set=names).to_numpy()
    width = max(len(names), 1)
    commits, files = np.divmod(np.unique(changes["commit"].to_numpy().astype(np.int64) * width + files), width)
    counts = np.bincount(files, minlength=width)
    is_frequent = counts[files] >= settings.cochange_min_support
    commits, files = commits[is_frequent], files[is_frequent]

    # The files of a commit are neighbours, so shifting the column against itself gives every pair.
    pairs = [files[:0]]
    for shift in range(1, settings.cochange_max_files):
        is_shared = commits[shift:] == commits[:-shift]
        if not is_shared.any():
            break
        one, another = files[:-shift][is_shared], files[shift:][is_shared]
        pairs += [one * width + another, another * width + one]
    found, support = np.unique(np.concatenate(pairs), return_counts=True)
    path, other = np.divmod(found, width)
    confidence = support / counts[path]
    keep = (support >= settings.cochange_min_support) & (confidence >= settings.cochange_min_confidence)
    columns = [names.take(path[keep]), names.take(other[keep]), support[keep], confidence[keep]]
    return {"cochanges": pa.table(columns, names=COCHANGES.names).cast(COCHANGES)}


def is_telling(commits: pa.Table, settings: Settings) -> pa.ChunkedArray:
    """A sweeping commit says nothing about any two of its files, nor does the first one of a shallow clone."""
    return pc.and_(pc.less_equal(commits["files"], settings.cochange_max_files), pc.is_null(commits["gap"]))
