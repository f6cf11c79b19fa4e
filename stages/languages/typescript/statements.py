"""Statements that bind locals or narrow them."""

from tree_sitter import Node

from repolake.stages.languages.typescript.declarations import statements
from repolake.stages.languages.typescript.narrowing import assuming, narrow
from repolake.stages.languages.typescript.patterns import assign, destructure
from repolake.stages.languages.typescript.state import AWAITED, file_of, syntax
from repolake.stages.parse.terms import ITERATE, UNKNOWN
from repolake.stages.parse.walker import Walker

syntax.blocks("for_statement", "switch_body")
syntax.ignore("break_statement", "continue_statement")

_EXITS = frozenset({"return_statement", "throw_statement", "continue_statement", "break_statement"})


@syntax.on("switch_case", "switch_default")
def switch_case(walker: Walker, node: Node) -> None:
    statements(walker, node)


@syntax.on("if_statement")
def if_statement(walker: Walker, node: Node) -> None:
    """A chain of `else if` is a loop in one scope, however long it is."""
    condition, consequence, rest = _branch(walker, node)
    if rest is None:
        if walker.scope is not file_of(walker).container and _exits(walker, consequence):
            narrow(walker, walker.scope, condition, False)
        return
    with assuming(walker, condition, False) as scope:
        while rest is not None and rest.type == "if_statement":
            condition, _, rest = _branch(walker, rest)
            narrow(walker, scope, condition, False)
        walker.visit(rest)


def _branch(walker: Walker, node: Node) -> tuple[Node | None, Node | None, Node | None]:
    """Walk a condition and its consequence. Gives those, and what follows `else`."""
    condition, consequence = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
    walker.visit(condition)
    with assuming(walker, condition, True):
        walker.visit(consequence)
    return condition, consequence, [None, *walker.operands(node.child_by_field_name("alternative"))][-1]


def _exits(walker: Walker, node: Node | None) -> bool:
    if node is not None and node.type == "statement_block":
        node = [None, *walker.operands(node)][-1]
    return node is not None and node.type in _EXITS


@syntax.on("for_in_statement")
def for_in_statement(walker: Walker, node: Node) -> None:
    terms, items = walker.terms, walker.visit(node.child_by_field_name("right"))
    over_values = walker.text(node.child_by_field_name("operator")) == "of"
    item = terms.element(items, ITERATE) if over_values else terms.library("String")
    if walker.text(node.child(1)) == "await":
        item = terms.special(AWAITED, item)
    bind = walker.bind if node.child_by_field_name("kind") else None
    with walker.block():
        destructure(
            walker,
            node.child_by_field_name("left"),
            item,
            lambda name, term: bind(walker.text(name), term) if bind else assign(walker, name, term),
        )
        walker.visit(node.child_by_field_name("body"))


@syntax.on("catch_clause")
def catch_clause(walker: Walker, node: Node) -> None:
    with walker.block():
        parameter = node.child_by_field_name("parameter")
        destructure(walker, parameter, UNKNOWN, lambda name, term: walker.bind(walker.text(name), term))
        walker.visit(node.child_by_field_name("body"))
