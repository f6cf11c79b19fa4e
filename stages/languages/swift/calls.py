"""Calls, constructions and subscripts. Each records its argument labels, by which the rules choose a function."""

import re
from typing import NamedTuple

from tree_sitter import Node

from repolake.stages.languages.swift import marks
from repolake.stages.languages.swift.expressions import (
    arity,
    bare,
    expected_of,
    is_implicit,
    is_static,
    last_operand,
    split_member,
    visit_as,
)
from repolake.stages.languages.swift.modifiers import attribute_name
from repolake.stages.languages.swift.types import name_of, named, syntax, user_type
from repolake.stages.parse.facts import CALL_SITE, CONSTRUCTOR
from repolake.stages.parse.terms import ANY, METHOD, NAME, OUTSIDE, SELF, TYPE_OF, TYPE_VARIABLE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

# The start of an argument whose meaning depends on the parameter: `.name`, a closure, a key path, a list of `.name`.
_CONTEXTUAL = re.compile(rb"\.(\w+)|[{\\]|\[\s*\.")
_TARGET_KINDS = frozenset({"target", "testTarget", "executableTarget", "macro", "plugin"})


class Argument(NamedTuple):
    label: str
    value: Node


@syntax.on("call_expression")
def call(walker: Walker, node: Node) -> Term:
    terms, function, suffixes = walker.terms, node.child(0), named(walker, node, "call_suffix")
    # The grammar may read `f(x) { }` as a call of a call.
    while function is not None and function.type == "call_expression" and _is_trailing(walker, suffixes[:1]):
        inner = named(walker, function, "call_suffix")
        if not inner or _is_subscript(walker, inner[0]):
            break
        function, suffixes = function.child(0), inner + suffixes
    if function is None or not suffixes:
        return UNKNOWN
    function, arguments = last_operand(walker, function), _arguments(walker, suffixes)
    if _is_subscript(walker, suffixes[0]):
        return _apply(walker, terms.member(walker.visit(function), marks.SUBSCRIPT, METHOD), arguments)
    if function.type == "simple_identifier":
        return _call_name(walker, function, arguments)
    if function.type != "navigation_expression" and not is_implicit(walker, function):
        expected = expected_of(walker, node)
        return _apply(walker, visit_as(walker, function, terms.function((), expected)), arguments)
    subject, receiver, name = split_member(walker, function)
    text = name_of(walker, name)
    if receiver is None and text in _TARGET_KINDS:
        _package_target(walker, arguments)
    if text != "init":
        callee = terms.member(subject, text, METHOD)
    elif receiver is not None and receiver.type in ("self_expression", "super_expression"):
        callee = terms.member(subject, CONSTRUCTOR, METHOD)
    else:
        callee = subject
    return _apply(walker, callee, arguments, name, receiver)


def _call_name(walker: Walker, name: Node, arguments: list[Argument]) -> Term:
    terms, text = walker.terms, name_of(walker, name)
    if text == "defer":
        return _apply(walker, UNKNOWN, arguments)
    if text == "type" and len(arguments) == 1 and arguments[0].label == "of":
        return terms.type_of(walker.visit(arguments[0].value))
    if text == SELF:
        return _apply(walker, terms.type_of(walker.scope.this), arguments, name)
    term, local = walker.lookup(text)
    is_generic = local and terms.rows[term][:2] == (TYPE_VARIABLE, text)
    # A closure takes no labels, so a call that has some is not of the variable.
    if local and (is_generic or all(each.label in (marks.UNLABELLED, marks.TRAILING) for each in arguments)):
        walker.site(name, CALL_SITE, OUTSIDE)
        result = _apply(walker, term, arguments)
        return term if is_generic else result
    if local or terms.rows[term][0] == NAME:
        term = bare(walker, text, ANY if text.lstrip("_")[:1].isupper() else METHOD)
    return _apply(walker, term, arguments, name)


@syntax.on("constructor_expression")
def construction(walker: Walker, node: Node) -> Term:
    written = node.child_by_field_name("constructed_type")
    is_named = written is not None and written.type == "user_type"
    made = user_type(walker, written, CALL_SITE) if written and is_named else walker.visit(written)
    _apply(walker, made, _arguments(walker, named(walker, node, "constructor_suffix")))
    return made


