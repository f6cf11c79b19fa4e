import re
from pathlib import Path

import pytest

from repolake.serving.reference import reference_page

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_reference_is_current():
    fix = "run: python -m repolake.serving.reference > docs/operations.md"
    assert (DOCS / "operations.md").read_text() == reference_page(), fix


def test_the_views_are_as_documented(shop):
    documented = re.findall(r"^\| `(\w+)` \| `([\w, ]+)` \|$", (DOCS / "sql.md").read_text(), re.MULTILINE)
    columns = [(view, name) for view, names in sorted(documented) for name in names.split(", ")]
    assert shop.rows("sql", "view", "name", schema=True) == columns


@pytest.mark.parametrize("query", blocks("sql.md", "sql"), ids=lambda query: query[:40])
def test_each_cookbook_query_finds_something(shop, query):
    assert shop.json("sql", query=query).get("items"), shop.text("sql", query=query)


def test_the_python_example_runs(shop, monkeypatch, capsys):
    monkeypatch.chdir(shop.root / "shop")
    exec(blocks("agents.md", "python")[0], {})
    assert "'enclosing': 'Model.save'" in capsys.readouterr().out
