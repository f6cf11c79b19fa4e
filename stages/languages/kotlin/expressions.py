"""Names, literals and operators."""

import re

from tree_sitter import Node

from repolake.stages.languages.kotlin.control import narrow, smart_cast
from repolake.stages.languages.kotlin.receivers import ARITHMETIC, READ, THIS
from repolake.stages.languages.kotlin.respelling import token
from repolake.stages.languages.kotlin.scopes import bare
from repolake.stages.languages.kotlin.types import declared_name, declared_type, syntax, unquoted
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import INDEX, METHOD, NULL, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.literals("char", "character_literal")
syntax.transparent("parenthesized_expression", "unary_expression", "annotated_expression")

_COMPARISONS = frozenset({"==", "!=", "===", "!==", "<", ">", "<=", ">=", "&&", "||"})
_TEMPLATE = re.compile(rb"\\.|\$([A-Za-z_]\w*)")


@syntax.on("number_literal")
def integer(walker: Walker, node: Node) -> Term:
    return walker.terms.library("long" if walker.text(node).endswith("L") else "int")


@syntax.on("float_literal")
def floating_point(walker: Walker, node: Node) -> Term:
    return walker.terms.library("float" if walker.text(node).endswith(("f", "F")) else "double")


@syntax.on("string_literal", "multiline_string_literal")
def string(walker: Walker, node: Node) -> Term:
    """The grammar gives `$name` no node, so it is sought in the text between the `${...}` parts."""
    data, start = walker.source.data, node.start_byte
    if data.find(b"$", start, node.end_byte) >= 0:
        for part in (*[part for part in node.named_children if part.type == "interpolation"], None):
            for match in _TEMPLATE.finditer(data, start, node.end_byte if part is None else part.start_byte):
                if match[1] not in (None, b"this"):
                    _name(walker, token(*match.span(1)))
            walker.visit(part)
            start = part.end_byte if part else start
    return walker.terms.library("String")


@syntax.on("identifier")
def identifier(walker: Walker, node: Node) -> Term:
    text = walker.text(node)
    if text in ("null", "break", "continue"):
        return NULL
    return walker.terms.library("boolean") if text in ("true", "false") else _name(walker, unquoted(walker, node))


def _name(walker: Walker, name: Node, space: int = VARIABLE) -> Term:
    text = walker.text(name)
    holder = walker.scope.holding(text)
    if holder is not None and holder.names[text] >= 0:
        return holder.names[text]
    term = bare(walker, text, space, -1) if holder is None else ~holder.names[text]
    walker.site(name, USE_SITE, term)
    return walker.terms.special(READ, term) if space == VARIABLE else term


@syntax.on("callable_reference")
def callable_reference(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    written, name = declared_type(node), parts[-1] if parts and parts[-1].type == "identifier" else None
    if written is None and len(parts) < 2:
        return _name(walker, name, METHOD) if name else UNKNOWN
    return _reference(walker, parts[0], name)


def _reference(walker: Walker, receiver: Node, name: Node | None) -> Term:
    subject = walker.terms.instance(walker.visit(receiver))
    if name is None or walker.text(name) == "class":
        return walker.terms.library("KClass", subject)
    return walker.member(subject, unquoted(walker, name), receiver, USE_SITE, METHOD)


@syntax.on("navigation_expression")
def navigation(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    if len(parts) < 2:
        return walker.visit(parts[0]) if parts else UNKNOWN
    receiver, name = parts[0], parts[-1]
    if walker.source.data.endswith(b"::", 0, name.start_byte):
        return _reference(walker, receiver, name)
    term = walker.member(walker.visit(receiver), unquoted(walker, name), receiver, USE_SITE, VARIABLE)
    return walker.terms.special(READ, term)


@syntax.on("this_expression")
def this(walker: Walker, node: Node) -> Term:
    label = walker.text(node)
    if label == "this":
        return walker.terms.special(THIS, operands=walker.notes["receivers"])
    holder = walker.scope.holding(label)
    return walker.terms.special(THIS, operands=(holder.names[label],)) if holder else UNKNOWN


@syntax.on("super_expression")
def super_expression(walker: Walker, node: Node) -> Term:
    if written := declared_type(node):
        return walker.visit(written)
    holder = walker.scope.holding(label := f"this@{walker.text(declared_name(node))}")
    return walker.terms.super(holder.names[label] if holder and node.named_child_count else walker.scope.this)


@syntax.on("assignment")
def assignment(walker: Walker, node: Node) -> None:
    walker.visit_as(node.child_by_field_name("right"), walker.visit(node.child_by_field_name("left")))


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    operator, terms = walker.text(node.child_by_field_name("operator")), walker.terms
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    first = walker.visit(left)
    if operator in ("&&", "||"):
        with walker.block():
            narrow(walker, left, operator == "&&")
            walker.visit(right)
        return terms.library("boolean")
    operands = first, walker.visit(right)
    if operator in _COMPARISONS:
        return terms.library("boolean")
    if operator == "?:":
        return terms.either(operands)
    return first if first == terms.library("String") else terms.special(ARITHMETIC, operands=operands)


@syntax.on("in_expression")
def membership(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("boolean")


@syntax.on("range_expression")
def range_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.library("Iterable", *[walker.visit(part) for part in walker.operands(node)][:1])


@syntax.on("as_expression")
def cast(walker: Walker, node: Node) -> Term:
    left = node.child_by_field_name("left")
    walker.visit(left)
    declared = walker.visit(node.child_by_field_name("right"))
    if not any(child.type == "as?" for child in node.children):
        smart_cast(walker, left, declared)
    return declared


@syntax.on("index_expression")
def index_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.element([*[walker.visit(part) for part in walker.operands(node)], UNKNOWN][0], INDEX)
