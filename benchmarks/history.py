"""Times the history stages and the git group on a clone, and checks their answers against git's."""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks import programs
from benchmarks.client import Client
from benchmarks.programs import Program
from benchmarks.report import middle, row, start_table

_PATHS = 100
_ALL = {"format": "json", "limit": 10**9, "max_tokens": 10**9}
_MOST_ROUND_TRIP_S = 0.003


def indexing(ours: Program, git: Program, home: Path) -> list[str]:
    """A command that needs only the history builds only that. With nothing to build, it is all start-up."""
    ask = ("git", "recent-changes")

    def from_nothing() -> float:
        shutil.rmtree(home, ignore_errors=True)
        return ours.seconds(*ask)

    def after_commit() -> float:
        commit(git)
        return ours.seconds(*ask)

    from_nothing()
    theirs = middle(lambda: git.seconds("log", "--name-status"))
    cold, start_up = middle(from_nothing), middle(lambda: ours.seconds(*ask))
    row("history from nothing, with start-up", "git log --name-status", theirs, cold)
    row("the same, less start-up", "git log --name-status", theirs, cold - start_up)
    row("start-up: recent_changes from the CLI", "", None, start_up)
    row("the same after a commit", "", None, middle(after_commit))
    return ["indexing took over twice git's time"] if cold - start_up >= 2 * theirs else []


def round_trips(client: Client, git: Program, paths: list[str]) -> list[str]:
    missed = []
    for action, calls, command in (
        ("commits_touching", [{"path": path} for path in paths], ("log", "--oneline", "--", paths[0])),
        ("recent_changes", [{"offset": each} for each in range(_PATHS)], ("log", "--name-status", "-15")),
        ("hot_files", [{"offset": each} for each in range(_PATHS)], ("log", "--name-only", "--format=")),
    ):
        seconds = client.median_seconds("git", [{"action": action, **given} for given in calls])
        row(f"{action} over MCP", "git log", middle(lambda command=command: git.seconds(*command), 3), seconds)
        missed += [f"{action} took 3 ms or more"] * (seconds >= _MOST_ROUND_TRIP_S)

    def after_commit() -> float:
        sha, started = commit(git), time.perf_counter()
        latest = json.loads(client.call("git", action="recent_changes", format="json"))["items"][0]["sha"]
        missed.extend(["a new commit was not in the next answer"] * (latest != sha))
        return time.perf_counter() - started

    row("the first answer after a commit, over MCP", "", None, middle(after_commit))
    return missed


def disagreements(client: Client, git: Program, paths: list[str]) -> list[str]:
    def items(action: str, **given: str) -> list[dict[str, object]]:
        return json.loads(client.call("git", action=action, **given, **_ALL))["items"]

    found = []
    listed = [f"{each['sha']} {each['author']} {each['subject']}" for each in items("recent_changes")]
    if listed != git.output("log", "-z", "--format=%H %an %s").split("\0")[:-1]:
        found.append("recent_changes differs from git log")
    if {each["path"]: each["commits"] for each in items("hot_files")} != Counter(changed_paths(git)):
        found.append("hot_files differs from git log --name-only")
    for path in paths:
        theirs = git.output("--literal-pathspecs", "log", "--format=%H", "--full-history", "--no-merges", "--", path)
        if [each["sha"] for each in items("commits_touching", path=path)] != theirs.split():
            found.append(f"commits_touching differs from git log for {path}")
    return found


def changed_paths(git: Program) -> list[str]:
    return list(filter(None, git.output("log", "-z", "--name-only", "--format=").split("\0")))


def commit(git: Program) -> str:
    git.output("-c", "user.name=b", "-c", "user.email=b@example.invalid", "commit", "--allow-empty", "-m", "benchmark")
    return git.output("rev-parse", "HEAD").strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a repository with its whole history; a copy of it is used")
    source = parser.parse_args().clone.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "clone"), Path(scratch, "home")
        plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        Program("git", Path(scratch), plain).output("clone", "-q", str(source), str(root))
        ours, git = programs.repolake(root, home), Program("git", root, plain)
        paths = random.Random(0).choices(changed_paths(git), k=_PATHS)  # busy files are drawn most
        print(f"{source.name}: {int(git.output('rev-list', '--count', 'HEAD')):,} commits\n")
        start_table()
        faults = indexing(ours, git, home)
        ours.output("scan")
        with Client(Program(ours.executable, root, ours.variables | {"REPOLAKE_MODELS": "0"}), "serve") as client:
            time.sleep(3)  # the server warms up
            faults += round_trips(client, git, paths)
            faults += disagreements(client, git, sorted(set(paths)))
    print(
        f"\n{'; '.join(faults) or f'All targets are met, and the answers agree with git for {len(set(paths))} paths.'}"
    )
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
