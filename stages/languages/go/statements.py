"""Statements that declare locals."""

from tree_sitter import Node

from repolake.stages.languages.go.declarations import assigned, results_of
from repolake.stages.languages.go.types import syntax
from repolake.stages.languages.go.vocabulary import RANGED
from repolake.stages.parse.terms import Term
from repolake.stages.parse.walker import Walker

syntax.blocks("block", "if_statement", "for_statement", "expression_switch_statement")
syntax.blocks("expression_case", "default_case", "communication_case")
syntax.ignore("break_statement", "continue_statement", "goto_statement", "label_name")


@syntax.on("short_var_declaration")
def short_var_declaration(walker: Walker, node: Node) -> None:
    names = walker.operands(node.child_by_field_name("left"))
    _declare(walker, names, assigned(walker, node.child_by_field_name("right"), len(names)))


@syntax.on("range_clause", "receive_statement")
def clause(walker: Walker, node: Node) -> None:
    left, value = node.child_by_field_name("left"), walker.visit(node.child_by_field_name("right"))
    names = walker.operands(left)
    if not any(token.type == ":=" for token in node.children):
        walker.visit(left)
    elif node.type == "range_clause":
        _declare(walker, names, [walker.terms.special(RANGED, value, number=at) for at in range(len(names))])
    else:
        _declare(walker, names, results_of(walker, value, len(names)))


def _declare(walker: Walker, names: list[Node], values: list[Term]) -> None:
    """`:=` only assigns to a name that the same scope has already, which so keeps its type."""
    for name, value in zip(names, values, strict=True):
        walker.scope.names.setdefault(walker.text(name), value)


@syntax.on("type_switch_statement")
def type_switch(walker: Walker, node: Node) -> None:
    with walker.block():
        walker.visit(node.child_by_field_name("initializer"))
        value = walker.visit(node.child_by_field_name("value"))
        alias = walker.text(node.child_by_field_name("alias"))
        for case in walker.operands(node):
            if case.type in ("type_case", "default_case"):
                _type_case(walker, case, alias, value)


def _type_case(walker: Walker, case: Node, alias: str, value: Term) -> None:
    parts = walker.operands(case)
    body = parts.pop() if parts and parts[-1].type == "statement_list" else None
    types = [walker.visit(part) for part in parts]
    with walker.block():
        walker.bind(alias, types[0] if len(types) == 1 and walker.text(parts[0]) != "nil" else value)
        walker.visit(body)
