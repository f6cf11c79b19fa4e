"""Statements, patterns and query clauses that declare locals."""

from tree_sitter import Node

from repolake.stages.languages.csharp.arguments import declare, visit_typed
from repolake.stages.languages.csharp.members import statements_of
from repolake.stages.languages.csharp.types import syntax, written_type
from repolake.stages.parse.terms import ITERATE, NULL, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.blocks("for_statement", "while_statement", "using_statement", "fixed_statement", "catch_clause")
syntax.ignore("goto_statement")


@syntax.on("block")
def block(walker: Walker, node: Node) -> None:
    with walker.block():
        statements_of(walker, node.named_children)


def _declared(walker: Walker, node: Node) -> Term | None:
    """A declaration's type, or None for `var`."""
    written = node.child_by_field_name("type")
    return None if written is None or written.type == "implicit_type" else written_type(walker, written)


@syntax.on("variable_declaration")
def local_variables(walker: Walker, node: Node) -> None:
    declared = _declared(walker, node)
    for declarator in walker.operands(node)[1:]:
        name, *values = walker.operands(declarator) or [declarator]
        value = visit_typed(walker, values[-1] if values else None, declared or UNKNOWN)
        declare(walker, name, value if declared is None else declared)


@syntax.on("foreach_statement")
def foreach(walker: Walker, node: Node) -> None:
    declared, items = _declared(walker, node), walker.visit(node.child_by_field_name("right"))
    with walker.block():
        if left := node.child_by_field_name("left"):
            declare(walker, left, walker.terms.element(items, ITERATE) if declared is None else declared)
        walker.visit(node.child_by_field_name("body"))


@syntax.on("labeled_statement")
def labeled_statement(walker: Walker, node: Node) -> None:
    statements_of(walker, walker.operands(node)[1:])


@syntax.on("is_pattern_expression")
def is_pattern(walker: Walker, node: Node) -> Term:
    subject = walker.visit(node.child_by_field_name("expression"))
    if pattern := node.child_by_field_name("pattern"):
        _match(walker, pattern, subject)
    return walker.terms.library("bool")


@syntax.on("switch_statement")
def switch_statement(walker: Walker, node: Node) -> None:
    subject = walker.visit(node.child_by_field_name("value"))
    with walker.block():
        for section in walker.operands(node.child_by_field_name("body")):
            for part in walker.operands(section):
                _match(walker, part, subject)


@syntax.on("switch_expression")
def switch_expression(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    subject, results = walker.visit(parts[0] if parts else None), []
    for arm in parts[1:]:
        with walker.block():
            results.append([NULL, *[_match(walker, part, subject) for part in walker.operands(arm)]][-1])
    return walker.terms.either(results)


def _match(walker: Walker, node: Node, subject: Term) -> Term:
    """Visit a pattern that `subject` is tested against, or any other node."""
    if node.type in ("declaration_pattern", "var_pattern"):
        return declare(walker, node, subject)
    if not node.type.endswith("_pattern"):
        return walker.visit(node)
    written, name = node.child_by_field_name("type"), node.child_by_field_name("name")
    if written is not None:
        subject = written_type(walker, written)
    for part in walker.operands(node):
        if part == name:
            walker.bind(walker.text(name), subject)
        elif part.type.endswith("_pattern_clause"):
            _subpatterns(walker, part, subject)
        elif part != written:
            _match(walker, part, walker.terms.element(subject, ITERATE) if node.type == "list_pattern" else subject)
    return UNKNOWN


def _subpatterns(walker: Walker, clause: Node, subject: Term) -> None:
    for position, subpattern in enumerate(walker.operands(clause)):
        *path, pattern = walker.operands(subpattern) or [subpattern]
        by_name = path and clause.type == "property_pattern_clause"
        value = _property(walker, path[0], subject) if by_name else walker.terms.element(subject, position)
        _match(walker, pattern, value)


def _property(walker: Walker, path: Node, subject: Term) -> Term:
    """`A.B` in `{ A.B: pattern }`."""
    if inner := path.child_by_field_name("expression"):
        subject = _property(walker, inner, subject)
    return walker.member(subject, path.child_by_field_name("name") or path, inner, space=VARIABLE)


@syntax.on("query_expression")
def query(walker: Walker, node: Node) -> Term:
    selected = UNKNOWN
    with walker.block():
        for clause in walker.operands(node):
            if clause.type == "identifier":  # `into name`
                walker.bind(walker.text(clause), selected)
            else:
                selected = walker.visit(clause)
    return walker.terms.library("IEnumerable`1", selected)


syntax.transparent("select_clause")


@syntax.on("from_clause", "join_clause", "let_clause", "join_into_clause")
def range_variable(walker: Walker, node: Node) -> None:
    name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
    rest = [part for part in walker.operands(node) if part not in (name, written)]
    value = walker.visit(rest[0] if rest else None)
    value = value if node.type == "let_clause" else walker.terms.element(value, ITERATE)
    walker.bind(walker.text(name), written_type(walker, written) or value)
    for part in rest[1:]:
        walker.visit(part)
