"""Classes, records, structs, interfaces, enums and delegates."""

from tree_sitter import Node

from repolake.stages.languages.csharp.arguments import visit_arguments
from repolake.stages.languages.csharp.headers import Header, declare_parameters
from repolake.stages.languages.csharp.types import (
    bind_type_parameters,
    syntax,
    type_parameters,
    with_arity,
    written_type,
)
from repolake.stages.parse import facts
from repolake.stages.parse.facts import INHERIT_SITE, Definition
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_KINDS = {
    "class_declaration": "class",
    "record_declaration": "class",
    "struct_declaration": "struct",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "union_declaration": "union",
}


@syntax.on(*_KINDS)
def type_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    header = Header(walker, node)
    kind = "struct" if any(child.type == "struct" for child in node.children) else _KINDS[node.type]
    definition = holder = _define_type(walker, header, name, kind, body)
    if "partial" in header.keywords:
        holder = _open_part(walker, definition)
    with walker.block() as scope:
        scope.symbol = walker.inside(definition).symbol
        header.visit_attributes()
        bind_type_parameters(walker, definition.type_variables, header.parts)
        bases = walker.operands(header.part("base_list"))
        holder.bases = () if kind == "enum" else _bases(walker, bases)
        with walker.inside(holder, lexical=True):
            listed = header.part("parameter_list")
            if listed is not None:
                declare_parameters(walker, walker.hidden(facts.CONSTRUCTOR, "constructor"), listed)
                for part in bases[:2]:
                    _base_arguments(walker, holder, part)
                if node.type == "record_declaration":
                    _record_properties(walker, definition, listed)
            walker.visit_children(body)


def _define_type(walker: Walker, header: Header, name: Node, kind: str, body: Node | None) -> Definition:
    definition = header.define(name, kind, body)
    definition.type_variables = type_parameters(walker, header.parts)
    definition.name = with_arity(definition.name, len(definition.type_variables))
    owner = walker.scope.owner
    if (owner is None or owner.kind == "module") and "file" not in header.keywords:
        definition.home = walker.notes["namespaces"][0]
        if "partial" in header.keywords:
            definition.flags &= ~facts.LEXICAL  # even its own file must reach the part that stands for all
    return definition


def _open_part(walker: Walker, definition: Definition) -> Definition:
    """Each part of a partial type adds its members to the one part that the type's name leads to."""
    terms, symbol = walker.terms, walker.symbol(definition)
    definition.flags |= facts.DECLARATION
    symbol.role = "implicit"  # no site names the other parts
    around = walker.scope.this if definition.home is None else terms.namespace(definition.home)
    whole = terms.member(around, definition.name, TYPE) if around else definition.term(terms)
    part = walker.extension(symbol.name, whole)
    part.name, part.type_variables = definition.name, definition.type_variables
    return part


def _bases(walker: Walker, parts: list[Node]) -> tuple[Term, ...]:
    written = [part.child_by_field_name("type") or part for part in parts if part.type != "argument_list"]
    return tuple([written_type(walker, base, INHERIT_SITE) for base in written])


def _base_arguments(walker: Walker, holder: Definition, part: Node) -> None:
    for listed in walker.operands(part) if part.type == "primary_constructor_base_type" else [part]:
        if listed.type == "argument_list":
            visit_arguments(walker, (*holder.bases, UNKNOWN)[0], listed)


def _record_properties(walker: Walker, record: Definition, listed: Node) -> None:
    for parameter in walker.operands(listed):
        if name := parameter.child_by_field_name("name"):
            flags = facts.VISIBLE | record.flags & facts.EXPORTED
            definition = walker.define(name, "property", parameter, flags)
            definition.type = walker.scope.names.pop(definition.name, UNKNOWN)


@syntax.on("enum_member_declaration")
def enum_member(walker: Walker, node: Node) -> None:
    name, owner = node.child_by_field_name("name"), walker.scope.owner
    if name is None or owner is None:
        return
    header = Header(walker, node)
    # A cast or `Enum.Parse` reaches a member without naming it.
    constant = header.define(name, "constant", role="implicit")
    constant.type = walker.terms.instance(owner.term(walker.terms))
    with walker.inside(constant):
        header.visit_attributes()
        walker.visit(node.child_by_field_name("value"))


@syntax.on("delegate_declaration")
def delegate_declaration(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        header = Header(walker, node)
        definition = _define_type(walker, header, name, "type", None)
        with walker.inside(definition):
            header.visit_attributes()
            bind_type_parameters(walker, definition.type_variables, header.parts)
            declare_parameters(walker, definition, node.child_by_field_name("parameters"))
            result = written_type(walker, node.child_by_field_name("type"))
            definition.type = walker.terms.function(definition.parameters, result)
