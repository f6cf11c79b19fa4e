import random

from repolake.stages.resolve.changes import changed_keys
from tests.stages.inprocess import corpus_of, resolve

SHOP = '''\
# Préambule: 名前
class Shop:
    """Sells things.

    Cheaply.
    """

    @register(
        "sale",
    )
    def sell(
        self,
        item: "Item",
    ) -> int:  # never negative
        prix = "é"; return self.till.open(item)
'''


def rows(texts, table):
    return resolve(texts)[table].to_pylist()


def test_a_symbol_has_its_nesting_signature_doc_and_range():
    shop, sell = rows({"shop.py": SHOP}, "symbols")
    assert (shop["signature"], shop["doc"]) == ("class Shop", "Sells things.\n\nCheaply.")
    assert (sell["qualified_name"], sell["parent_id"], sell["decorated"]) == ("Shop.sell", shop["id"], True)
    assert sell["signature"] == 'def sell(self, item: "Item") -> int'
    assert (sell["start_line"], sell["line"], sell["col"], sell["end_line"]) == (8, 11, 9, 15)
    source = SHOP.encode()[sell["start_byte"] : sell["end_byte"]].decode()
    assert source.startswith("@register(") and source.endswith("open(item)")


def test_a_site_has_its_column_in_characters_its_receiver_and_its_enclosing_symbol():
    sell = rows({"shop.py": SHOP}, "symbols")[1]
    [site] = [ref for ref in rows({"shop.py": SHOP}, "refs") if ref["name"] == "open"]
    assert SHOP.split("\n")[site["line"] - 1][site["col"] - 1 :] == "open(item)"
    assert (site["kind"], site["receiver"], site["source_id"]) == ("call", "self.till", sell["id"])


def test_a_comment_documents_only_the_declaration_right_below_it():
    source = "class A {\n  /** One.\n   * Two. */\n  @Deprecated\n  int\n  f() {}\n  int x; // Of x.\n  void g() {}\n}"
    _, f, _, g = rows({"A.java": source}, "symbols")
    assert (f["doc"], f["signature"], g["doc"]) == ("One.\nTwo.", "int f()", None)


def test_ids_survive_moved_lines_and_tell_overloads_apart():
    source = "class A { void f() {} void f(int a) {} }"
    ids = [[symbol["id"] for symbol in rows({"A.java": text}, "symbols")] for text in (source, "\n\n" + source)]
    assert ids[0] == ids[1] and len(set(ids[0])) == 3


def test_code_nested_past_the_limit_costs_only_its_function():
    source = f"def deep():\n    return {'[' * 10_000}x{']' * 10_000}\n\ndef after():\n    deep()\n"
    tables = resolve({"a.py": source})
    assert tables["symbols"]["name"].to_pylist() == ["deep", "after"]
    assert tables["refs"]["confidence"].to_pylist() == ["exact"]
    assert "nested too deeply" in tables["problems"]["message"][0].as_py()


def test_cycles_and_broken_manifests_are_named():
    texts = {
        "a.py": "from b import B\nclass A(B): ...",
        "b.py": "from a import A\nclass B(A): ...",
        "tsconfig.json": "{",
    }
    assert {problem["path"] for problem in rows(texts, "problems")} == set(texts)


def test_an_edit_inside_a_body_touches_no_key():
    before = {"hub.py": "def f():\n    '''Old.'''\n    g(1)\n"}
    after = {"hub.py": "\n\ndef f():\n    '''New.'''\n    h(2).i()\n"}
    assert changed_keys(corpus_of(before), corpus_of(after), ["hub.py"]) == set()


def test_the_shortcuts_through_plain_text_find_every_name():
    """Dotted names and runs of literals are read without their nodes."""
    rng = random.Random(0)
    for _ in range(200):
        names = []

        def expression(depth, names=names):
            kind = rng.randrange(7 if depth else 3)
            if kind == 0:
                return rng.choice(["1", "-2.5", "None", "'a(b)'", '"c\\"d"', "'''e\nf'''", "()"])
            if kind < 3:
                names.extend(new := [f"{rng.choice(['n', 'True', 'é'])}{len(names) + i}" for i in range(kind)])
                return ".".join(new)
            left, right = expression(depth - 1), expression(depth - 1)
            return [f"[{left}, {right}]", f"{{{left}: {right}}}", f"({left})(k={right})", f"({left}=={right},)"][
                kind - 3
            ]

        source = expression(3) + "\n"
        assert [ref["name"] for ref in rows({"a.py": source}, "refs")] == names, source
