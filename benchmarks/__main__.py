"""Times repolake beside codegraph, ripgrep and a bare tree-sitter parse, in one run, and prints the ratios."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import commands, programs, servers
from benchmarks.corpora import CORPORA, working_copy
from benchmarks.report import start_table
from benchmarks.workload import draw

PARTS = ("cold", "commands", "servers", "search")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="django", help=f"{', '.join(CORPORA)}, or a folder to copy")
    parser.add_argument("--runs", type=int, default=3, help="cold scans of each program; the median counts")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = programs.repolake(working_copy(arguments.corpus, scratch / "ours"), scratch / "home")
        peer = programs.codegraph(working_copy(arguments.corpus, scratch / "theirs"), scratch / "their-home")
        start_table()
        if "cold" in arguments.only:
            cold = commands.cold_scans(ours, peer, scratch / "home", arguments.runs)
        else:
            cold = ours.seconds(*commands.SCAN)
            peer.output("init", ".")
        work = draw(ours)
        if "commands" in arguments.only:
            commands.warm_commands(ours, peer, work, cold)
        if "servers" in arguments.only or "search" in arguments.only:
            servers.compare(ours, peer, work, code_map="servers" in arguments.only, search="search" in arguments.only)


if __name__ == "__main__":
    main()
