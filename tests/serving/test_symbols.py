import random

import pytest

from repolake.catalog.errors import UsageError


def test_outline_nests_members_under_their_class(shop):
    rows = shop.rows("outline", "qualified_name", "line", "end_line", "depth", path="shop/models.py")
    assert rows[:2] == [("Model", 4, 9, 0), ("Model.__init__", 5, 6, 1)]
    assert "\n  13-14 def save(self)" in shop.text("outline", path="shop/models.py")
    assert "name)\n    fields name:6\n" in shop.text("outline", path="shop/models.py")
    top = shop.json("outline", path="shop/models.py", depth=1)
    assert [item["name"] for item in top["items"]] == ["Model", "Product", "Book", "save"]
    assert top["nested_deeper"] == len(rows) - 4


def test_outline_adds_docs_on_request_and_says_why_it_has_nothing(shop):
    assert "Make a slug.\n" in shop.text("outline", path="shop/text.py", include_docs=True)
    assert "Make a slug" not in shop.text("outline", path="shop/text.py")
    assert "has no outline: binary" in shop.text("outline", path="logo.png")


def test_expand_gives_the_source_with_line_numbers(shop):
    assert shop.text("expand", symbol="Product.save").splitlines()[1:] == [
        "13\t    def save(self):",
        "14\t        return super().save()",
    ]


def test_expand_cuts_a_symbol_out_of_a_long_line(open_repo):
    filler = "é = 1; " * 100
    repo = open_repo({"a.py": f"\n{filler}wanted = 'ü'; {filler}\n"})
    assert repo.rows("expand", "line", "content", symbol="wanted") == [(2, "wanted = 'ü'")]


def test_search_ranks_exact_then_prefix_then_parts(open_repo):
    names = ["superuser", "getUser", "user_id", "User", "user", "Ünder", "unrelated"]
    repo = open_repo({"a.py": "".join(f"def {name}(): pass\n" for name in names), "tests/t.py": "def user(): pass\n"})
    assert repo.rows("search_symbols", "name", "path", name="user") == [
        ("user", "a.py"),
        ("User", "a.py"),
        ("user", "tests/t.py"),
        *((name, "a.py") for name in ("user_id", "getUser", "superuser")),
    ]
    assert repo.rows("search_symbols", "name", name="User", limit=1) == [("User",)]
    assert repo.rows("search_symbols", "name", name="üNDER") == [("Ünder",)]
    assert repo.rows("search_symbols", "name", name="user get") == [("getUser",)]
    assert repo.json("search_symbols", name="unrelatde")["nearest"] == ["unrelated"]


def test_search_filters(shop):
    assert shop.rows("search_symbols", "qualified_name", name="product.sa") == [("Product.save",)]
    assert shop.rows("search_symbols", "line", name="save", kind="function") == [(22,)]
    assert shop.rows("search_symbols", "name", name="slug", path="test_*.py", language="Python") == [("test_slugify",)]
    with pytest.raises(UsageError, match="did you mean 'function'"):
        shop.json("search_symbols", name="save", kind="functon")


def test_search_agrees_with_a_plain_scan_across_edits(open_repo):
    rng = random.Random(1)

    def word(longest):
        return "".join(rng.choices("abAB_é", k=rng.randint(1, longest)))

    def source(names):
        return "".join(f"def {name}(): pass\n" for name in names)

    files = {f"m{number}.py": {word(7) for _ in range(15)} for number in range(12)}
    repo = open_repo({path: source(names) for path, names in files.items()})
    for _ in range(2):
        for query in [word(4) for _ in range(15)]:
            expected = [(path, name) for path in files for name in files[path] if query.lower() in name.lower()]
            whole = repo.rows("search_symbols", "path", "name", name=query, limit=1000)
            assert sorted(whole) == sorted(expected)
            assert repo.rows("search_symbols", "path", "name", name=query, limit=4, offset=3) == whole[3:7]
        files["m3.py"] = {word(7) for _ in range(15)}
        repo.repo.write({"m3.py": source(files["m3.py"])})


def test_a_repository_without_symbols_answers(open_repo):
    repo = open_repo({"a.txt": "words\n"})
    assert repo.json("search_symbols", name="words")["total"] == 0
    assert repo.reply("find_callers", symbol="words").failed
    assert repo.rows("sql", "n", query="SELECT count(*) AS n FROM calls") == [(0,)]
    assert repo.json("dependencies", path="a.txt")["total"] == repo.json("dependents", path="a.txt")["total"] == 0
