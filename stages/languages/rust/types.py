"""Types, as terms for a value of the type, and generic parameters."""

from collections.abc import Iterable

from tree_sitter import Node

from repolake.stages.languages.rust.paths import bind_type, last_name, lookup, path, syntax, type_arguments
from repolake.stages.languages.rust.vocabulary import ALL_OF, SLICE, TUPLE
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import FUNCTION, OUTSIDE, TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.ignore("lifetime", "label", "removed_trait_bound", "use_bounds", "visibility_modifier", "metavariable")
syntax.transparent("bracketed_type", "abstract_type", "dynamic_type", "higher_ranked_trait_bound")

_MARKERS = frozenset({"Send", "Sync", "Sized", "Unpin", "Copy"})


@syntax.on("type_identifier", "scoped_type_identifier", "generic_type")
def named_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a named type, whose last name is a site of this kind."""
    if node.type != "generic_type":
        return UNKNOWN if walker.text(node) == "_" else walker.terms.instance(path(walker, node, kind))
    written = node.child_by_field_name("type")
    named, arguments = path(walker, written, kind), type_arguments(walker, node)
    name = last_name(walker, written)
    if len(arguments) == 1 and name in ("Box", "Rc", "Arc") and walker.terms.rows[arguments[0]][0] == FUNCTION:
        return arguments[0]
    # `Vec<_>` says less than the value that it is written for.
    return UNKNOWN if name == "Vec" and arguments == (UNKNOWN,) else walker.terms.instance(named, arguments)


@syntax.on("primitive_type")
def primitive_type(walker: Walker, node: Node) -> Term:
    return walker.terms.library(walker.text(node))


@syntax.on("reference_type", "pointer_type", "type_binding")
def inner_type(walker: Walker, node: Node) -> Term:
    return walker.visit(node.child_by_field_name("type"))


@syntax.on("qualified_type")
def qualified_type(walker: Walker, node: Node) -> Term:
    return all_of(walker, [walker.visit(part) for part in walker.operands(node)])


@syntax.on("array_type")
def array_type(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("length"))
    return walker.terms.library(SLICE, walker.visit(node.child_by_field_name("element")))


@syntax.on("tuple_type", "tuple_expression", "unit_type", "unit_expression")
def tuple_of(walker: Walker, node: Node) -> Term:
    parts = [walker.visit(part) for part in walker.operands(node) if part.type != "attribute_item"]
    is_grouping = len(parts) == 1 and not walker.text(node).endswith(",)")
    return parts[0] if is_grouping else walker.terms.library(TUPLE, *parts)


@syntax.on("function_type")
def function_type(walker: Walker, node: Node) -> Term:
    parameters = walker.operands(node.child_by_field_name("parameters"))
    types = [walker.visit(p.child_by_field_name("type") if p.type == "parameter" else p) for p in parameters]
    return walker.terms.function(tuple(types), walker.visit(node.child_by_field_name("return_type")))


@syntax.on("bounded_type", "trait_bounds")
def bounds(walker: Walker, node: Node) -> Term:
    return all_of(walker, [walker.visit(part) for part in walker.operands(node) if walker.text(part) not in _MARKERS])


def all_of(walker: Walker, terms: Iterable[Term]) -> Term:
    """A value that is each of several things. Of a closure, only its signature matters."""
    known = [term for term in terms if term]
    closure = next((term for term in known if walker.terms.rows[term][0] == FUNCTION), UNKNOWN)
    if closure or len(known) < 2:
        return closure or next(iter(known), UNKNOWN)
    return walker.terms.library(ALL_OF, *known)


def declare_generics(walker: Walker, node: Node) -> tuple[str, ...]:
    """Bind an item's generic parameters with their bounds, those of its `where` clause too."""
    names: list[str] = []
    limits: list[tuple[str, Node | None]] = []
    for parameter in walker.operands(node.child_by_field_name("type_parameters")):
        if parameter.type in ("type_parameter", "const_parameter"):
            names.append(name := walker.text(parameter.child_by_field_name("name")))
            bind_type(walker, name, walker.terms.type_variable(name))
            limits.append((name, parameter.child_by_field_name("bounds")))
            walker.visit(parameter.child_by_field_name("default_type"))
            if parameter.type == "const_parameter":
                walker.bind(name, OUTSIDE)
    for clause in node.named_children:
        for predicate in walker.operands(clause) if clause.type == "where_clause" else ():
            limits.append((walker.text(predicate.child_by_field_name("left")), predicate.child_by_field_name("bounds")))
    found: dict[str, list[Term]] = {}
    # Bounds with arguments come last, as they may mention the other parameters, as a rule later ones.
    limits.reverse()
    for name, written in sorted(limits, key=lambda limit: [mark in walker.text(limit[1]) for mark in "(<"]):
        found.setdefault(name, []).append(walker.visit(written))
        earlier, is_parameter = lookup(walker, name, TYPE)
        if is_parameter and name != "Self":
            bound = all_of(walker, [*found[name], UNKNOWN if name in names else earlier])
            is_closure = walker.terms.rows[bound][0] == FUNCTION
            bind_type(walker, name, bound if is_closure else walker.terms.type_variable(name, bound))
    return tuple(names)
