"""Names, properties, literals and operators."""

from tree_sitter import Node

from repolake.stages.languages.typescript.narrowing import assuming
from repolake.stages.languages.typescript.patterns import open_variable
from repolake.stages.languages.typescript.state import (
    AWAITED,
    file_of,
    key_of,
    syntax,
    take_expected,
    visit_typed,
)
from repolake.stages.languages.typescript.types import is_position
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import INDEX, ITERATE, NULL, RUNTIME, TYPE_OF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("null", "undefined")
syntax.literals("String", "string")
syntax.literals("Number", "number")
syntax.literals("Boolean", "true", "false")
syntax.literals("RegExp", "regex")
syntax.transparent("parenthesized_expression", "non_null_expression", "sequence_expression", "spread_element")
syntax.transparent("jsx_expression")
syntax.ignore("property_identifier", "jsx_text", "jsx_closing_element", "string_fragment")

_COMPARISONS = frozenset({"==", "!=", "===", "!==", "<", ">", "<=", ">=", "in", "instanceof"})


@syntax.on("identifier", "shorthand_property_identifier")
def identifier(walker: Walker, node: Node) -> Term:
    term = walker.use(node, USE_SITE, RUNTIME)
    if term == walker.notes["file"].pending and (scope := walker.scope.holding(name := walker.text(node))):
        return open_variable(walker, scope, name)
    return term


@syntax.on("this")
def this(walker: Walker, node: Node) -> Term:
    return walker.scope.this


@syntax.on("super")
def super_expression(walker: Walker, node: Node) -> Term:
    operation, _, instance, _, _ = walker.terms.rows[walker.scope.this]
    return walker.terms.super(instance if operation == TYPE_OF else walker.scope.this)


@syntax.on("member_expression")
def member_expression(walker: Walker, node: Node) -> Term:
    receiver, name = node.child_by_field_name("object"), node.child_by_field_name("property")
    file, text = file_of(walker), walker.text(name)
    if text == "exports" and walker.text(receiver) == "module":
        return file.exports
    subject = walker.visit(receiver)
    if text == "prototype":
        return walker.terms.instance(subject)
    if text == "constructor":
        return walker.terms.type_of(subject)
    term = walker.member(subject, name, receiver, USE_SITE, RUNTIME)
    if text in file.narrowed_properties and (scope := walker.scope.holding(path := walker.text(node))):
        return scope.names[path]
    return term


@syntax.on("subscript_expression")
def subscript_expression(walker: Walker, node: Node) -> Term:
    container, index = walker.visit(node.child_by_field_name("object")), node.child_by_field_name("index")
    kind = index and index.type
    if kind == "string":
        return walker.terms.member(container, key_of(walker, index), RUNTIME)
    walker.visit(index)
    if kind == "identifier" and not walker.lookup(walker.text(index), RUNTIME)[1]:
        keyed = walker.terms.member(container, f"[{walker.text(index)}]", RUNTIME)
        return walker.terms.first(keyed, walker.terms.element(container, INDEX))
    known = kind == "number" and is_position(walker.text(index))
    return walker.terms.element(container, int(walker.text(index)) if known else INDEX)


@syntax.on("array")
def array(walker: Walker, node: Node) -> Term:
    terms = walker.terms
    expected = terms.element(take_expected(walker), INDEX)
    items = [
        terms.element(walker.visit(item), ITERATE) if item.type == "spread_element" else walker.visit_as(item, expected)
        for item in walker.operands(node)
    ]
    return terms.library("Array", terms.either(items) if items else UNKNOWN)


@syntax.on("template_string")
def template_string(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("String")


@syntax.on("await_expression")
def await_expression(walker: Walker, node: Node) -> Term:
    value = [UNKNOWN, *map(walker.visit, walker.operands(node))][-1]
    return value and walker.terms.special(AWAITED, value)


@syntax.on("as_expression", "satisfies_expression")
def as_expression(walker: Walker, node: Node) -> Term:
    value, written, *_ = *walker.operands(node), None, None
    declared = walker.visit(written)
    own = visit_typed(walker, value, declared)
    return declared if written is not None and node.type == "as_expression" else own


@syntax.on("type_assertion")
def type_assertion(walker: Walker, node: Node) -> Term:
    written, value, *_ = *walker.operands(node), None, None
    declared = [UNKNOWN, *map(walker.visit, walker.operands(written))][-1]
    own = visit_typed(walker, value, declared)
    return own if walker.text(written) == "<const>" else declared


@syntax.on("instantiation_expression")
def instantiation_expression(walker: Walker, node: Node) -> Term:
    return [*map(walker.visit, walker.operands(node)), UNKNOWN][0]


@syntax.on("ternary_expression")
def ternary(walker: Walker, node: Node) -> Term:
    expected, condition = take_expected(walker), node.child_by_field_name("condition")
    walker.visit(condition)
    options = []
    for field, holds in (("consequence", True), ("alternative", False)):
        with assuming(walker, condition, holds):
            options.append(visit_typed(walker, node.child_by_field_name(field), expected))
    return walker.terms.either(options)


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    terms, operator = walker.terms, walker.text(node.child_by_field_name("operator"))
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    first = walker.visit(left)
    if operator in ("&&", "||"):
        with assuming(walker, left, operator == "&&"):
            second = walker.visit(right)
    else:
        second = walker.visit(right)
    if operator in ("||", "??"):
        return first if first in file_of(walker).holders else terms.either((first, second))
    if operator == "+":
        return terms.library("String") if terms.library("String") in (first, second) else UNKNOWN
    return second if operator == "&&" else terms.library("Boolean" if operator in _COMPARISONS else "Number")


@syntax.on("unary_expression")
def unary(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("argument"))
    operator = walker.text(node.child(0))
    if operator == "void":
        return NULL
    return walker.terms.library({"typeof": "String", "!": "Boolean", "delete": "Boolean"}.get(operator, "Number"))
