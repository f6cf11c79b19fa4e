"""The rows of `sql` as CSV or Parquet."""

import csv
import re
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from repolake.serving.answer import Page, counted
from repolake.serving.cli.terminal import show, tell
from repolake.serving.render import as_items, to_json

# Text that a spreadsheet would compute. A bare name or path, like `@scope/package`, calls nothing and stays as it is.
_FORMULA = re.compile(r"[\t\r]|\s*=|\s*[-+@](?!-*[^\W\d][\w./-]*\Z|\Z)")


def export(page: Page, parquet_file: str | None) -> None:
    """To a Parquet file, or else as CSV to standard output."""
    rows: pa.Table = page.items
    if parquet_file is None:
        show(_csv([rows.column_names]))
        for batch in filter(len, rows.to_batches()):
            show(_csv(row.values() for row in as_items(batch)))
    else:
        import pyarrow.parquet as pq

        # Opened here, because pyarrow would take a name like s3://bucket as an address.
        with open(parquet_file, "wb") as file:
            pq.write_table(rows, file)
        tell(f"wrote {counted(rows.num_rows, 'row')} to {parquet_file}")
    if page.offset + rows.num_rows < page.total:
        tell(f"there are more rows: --offset {page.offset + rows.num_rows}")


def _csv(rows: Any) -> str:
    """The writer keeps its CRLF line ends until here, because with others it leaves a lone CR unquoted."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows([_cell(value) for value in row] for row in rows)
    return "\n".join(line.removesuffix("\r\n") for line in lines)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return to_json(value) if isinstance(value, bool | list | dict) else value
