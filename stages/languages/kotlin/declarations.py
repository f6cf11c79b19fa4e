"""Classes, interfaces, objects, enums and type aliases."""

from tree_sitter import Node

from repolake.stages.languages.kotlin.calls import visit_arguments
from repolake.stages.languages.kotlin.headers import Header, declare_parameters
from repolake.stages.languages.kotlin.members import Locals, add_java_accessors, function, property_declaration
from repolake.stages.languages.kotlin.rules import COMPANION
from repolake.stages.languages.kotlin.scopes import receiving
from repolake.stages.languages.kotlin.types import (
    TYPE_NODES,
    declare_type_parameters,
    declared_name,
    syntax,
    user_type,
)
from repolake.stages.parse import facts
from repolake.stages.parse.facts import ARRAY, INHERIT_SITE, Definition
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_BODIES = ("class_body", "enum_class_body")


def visit_members(walker: Walker, body: Node | None, parameters: Locals) -> None:
    """The declarations of a file or of a type."""
    strays: list[Node] = []
    for node in walker.operands(body):
        if walker.source.data.endswith(b"@", 0, node.start_byte):
            strays.append(node)
            continue
        if node.type == "property_declaration":
            property_declaration(walker, Header(walker, node, strays), parameters)
        elif node.type in _DECLARATIONS:
            _DECLARATIONS[node.type](walker, Header(walker, node, strays))
        elif node.type == "ERROR":
            visit_members(walker, node, parameters)
        else:
            with walker.block() as scope:
                if node.type == "anonymous_initializer":
                    scope.names.update(parameters)
                    scope.results = []
                walker.visit(node)
        strays = []


def type_declaration(walker: Walker, header: Header) -> None:
    node, body = header.node, header.part(*_BODIES)
    keyword = next((child for child in node.children if child.type in ("class", "interface", "object")), None)
    name = node.child_by_field_name("name")
    if keyword is None or (name is None and node.type != "companion_object"):
        return
    kind, outer = "enum" if "enum" in header.keywords else keyword.type, walker.scope.owner
    # A companion is used through the name of its class.
    role = "implicit" if node.type == "companion_object" else None
    definition = header.define(name or keyword, kind, body, role, None if name else "Companion")
    with walker.block() as scope:
        scope.symbol = walker.inside(definition).symbol
        header.visit_annotations()
        definition.type_variables = declare_type_parameters(walker, header.parts)
        _fill(walker, definition, header)
    if node.type == "companion_object" and outer is not None:
        _share_members(walker, definition)


def _fill(walker: Walker, definition: Definition, header: Header) -> None:
    inside, specifiers = walker.inside(definition, lexical=True), walker.operands(header.part("delegation_specifiers"))
    written = [_supertype(walker, specifier) for specifier in specifiers]
    definition.bases = tuple([base for base, _ in written])
    with inside, walker.block() as parameters:
        listed = next(
            (p for p in walker.operands(header.part("primary_constructor")) if p.type == "class_parameters"), None
        )
        if listed is not None:
            made = walker.terms.instance(definition.term(walker.terms))
            declare_parameters(walker, walker.hidden(facts.CONSTRUCTOR, "constructor", type=made), listed)
        for base, rest in written:
            if rest is not None and rest.type == "value_arguments":
                visit_arguments(walker, base, walker.operands(rest))
            else:
                walker.visit(rest)
    with inside, receiving(walker, inside.this, definition.name):
        _constructor_properties(walker, listed, parameters.names)
        if definition.kind == "enum":
            _enum_members(walker, definition)
        visit_members(walker, header.part(*_BODIES), parameters.names)


def _supertype(walker: Walker, specifier: Node) -> tuple[Term, Node | None]:
    """A base, and the arguments of its constructor or the object that it is delegated to."""
    written, rest = (walker.operands(specifier) or [specifier])[-1], None
    if written.type in ("constructor_invocation", "explicit_delegation") and len(parts := walker.operands(written)) > 1:
        written, rest = parts[0], parts[-1]
    return user_type(walker, written, INHERIT_SITE) if written.type == "user_type" else walker.visit(written), rest


def _constructor_properties(walker: Walker, listed: Node | None, parameters: Locals) -> None:
    for node in walker.operands(listed):
        if any(child.type in ("val", "var") for child in node.children) and (name := declared_name(node)):
            header = Header(walker, node)
            definition = header.define(name, "property")
            definition.type = parameters.pop(definition.name, UNKNOWN)
            add_java_accessors(walker, definition, header)


def _enum_members(walker: Walker, definition: Definition) -> None:
    terms = walker.terms
    own = terms.instance(definition.term(terms))
    definition.bases += (terms.library("Enum", own),)
    walker.hidden("entries", "property", type=terms.library("List", own))
    walker.hidden("values", "method", type=terms.library(ARRAY, own))
    by_name = walker.hidden("valueOf", "method", type=own)
    by_name.parameters, by_name.required = (terms.library("String"),), 1


def _share_members(walker: Walker, companion: Definition) -> None:
    """A companion's members are found as those of its class: by bare name, from subclasses and from Java."""
    instance = walker.terms.instance(companion.term(walker.terms))
    names = dict.fromkeys(d.name for d in walker.definitions[companion.index :] if d.parent == companion.index)
    walker.alias(COMPANION, instance)
    for name in names:
        walker.alias(name, walker.terms.member(instance, name), facts.MEMBER)


def enum_entry(walker: Walker, header: Header) -> None:
    name, owner = declared_name(header.node), walker.scope.owner
    if name is None or owner is None:
        return
    # `entries` and `valueOf` reach a constant without naming it.
    constant = header.define(name, "constant", header.part("class_body"), "implicit")
    constant.type = walker.terms.instance(owner.term(walker.terms))
    with walker.inside(constant):
        header.visit_annotations()
        visit_arguments(walker, constant.type, walker.operands(header.part("value_arguments")))
        if body := header.part("class_body"):
            anonymous = walker.hidden("", "class", 0)
            anonymous.bases = (constant.type,)
            with walker.inside(anonymous, lexical=True) as inside, receiving(walker, inside.this, constant.name):
                visit_members(walker, body, {})


@syntax.on("object_literal")
def object_literal(walker: Walker, node: Node) -> Term:
    anonymous = walker.hidden("", "class", 0)
    _fill(walker, anonymous, Header(walker, node))
    return walker.terms.instance(anonymous.term(walker.terms))


def type_alias(walker: Walker, header: Header) -> None:
    if name := declared_name(header.node):
        definition = header.define(name, "type")
        with walker.inside(definition):
            definition.type_variables = declare_type_parameters(walker, header.parts)
            definition.type = walker.visit(header.part(*TYPE_NODES))


_DECLARATIONS = {
    "class_declaration": type_declaration,
    "object_declaration": type_declaration,
    "companion_object": type_declaration,
    "function_declaration": function,
    "enum_entry": enum_entry,
    "type_alias": type_alias,
}


@syntax.on(*_DECLARATIONS)
def local_declaration(walker: Walker, node: Node) -> None:
    _DECLARATIONS[node.type](walker, Header(walker, node))
