"""Scores a repository's call edges against a compiler's.

The truth is a tab-separated file, gzipped or not, with the columns path, line, name, target_path and target_line.
A target_path of "-" lies outside the repository. A site with several rows accepts any of them.
"""

import argparse
import tempfile
from pathlib import Path

import duckdb

from benchmarks.programs import repolake

_JUDGED = """
create table judged as
with sites as (
    select path, line, name, bool_or(target_path <> '-') as inside, list((target_path, target_line)) as accepted
    from truth group by all
), claims as (
    select path, line, name, list((target_path, target_line::bigint)) as claimed, bool_or(confidence = 'exact') as exact
    from calls where target_path is not null group by all
)
select *, coalesce(list_has_all(accepted, claimed), false) as is_right
from sites left join claims using (path, line, name)
"""
_SCORES = """
select count_if(is_right) / count(claimed) as precision,
       count_if(is_right) / count_if(inside) as recall,
       2 * count_if(is_right) / (count(claimed) + count_if(inside)) as f1,
       count_if(is_right and exact) / count_if(exact) as exact_precision,
       count_if(exact) / count(claimed) as exact_share
from judged
"""
_MISSES = """
select path, line, name, accepted, claimed from judged
where not is_right and (inside or claimed is not null) order by all limit ?
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--misses", type=int, default=0, help="also print this many wrong and missed sites")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as database:
        calls = str(Path(scratch, "calls.parquet"))
        repolake(arguments.root, Path(scratch)).output("--root", ".", "sql", "select * from calls", "--parquet", calls)
        database.read_parquet(calls).create_view("calls")
        database.read_csv(str(arguments.truth), sep="\t", header=True).create_view("truth")
        database.execute(_JUDGED)
        for miss in database.execute(_MISSES, [arguments.misses]).fetchall():
            print(*miss)
        scores = database.sql(_SCORES)
        print(
            ", ".join(f"{name} {score:.4f}" for name, score in zip(scores.columns, scores.fetchall()[0], strict=True))
        )


if __name__ == "__main__":
    main()
