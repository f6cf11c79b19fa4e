"""Statements that declare locals or return."""

from tree_sitter import Node

from repolake.stages.languages.java.types import syntax, with_dimensions
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import ITERATE, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.blocks("block", "for_statement", "catch_clause", "try_with_resources_statement", "switch_block")
syntax.ignore("break_statement", "continue_statement")


def _declared(walker: Walker, node: Node) -> Term | None:
    """A declaration's type, or None for `var`."""
    written = node.child_by_field_name("type")
    return None if walker.text(written) == "var" else walker.visit(written)


@syntax.on("local_variable_declaration", "resource")
def local_variables(walker: Walker, node: Node) -> None:
    if node.child_by_field_name("type") is None:
        walker.visit_children(node)
        return
    declared = _declared(walker, node)
    for declarator in node.children_by_field_name("declarator") or [node]:
        value = walker.visit_as(declarator.child_by_field_name("value"), declared or UNKNOWN)
        term = value if declared is None else with_dimensions(walker, declared, declarator)
        walker.bind(walker.text(declarator.child_by_field_name("name")), term)


@syntax.on("enhanced_for_statement")
def enhanced_for(walker: Walker, node: Node) -> None:
    declared, items = _declared(walker, node), walker.visit(node.child_by_field_name("value"))
    with walker.block():
        term = walker.terms.element(items, ITERATE) if declared is None else declared
        walker.bind(walker.text(node.child_by_field_name("name")), term)
        walker.visit(node.child_by_field_name("body"))


@syntax.on("catch_formal_parameter")
def catch_parameter(walker: Walker, node: Node) -> None:
    caught = [
        part for clause in walker.operands(node) if clause.type == "catch_type" for part in walker.operands(clause)
    ]
    walker.bind(walker.text(node.child_by_field_name("name")), walker.terms.either([walker.visit(c) for c in caught]))


@syntax.on("type_pattern", "record_pattern_component")
def type_pattern(walker: Walker, node: Node) -> None:
    *written, name = walker.operands(node) or [node]
    walker.bind(walker.text(name), [UNKNOWN, *map(walker.visit, written)][-1])


@syntax.on("switch_expression")
def switch(walker: Walker, node: Node) -> None:
    outer = walker.notes.get("switched")
    walker.notes["switched"] = walker.visit(node.child_by_field_name("condition"))
    walker.visit(node.child_by_field_name("body"))
    walker.notes["switched"] = outer


@syntax.on("switch_label")
def switch_label(walker: Walker, node: Node) -> None:
    """A bare label is a constant in scope, or one of the enum that is switched on."""
    for label in walker.operands(node):
        if label.type == "identifier":
            named, local = walker.lookup(walker.text(label), VARIABLE)
            of_enum = walker.terms.member(walker.notes.get("switched") or UNKNOWN, walker.text(label), VARIABLE)
            if not local:
                walker.site(label, USE_SITE, walker.terms.first(of_enum, named))
        else:
            walker.visit(label)


@syntax.on("labeled_statement")
def labeled_statement(walker: Walker, node: Node) -> None:
    for statement in walker.operands(node)[1:]:
        walker.visit(statement)


@syntax.on("return_statement")
def return_statement(walker: Walker, node: Node) -> None:
    scope = walker.scope
    for value in walker.operands(node):
        term = walker.visit_as(value, scope.function.type if scope.function else UNKNOWN)
        if scope.results is not None:
            scope.results.append(term)
