"""What the later parts are made from: the files of a snapshot, and the repository's crawled pages."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.schemas import FILES
from repolake.catalog.snapshot import Snapshot
from repolake.catalog.store import pages

REPOSITORY = "repo"  # the scope of files; that of pages is web:<host>

_ROWS = pa.schema([*FILES, ("scope", pa.string())])


@dataclass(frozen=True)
class Sources:
    root: Path
    repository: str  # its name in the durable store
    snapshot: Snapshot

    @cached_property
    def state(self) -> str:
        """Cheap, and changes whenever the rows do."""
        return " ".join(
            [*(file.name for file in self.snapshot.manifest.tables["files"]), pages.version(self.repository)]
        )

    @cached_property
    def rows(self) -> pa.Table:
        """FILES with a scope, for all that has content. A page's path is its URL, and its language its format."""
        _ = self.state  # taken first, so that it never claims a later crawl than the rows show
        files = self.snapshot.files.all()
        files = files.filter(pc.is_valid(files["content_id"]))
        crawled = [
            {
                "path": page.url,
                "language": page.format,
                "size": page.size,
                "content_id": page.content_id,
                "is_test": False,
                "status": "skipped",
                "scope": f"web:{page.host}",
            }
            for page in pages.listed(self.repository)
        ]
        scopes = pa.repeat(REPOSITORY, len(files))
        return pa.concat_tables([files.append_column("scope", scopes), pa.Table.from_pylist(crawled, _ROWS)])


def paths_not_in(rows: pa.Table, others: pa.Table, column: str) -> pa.Array:
    """The paths of `rows` that `others` lacks, or has with another value in `column`."""
    theirs = others[column].take(pc.index_in(rows["path"], value_set=others["path"]))
    return rows["path"].filter(pc.not_equal(rows[column], theirs).fill_null(True)).combine_chunks()
