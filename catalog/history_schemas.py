"""The columns of the tables that follow from git's history."""

import pyarrow as pa

# Every commit that HEAD reaches, in the order of `git log`.
COMMITS = pa.schema(
    {
        "sha": pa.string(),
        "parents": pa.string(),  # separated by spaces
        "author": pa.string(),
        "email": pa.string(),
        "time": pa.timestamp("s"),  # UTC; when it was committed
        "subject": pa.string(),
        "body": pa.large_string(),
        "files": pa.int32(),  # how many rows it has in CHANGES; a merge has none
        "is_inside": pa.bool_(),  # false if the root is a subfolder that the commit leaves alone
        "gap": pa.string(),  # shallow: its parents are cut off, so all files look added; partial: its trees are missing
    }
)

# In the order of their commits. Paths are relative to the root.
CHANGES = pa.schema(
    {
        "commit": pa.int32(),  # a row of COMMITS
        "path": pa.large_string(),
        "change": pa.string(),  # added, modified, deleted or renamed
        "old_path": pa.large_string(),  # of a renamed file
        "latest_path": pa.large_string(),  # what the file was last called
        "in_head": pa.bool_(),  # whether HEAD has a file of that name
    }
)

# `other` is in `support` commits with `path`, which is the share `confidence` of the commits of `path`.
COCHANGES = pa.schema({"path": pa.string(), "other": pa.string(), "support": pa.int32(), "confidence": pa.float64()})

HISTORY_SCHEMAS = {"commits": COMMITS, "changes": CHANGES, "cochanges": COCHANGES}
