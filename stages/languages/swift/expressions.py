"""Names, members, literals, operators and closures."""

import re

from tree_sitter import Node

from repolake.stages.languages.swift.types import TUPLE, name_of, named, syntax, type_in
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.terms import ANY, ITERATE, NAME, SELF, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("nil_literal")
syntax.literals("Int", "integer_literal", "hex_literal", "oct_literal", "bin_literal")
syntax.literals("Double", "real_literal")
syntax.literals("Bool", "boolean_literal")
syntax.ignore("value_argument_label", "line_str_text", "multi_line_str_text")
syntax.transparent("directly_assignable_expression")

COMPARISONS = frozenset(
    {"equality_expression", "comparison_expression", "conjunction_expression", "disjunction_expression"}
)
OPERATIONS = COMPARISONS | {"additive_expression", "multiplicative_expression", "bitwise_operation", "infix_expression"}
_SHORTHAND = re.compile(rb"\$(\d)")
_MOST_ITEMS = 8


def visit_as(walker: Walker, node: Node | None, expected: Term) -> Term:
    """Visit a value of a known type, which gives meaning to the closure or the `.member` that it starts with."""
    if node is not None:
        walker.notes["expected"] = node.start_byte, expected
    return walker.visit(node)


def expected_of(walker: Walker, node: Node) -> Term:
    start, expected = walker.notes.get("expected", (-1, UNKNOWN))
    return expected if start == node.start_byte else UNKNOWN


def bare(walker: Walker, name: str, space: int) -> Term:
    """A name that is no local. Members that extend a library's base, or that `where Self:` promises, count too."""
    terms, scope = walker.terms, walker.scope
    lookups = [terms.name(name, scope.context, space)]
    if space != ANY:
        lookups.append(terms.name(name, scope.context, ANY))
    if scope.this and not name[:1].isupper():
        promised = scope.holding(SELF)
        selves = [scope.this, promised.names[SELF]] if promised else [scope.this]
        lookups += [*[terms.member(this, name, space) for this in selves], lookups[-1]]
    return terms.first(*lookups) if len(lookups) > 1 else lookups[0]


@syntax.on("simple_identifier")
def identifier(walker: Walker, node: Node) -> Term:
    name = name_of(walker, node)
    if name == SELF:
        return walker.terms.type_of(walker.scope.this)
    term, local = walker.lookup(name)
    if not local:
        term = bare(walker, name, VARIABLE) if walker.terms.rows[term][0] == NAME else term
        walker.site(node, USE_SITE, term)
    return term


@syntax.on("self_expression")
def self_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.type_of(walker.scope.this) if is_static(walker) else walker.scope.this


def is_static(walker: Walker) -> bool:
    return bool(walker.notes.get("static"))


@syntax.on("super_expression")
def super_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.super(walker.scope.this)


def last_operand(walker: Walker, node: Node) -> Node:
    """The grammar reads `a + b.c()` as a call of `a + b.c`. Visit what does not belong, and give the rest."""
    while node.type in OPERATIONS or node.type in (
        "nil_coalescing_expression",
        "range_expression",
        "prefix_expression",
    ):
        parts = walker.operands(node)
        if not parts or is_implicit(walker, node):
            break
        left = [walker.visit(part) for part in parts[:-1]]
        walker.notes["expected"] = parts[-1].start_byte, left[0] if left else UNKNOWN
        node = parts[-1]
    return node


def is_implicit(walker: Walker, node: Node) -> bool:
    return node.type == "prefix_expression" and walker.text(node.child(0)) == "."


def split_member(walker: Walker, node: Node) -> tuple[Term, Node | None, Node | None]:
    """For `a.name` or `.name`: the subject, its node, and the name."""
    if node.type == "prefix_expression":
        return walker.terms.type_of(expected_of(walker, node)), None, node.child(1)
    receiver, suffix = node.child(0), node.child_by_field_name("suffix")
    subject = UNKNOWN
    if receiver is not None:
        receiver = last_operand(walker, receiver)
        subject = walker.visit(receiver)
        subject = walker.terms.type_of(subject) if receiver.type.endswith("_type") else subject
    return subject, receiver, suffix.child_by_field_name("suffix") if suffix else None


@syntax.on("navigation_expression")
def navigation(walker: Walker, node: Node) -> Term:
    subject, receiver, name = split_member(walker, node)
    text = name_of(walker, name)
    if text == "self" or name is None:
        return subject
    if text.isdecimal():
        return walker.terms.element(subject, int(text[:3]))
    walker.site(name, USE_SITE, term := walker.terms.member(subject, text, VARIABLE), receiver)
    return term


@syntax.on("prefix_expression")
def prefix(walker: Walker, node: Node) -> Term:
    if not is_implicit(walker, node):
        return walker.visit(node.child_by_field_name("target"))
    name = node.child(1)
    if name is not None and name.type != "simple_identifier":
        return walker.visit(name)
    return navigation(walker, node)


@syntax.on("postfix_expression")
def postfix(walker: Walker, node: Node) -> Term:
    return walker.visit(node.child(0))


@syntax.on("key_path_expression")
def key_path(walker: Walker, node: Node) -> Term:
    """The root of `\\Root.member`; without one, what the expected function takes."""
    if root := named(walker, node, "type_identifier"):
        return walker.terms.instance(identifier(walker, root[0]))
    return walker.terms.parameter(expected_of(walker, node), 0)


