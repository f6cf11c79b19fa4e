import random

import pytest


def test_callers_form_a_tree_that_says_where_it_stops(shop):
    rows = shop.rows("call_graph", "qualified_name", "distance", "stop", symbol="clean", depth=2)
    assert rows[0] == ("slugify", 1, None)
    assert sorted(rows[1:]) == [("Model.save", 2, "depth"), ("create", 2, "depth"), ("test_slugify", 2, "depth")]
    text = shop.text("call_graph", symbol="clean")
    assert "\nslugify shop/text.py:9 (1 unresolved)\n  Model.save shop/models.py:9 …" in text
    assert "1 unresolved call may add callers: slugify" in text
    assert "depth=3" in text


def test_an_override_is_called_through_its_base_but_not_through_super(shop):
    rows = shop.rows("call_graph", "qualified_name", "confidence", "via", symbol="Product.save", depth=1)
    assert rows == [("create", "exact", None), ("store", "likely", "Model.save")]


def test_a_construction_reaches_the_constructor_that_runs(shop):
    assert shop.rows("call_graph", "qualified_name", symbol="Book.__init__", depth=1) == [("create",)]
    callees = shop.rows("call_graph", "qualified_name", symbol="create", direction="callees", depth=1)
    assert sorted(callees) == [("Book.__init__",), ("Model.__init__",), ("Product.save",), ("slugify",)]


def test_pages_add_up(shop):
    asked = {"symbol": "Model.save", "direction": "both", "depth": 3}
    whole = shop.json("call_graph", **asked)
    pages = [shop.json("call_graph", **asked, limit=1, offset=n)["items"][0] for n in range(whole["total"])]
    assert pages == whole["items"]


def test_a_path_names_each_call(shop):
    rows = shop.rows("call_path", "qualified_name", "site", source="store", target="clean")
    assert rows == [("store", None), ("Model.save", 6), ("slugify", 9), ("clean", 9)]


def test_without_a_path_the_unresolved_lead_is_named(shop):
    answer = shop.json("call_path", source="unknown", target="clean")
    assert (answer["found"], answer["leads"]) == (False, [{"from": "shop/views.py::unknown", "name": "slugify"}])
    assert "depth=2" in shop.text("call_path", source="store", target="clean", depth=1)


@pytest.mark.parametrize("seed", range(2))
def test_walks_agree_with_a_plain_search(open_repo, seed):
    chance = random.Random(seed)
    calls = {n: set(chance.sample(range(24), chance.randint(0, 2))) for n in range(24)}
    files = {f"m{k}.py": "".join(f"import m{other}\n" for other in range(3)) for k in range(3)}
    for n, targets in calls.items():
        files[f"m{n % 3}.py"] += f"def f{n}():\n    pass\n" + "".join(f"    m{t % 3}.f{t}()\n" for t in targets)
    opened = open_repo(files)

    def distances(start, onward):
        found, queue = {start: 0}, [start]
        for node in queue:
            for far in onward(node) - found.keys():
                found[far] = found[node] + 1
                queue.append(far)
        return {f"f{node}": distance for node, distance in found.items() if distance}

    ahead = {n: distances(n, calls.get) for n in calls}
    for n in calls:
        behind = distances(n, lambda node: {m for m in calls if node in calls[m]})
        assert dict(opened.rows("impact", "name", "distance", symbol=f"f{n}", depth=30)) == behind
        found = opened.rows("call_graph", "name", "distance", symbol=f"f{n}", direction="callees", depth=30)
        assert dict(found) == ahead[n]
        if n:
            path = opened.json("call_path", source=f"f{n}", target="f0", depth=30)
            assert path["total"] == ahead[n].get("f0", -1) + 1
    groups = {frozenset({n} | {m for m in calls if f"f{m}" in ahead[n] and f"f{n}" in ahead[m]}) for n in calls}
    expected = sorted(sorted(f"m{n % 3}.py::f{n}" for n in g) for g in groups if any(calls[n] & g for n in g))
    assert sorted(members for (members,) in opened.rows("cycles", "members", level="symbols")) == expected
