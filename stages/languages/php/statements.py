"""Assignments, loops and conditions: whatever changes the type of a variable."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from repolake.stages.languages.php.declarations import note_field_value
from repolake.stages.languages.php.docblocks import documented, tags_in
from repolake.stages.languages.php.expressions import value_of
from repolake.stages.languages.php.names import NAMES, class_reference, class_value, last_name, syntax
from repolake.stages.parse.terms import INDEX, ITERATE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.branches("while_statement", "do_statement", "for_statement", "switch_block", "try_statement", "match_block")

_LONGEST_CONDITION = 400  # bytes
_EXITS = ("return", "throw", "continue", "break", "exit")


@syntax.on("comment")
def comment(walker: Walker, node: Node) -> None:
    """`@var Type $name` types the variable from here on, and its next assignment if that follows at once."""
    text = walker.text(node)
    if "var " not in text:
        return
    for (tag, name), written in tags_in(text.removesuffix("*/")).items():
        if tag == "var" and (term := documented(walker, written)):
            walker.notes["stated"] = name, term, node.end_point[0] + 1
            if name:
                walker.bind(name, term)


@syntax.on("assignment_expression", "reference_assignment_expression")
def assignment(walker: Walker, node: Node) -> Term:
    value = walker.visit(node.child_by_field_name("right"))
    _assign(walker, node.child_by_field_name("left"), value)
    return value


@syntax.on("augmented_assignment_expression")
def augmented_assignment(walker: Walker, node: Node) -> Term:
    if walker.text(node.child_by_field_name("operator")) != "??=":
        walker.visit_children(node)
        return UNKNOWN
    with _branch(walker, {}):
        return walker.terms.inferred(assignment(walker, node))


def _assign(walker: Walker, target: Node | None, value: Term, *, fresh: bool = False) -> None:
    if target is None:
        return
    kind = target.type
    if kind == "variable_name":
        name = walker.text(target)
        stated_for, stated, line = walker.notes.get("stated", ("", UNKNOWN, -1))
        if stated_for in (name, "") and line == target.start_point[0]:
            walker.bind(name, stated)
        else:
            (walker.bind if fresh else walker.assign)(name, value)
    elif kind in ("list_literal", "by_ref"):
        inner = value if kind == "by_ref" else walker.terms.element(value, INDEX)
        for part in walker.operands(target):
            _assign(walker, part, inner, fresh=fresh)
    else:
        walker.visit(target)
        if kind == "member_access_expression" and walker.text(target.child(0)) == "$this":
            note_field_value(walker, walker.text(last_name(target)), value)


@syntax.on("foreach_statement")
def foreach(walker: Walker, node: Node) -> None:
    parts = walker.operands(node)
    if len(parts) < 2:
        return
    items, target = walker.visit(parts[0]), parts[1]
    if target.type == "pair":
        _assign(walker, target.child(0), UNKNOWN, fresh=True)
        target = last_name(target)
    _assign(walker, target, walker.terms.element(items, ITERATE), fresh=True)
    with _branch(walker, {}):
        for body in parts[2:]:
            walker.visit(body)


@syntax.on("catch_clause")
def catch(walker: Walker, node: Node) -> None:
    _assign(walker, node.child_by_field_name("name"), walker.visit(node.child_by_field_name("type")), fresh=True)
    walker.visit(node.child_by_field_name("body"))


@syntax.on("return_statement")
def return_statement(walker: Walker, node: Node) -> None:
    values = [walker.visit(value) for value in walker.operands(node)]
    if walker.scope.results is not None:
        walker.scope.results += values


@syntax.on("if_statement", "else_if_clause")
def if_statement(walker: Walker, node: Node) -> None:
    condition, body = node.child_by_field_name("condition"), node.child_by_field_name("body")
    walker.visit(condition)
    with _branch(walker, _proved(walker, condition, True)):
        walker.visit(body)
    otherwise = _proved(walker, condition, False)
    with _branch(walker, otherwise):
        for alternative in node.children_by_field_name("alternative"):
            walker.visit(alternative)
    if otherwise and any(walker.text(statement).startswith(_EXITS) for statement in [body, *walker.operands(body)]):
        for name, term in otherwise.items():
            walker.assign(name, term)


@syntax.on("conditional_expression")
def conditional(walker: Walker, node: Node) -> Term:
    condition, body = node.child_by_field_name("condition"), node.child_by_field_name("body")
    value = walker.visit(condition)
    with _branch(walker, _proved(walker, condition, True)):
        value = value if body is None else walker.visit(body)
    with _branch(walker, _proved(walker, condition, False)):
        return walker.terms.either((value, walker.visit(node.child_by_field_name("alternative"))))


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    value, operator = walker.visit(left), walker.text(node.child_by_field_name("operator"))
    if operator == "instanceof":
        class_reference(walker, right)
    elif operator in ("&&", "||"):
        with _branch(walker, _proved(walker, left, operator == "&&")):
            walker.visit(right)
    elif operator == "??":
        return walker.terms.either((value, walker.visit(right)))
    else:
        walker.visit(right)
    return UNKNOWN


def _proved(walker: Walker, condition: Node | None, outcome: bool) -> dict[str, Term]:
    """The classes that `instanceof` proves of variables when a condition has this outcome."""
    if condition is None or condition.end_byte - condition.start_byte > _LONGEST_CONDITION:
        return {}
    if "instanceof" not in walker.text(condition):
        return {}
    if condition.type in ("parenthesized_expression", "unary_op_expression") and (inner := walker.operands(condition)):
        negated = walker.text(condition.child(0)) == "!"
        return _proved(walker, inner[0], outcome != negated)
    left, right = condition.child_by_field_name("left"), condition.child_by_field_name("right")
    operator = walker.text(condition.child_by_field_name("operator"))
    if operator == ("&&" if outcome else "||"):
        return _proved(walker, left, outcome) | _proved(walker, right, outcome)
    if operator == "instanceof" and outcome and left and right and left.type == "variable_name" and right.type in NAMES:
        return {walker.text(left): class_value(walker, walker.text(right))}
    return {}


@contextmanager
def _branch(walker: Walker, proved: dict[str, Term]) -> Iterator[None]:
    names = walker.scope.names
    before = {name: value_of(walker, name) for name in proved}
    names.update(proved)
    walker.branching += 1
    yield
    walker.branching -= 1
    for name, term in before.items():
        names[name] = term if names[name] == proved[name] else walker.terms.either((term, names[name]))
