"""Times repolake beside codegraph, ripgrep and a bare tree-sitter parse, in one run, and prints the ratios."""

import argparse
import itertools
import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import programs
from benchmarks.client import Client
from benchmarks.corpora import CORPORA, git, working_copy
from benchmarks.programs import Program
from benchmarks.report import row, start_table
from benchmarks.workload import Workload, draw

_SCAN = ("scan", "--pipeline", "code")
_fresh_names = (f"benchmarkAdded{number}x" for number in itertools.count())


def middle(measure: Callable[[], float], runs: int = 7) -> float:
    return median(measure() for _ in range(runs))


def cold_scans(ours: Program, peer: Program, home: Path, runs: int) -> float:
    def ours_from_nothing(measure: Callable[..., float], *flags: str) -> float:
        shutil.rmtree(home, ignore_errors=True)
        return measure(*_SCAN, *flags)

    def peer_from_nothing(measure: Callable[..., float]) -> float:
        shutil.rmtree(peer.root / ".codegraph", ignore_errors=True)
        return measure("init", ".")

    # These two also warm the page cache and compile bytecode for the timed runs.
    memory = peer_from_nothing(peer.peak_bytes), ours_from_nothing(ours.peak_bytes)
    on_ray = ours_from_nothing(ours.seconds, "--executor", "ray")
    theirs = middle(lambda: peer_from_nothing(peer.seconds), runs)
    cold = middle(lambda: ours_from_nothing(ours.seconds), runs)
    floor = middle(lambda: programs.python(ours.root).seconds("-m", "benchmarks.floor", "."), runs)
    row("cold scan", "codegraph", theirs, cold)
    row("cold scan", "bare parse", floor, cold)
    row("cold scan on Ray, with its start", "codegraph", theirs, on_ray)
    row("peak memory of all processes", "codegraph", *memory, unit="B")
    return cold


def commands(ours: Program, peer: Program, work: Workload, cold: float) -> None:
    def after_edit(program: Program, *arguments: str) -> float:
        work.add_function(program.root, work.leaf, next(_fresh_names))
        return program.seconds(*arguments)

    name = work.names[0]
    row("scan with no change", "codegraph", middle(lambda: peer.seconds("sync")), middle(lambda: ours.seconds(*_SCAN)))
    for operation, their_command in (("symbol", "query"), ("callers", "callers")):
        theirs = middle(partial(peer.seconds, their_command, name))
        row(f"CLI query: {operation}", "codegraph", theirs, middle(partial(ours.seconds, "query", operation, name)))
    theirs = middle(lambda: after_edit(peer, "sync"), 3)
    row("scan after adding one function", "codegraph", theirs, middle(lambda: after_edit(ours, *_SCAN)))
    second = ours.root.with_name("second")
    git(ours.root, "worktree", "add", "-q", "--detach", str(second))
    row("first scan of a second worktree", "own cold scan", cold, ours.seconds(*_SCAN, str(second)))


def handshakes(ours: Program, peer: Program) -> None:
    def handshake(program: Program, *arguments: str) -> float:
        with Client(program, *arguments) as client:
            return client.handshake_seconds

    own = middle(lambda: handshake(ours, "serve"))
    importing = "import os, mcp.server.lowlevel, mcp.server.stdio; os._exit(0)"
    row("spawn to `initialize` reply", "codegraph", middle(lambda: handshake(peer, "serve", "--mcp")), own)
    row(
        "spawn to `initialize` reply",
        "importing the SDK",
        middle(lambda: programs.python(ours.root).seconds("-c", importing)),
        own,
    )


def peer_round_trips(client: Client, work: Workload, files: list[str]) -> dict[str, float]:
    return {
        "search_symbols": client.median_seconds("codegraph_search", [{"query": name} for name in work.names]),
        "find_callers": client.median_seconds("codegraph_callers", [{"symbol": name} for name in work.names]),
        "outline": client.median_seconds("codegraph_node", [{"file": path, "symbolsOnly": True} for path in files]),
        "impact": client.median_seconds("codegraph_impact", [{"symbol": name, "depth": 3} for name in work.names]),
    }


