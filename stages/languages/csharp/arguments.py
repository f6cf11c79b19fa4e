"""Values that take their type from where they stand: arguments, `new()` and object initialisers."""

from tree_sitter import Node

from repolake.stages.languages.csharp.types import syntax, written_type
from repolake.stages.parse.facts import CALL_SITE
from repolake.stages.parse.terms import ITERATE, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

Given = tuple[Term, ...]

# An argument that is handed over whole counts as one of unknown type, and is visited once the callee is chosen.
syntax.ignore("argument")


def visit_arguments(walker: Walker, callee: Term, listed: Node | None) -> tuple[Given, Given]:
    """As `Walker.arguments`. A named argument may be out of its place, so its type chooses no overload."""
    nodes, waiting = [], []
    for position, argument in enumerate(walker.operands(listed)):
        parts = walker.operands(argument)
        value, named = parts[-1] if parts else argument, len(parts) > 1
        if named or value.type in ("implicit_object_creation_expression", "declaration_expression"):
            waiting.append((position, value, named))
            value = argument
        nodes.append(value)
    given, complete = walker.arguments(callee, nodes)
    for position, value, named in waiting:
        expected = walker.terms.expected(callee, given, position)
        visit_typed(walker, value, walker.terms.inferred(expected) if named else expected)
    return given, complete


def visit_typed(walker: Walker, node: Node | None, expected: Term) -> Term:
    """Visit a value of a known type."""
    kind = "" if node is None else node.type
    if node is not None and kind == "implicit_object_creation_expression":
        walker.site(node.children[0], CALL_SITE, walker.terms.type_of(expected))
        return _construct(walker, node, expected)
    if node is not None and kind == "declaration_expression":
        return declare(walker, node, expected)
    if node is not None and kind == "initializer_expression":
        return initialise(walker, walker.operands(node), expected)
    if kind == "conditional_expression":
        parts = walker.operands(node)
        return walker.terms.either([visit_typed(walker, part, expected) for part in parts][1:])
    if kind in ("collection_expression", "collection_element", "expression_element"):
        inner = walker.terms.element(expected, ITERATE) if kind == "collection_expression" else expected
        for part in walker.operands(node):
            visit_typed(walker, part, inner)
        return UNKNOWN
    return walker.visit_as(node, expected)


@syntax.on("implicit_object_creation_expression")
def untyped_creation(walker: Walker, node: Node) -> Term:
    return visit_typed(walker, node, UNKNOWN)


@syntax.on("object_creation_expression")
def object_creation(walker: Walker, node: Node) -> Term:
    return _construct(walker, node, written_type(walker, node.child_by_field_name("type"), CALL_SITE))


def _construct(walker: Walker, node: Node, created: Term) -> Term:
    for part in walker.operands(node):
        if part.type == "argument_list":
            visit_arguments(walker, created, part)
        elif part.type == "initializer_expression":
            initialise(walker, walker.operands(part), created)
    return created


@syntax.on("with_expression")
def with_expression(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    return initialise(walker, parts[1:], walker.visit(parts[0])) if parts else UNKNOWN


def initialise(walker: Walker, entries: list[Node], subject: Term) -> Term:
    """The entries of `{ Name = value, [key] = value, element }`."""
    for entry in entries:
        parts = walker.operands(entry) if entry.type in ("assignment_expression", "with_initializer") else []
        if len(parts) > 1 and parts[0].type == "identifier":
            visit_typed(walker, parts[-1], walker.member(subject, parts[0], None, space=VARIABLE))
        elif entry.type == "initializer_expression":
            walker.visit(entry)
        else:
            visit_typed(walker, entry, walker.terms.element(subject, ITERATE))
    return subject


@syntax.on("declaration_expression", "declaration_pattern", "var_pattern", "catch_declaration")
def declare(walker: Walker, node: Node, value: Term = UNKNOWN) -> Term:
    """Bind the names of `Type name`, `var name`, `var (a, b)` or `(var a, b)`, which receive `value`."""
    parts = walker.operands(node)
    if node.type in ("identifier", "implicit_parameter"):
        walker.bind(walker.text(node), value)
    elif node.type in ("parenthesized_variable_designation", "tuple_pattern"):
        for position, part in enumerate(parts):
            declare(walker, part, walker.terms.element(value, position))
    elif node.type == "tuple_expression":
        for position, argument in enumerate(parts):
            for part in walker.operands(argument)[-1:]:
                visit_typed(walker, part, walker.terms.element(value, position))
    else:
        written = node.child_by_field_name("type")
        value = value if written is None or written.type == "implicit_type" else written_type(walker, written)
        if parts and parts[-1] != written:
            declare(walker, parts[-1], value)
    return value
