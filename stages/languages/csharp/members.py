"""Methods, local functions, properties and fields."""

import re

from tree_sitter import Node

from repolake.stages.languages.csharp.arguments import visit_arguments, visit_typed
from repolake.stages.languages.csharp.headers import Header, declare_parameters, parameter
from repolake.stages.languages.csharp.rules import (
    CONVERSION,
    EXPLICIT,
    EXTENSION_MEMBERS,
    INDEXER,
    NEEDS_TYPE_ARGUMENTS,
)
from repolake.stages.languages.csharp.types import bind_type_parameters, syntax, type_parameters, written_type
from repolake.stages.parse import facts
from repolake.stages.parse.facts import CALL_SITE, CONSTRUCTOR, Definition
from repolake.stages.parse.terms import UNKNOWN, UNWRAP, Term
from repolake.stages.parse.walker import Walker

_TEST_ATTRIBUTES = frozenset({"Test", "TestCase", "TestCaseSource", "TestMethod", "DataTestMethod"})
_RUN_BY_THE_PLATFORM = frozenset(
    {"Main", "Dispose", "DisposeAsync", "GetEnumerator", "GetAsyncEnumerator", "GetAwaiter", "Deconstruct"}
    | {"ToString", "Equals", "GetHashCode"}
)


@syntax.on("method_declaration")
def method_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    header = Header(walker, node)
    # xUnit's attributes are extended by name: SkippableFact, WindowsTheory.
    is_test = any(a in _TEST_ATTRIBUTES or a.endswith(("Fact", "Theory")) for a in header.attributes)
    role = "test" if is_test else "implicit" if walker.text(name) in _RUN_BY_THE_PLATFORM else None
    definition = header.define(name, "method", body, role)
    _function(walker, header, definition)
    listed = node.child_by_field_name("parameters")
    if definition.type_variables and not set(definition.type_variables) <= set(re.findall(r"\w+", walker.text(listed))):
        definition.flags |= NEEDS_TYPE_ARGUMENTS
    _publish_if_extension(walker, definition, listed)