def round_trips(client: Client, work: Workload, files: list[str], theirs: dict[str, float], when: str = "") -> None:
    calls = {
        "search_symbols": [{"name": name} for name in work.names],
        "find_callers": [{"symbol": name} for name in work.names],
        "outline": [{"path": path} for path in files],
        "impact": [{"symbol": name, "depth": 3} for name in work.names],
        "call_graph": [{"symbol": name, "depth": 3} for name in work.names],
        "workspace_grep": [{"pattern": pattern} for pattern in work.patterns],
    }
    for tool, arguments in calls.items():
        beside = "" if tool not in theirs else "ripgrep" if tool == "workspace_grep" else "codegraph"
        row(f"MCP `{tool}`{when}", beside, theirs.get(tool), client.median_seconds(tool, arguments))


def until_shown(root: Path, work: Workload, path: str, shows: Callable[[str], bool]) -> float:
    time.sleep(0.5)
    name = next(_fresh_names)
    started = time.perf_counter()
    work.add_function(root, path, name)
    while not shows(name):
        if time.perf_counter() - started > 120:
            raise RuntimeError(f"{name} never appeared")
        time.sleep(0.01)
    return time.perf_counter() - started


def servers(ours: Program, peer: Program, work: Workload) -> None:
    rng = random.Random(0)
    files = rng.sample(sorted(work.languages), min(101, len(work.languages)))
    with Client(peer, "serve", "--mcp") as client:
        time.sleep(5)
        theirs = peer_round_trips(client, work, files)

        def peer_shows(name: str) -> bool:
            return (
                f"{work.leaf}:" in (answer := client.call("codegraph_search", query=name, limit=1))
                and f"{name}*" in answer
            )

        their_edit = middle(lambda: until_shown(peer.root, work, work.leaf, peer_shows), 5)
    if ripgrep := shutil.which("rg"):
        theirs["workspace_grep"] = median(
            Program(ripgrep, ours.root, {}).seconds("-n", "-e", p, ".") for p in work.patterns
        )
    with Client(ours, "serve", "--tools", "all") as client:
        time.sleep(5)

        def shows(name: str) -> bool:
            return json.loads(client.call("search_symbols", name=name, format="json"))["total"] > 0

        round_trips(client, work, files, theirs)
        for tool in ("dead_code", "cycles", "repo_map"):
            row(f"MCP `{tool}`", "", None, client.median_seconds(tool, [{}] * 4))
        leaf = middle(lambda: until_shown(ours.root, work, work.leaf, shows))
        row("write until a server shows it", "codegraph", their_edit, leaf)
        row(
            "the same in the most imported file",
            "own leaf",
            leaf,
            middle(lambda: until_shown(ours.root, work, work.hub, shows)),
        )
        for path in rng.choices(sorted(work.languages), k=200):
            work.add_function(ours.root, path, name := next(_fresh_names))
            while not shows(name):
                time.sleep(0.01)
        time.sleep(2)
        round_trips(client, work, files, theirs, " after 200 edits")
        row(
            "write until shown, after 200 edits",
            "codegraph",
            their_edit,
            middle(lambda: until_shown(ours.root, work, work.leaf, shows)),
        )
        time.sleep(5)
        before = programs.cpu_seconds(client.process.pid)
        time.sleep(10)
        row("CPU time of a server in 10 idle seconds", "", None, programs.cpu_seconds(client.process.pid) - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="django", help=f"{', '.join(CORPORA)}, or a folder to copy")
    parser.add_argument("--runs", type=int, default=3, help="cold scans of each program; the median counts")
    parser.add_argument("--cold-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = programs.repolake(working_copy(arguments.corpus, scratch / "ours"), scratch / "home")
        peer = programs.codegraph(working_copy(arguments.corpus, scratch / "theirs"), scratch / "their-home")
        start_table()
        cold = cold_scans(ours, peer, scratch / "home", arguments.runs)
        if not arguments.cold_only:
            work = draw(ours)
            commands(ours, peer, work, cold)
            handshakes(ours, peer)
            servers(ours, peer, work)


if __name__ == "__main__":
    main()