@syntax.on("try_expression", "await_expression")
def effect(walker: Walker, node: Node) -> Term:
    return visit_as(walker, node.child_by_field_name("expr"), expected_of(walker, node))


@syntax.on("tuple_expression")
def tuple_expression(walker: Walker, node: Node) -> Term:
    items, expected = node.children_by_field_name("value"), expected_of(walker, node)
    if len(items) == 1:
        return visit_as(walker, items[0], expected)
    values = [visit_as(walker, item, walker.terms.element(expected, at)) for at, item in enumerate(items)]
    return walker.terms.library(TUPLE, *values)


@syntax.on("line_string_literal", "multi_line_string_literal", "raw_string_literal")
def string(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("String")


@syntax.on("array_literal", "dictionary_literal")
def collection(walker: Walker, node: Node) -> Term:
    terms, expected, parts = walker.terms, expected_of(walker, node), walker.operands(node)
    if node.type == "array_literal":
        item = terms.element(expected, ITERATE)
        values = [visit_as(walker, part, terms.first(item, expected) if expected else UNKNOWN) for part in parts]
        return terms.library("Array", terms.either(map(terms.instance, values[:_MOST_ITEMS])))
    pair = terms.element(expected, ITERATE)
    values = [visit_as(walker, part, terms.element(pair, at % 2)) for at, part in enumerate(parts)]
    halves = [terms.either(map(terms.instance, values[at:_MOST_ITEMS:2])) for at in (0, 1)]
    return terms.library("Dictionary", *halves)


@syntax.on(*OPERATIONS)
def operation(walker: Walker, node: Node) -> Term:
    left = walker.visit(node.child_by_field_name("lhs"))
    visit_as(walker, node.child_by_field_name("rhs"), left)
    return walker.terms.library("Bool") if node.type in COMPARISONS else walker.terms.inferred(left)


@syntax.on("range_expression", "open_start_range_expression", "open_end_range_expression")
def range_expression(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("Range", walker.terms.library("Int"))


@syntax.on("nil_coalescing_expression")
def coalescing(walker: Walker, node: Node) -> Term:
    value = walker.visit(node.child(0))
    visit_as(walker, node.child_by_field_name("if_nil"), value)
    return value


@syntax.on("ternary_expression")
def ternary(walker: Walker, node: Node) -> Term:
    expected = expected_of(walker, node)
    walker.visit(node.child(0))
    sides = [visit_as(walker, node.child_by_field_name(side), expected) for side in ("if_true", "if_false")]
    return walker.terms.either(sides)


@syntax.on("as_expression")
def cast(walker: Walker, node: Node) -> Term:
    declared = walker.visit(node.child(node.child_count - 1))
    visit_as(walker, node.child(0), declared)
    return declared


@syntax.on("assignment")
def assignment(walker: Walker, node: Node) -> None:
    visit_as(walker, node.child_by_field_name("result"), walker.visit(node.child(0)))


def closure_parameters(walker: Walker, node: Node) -> list[Node]:
    listed = named(walker, node.child_by_field_name("type"), "lambda_function_type_parameters")
    return named(walker, listed[0], "lambda_parameter") if listed else []


def arity(walker: Walker, node: Node) -> int:
    if node.child_by_field_name("type") is not None:
        return len(closure_parameters(walker, node))
    # `$0` after an inner brace may be another closure's.
    data, start = walker.source.data, node.start_byte + 1
    inner = data.find(b"{", start, node.end_byte)
    return max(map(int, _SHORTHAND.findall(data, start, node.end_byte if inner < 0 else inner)), default=-1) + 1


@syntax.on("lambda_literal")
def closure(walker: Walker, node: Node) -> Term:
    terms, expected, header = walker.terms, expected_of(walker, node), node.child_by_field_name("type")
    with walker.inside_lambda() as scope:
        for capture in named(walker, node.child_by_field_name("captures"), "capture_list_item"):
            if captured := capture.child_by_field_name("value"):
                walker.bind(walker.text(capture.child_by_field_name("name")), walker.visit(captured))
        parameters = closure_parameters(walker, node)
        for position in range(3) if header is None else ():
            walker.bind(f"${position}", terms.parameter(expected, position))
        for position, parameter in enumerate(parameters):
            name = name_of(walker, parameter.child_by_field_name("name"))
            walker.bind(name, type_in(walker, parameter) or terms.parameter(expected, position))
        declared = type_in(walker, header) if header else UNKNOWN
        value = run_body(walker, node, declared or (expected and terms.call(expected)))
        result = declared or terms.either(scope.results or [value])
    return terms.function((UNKNOWN,) * arity(walker, node), result)


def run_body(walker: Walker, holder: Node | None, returns: Term) -> Term:
    """Walk the statements in `holder`. A lone expression is their result."""
    outer, walker.notes["returns"] = walker.notes.get("returns"), returns
    value = UNKNOWN
    for statements in named(walker, holder, "statements"):
        parts = walker.operands(statements)
        if len(parts) == 1:
            value = visit_as(walker, parts[0], returns)
        else:
            walker.visit_children(statements)
    walker.notes["returns"] = outer
    return value
