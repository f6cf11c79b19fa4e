"""Branches, loops and jumps, and the smart casts that follow from them."""

from tree_sitter import Node

from repolake.stages.languages.kotlin.receivers import NARROWED
from repolake.stages.languages.kotlin.scopes import declare
from repolake.stages.languages.kotlin.types import declared_type, syntax
from repolake.stages.parse.terms import ITERATE, NULL, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_VARIABLES = ("variable_declaration", "multi_variable_declaration")
_MOST_CONDITIONS = 8


@syntax.on("block")
def block(walker: Walker, node: Node) -> Term:
    value = UNKNOWN
    with walker.block():
        for statement in walker.operands(node):
            value = walker.visit(statement)
    return value


@syntax.on("do_while_statement")
def do_while(walker: Walker, node: Node) -> None:
    """The condition sees the locals of the body."""
    with walker.block():
        for part in walker.operands(node):
            for statement in walker.operands(part) if part.type == "block" else [part]:
                walker.visit(statement)


@syntax.on("for_statement")
def for_statement(walker: Walker, node: Node) -> None:
    parts = [part for part in walker.operands(node) if part.type not in ("label", "annotation")]
    with walker.block():
        if len(parts) > 1 and parts[0].type in _VARIABLES:
            declare(walker, parts[0], walker.terms.element(walker.visit(parts[1]), ITERATE))
            del parts[:2]
        for part in parts:
            walker.visit(part)


@syntax.on("return_expression", "throw_expression")
def leave(walker: Walker, node: Node) -> Term:
    """A jump has no value, so it leaves the type of the expression around it to the other branch."""
    label, function = node.child_by_field_name("label"), walker.scope.function
    for value in walker.operands(node):
        if value != label:
            walker.visit_as(value, function.type if function else UNKNOWN)
    return NULL


@syntax.on("labeled_expression")
def labeled_expression(walker: Walker, node: Node) -> Term:
    if walker.text(node.child(0)) in ("break@", "continue@"):
        return NULL
    return walker.visit(next(reversed(walker.operands(node)), None))


@syntax.on("try_expression")
def try_expression(walker: Walker, node: Node) -> Term:
    values = [(part.type, walker.visit(part)) for part in walker.operands(node)]
    return walker.terms.either([value for kind, value in values if kind != "finally_block"])


@syntax.on("catch_block")
def catch_block(walker: Walker, node: Node) -> Term:
    with walker.block():
        declare(walker, node)
        return walker.visit(next((part for part in node.named_children if part.type == "block"), None))


@syntax.on("is_expression")
def is_expression(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("left"))
    walker.notes["tested"][node.id] = walker.visit(node.child_by_field_name("right"))
    return walker.terms.library("boolean")


def smart_cast(walker: Walker, variable: Node | None, tested: Term) -> None:
    """Give a local the type that it was found to have, for the rest of the present scope."""
    name = walker.text(variable) if variable is not None and variable.type == "identifier" else ""
    holder = walker.scope.holding(name) if name else None
    if holder is not None and holder.names[name] >= 0:
        walker.bind(name, walker.terms.special(NARROWED, holder.names[name], (tested,)))


def narrow(walker: Walker, condition: Node | None, holds: bool, depth: int = _MOST_CONDITIONS) -> None:
    """Apply what follows from a condition, already visited, being true or being false."""
    if condition is None or not depth:
        return
    if condition.type == "is_expression":
        if holds != any(child.type == "!is" for child in condition.children):
            smart_cast(walker, condition.child_by_field_name("left"), walker.notes["tested"].get(condition.id, UNKNOWN))
        return
    operator = walker.text(condition.child_by_field_name("operator"))
    if condition.type == "parenthesized_expression" or operator in ("!", "&&" if holds else "||"):
        for part in walker.operands(condition):
            narrow(walker, part, holds != (operator == "!"), depth - 1)


@syntax.on("if_expression")
def if_expression(walker: Walker, node: Node) -> Term:
    condition, values = node.child_by_field_name("condition"), []
    walker.visit(condition)
    for position, branch in enumerate([part for part in walker.operands(node) if part != condition]):
        with walker.block():
            narrow(walker, condition, position == 0)
            values.append(walker.visit(branch))
    if values == [NULL]:
        narrow(walker, condition, False)
    return walker.terms.either(values) if len(values) > 1 else UNKNOWN


@syntax.on("when_expression")
def when_expression(walker: Walker, node: Node) -> Term:
    subject, values = None, []
    with walker.block():
        for part in walker.operands(node):
            if part.type == "when_subject":
                subject = _when_subject(walker, part)
            else:
                with walker.block():
                    values.append(_when_entry(walker, part, subject))
    return walker.terms.either(values)


def _when_subject(walker: Walker, node: Node) -> Node | None:
    """Gives the name that the entries test."""
    *before, tested = walker.operands(node) or [node.children[0]]
    value = walker.visit(tested)
    if before and before[-1].type in _VARIABLES:
        declare(walker, before[-1], value)
        return before[-1].child(0)
    return tested


def _when_entry(walker: Walker, node: Node, subject: Node | None) -> Term:
    conditions, value = node.children_by_field_name("condition"), UNKNOWN
    for part in walker.operands(node):
        value = walker.visit(declared_type(part) if part.type == "type_test" else part)
        if conditions == [part] and part.type == "type_test" and part.children[0].type == "is":
            smart_cast(walker, subject, value)
        elif conditions == [part] and subject is None:
            narrow(walker, part, True)
    return value
