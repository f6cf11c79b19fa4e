"""Types, as terms for a value of the type."""

from tree_sitter import Node

from repolake.stages.parse.facts import ARRAY, USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax(comments=frozenset({"line_comment", "block_comment"}))
syntax.ignore("void_type", "dimensions")
syntax.transparent("annotated_type", "wildcard")


@syntax.on("integral_type", "floating_point_type", "boolean_type")
def primitive(walker: Walker, node: Node) -> Term:
    return walker.terms.library(walker.text(node))


@syntax.on("array_type")
def array_type(walker: Walker, node: Node) -> Term:
    return with_dimensions(walker, walker.visit(node.child_by_field_name("element")), node)


def with_dimensions(walker: Walker, element: Term, node: Node) -> Term:
    for _ in range(walker.text(node.child_by_field_name("dimensions")).count("[")):
        element = walker.terms.library(ARRAY, element)
    return element


@syntax.on("type_identifier", "scoped_type_identifier", "generic_type")
def named_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a class or interface type, whose last name is a site of this kind."""
    parts = walker.operands(node)
    if node.type == "annotated_type":
        return named_type(walker, parts[-1], kind)
    if node.type != "generic_type":
        return walker.terms.instance(type_name(walker, node, kind))
    named = type_name(walker, parts[0], kind)
    return walker.terms.instance(named, tuple([walker.visit(argument) for argument in walker.operands(parts[-1])]))


def type_name(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """The type or package that a plain or dotted name refers to."""
    parts = walker.operands(node)
    if not parts:
        return walker.use(node, kind, TYPE)
    if node.type == "generic_type":
        return named_type(walker, node, kind)
    return walker.member(type_name(walker, parts[0]), parts[-1], parts[0], kind, TYPE)


def declare_type_parameters(walker: Walker, declaration: Node) -> tuple[str, ...]:
    names = []
    for parameter in walker.operands(declaration.child_by_field_name("type_parameters")):
        parts = [part for part in walker.operands(parameter) if part.type in ("type_identifier", "type_bound")]
        if not parts:
            continue
        names.append(name := walker.text(parts[0]))
        walker.bind(name, walker.terms.type_variable(name))
        bounds = [walker.visit(bound) for part in parts[1:] for bound in walker.operands(part)]
        walker.bind(name, walker.terms.type_variable(name, bounds[0] if bounds else UNKNOWN))
    return tuple(names)