@syntax.on("macro_invocation")
def macro_invocation(walker: Walker, node: Node) -> Term:
    name = next(iter(named(walker, node, "simple_identifier")), None)
    callee = walker.terms.name(f"#{walker.text(name)}", UNKNOWN, METHOD)
    arguments = _arguments(walker, named(walker, node, "call_suffix"))
    if walker.text(name) == "require" and arguments:
        unwrapped, *_ = [walker.visit(argument.value) for argument in arguments]
        return unwrapped
    return _apply(walker, callee, arguments, name)


@syntax.on("attribute")
def attribute(walker: Walker, node: Node) -> None:
    """A capital names a property wrapper, a macro or the like. Other attributes take words, not expressions."""
    if not node.named_child_count or not attribute_name(walker, node)[:1].isupper():
        return
    written, *parts = node.named_children
    arguments, label = [], marks.UNLABELLED
    for part in parts:
        if part.type == "simple_identifier" and walker.source.data.startswith(b":", part.end_byte):
            label = name_of(walker, part)
        elif not part.is_extra:
            arguments.append(Argument(label, part))
            label = marks.UNLABELLED
    _apply(walker, walker.visit(written), arguments)


def _apply(
    walker: Walker, callee: Term, arguments: list[Argument], name: Node | None = None, receiver: Node | None = None
) -> Term:
    """Closures and `.members` are visited last, since the other arguments choose the overload that types them."""
    terms, data = walker.terms, walker.source.data
    values, waiting = [], []
    for position, (_, value) in enumerate(arguments):
        start = _CONTEXTUAL.match(data, value.start_byte)
        if start is None:
            term = walker.visit(value)
            is_type = terms.rows[term][0] == TYPE_OF or data.endswith(b".self", 0, value.end_byte)
            values.append(terms.instance(term) if is_type else term)
            continue
        waiting.append(position)
        if value.type == "lambda_literal":
            values.append(terms.function((UNKNOWN,) * arity(walker, value)))
        else:
            values.append(terms.special(start[1].decode(), number=marks.IMPLICIT) if start[1] else UNKNOWN)
    labels, given = ":".join([argument.label for argument in arguments]), tuple(values)
    how = marks.CALLED_STATIC if is_static(walker) else marks.CALLED
    chosen = callee and terms.special(labels, callee, given, how)
    if name is not None:
        walker.site(name, CALL_SITE, chosen, receiver, given)
    for position in waiting:
        expected = callee and terms.expected(terms.special(labels, callee, given, marks.APPLIED), given, position)
        value = arguments[position].value
        term = visit_as(walker, value, expected)
        values[position] = terms.function((UNKNOWN,), term) if data.startswith(b"\\", value.start_byte) else term
    return chosen and terms.call(chosen, tuple(values))


def _arguments(walker: Walker, suffixes: list[Node]) -> list[Argument]:
    arguments, label = [], marks.TRAILING
    for part in [part for suffix in suffixes for part in suffix.named_children]:
        if part.type == "value_arguments":
            for argument in part.named_children:
                if value := argument.child_by_field_name("value"):
                    written = name_of(walker, argument.child_by_field_name("name"))
                    arguments.append(Argument(written or marks.UNLABELLED, value))
        elif part.type == "simple_identifier":
            label = walker.text(part)
        elif part.type == "lambda_literal":
            arguments.append(Argument(label, part))
    return arguments


def _is_subscript(walker: Walker, suffix: Node) -> bool:
    return walker.source.data.startswith(b"[", suffix.start_byte)


def _is_trailing(walker: Walker, suffixes: list[Node]) -> bool:
    return any(walker.source.data.startswith(b"{", suffix.start_byte) for suffix in suffixes)


def _package_target(walker: Walker, arguments: list[Argument]) -> None:
    """Keep `.target(name:path:)` where the rules can read it, should this file be a package's manifest."""
    texts = {label: walker.text(value).strip('"') for label, value in arguments if value.type == "line_string_literal"}
    if "name" in texts:
        with walker.block() as scope:
            scope.owner = None
            target = walker.hidden(marks.TARGET, "target", 0, walker.terms.module(texts["name"]))
        target.parameters = (walker.terms.module(texts["path"]),) if "path" in texts else ()
