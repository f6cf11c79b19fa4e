"""Calls, constructions and JSX elements; and the calls that import, inherit or declare a test."""

import re

from tree_sitter import Node

from repolake.stages.languages.typescript.assignments import extend, inherit
from repolake.stages.languages.typescript.imports import load
from repolake.stages.languages.typescript.state import (
    AWAITED,
    FUNCTIONS,
    REQUIRED,
    YIELDING,
    file_of,
    key_of,
    syntax,
    take_expected,
    visit_typed,
)
from repolake.stages.languages.typescript.types import type_arguments
from repolake.stages.parse.facts import CALL_SITE, CONSTRUCTOR
from repolake.stages.parse.terms import MEMBER, RUNTIME, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_TEST_CALL = re.compile(
    rb"(?:Deno\.)?[fx]?(?P<word>describe|context|suite|it|test|specify)"
    rb"(?:\.(?:(?P<suite>describe)|only|skip|todo|concurrent|serial|parallel|sequential|failing|fails|fixme))*"
    rb"(?:\.(?:each|for|skipIf|runIf)\b.*)?",
    re.DOTALL,
)
_MOST_TITLE = 200
# With only such arguments, a generic call learns its types from what is expected of its result.
_TELL_NO_TYPE = FUNCTIONS | {"string", "object"}


@syntax.on("call_expression")
def call_expression(walker: Walker, node: Node) -> Term:
    terms, expected = walker.terms, take_expected(walker)
    function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if function is None or listed is None:
        return UNKNOWN
    arguments = walker.operands(listed) if listed.type == "arguments" else [listed]
    kind = function.type
    if arguments and arguments[0].type in ("string", "template_string"):
        loads = kind == "import" or (kind == "identifier" and walker.text(function) == "require")
        if loads and "${" not in walker.text(arguments[0]):
            module = load(walker, node, arguments[0])
            return terms.library("Promise", module) if kind == "import" else terms.special(REQUIRED, module)
        if len(arguments) > 1 and _test(walker, node, function, arguments):
            return UNKNOWN
    # The grammar reads `await f<T>()` as `(await f)<T>()`, and so with `!`.
    misread = kind in ("await_expression", "unary_expression")
    callee = _callee(walker, function.named_child(0) if misread else function)
    if len(arguments) == 2 and not file_of(walker).typed and _joins(walker, function, *arguments):
        return UNKNOWN
    operation, name, subject, _, _ = terms.rows[callee]
    if explicit := type_arguments(walker, node):
        callee = terms.instance(callee, explicit)
    elif expected and arguments and all(argument.type in _TELL_NO_TYPE for argument in arguments):
        callee = terms.special(YIELDING, callee, (expected,))
    result = terms.call(callee, walker.arguments(callee, arguments)[1])
    if operation == MEMBER and name in ("bind", "call", "apply"):
        return terms.first(result, subject if name == "bind" else terms.call(subject))
    return terms.special(AWAITED, result) if kind == "await_expression" else result


def _callee(walker: Walker, node: Node | None) -> Term:
    """Visit what is called, making its last name a call site. In `f.call(x)`, so is `f`."""
    while node is not None and node.type in ("non_null_expression", "parenthesized_expression", "sequence_expression"):
        parts = walker.operands(node)
        node = parts.pop() if parts else None
        for part in parts:
            walker.visit(part)
    if node is None:
        return UNKNOWN
    kind = node.type
    if kind == "identifier":
        return walker.use(node, CALL_SITE, RUNTIME)
    if kind == "super":
        constructor = walker.terms.member(walker.visit(node), CONSTRUCTOR)
        walker.site(node, CALL_SITE, constructor)
        return constructor
    if kind != "member_expression":
        return walker.visit(node)
    receiver, name = node.child_by_field_name("object"), node.child_by_field_name("property")
    subject = _callee(walker, receiver) if walker.text(name) in ("call", "apply") else walker.visit(receiver)
    return walker.member(subject, name, receiver, CALL_SITE, RUNTIME)


def _joins(walker: Walker, function: Node, target: Node, source: Node) -> bool:
    """Handle the calls by which code without classes inherits, and say whether this is one."""
    called = walker.text(function) if function.end_byte - function.start_byte < 24 else ""
    if called in ("inherits", "util.inherits"):
        inherit(walker, walker.visit(target), source)
        return True
    if called not in ("Object.assign", "Object.setPrototypeOf") or not walker.text(target).endswith(".prototype"):
        return False
    if holder := file_of(walker).holders.get(walker.visit(target)):
        extend(walker, holder, source)
    else:
        walker.visit(source)
    return True


def _test(walker: Walker, node: Node, function: Node, arguments: list[Node]) -> bool:
    """Handle `it("title", () => {})` and its like, and say whether this is one."""
    called = _TEST_CALL.fullmatch(walker.source.data, function.start_byte, function.end_byte)
    if called is None or not any(argument.type in (*FUNCTIONS, "call_expression") for argument in arguments[1:]):
        return False
    callee, title = _callee(walker, function), arguments[0]
    is_suite = called["suite"] or called["word"] in (b"describe", b"context", b"suite")
    name = " ".join(key_of(walker, title).split())[:_MOST_TITLE] or called["word"].decode()
    role = "implicit" if is_suite else "test"
    definition = walker.define(title, "test", node, 0, body=arguments[1], doc="", role=role, called=name)
    symbol = walker.symbol(definition)
    symbol.signature = f"{symbol.signature.rstrip(',')})"
    with walker.inside(definition):
        walker.arguments(callee, arguments)
    return True


@syntax.on("new_expression")
def new_expression(walker: Walker, node: Node) -> Term:
    callee, explicit = _callee(walker, node.child_by_field_name("constructor")), type_arguments(walker, node)
    typed = walker.terms.instance(callee, explicit) if explicit else callee
    _, arguments = walker.arguments(typed, walker.operands(node.child_by_field_name("arguments")))
    return typed if explicit else walker.terms.call(callee, arguments)


@syntax.on("decorator")
def decorator(walker: Walker, node: Node) -> None:
    for part in walker.operands(node):
        _callee(walker, part)


@syntax.on("jsx_opening_element", "jsx_self_closing_element")
def jsx_element(walker: Walker, node: Node) -> None:
    """An element calls its component. A name in lower case is the platform's own tag."""
    terms, name = walker.terms, node.child_by_field_name("name")
    is_component = name is not None and (name.type == "member_expression" or not walker.text(name)[:1].islower())
    component = _callee(walker, name) if is_component else UNKNOWN
    type_arguments(walker, node)
    for attribute in node.children_by_field_name("attribute"):
        if attribute.type != "jsx_attribute":
            walker.visit(attribute)
        elif attribute.named_child_count > 1:
            key, *_, value = attribute.named_children
            properties = terms.expected(component, (UNKNOWN,), 0)
            for part in walker.operands(value) if value.type == "jsx_expression" else [value]:
                is_lambda = properties and part.type in FUNCTIONS
                visit_typed(walker, part, terms.member(properties, walker.text(key)) if is_lambda else UNKNOWN)
