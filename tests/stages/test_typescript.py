"""What the markers of the resolution fixtures cannot say about TypeScript and JavaScript symbols."""

from tests.stages.inprocess import resolve


def symbols_of(path, text):
    return {row["qualified_name"]: row for row in resolve({path: text})["symbols"].to_pylist()}


def test_exports_and_decorators_are_flagged():
    symbols = symbols_of(
        "a.ts",
        """
        function own() {}
        function listed() {}
        class Late { open() {} private shut() {} }
        @Component() export class Marked { @Input() field; constructor() {} }
        export { listed };
        export default Late;
        """,
    )
    exported = {name for name, symbol in symbols.items() if symbol["exported"]}
    assert exported == {"listed", "Late", "Late.open", "Marked", "Marked.field", "Marked.constructor"}
    assert {name for name, symbol in symbols.items() if symbol["decorated"]} == {"Marked", "Marked.field"}
    assert symbols["Marked.constructor"]["role"] == "constructor"


def test_overloads_are_one_symbol_with_the_first_comment():
    text = "/** Picks. */\nexport function f(a: 1): 1;\nexport function f(a: 2): 2;\nexport function f(a) { let b; }\n"
    [symbol] = resolve({"a.ts": text})["symbols"].to_pylist()
    assert (symbol["line"], symbol["signature"], symbol["doc"]) == (4, "export function f(a)", "Picks.")


def test_only_the_leaves_of_a_suite_are_tests():
    symbols = symbols_of("a.test.js", "describe('a sum', () => { it.only('adds up', async () => {}); it('is to do') })")
    assert {name: (s["kind"], s["role"]) for name, s in symbols.items()} == {
        "a sum": ("test", "implicit"),
        "a sum.adds up": ("test", "test"),
    }
    assert symbols["a sum.adds up"]["signature"] == "it.only('adds up')"
