"""Packages, imports, types and their members."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from repolake.stages.languages.java.types import (
    declare_type_parameters,
    named_type,
    syntax,
    type_name,
    with_dimensions,
)
from repolake.stages.parse import facts
from repolake.stages.parse.facts import ARRAY, IMPORT_SITE, INHERIT_SITE, STAR, Definition
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.ignore("package_declaration", "module_declaration")

_KINDS = {
    "class_declaration": "class",
    "record_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
_TEST_ANNOTATIONS = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"})
_PASSIVE_ANNOTATIONS = frozenset(
    {"Override", "SuppressWarnings", "Deprecated", "SafeVarargs", "FunctionalInterface", "Nullable", "NonNull"}
)
_RUN_BY_THE_PLATFORM = frozenset(
    {"main", "serialVersionUID", "readObject", "writeObject", "readResolve", "writeReplace", "toString", "equals"}
    | {"hashCode", "clone", "finalize"}
)


def program(walker: Walker, root: Node) -> None:
    declared = [node for node in root.named_children if node.type == "package_declaration"]
    walker.notes["package"] = package = walker.text(walker.operands(declared[0])[-1]) if declared else ""
    walker.declare_namespace(package)
    walker.alias(STAR, walker.terms.namespace(package))
    walker.visit_children(root)


@syntax.on("import_declaration")
def import_declaration(walker: Walker, node: Node) -> None:
    parts = walker.operands(node)
    if not parts:
        return
    path, on_demand = parts[0], parts[-1].type == "asterisk"
    spec = "".join(walker.text(path).split())
    if on_demand:
        walker.alias(STAR, term := walker.terms.module(spec))
        walker.imported(node, f"{spec}.*", term)
        return
    scope, name = path.child_by_field_name("scope"), path.child_by_field_name("name")
    term = walker.member(walker.terms.module(spec.rpartition(".")[0]), name, scope, IMPORT_SITE)
    walker.alias(walker.text(name), term)
    walker.imported(node, spec, term)


@syntax.on("marker_annotation", "annotation")
def annotation(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        type_name(walker, name)
    walker.visit(node.child_by_field_name("arguments"))


@syntax.on("element_value_pair")
def element_value_pair(walker: Walker, node: Node) -> None:
    walker.visit(node.child_by_field_name("value"))


@syntax.on(*_KINDS)
def type_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    modifiers = _Modifiers(walker, node)
    is_local = walker.scope.results is not None
    definition = walker.define(name, _KINDS[node.type], node, modifiers.flags, body=body)
    if is_local:
        walker.bind_symbol(definition.name, definition.term(walker.terms))
    elif walker.scope.owner is None:
        definition.home = walker.notes["package"]
    with walker.block() as header:
        header.symbol = walker.symbol_index(definition)
        walker.visit(modifiers.node)
        definition.type_variables = declare_type_parameters(walker, node)
        definition.bases = tuple([named_type(walker, base, INHERIT_SITE) for base in _bases(walker, node)])
        if definition.kind == "enum":
            definition.bases += (walker.terms.library("Enum", walker.terms.instance(definition.term(walker.terms))),)
        with walker.inside(definition, lexical=True):
            _record_components(walker, node.child_by_field_name("parameters"))
            _enum_members(walker, definition)
            walker.visit_children(body)


@contextmanager
def anonymous_class(walker: Walker, base: Term) -> Iterator[None]:
    definition = walker.hidden("", "class", 0)
    definition.bases = (base,)
    with walker.inside(definition, lexical=True):
        yield


@syntax.on("method_declaration", "constructor_declaration", "compact_constructor_declaration")
@syntax.on("annotation_type_element_declaration")
def method_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    modifiers = _Modifiers(walker, node)
    is_constructor = node.type.endswith("constructor_declaration")
    role = "test" if modifiers.annotations & _TEST_ANNOTATIONS else None
    role = "constructor" if is_constructor else "implicit" if walker.text(name) in _RUN_BY_THE_PLATFORM else role
    flags = modifiers.flags | (facts.DECLARATION if body is None else 0)
    definition = walker.define(name, "constructor" if is_constructor else "method", node, flags, body=body, role=role)
    if is_constructor:
        definition.name = facts.CONSTRUCTOR
    with walker.inside(definition):
        walker.visit(modifiers.node)
        definition.type_variables = declare_type_parameters(walker, node)
        definition.type = with_dimensions(walker, walker.visit(node.child_by_field_name("type")), node)
        parameters = [
            p for p in walker.operands(node.child_by_field_name("parameters")) if p.type != "receiver_parameter"
        ]
        definition.parameters = tuple([parameter(walker, p) for p in parameters])
        variadic = bool(parameters) and parameters[-1].type == "spread_parameter"
        definition.required = len(parameters) - variadic
        definition.flags |= facts.VARIADIC if variadic else 0
        for part in walker.operands(node):
            if part.type == "throws":
                walker.visit(part)
        walker.visit_children(body)


@syntax.on("formal_parameter", "spread_parameter")
def parameter(walker: Walker, node: Node) -> Term:
    """Bind a parameter, and give the type of one argument for it."""
    *before, last = walker.operands(node) or [node]
    if node.type == "spread_parameter":
        declared = [UNKNOWN, *map(walker.visit, before)][-1]
        walker.bind(walker.text(last.child_by_field_name("name")), walker.terms.library(ARRAY, declared))
        return declared
    walker.visit(before[0] if before and before[0].type == "modifiers" else None)
    declared = with_dimensions(walker, walker.visit(node.child_by_field_name("type")), node)
    walker.bind(walker.text(node.child_by_field_name("name")), declared)
    return declared


@syntax.on("field_declaration", "constant_declaration")
def field_declaration(walker: Walker, node: Node) -> None:
    modifiers = _Modifiers(walker, node)
    constant = node.type == "constant_declaration" or {"static", "final"} <= modifiers.keywords
    declared: Term | None = None
    for declarator in node.children_by_field_name("declarator"):
        if name := declarator.child_by_field_name("name"):
            role = "implicit" if walker.text(name) in _RUN_BY_THE_PLATFORM else None
            field = walker.define(name, "constant" if constant else "field", node, modifiers.flags, role=role)
            with walker.inside(field):
                if declared is None:
                    walker.visit(modifiers.node)
                    declared = walker.visit(node.child_by_field_name("type"))
                field.type = with_dimensions(walker, declared, declarator)
                walker.visit_as(declarator.child_by_field_name("value"), field.type)


@syntax.on("enum_constant")
def enum_constant(walker: Walker, node: Node) -> None:
    name, body, owner = node.child_by_field_name("name"), node.child_by_field_name("body"), walker.scope.owner
    if name is None or owner is None:
        return
    # `values()` and `valueOf` reach a constant without naming it.
    constant = walker.define(name, "constant", node, facts.VISIBLE | owner.flags & facts.EXPORTED, role="implicit")
    constant.type = walker.terms.instance(owner.term(walker.terms))
    with walker.inside(constant):
        walker.arguments(owner.term(walker.terms), walker.operands(node.child_by_field_name("arguments")))
        if body is not None:
            with anonymous_class(walker, constant.type):
                walker.visit_children(body)


def _bases(walker: Walker, node: Node) -> Iterator[Node]:
    for clause in walker.operands(node):
        if clause.type in ("superclass", "super_interfaces", "extends_interfaces"):
            for base in walker.operands(clause):
                yield from walker.operands(base) if base.type == "type_list" else [base]


def _record_components(walker: Walker, parameters: Node | None) -> None:
    """A component is a field, and a method of the same name whose calls lead to it."""
    for component in walker.operands(parameters):
        if name := component.child_by_field_name("name"):
            field = walker.define(name, "field", component, facts.VISIBLE | facts.EXPORTED)
            field.type = walker.visit(component.child_by_field_name("type"))
            walker.hidden(field.name, "method", type=field.type)


def _enum_members(walker: Walker, definition: Definition) -> None:
    if definition.kind == "enum":
        own = walker.terms.instance(definition.term(walker.terms))
        walker.hidden("values", "method", type=walker.terms.library(ARRAY, own))
        by_name = walker.hidden("valueOf", "method", type=own)
        by_name.parameters, by_name.required = (walker.terms.library("String"),), 1


class _Modifiers:
    def __init__(self, walker: Walker, declaration: Node) -> None:
        first = declaration.child(0)
        self.node = first if first is not None and first.type == "modifiers" else None
        parts = self.node.children if self.node else []
        self.keywords = {part.type for part in parts}
        self.annotations = {walker.text(p.child_by_field_name("name")).rpartition(".")[2] for p in parts if p.is_named}
        owner = walker.scope.owner
        in_interface = owner is not None and owner.kind == "interface" and "private" not in self.keywords
        public = in_interface or bool(self.keywords & {"public", "protected"})
        self.flags = facts.VISIBLE
        self.flags |= facts.EXPORTED if public and (owner is None or owner.flags & facts.EXPORTED) else 0
        self.flags |= facts.STATIC if "static" in self.keywords else 0
        self.flags |= facts.DECORATED if self.annotations - _PASSIVE_ANNOTATIONS - {""} else 0
