import pytest

COPIES = {
    "a.py": """\
def total(items):
    result = 0
    for item in items:
        result += weigh(item, "kg")
    return result
""",
    "b.py": '''\
class Cart:
    def mass(things):
        """Adds (all of) them."""
        m = 0  # it's a start [
        for t in things:
            m += measure(
                t,
                'kg',
            )
        return m

def from_one(items):
    result = 1.5 if False else 0
    return result

def in_pounds(items):
    result = 1
    for item in items:
        result += weigh(item, "lb")
    return result

def returns_early(items):
    result = 0
    for item in items:
        result += weigh(item, "kg")
        return result
''',
    "A.java": "class A {\n  int f(int a) { return g(a) + 1; }\n  /** Same. */\n  int h(int b) {\n"
    "    return g(b)  + 1; // too\n  }\n  int g(int b) { return g(b) - 1; }\n}\n",
    "a.ts": "export const up = (a: number) => { return go(a) + 1; };\n"
    "const on = (b: number) => {\n  return to(b) + 1\n}\n",
}


def test_copies_are_found_whatever_their_names_and_layout(open_repo):
    opened = open_repo(COPIES | {"c.py": COPIES["a.py"]})
    assert opened.rows("similar", "qualified_name", "likeness", symbol="a.py::total") == [
        ("total", "identical"),
        ("Cart.mass", "renamed"),
        ("in_pounds", "other literals"),
    ]
    assert opened.rows("similar", "name", symbol="A.f") == [("h",)]
    assert opened.rows("similar", "name", symbol="up") == [("on",)]
    assert opened.rows("similar", "name", symbol="from_one") == []


EVENTS = {
    "web.js": """\
export const SAVED = 'user.saved';
function audit() {}
function wire(bus, element) {
  bus.on('user.saved', audit);
  bus.once(
    SAVED,
    () => { log('user.saved'); });
  bus.off("user.saved", audit); bus.emit(`user.saved`);
  element.dispatchEvent(new CustomEvent('user.saved'));
  bus.emit('userXsaved');
}
""",
    "signals.py": """\
from library import Signal, receiver

paid = Signal()

@receiver([paid])
def thank(): pass

def pay():
    paid.send(sender=None)
""",
    "README.md": "bus.on('user.saved')",
}


@pytest.fixture(scope="module")
def events(open_repo):
    return open_repo(EVENTS)


def test_an_event_in_quotes_and_in_a_constant(events):
    assert events.rows("listeners", "role", "line", "name", "handler", event="user.saved") == [
        ("emitter", 8, "emit", None),
        ("emitter", 9, "dispatchEvent", None),
        ("handler", 4, "on", "audit"),
        ("handler", 6, "once", None),
        ("remover", 8, "off", None),
        ("mention", 1, None, None),
        ("mention", 7, "log", None),
    ]


def test_an_event_that_is_a_symbol(events):
    rows = events.rows("listeners", "role", "enclosing", "handler", event="paid")
    assert rows == [("emitter", "pay", None), ("handler", "thank", "thank")]
    assert events.json("listeners", event="(*[")["total"] == 0
