"""Statements and comprehensions that bind, narrow or return."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from repolake.stages.languages.python.assignments import bind_target, doubt
from repolake.stages.languages.python.expressions import syntax
from repolake.stages.parse.terms import ITERATE, NULL, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.branches("try_statement", "match_statement")
syntax.ignore("nonlocal_statement")

_ASSIGNED = re.compile(r"\n[ \t]++(\w++) ?=(?!=)")
_COLLECTIONS = {"list_comprehension": "list", "set_comprehension": "set", "dictionary_comprehension": "dict"}


@syntax.on("return_statement")
def return_statement(walker: Walker, node: Node) -> None:
    value = walker.visit(node.child(node.child_count - 1)) if node.child_count > 1 else NULL
    if walker.scope.results is not None:
        walker.scope.results.append(value)


@syntax.on("yield")
def yield_expression(walker: Walker, node: Node) -> None:
    values = [walker.visit(operand) for operand in walker.operands(node)] or [NULL]
    delegates = node.child_count > 2
    walker.notes.setdefault("<yields>", []).append(walker.terms.element(values[0], ITERATE) if delegates else values[0])


@syntax.on("global_statement")
def global_statement(walker: Walker, node: Node) -> None:
    if walker.scope.owner is not None:
        for name in map(walker.text, walker.operands(node)):
            walker.bind_symbol(name, walker.terms.name(name, UNKNOWN))
            walker.scope.declared += (name,)


@syntax.on("if_statement", "elif_clause")
def if_statement(walker: Walker, node: Node) -> None:
    condition, *blocks = walker.operands(node)
    walker.visit(condition)
    names = walker.scope.names
    narrowed = _narrowing(walker, condition)
    earlier = {name: names[name] for name in narrowed}
    names.update(narrowed)
    walker.branching += 1
    for block in blocks:
        walker.visit(block)
        for name, term in earlier.items():
            names[name] = term if names[name] == narrowed[name] else walker.terms.either((term, names[name]))
        earlier = {}
    walker.branching -= 1
    if condition.type == "not_operator" and len(blocks) == 1 and _leaves(blocks[0]):
        names.update(_narrowing(walker, condition.child_by_field_name("argument")))


@syntax.on("assert_statement")
def assert_statement(walker: Walker, node: Node) -> None:
    walker.visit_children(node)
    for name, term in _narrowing(walker, node.child(1) if node.child_count > 1 else None).items():
        walker.scope.names[name] = walker.terms.inferred(term) if walker.branching else term


def _leaves(block: Node) -> bool:
    last = block.child(block.child_count - 1) if block.child_count else None
    return last is not None and last.type in ("return_statement", "raise_statement", "continue_statement")


@syntax.on("boolean_operator")
def boolean_operator(walker: Walker, node: Node) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    first = walker.visit(left)
    if walker.text(node.child_by_field_name("operator")) == "or":
        return walker.terms.either((first, walker.visit(right)))
    names = walker.scope.names
    narrowed = _narrowing(walker, left)
    earlier = {name: names[name] for name in narrowed}
    names.update(narrowed)
    second = walker.visit(right)
    names.update(earlier)
    return second


def _narrowing(walker: Walker, condition: Node | None) -> dict[str, Term]:
    """The locals to which `isinstance(local, Class)` gives a type, where the condition holds."""
    if condition is None:
        return {}
    if condition.type == "boolean_operator" and walker.text(condition.child_by_field_name("operator")) == "and":
        return _narrowing(walker, condition.child(0)) | _narrowing(walker, condition.child_by_field_name("right"))
    if condition.type != "call" or walker.text(condition.child(0)) != "isinstance":
        return {}
    arguments = walker.operands(condition.child_by_field_name("arguments"))
    if len(arguments) != 2 or walker.scope.names.get(name := walker.text(arguments[0]), -1) < 0:
        return {}
    recorded = len(walker.sites)
    classes = walker.operands(arguments[1]) if arguments[1].type == "tuple" else arguments[1:]
    named = [walker.visit(node) if node.type in ("identifier", "attribute") else UNKNOWN for node in classes]
    del walker.sites[recorded:]
    return {name: walker.terms.either(map(walker.terms.instance, named))}


@syntax.on("for_statement")
def for_statement(walker: Walker, node: Node) -> None:
    items = walker.visit(node.child_by_field_name("right"))
    _rebind(walker, node.child_by_field_name("left"), walker.terms.element(items, ITERATE))
    _loop(walker, node, [node.child_by_field_name("body"), node.child_by_field_name("alternative")])


@syntax.on("while_statement")
def while_statement(walker: Walker, node: Node) -> None:
    _loop(walker, node, node.named_children)


def _loop(walker: Walker, node: Node, parts: Sequence[Node | None]) -> None:
    """From its second round on, a loop starts with what its own body assigned."""
    doubt(walker, _ASSIGNED.findall(walker.source.bytewise, node.start_byte, node.end_byte))
    walker.branching += 1
    for part in parts:
        walker.visit(part)
    walker.branching -= 1


@syntax.on(*_COLLECTIONS, "generator_expression")
def comprehension(walker: Walker, node: Node) -> Term:
    body, *clauses = walker.operands(node)
    with walker.block():
        for clause in clauses:
            if clause.type == "for_in_clause":
                items = walker.visit(clause.child_by_field_name("right"))
                bind_target(walker, clause.child_by_field_name("left"), walker.terms.element(items, ITERATE))
            else:
                walker.visit(clause)
        parts = [walker.visit(part) for part in (walker.operands(body) if body.type == "pair" else [body])]
    return walker.terms.library(_COLLECTIONS.get(node.type, "Iterator"), *parts)


@syntax.on("with_item")
def with_item(walker: Walker, node: Node) -> None:
    for item in walker.operands(node):
        if item.type == "as_pattern":
            manager = walker.visit(item.child(0))
            enter = walker.terms.first(*[walker.terms.member(manager, name) for name in ("__enter__", "__aenter__")])
            _rebind(walker, item.child_by_field_name("alias"), walker.terms.call(enter))
        else:
            walker.visit(item)


@syntax.on("as_pattern")
def as_pattern(walker: Walker, node: Node) -> None:
    """`except Error as name`, and `pattern as name` in a case."""
    parts = walker.operands(node)
    _rebind(walker, parts[-1], walker.terms.instance(walker.visit(parts[0])))


@syntax.on("dotted_name")
def dotted_name(walker: Walker, node: Node) -> Term:
    """Outside imports, only the patterns of a `match` have these: one name captures, several name a value."""
    first, *rest = walker.operands(node)
    parent = node.parent
    if not rest and parent is not None and parent.type != "class_pattern":
        walker.assign(walker.text(first), UNKNOWN)
        return UNKNOWN
    term = walker.use(first)
    for receiver, name in zip([first, *rest], rest, strict=False):
        term = walker.member(term, name, receiver)
    return term


@syntax.on("keyword_pattern", "splat_pattern")
def keyword_pattern(walker: Walker, node: Node) -> None:
    for part in walker.operands(node)[node.type == "keyword_pattern" :]:
        bind_target(walker, part, UNKNOWN)


def _rebind(walker: Walker, target: Node | None, value: Term) -> None:
    """Within its statement the name certainly has this value, in a branch too."""
    branching, walker.branching = walker.branching, 0
    bind_target(walker, target, value)
    walker.branching = branching
