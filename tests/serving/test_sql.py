import copy

import pytest
from msgspec.structs import replace as with_fields

from repolake.catalog.errors import UsageError
from repolake.pipelines.live import LiveIndex
from repolake.serving.session import Session


def as_agent(opened, **settings):
    agent = copy.copy(opened)
    limits = with_fields(opened.session.settings, **settings)
    agent.session = Session(opened.root, limits, LiveIndex(opened.root, limits, "check"), limited=True)
    return agent


@pytest.fixture(params=["cli", "agent"])
def asker(request, shop):
    return shop if request.param == "cli" else as_agent(shop)


def test_calls_join_callers_to_targets(asker):
    query = "SELECT caller, target_path, target_line, target_name FROM calls WHERE name = 'Product'; -- one row"
    assert asker.json("sql", query=query) == {
        "items": [{"caller": "create", "target_path": "shop/models.py", "target_line": 12, "target_name": "Product"}],
        "total": 1,
    }


def test_values_of_every_kind_become_text_and_json(asker):
    query = "SELECT sum(1) AS a, 'x\ny' AS a, NULL AS n, [true] AS l, 'nan'::DOUBLE AS f, DATE '2020-01-02' AS d, now()"
    (row,) = asker.json("sql", query=query)["items"]
    assert list(row.items())[:6] == list(
        {"a": 1, "a_1": "x\ny", "n": None, "l": [True], "f": None, "d": "2020-01-02"}.items()
    )
    assert asker.text("sql", query=query).splitlines()[2].split()[:4] == ["1", "x\\ny", "NULL", "[true]"]


def test_pages_have_true_totals(asker):
    found = asker.json("sql", query="FROM range(20000)", limit=3, offset=8191)
    assert found == {"items": [{"range": n} for n in (8191, 8192, 8193)], "total": 20000, "next_offset": 8194}


@pytest.mark.parametrize(
    "query",
    [
        "DROP VIEW files",
        "CREATE TABLE t AS SELECT 1",
        "COPY files TO '{folder}/out.csv'",
        "ATTACH '{folder}/out.db'",
        "SET enable_external_access = true",
        "LOAD json",
        "SELECT 1; SELECT 2",
        "-- nothing",
    ],
)
def test_only_one_select_runs(asker, tmp_path, query):
    with pytest.raises(UsageError, match=r"only reads|one statement"):
        asker.json("sql", query=query.format(folder=tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("query", ["FROM read_text('{file}')", "FROM '{file}'", "FROM glob('{file}')"])
def test_files_are_out_of_reach(asker, tmp_path, query):
    file = tmp_path / "secret.csv"
    file.write_text("a\nhidden\n")
    assert "cannot reach files" in asker.json("sql", query=query.format(file=file))["error"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM symbol", "no view symbol; there are files, symbols"),
        ("SELECT nam FROM symbols", '"nam" not found'),
        ("SELECT name::INT FROM symbols", "Could not convert"),
    ],
)
def test_a_wrong_query_gets_one_line(shop, query, message):
    error = shop.json("sql", query=query)["error"]
    assert message in error and "\n" not in error


def test_an_agent_is_held_to_the_limits_and_can_go_on(shop):
    endless = "SELECT sum(range) FROM range(1000000000000)"
    assert "time limit" in as_agent(shop, sql_timeout_s=0.3).json("sql", query=endless)["error"]
    greedy = "SELECT length(repeat('x', 1000000000))"
    assert "memory" in as_agent(shop, sql_memory_mb=64).json("sql", query=greedy)["error"]
    found = as_agent(shop, sql_max_rows=5).json("sql", query="FROM range(1000000000000)", limit=99)
    assert (len(found["items"]), found["next_offset"], found["total_is_lower_bound"]) == (5, 5, True)


def test_views_show_edits(open_repo):
    repo = open_repo({f"m{number}.py": f"def f{number}(): pass\n" for number in range(9)})
    agent = as_agent(repo)
    query = "SELECT name FROM symbols WHERE path < 'm3' ORDER BY path"
    assert agent.rows("sql", "name", query=query) == [("f0",), ("f1",), ("f2",)]
    repo.repo.write({"m0.py": "def g(): pass\n", "m1.py": None})
    assert agent.rows("sql", "name", query=query) == repo.rows("sql", "name", query=query) == [("g",), ("f2",)]
