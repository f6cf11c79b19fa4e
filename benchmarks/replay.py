"""Checks out a repository's last commits one by one, and compares the updated index with a fresh scan."""

import argparse
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import programs
from benchmarks.corpora import git
from benchmarks.programs import Program

VIEWS = ("files", "symbols", "refs", "imports", "relations")


def tables(program: Program, scratch: Path) -> dict[str, pa.Table]:
    found = {}
    for view in VIEWS:
        file = scratch / f"{view}.parquet"
        program.output("--no-refresh", "sql", f"select * from {view} order by all", "--parquet", str(file))
        found[view] = pq.read_table(file)
        file.unlink()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="a path that git can clone; it is not changed")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--every", type=int, default=20, help="compare after this many commits")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, root = Path(folder), Path(folder, "repository")
        git(Path.cwd(), "clone", "-q", arguments.repository, str(root))
        commits = git(root, "rev-list", "--first-parent", "--reverse", f"-{arguments.commits + 1}", "HEAD").split()
        updated = programs.repolake(root, scratch / "updated")
        for number, commit in enumerate(commits):
            git(root, "checkout", "-q", commit)
            updated.output("scan", "--pipeline", "code")
            if number and (number % arguments.every == 0 or commit == commits[-1]):
                with tempfile.TemporaryDirectory(dir=scratch) as home:
                    fresh = programs.repolake(root, Path(home))
                    fresh.output("scan", "--pipeline", "code")
                    got, wanted = tables(updated, scratch), tables(fresh, scratch)
                if differing := [view for view in VIEWS if not got[view].equals(wanted[view])]:
                    raise SystemExit(f"after {commit}, these differ from a fresh scan: {', '.join(differing)}")
                print(f"{number} commits: equal, with {len(got['refs']):,} references", flush=True)


if __name__ == "__main__":
    main()
