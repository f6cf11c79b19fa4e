"""Functions, constructors and properties."""

from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise

from tree_sitter import Node

from repolake.stages.languages.kotlin.calls import visit_arguments
from repolake.stages.languages.kotlin.headers import Header, declare_parameters
from repolake.stages.languages.kotlin.receivers import DELEGATED
from repolake.stages.languages.kotlin.scopes import declare, receiving
from repolake.stages.languages.kotlin.types import (
    TYPE_NODES,
    declare_type_parameters,
    declared_name,
    declared_type,
    syntax,
)
from repolake.stages.parse import facts
from repolake.stages.parse.facts import CALL_SITE, CONSTRUCTOR, Definition
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

Locals = dict[str, Term]  # a primary constructor's parameters, which initialisers see

_TEST_ANNOTATIONS = frozenset({"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"})
_RUN_BY_THE_PLATFORM = frozenset({"main", "toString", "equals", "hashCode", "finalize"})


def function(walker: Walker, header: Header) -> None:
    name, body = header.node.child_by_field_name("name"), header.part("function_body")
    if name is None:
        return
    owner = walker.scope.owner
    kind = (
        "method"
        if owner is not None and owner.kind in facts.TYPE_KINDS and walker.scope.results is None
        else "function"
    )
    implicit = "operator" in header.keywords or walker.text(name) in _RUN_BY_THE_PLATFORM
    role = "test" if header.annotations & _TEST_ANNOTATIONS else "implicit" if implicit else None
    definition = header.define(name, kind, body, role)
    definition.flags |= facts.DECLARATION if body is None else 0
    with walker.inside(definition):
        header.visit_annotations()
        definition.type_variables = declare_type_parameters(walker, header.parts)
        with _extending(walker, header, definition, name):
            declare_parameters(walker, definition, header.part("function_value_parameters"))
            if "actual" in header.keywords:
                definition.required = 0  # only the `expect` declaration shows the defaults
            results = [p for p in header.parts if p.type in TYPE_NODES and p.start_byte > name.start_byte]
            definition.type = walker.visit(results[0]) if results else UNKNOWN
            value = visit_body(walker, body, definition.type)
            definition.type = definition.type or value


def visit_body(walker: Walker, body: Node | None, expected: Term) -> Term:
    """Gives the value of `= expression`."""
    parts = walker.operands(body)
    value = walker.visit_as(parts[-1], expected) if parts else UNKNOWN
    return value if parts and parts[-1].type != "block" else UNKNOWN


def _extending(walker: Walker, header: Header, definition: Definition, name: Node) -> AbstractContextManager[None]:
    """The type before the name of an extension is its receiver."""
    written = header.part(*TYPE_NODES)
    if written is None or written.start_byte > name.start_byte:
        return nullcontext()
    definition.bases = (walker.visit(written),)
    return receiving(walker, definition.bases[0], definition.name)


@syntax.on("secondary_constructor")
def secondary_constructor(walker: Walker, node: Node) -> None:
    header, owner = Header(walker, node), walker.scope.owner
    keyword = next((child for child in node.children if child.type == "constructor"), None)
    if keyword is None or owner is None:
        return
    body = header.part("constructor_delegation_call", "block")
    definition = header.define(keyword, "constructor", body, "constructor", owner.name)
    definition.name, definition.type = CONSTRUCTOR, walker.terms.instance(owner.term(walker.terms))
    with walker.inside(definition):
        header.visit_annotations()
        declare_parameters(walker, definition, header.part("function_value_parameters"))
        if call := header.part("constructor_delegation_call"):
            first, this = call.children[0], walker.scope.this
            constructor = walker.terms.member(this if first.type == "this" else walker.terms.super(this), CONSTRUCTOR)
            given, _ = visit_arguments(walker, constructor, walker.operands(call.children[-1]))
            walker.site(first, CALL_SITE, constructor, None, given)
        walker.visit(header.part("block"))


def _initialiser(header: Header) -> Node | None:
    """What follows `=` or `by`."""
    children = [child for child in header.node.children if not child.is_extra]
    assigned = (value for before, value in pairwise(children) if before.type == "=")
    return next(assigned, None) or header.part("property_delegate")


@syntax.on("property_delegate")
def property_delegate(walker: Walker, node: Node) -> Term:
    return walker.terms.special(DELEGATED, walker.visit(next(reversed(walker.operands(node)), None)))


@syntax.on("property_declaration")
def local_variable(walker: Walker, node: Node) -> None:
    header = Header(walker, node)
    variable = header.part("variable_declaration", "multi_variable_declaration")
    written = variable and declared_type(variable)
    declared = walker.visit(written)
    value = walker.visit_as(_initialiser(header), declared)
    if variable is not None and written is not None:
        walker.bind(walker.text(declared_name(variable)).strip("`"), declared)
    elif variable is not None:
        declare(walker, variable, value)


def property_declaration(walker: Walker, header: Header, parameters: Locals) -> None:
    variable = header.part("variable_declaration")
    name = variable and declared_name(variable)
    if variable is None or name is None:
        local_variable(walker, header.node)
        return
    kind = "constant" if "const" in header.keywords else "property" if walker.scope.owner else "variable"
    definition = header.define(name, kind)
    with walker.inside(definition):
        header.visit_annotations()
        declare_type_parameters(walker, header.parts)
        with _extending(walker, header, definition, name):
            declared = walker.visit(declared_type(variable))
            with walker.inside_lambda() as scope:
                scope.names.update(parameters)
                value = walker.visit_as(_initialiser(header), declared)
            definition.type = declared or value
            for accessor in header.parts:
                if accessor.type in ("getter", "setter"):
                    _accessor(walker, definition, accessor)
    if kind == "property":
        add_java_accessors(walker, definition, header)


def _accessor(walker: Walker, definition: Definition, node: Node) -> None:
    with walker.inside_lambda():
        walker.bind("field", definition.type)
        for part in walker.operands(node):
            if part.type == "identifier":
                walker.bind(walker.text(part), definition.type)
            elif part.type == "function_body":
                value = visit_body(walker, part, definition.type)
                definition.type = definition.type or value


def add_java_accessors(walker: Walker, definition: Definition, header: Header) -> None:
    """The methods through which Java code reaches a property."""
    if "private" in header.keywords or definition.bases or not definition.name:
        return
    capitalised = definition.name[0].upper() + definition.name[1:]
    getter = definition.name if capitalised.startswith("Is") and capitalised[2:3].isupper() else f"get{capitalised}"
    walker.hidden(getter, "method", facts.MEMBER, definition.type)
    if any(child.type == "var" for child in header.node.children):
        setter = walker.hidden(f"set{capitalised}", "method", facts.MEMBER)
        setter.parameters, setter.required = (definition.type,), 1
