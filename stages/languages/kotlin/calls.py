"""Calls, their arguments, and lambdas."""

from collections.abc import Sequence

from tree_sitter import Node

from repolake.stages.languages.kotlin.receivers import (
    CONSTRUCTED,
    FIRST_PARAMETER,
    LAMBDA_RECEIVER,
    ONLY_FUNCTION,
    TRAILING,
)
from repolake.stages.languages.kotlin.scopes import bare, declare, receiving
from repolake.stages.languages.kotlin.types import syntax, type_arguments, unquoted
from repolake.stages.parse.facts import CALL_SITE
from repolake.stages.parse.terms import EXPECTED, FUNCTION, METHOD, OUTSIDE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

Given = tuple[Term, ...]


@syntax.on("value_argument")
def named_argument(walker: Walker, node: Node) -> None:
    """A named argument may be out of its place, so its type chooses no overload."""
    walker.visit(next(reversed(walker.operands(node)), None))


def visit_arguments(walker: Walker, callee: Term, arguments: Sequence[Node]) -> tuple[Given, Given]:
    values = []
    for argument in arguments:
        parts = walker.operands(argument) if argument.type == "value_argument" else ()
        values.append(parts[0] if len(parts) == 1 else argument)
    return walker.arguments(callee, values)


@syntax.on("call_expression")
def call_expression(walker: Walker, node: Node) -> Term:
    function, *suffixes = walker.operands(node) or [node.children[0]]
    if function.type == "call_expression" and [suffix.type for suffix in suffixes] == ["annotated_lambda"]:
        inner = walker.operands(function)
        if inner and inner[-1].type != "annotated_lambda":
            function, suffixes = inner[0], inner[1:] + suffixes
    arguments: list[Node] = []
    types: Given = ()
    for suffix in suffixes:
        if suffix.type == "type_arguments":
            types = type_arguments(walker, suffix)
        else:
            arguments += walker.operands(suffix) if suffix.type == "value_arguments" else [suffix]
    function = _past_operators(walker, function)
    parts = walker.operands(function) if function.type == "navigation_expression" else []
    if len(parts) == 2:
        return _call(walker, parts[1], arguments, parts[0], types)
    if function.type == "identifier":
        return _call(walker, function, arguments, None, types)
    callee = walker.visit(function)
    return walker.terms.call(callee, visit_arguments(walker, callee, arguments)[1])


def _past_operators(walker: Walker, node: Node) -> Node:
    """The grammar reads `!f()` as `(!f)()`, and `a + f<T>()` as `(a + f)<T>()`."""
    while node.type in _OPERATIONS and (parts := walker.operands(node)) and parts[-1].end_byte == node.end_byte:
        for part in parts[: 1 if node.type == "infix_expression" else -1]:
            walker.visit(part)
        node = parts[-1]
    return node


_OPERATIONS = frozenset(
    {"unary_expression", "binary_expression", "infix_expression", "in_expression", "range_expression"}
    | {"spread_expression", "annotated_expression"}
)


@syntax.on("infix_expression")
def infix_expression(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    return _call(walker, parts[1], parts[2:], parts[0], ()) if len(parts) == 3 else UNKNOWN


def _call(walker: Walker, name: Node, arguments: list[Node], receiver: Node | None, types: Given) -> Term:
    terms, name = walker.terms, unquoted(walker, name)
    text = walker.text(name)
    if receiver is not None:
        callee = named = terms.member(walker.visit(receiver), text, METHOD)
    else:
        callee, named = _bare_callee(walker, text, len(arguments))
    if types:
        callee = terms.instance(callee, types)
    outer, walker.notes["called"] = walker.notes.get("called"), text
    given, complete = visit_arguments(walker, callee, arguments)
    walker.notes["called"] = outer
    walker.site(name, CALL_SITE, named, receiver, given)
    return terms.special(CONSTRUCTED, callee, complete) if types else terms.call(callee, complete)


def _bare_callee(walker: Walker, name: str, count: int) -> tuple[Term, Term]:
    """What is called, and what its site names. A local hides a function only if it holds one."""
    terms, holder = walker.terms, walker.scope.holding(name)
    if holder is None:
        callee = bare(walker, name, METHOD, count)
        return callee, callee
    local = holder.names[name]
    if local < 0:
        return ~local, ~local
    if terms.rows[local][0] == FUNCTION:
        return local, OUTSIDE
    function = terms.special(ONLY_FUNCTION, bare(walker, name, METHOD, count))
    return terms.first(function, local), terms.first(function, OUTSIDE)


def _arity(node: Node) -> int:
    literal = node.children[-1] if node.type == "annotated_lambda" else node
    listed = literal.named_child(0) if literal.named_child_count else None
    return listed.named_child_count if listed is not None and listed.type.endswith("_parameters") else 0


syntax.lambdas |= dict.fromkeys(("lambda_literal", "annotated_lambda", "anonymous_function"), _arity)


@syntax.on("annotated_lambda")
def trailing_lambda(walker: Walker, node: Node) -> Term:
    """It goes to the last parameter, however many before that are left to their defaults."""
    operation, _, callee, given, _ = walker.terms.rows[walker.expected]
    expected = walker.terms.special(TRAILING, callee, given) if operation == EXPECTED else UNKNOWN
    return walker.visit_as(next(reversed(walker.operands(node)), None), expected)


@syntax.on("lambda_literal")
def lambda_literal(walker: Walker, node: Node) -> Term:
    expected, walker.expected = walker.expected, UNKNOWN
    terms, statements, value = walker.terms, walker.operands(node), UNKNOWN
    listed = walker.operands(statements.pop(0)) if statements and statements[0].type == "lambda_parameters" else []
    outer = walker.scope.holding("it")
    receiver = terms.special(LAMBDA_RECEIVER, expected)
    with walker.inside_lambda(), receiving(walker, receiver, walker.notes.get("called") or ""):
        for position, parameter in enumerate(listed):
            declare(walker, parameter, terms.parameter(expected, position))
        if not listed:
            walker.bind(
                "it", terms.special(FIRST_PARAMETER, expected, (max(outer.names["it"], 0) if outer else UNKNOWN,))
            )
        for statement in statements:
            value = walker.visit(statement)
    return terms.function((UNKNOWN,) * len(listed), value)


@syntax.on("anonymous_function")
def anonymous_function(walker: Walker, node: Node) -> Term:
    expected, walker.expected = walker.expected, UNKNOWN
    with walker.inside_lambda():
        for part in walker.operands(node):
            if part.type == "function_value_parameters":
                for position, parameter in enumerate(walker.operands(part)):
                    declare(walker, parameter, walker.terms.parameter(expected, position))
            else:
                walker.visit(part)
    return walker.terms.function((UNKNOWN,) * _arity(node))
