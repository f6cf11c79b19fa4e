import csv
import json
import os
import pty
import signal
import subprocess
import sys
import time

import psutil
import pyarrow.parquet as pq
import pytest


def test_scan_ends_with_a_summary_and_leaves_the_repository_alone(cli, make_repo, tmp_path):
    repo = make_repo({"a.py": "def f():\n    f()\n", "b.bin": b"\0"})
    done = cli(tmp_path, "scan", repo.root, "--pipeline", "code")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(part in done.stdout for part in ("2 files", "1 symbol", "1 reference", "1 skipped", "parse", "resolve"))
    assert json.loads(cli(repo.root, "scan", "--pipeline", "code", "--json").stdout)["changed"] == 0
    assert json.loads(cli(repo.root, "pipeline", "runs", "--json").stdout)["items"][0]["changed"] == 2
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_a_query_builds_the_index_and_sees_edits_unless_told_not_to(cli, make_repo):
    repo = make_repo({"src/a.py": "def first(): pass\n"})
    assert "src/a.py" in cli(repo.root / "src", "query", "symbol", "first").stdout
    repo.write({"src/a.py": "def second(): pass\n"})
    assert cli(repo.root, "--no-refresh", "query", "expand", "first").returncode == 0
    assert cli(repo.root, "query", "expand", "second").returncode == 0


def test_root_goes_before_or_after_the_command(cli, shop, tmp_path):
    before = cli(tmp_path, "--root", shop.root, "query", "callers", "slugify", "--limit", 1)
    after = cli(tmp_path, "query", "callers", "slugify", "--limit", 1, "--root", shop.root)
    assert before.stdout == after.stdout
    assert "3 more: --offset 1" in before.stdout and "--include-unresolved" in before.stdout


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        ([], 2, "COMMAND"),
        (["query", "callers", "a", "--lim", "1"], 2, "--lim"),
        (["query", "callers", "a", "--limit", "0"], 2, "'limit'"),
        (["query", "grep", "("], 2, "bad regex"),
        (["sql"], 2, "'query'"),
        (["config", "--set", "workers=many"], 2, "workers"),
        (["pipeline", "show", "nope"], 2, "nope"),
        (["query", "outline", "nope.py"], 1, "nope.py"),
        (["status", "--root", "nope"], 1, "does not exist"),
        (["sql", "FROM files", "--parquet", "nope/a.parquet"], 1, "nope/a.parquet"),
    ],
)
def test_a_failure_is_one_line_on_stderr(cli, shop, argv, status, message):
    done = cli(shop.root, *argv)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert message in done.stderr


def test_sql_exports_csv_and_parquet(cli, shop, tmp_path):
    values = ["=1+1", "-2+3", "@SUM(A1)", "@scope/lib", "-x.py", 'a,"b"\nc', "a\rb"]
    query = f"SELECT unnest([{', '.join(f'$${value}$$' for value in values)}]) AS v, -1 AS n"
    rows = list(csv.reader(cli(shop.root, "sql", "--csv", query).stdout.splitlines(keepends=True)))
    assert [row[0] for row in rows] == ["v", "'=1+1", "'-2+3", "'@SUM(A1)", *values[3:6], "a\nb"]
    assert rows[1][1] == "-1"
    cli(shop.root, "sql", query, "--parquet", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["v"].to_pylist() == values


def test_config_pipelines_and_version(cli, shop):
    settings = json.loads(cli(shop.root, "config", "--json", "--set", "workers=3").stdout)["items"]
    assert {"name": "workers", "value": 3, "origin": "flag"} in settings
    assert "code" in cli(shop.root, "pipeline", "list").stdout
    assert "-->" in cli(shop.root, "pipeline", "show", "code", "--mermaid").stdout
    assert cli(shop.root, "--version").stdout.startswith("repolake 0.")


def test_a_query_loads_only_what_it_needs(shop):
    code = """
import sys
from repolake.serving.cli import main
for command in ("symbol", "expand"):
    main(["query", command, "slugify"])
print(sorted({"duckdb", "polars", "rich", "pydantic", "mcp", "ray", "tree_sitter"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=shop.root, text=True).endswith("\n[]\n")


def test_a_closed_pipe_is_no_error(program, shop):
    command = f"'{program}' sql --csv 'FROM range(1000000)' | head -n 1"
    done = subprocess.run(command, shell=True, cwd=shop.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("range\n", "")


def test_ctrl_c_stops_a_query(program, shop):
    command = [program, "sql", "SELECT sum(range) FROM range(1000000000000)"]
    query = psutil.Popen(command, cwd=shop.root, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        while query.poll() is None and query.cpu_times().user < 2:
            time.sleep(0.05)
        query.send_signal(signal.SIGINT)
        assert query.wait(timeout=30) == 130
    finally:
        if query.poll() is None:
            query.kill()


def test_a_terminal_gets_no_control_codes_from_a_file(program, make_repo):
    repo = make_repo({"a.txt": "plain \x1b[2J text\n"})
    ours, theirs = pty.openpty()
    subprocess.run([program, "query", "read-file", "a.txt"], cwd=repo.root, stdout=theirs, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"plain \\x1b[2J text" in shown


def test_watch_reports_each_scan_until_stopped(program, make_repo):
    repo = make_repo({"a.py": ""})
    with subprocess.Popen([program, "watch", "--json"], cwd=repo.root, stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["symbols"] == 0
            repo.write({"a.py": "def f(): pass\n"})
            assert any(json.loads(line)["symbols"] == 1 for line in watch.stdout)
        finally:
            watch.terminate()
    assert watch.returncode == 0
