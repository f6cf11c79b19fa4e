"""Following files through their renames."""

import pyarrow as pa
import pyarrow.compute as pc


def latest_paths(changes: pa.Table, present: pa.Array) -> pa.Array:
    """For each change, newest first, what its file was last called. `present` are the paths in HEAD."""
    paths, left = changes["path"].combine_chunks(), pc.unique(changes["old_path"]).drop_null()
    is_involved = pc.or_(pc.is_in(paths, value_set=left), pc.is_valid(changes["old_path"]).combine_chunks())
    rows = changes.filter(is_involved).select(["path", "change", "old_path"]).to_pydict()
    kept = set(left.filter(pc.is_in(left, value_set=present)).to_pylist())

    became: dict[str, str] = {}  # as of the commit that the loop has gone back to
    reused: set[str] = set()  # names given to a file in a later commit
    late: dict[str, list[int]] = {}  # changes that a branch may have made under a name that was already given up
    latest: list[str] = []
    for path, change, old in zip(*rows.values(), strict=True):
        if path not in became:
            late.setdefault(path, []).append(len(latest))
        latest.append(became.get(path, path))
        if change in ("added", "renamed"):
            reused.add(path)
        # A name that HEAD still has, and that no later file took, was renamed on a branch whose merge undid that.
        if old is not None and (old in reused or old not in kept):
            became[old] = latest[-1]
            for position in () if old in reused else late.pop(old, ()):
                latest[position] = latest[-1]
    return pc.replace_with_mask(paths, is_involved, pa.array(latest, paths.type))