@syntax.on("constructor_declaration")
def constructor_declaration(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        header = Header(walker, node)
        is_static = "static" in header.keywords
        body = header.part("constructor_initializer", "block", "arrow_expression_clause")
        definition = header.define(name, "constructor", body, "implicit" if is_static else "constructor")
        definition.name = "<static init>" if is_static else CONSTRUCTOR
        _function(walker, header, definition)


@syntax.on("destructor_declaration", "operator_declaration", "conversion_operator_declaration", "indexer_declaration")
def operator_declaration(walker: Walker, node: Node) -> None:
    """Members that syntax runs, and no name."""
    token = next((child for child in node.children if child.type in ("~", "operator", "this")), None)
    listed = node.child_by_field_name("parameters")
    if token is not None and listed is not None:
        spelt = " ".join(walker.source[token.start_byte : listed.start_byte].split())
        header = Header(walker, node)
        if any(child.type == "implicit" for child in node.children):
            walker.hidden(CONVERSION, "method")
        body = header.part("block", "arrow_expression_clause", "accessor_list")
        _function(
            walker, header, header.define(token, "method", body, "implicit", INDEXER if spelt == "this" else spelt)
        )


@syntax.on("constructor_initializer")
def constructor_initializer(walker: Walker, node: Node) -> None:
    keyword = next((child for child in node.children if child.type in ("this", "base")), None)
    if keyword is not None:
        constructor = walker.terms.member(walker.visit(keyword), CONSTRUCTOR)
        given, _ = visit_arguments(walker, constructor, next(reversed(walker.operands(node)), None))
        walker.site(keyword, CALL_SITE, constructor, None, given)


def statements_of(walker: Walker, statements: list[Node]) -> None:
    """Local functions can be called before they are declared."""
    functions = {}
    for node in statements:
        if node.type == "local_function_statement" and (name := node.child_by_field_name("name")):
            header = Header(walker, node)
            definition = header.define(name, "function", node.child_by_field_name("body"))
            definition.flags &= ~facts.VISIBLE
            walker.bind_symbol(definition.name, definition.term(walker.terms))
            functions[node.id] = header, definition
    for node in statements:
        if functions and node.id in functions:
            _function(walker, *functions[node.id])
        else:
            walker.visit(node)


def _function(walker: Walker, header: Header, definition: Definition) -> None:
    node = header.node
    with walker.inside(definition):
        header.visit_attributes()
        definition.type_variables = type_parameters(walker, header.parts)
        bind_type_parameters(walker, definition.type_variables, header.parts)
        definition.type = written_type(walker, node.child_by_field_name("returns") or node.child_by_field_name("type"))
        declare_parameters(walker, definition, node.child_by_field_name("parameters"))
        is_async = "async" in header.keywords
        walker.bind("return", walker.terms.element(definition.type, UNWRAP) if is_async else definition.type)
        _bodies(walker, header, definition)
    if header.part("block", "arrow_expression_clause", "accessor_list") is None:
        definition.flags |= facts.DECLARATION


def _bodies(walker: Walker, header: Header, definition: Definition) -> None:
    for part in header.parts:
        if part.type in ("block", "arrow_expression_clause", "constructor_initializer"):
            walker.visit(part)
        elif part.type == "explicit_interface_specifier":
            written_type(walker, part.child(0))
            definition.flags |= EXPLICIT
            walker.symbol(definition).role = "implicit"
        elif part.type == "accessor_list":
            walker.bind("value", definition.type)
            for accessor in walker.operands(part):
                walker.visit(accessor.child_by_field_name("body"))


@syntax.on("arrow_expression_clause", "return_statement")
def returned(walker: Walker, node: Node) -> None:
    """The type that is to be returned is kept in the scope, under the keyword."""
    for value in walker.operands(node):
        holder = walker.scope.holding("return")
        term = visit_typed(walker, value, holder.names["return"] if holder else UNKNOWN)
        if walker.scope.results is not None:
            walker.scope.results.append(term)


@syntax.on("property_declaration", "event_declaration")
def property_declaration(walker: Walker, node: Node) -> None:
    name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if name is None:
        return
    header = Header(walker, node)
    definition = header.define(name, "property", header.part("accessor_list", "arrow_expression_clause"))
    with walker.inside(definition):
        header.visit_attributes()
        definition.type = written_type(walker, node.child_by_field_name("type"))
        walker.bind("return", definition.type)
        _bodies(walker, header, definition)
        if value is not None and value.type != "arrow_expression_clause":
            visit_typed(walker, value, definition.type)
    _publish_if_extension(walker, definition, None)


@syntax.on("field_declaration", "event_field_declaration")
def field_declaration(walker: Walker, node: Node) -> None:
    header = Header(walker, node)
    declaration = header.part("variable_declaration")
    declared: Term | None = None
    for declarator in walker.operands(declaration):
        if (
            declaration
            and declarator.type == "variable_declarator"
            and (name := declarator.child_by_field_name("name"))
        ):
            field = header.define(name, "constant" if "const" in header.keywords else "field")
            with walker.inside(field):
                if declared is None:
                    header.visit_attributes()
                    declared = written_type(walker, declaration.child_by_field_name("type"))
                field.type = declared
                for value in walker.operands(declarator)[1:]:
                    visit_typed(walker, value, declared)
            walker.scope.names.pop(field.name, None)  # from here on it hides a primary constructor's parameter


@syntax.on("extension_declaration")
def extension_declaration(walker: Walker, node: Node) -> None:
    """`extension(Order order) { ... }`, whose members all take that receiver."""
    header = Header(walker, node)
    with walker.block():
        bind_type_parameters(walker, type_parameters(walker, header.parts), header.parts)
        receiver = header.part("receiver_parameter")
        walker.bind("extension receiver", parameter(walker, receiver) if receiver else UNKNOWN)
        walker.visit_children(header.part("extension_body"))


def _publish_if_extension(walker: Walker, member: Definition, listed: Node | None) -> None:
    """An extension method can be called as a static one too, so a hidden twin takes the receiver."""
    receiver, rest = walker.scope.names.get("extension receiver"), member.parameters
    if receiver is None and member.flags & facts.STATIC and rest:
        first = walker.operands(listed)[0]
        if any(part.type == "modifier" and walker.text(part) == "this" for part in first.children):
            receiver, rest = rest[0], rest[1:]
    if receiver is not None:
        twin = walker.hidden(member.name, member.kind, member.flags & ~facts.VISIBLE, member.type)
        twin.bases, twin.parameters, twin.type_variables = (receiver,), rest, member.type_variables
        twin.required = member.required - (len(member.parameters) - len(rest))
        twin.home = f"{walker.notes['namespaces'][0]}{EXTENSION_MEMBERS}"
