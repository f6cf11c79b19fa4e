"""Types, as terms for a value of the type, and the fields and methods that struct and interface types list."""

from tree_sitter import Node

from repolake.stages.languages.go.vocabulary import CHANNEL, MAP, REQUIRED, RESULTS, SLICE
from repolake.stages.parse import facts
from repolake.stages.parse.facts import INHERIT_SITE, MEMBER, USE_SITE, Definition
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import OUTSIDE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax()
syntax.transparent("pointer_type", "parenthesized_type", "negated_type")

Names = list[tuple[str, Term]]
_NAMED = ("type_identifier", "qualified_type", "generic_type")


def exported(walker: Walker, name: Node) -> int:
    return facts.EXPORTED if walker.text(name)[:1].isupper() and walker.scope.results is None else 0


@syntax.on(*_NAMED)
def named_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a named type, whose last name is a site of this kind."""
    if node.type != "generic_type":
        return walker.terms.instance(type_name(walker, node, kind))
    named = type_name(walker, node.child_by_field_name("type"), kind)
    return walker.terms.instance(named, type_arguments(walker, node))


def type_name(walker: Walker, node: Node | None, kind: int) -> Term:
    if node is None:
        return UNKNOWN
    package = node.child_by_field_name("package")
    if package is None:
        return walker.use(node, kind)
    return walker.member(walker.use(package), node.child_by_field_name("name"), package, kind)


def type_arguments(walker: Walker, node: Node) -> tuple[Term, ...]:
    return tuple([walker.visit(argument) for argument in walker.operands(node.child_by_field_name("type_arguments"))])


def last_name(node: Node | None) -> Node | None:
    """The `T` of `*pkg.T[A]`."""
    while node is not None and node.type != "type_identifier":
        node = node.child_by_field_name("name") or node.named_child(0) if node.named_child_count else None
    return node


@syntax.on("type_elem", "type_constraint")
def union(walker: Walker, node: Node) -> Term:
    alternatives = [walker.visit(part) for part in walker.operands(node)]
    return alternatives[0] if len(alternatives) == 1 else OUTSIDE


@syntax.on("slice_type", "array_type", "implicit_length_array_type")
def slice_type(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("length"))
    return walker.terms.library(SLICE, walker.visit(node.child_by_field_name("element")))


@syntax.on("map_type")
def map_type(walker: Walker, node: Node) -> Term:
    return walker.terms.library(MAP, *[walker.visit(node.child_by_field_name(part)) for part in ("key", "value")])


@syntax.on("channel_type")
def channel_type(walker: Walker, node: Node) -> Term:
    return walker.terms.library(CHANNEL, walker.visit(node.child_by_field_name("value")))


@syntax.on("function_type")
def function_type(walker: Walker, node: Node) -> Term:
    parameters, result, _ = signature(walker, node)
    return walker.terms.function(parameters, result)


def signature(walker: Walker, node: Node) -> tuple[tuple[Term, ...], Term, Names]:
    """The types of the parameters and of the result, and the locals that they declare."""
    names: Names = []
    parameters = _listed(walker, node.child_by_field_name("parameters"), names)
    written = node.child_by_field_name("result")
    if written is None or written.type != "parameter_list":
        return parameters, walker.visit(written), names
    results = _listed(walker, written, names)
    return parameters, results[0] if len(results) == 1 else walker.terms.library(RESULTS, *results), names


def _listed(walker: Walker, parameters: Node | None, names: Names) -> tuple[Term, ...]:
    types: list[Term] = []
    for parameter in walker.operands(parameters):
        declared = walker.visit(parameter.child_by_field_name("type"))
        held = declared if parameter.type == "parameter_declaration" else walker.terms.library(SLICE, declared)
        named = parameter.children_by_field_name("name")
        names += [(walker.text(name), held) for name in named]
        types += [declared] * (len(named) or 1)
    return tuple(types)


def declare_type_parameters(walker: Walker, node: Node) -> dict[str, Term]:
    """Bind a declaration's type parameters, and give the constraint of each."""
    groups = walker.operands(node.child_by_field_name("type_parameters"))
    names = [[walker.text(name) for name in group.children_by_field_name("name")] for group in groups]
    constraints = {name: UNKNOWN for group in names for name in group}
    for name in constraints:
        walker.bind(name, walker.terms.type_variable(name))
    for group, named in zip(groups, names, strict=True):
        constraint = walker.visit(group.child_by_field_name("type"))
        for name in named:
            constraints[name] = constraint
            walker.bind(name, walker.terms.type_variable(name, constraint))
    return constraints


@syntax.on("struct_type", "interface_type")
def anonymous_type(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    if not parts or not parts[0].named_child_count:
        return OUTSIDE
    definition = walker.hidden("", node.type.removesuffix("_type"), 0)
    results = walker.scope.results
    with walker.inside(definition) as scope:
        scope.results = results
        declare_members(walker, definition, node)
    return walker.terms.instance(definition.term(walker.terms))


def declare_members(walker: Walker, owner: Definition, node: Node) -> None:
    if owner.kind == "interface":
        _requirements(walker, owner, node)
        return
    for fields in walker.operands(node):
        for field in walker.operands(fields):
            _field(walker, owner, field)


def _field(walker: Walker, owner: Definition, node: Node) -> None:
    written, names = node.child_by_field_name("type"), node.children_by_field_name("name")
    if written is None:
        return
    if not names:
        embedded = named_type(walker, written, INHERIT_SITE)
        owner.bases += (embedded,)
        walker.hidden(walker.text(last_name(written)), "embedded", MEMBER, embedded)
        return
    # The columns of a table inside a function are as good as locals.
    is_local = owner.flags & facts.HIDDEN and walker.scope.results is not None
    tagged = facts.DECORATED if node.child_by_field_name("tag") else 0
    fields = [
        walker.hidden(walker.text(name), "field", MEMBER)
        if is_local or walker.text(name) == "_"
        else walker.define(name, "field", node, MEMBER | tagged | exported(walker, name))
        for name in names
    ]
    with walker.inside(fields[0]):
        declared = walker.visit(written)
    for field in fields:
        field.type = declared


def _requirements(walker: Walker, owner: Definition, node: Node) -> None:
    methods, embedded = [], []
    for element in walker.operands(node):
        parts = walker.operands(element)
        if name := element.child_by_field_name("name"):
            method = walker.define(name, "method", element, MEMBER | facts.DECLARATION | exported(walker, name))
            with walker.inside(method):
                method.parameters, method.type, _ = signature(walker, element)
            methods.append(method.name)
        elif len(parts) == 1 and parts[0].type in _NAMED:
            owner.bases += (named_type(walker, parts[0], INHERIT_SITE),)
            embedded.append(walker.text(last_name(parts[0])))
        else:
            owner.type = walker.visit(element)
    # Whatever satisfies the interface has each method, so one will do to find it by; a long name is a rare one.
    for required in [max(methods, key=len)] if methods else embedded:
        walker.hidden(required, "requirement", 0).home = REQUIRED
