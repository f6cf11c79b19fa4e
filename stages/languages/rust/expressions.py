"""Calls, closures, blocks and whatever else has a value."""

from tree_sitter import Node

from repolake.stages.languages.rust import vocabulary
from repolake.stages.languages.rust.items import visit_items
from repolake.stages.languages.rust.paths import bare_name, path, syntax, type_arguments
from repolake.stages.languages.rust.patterns import destructure
from repolake.stages.languages.rust.vocabulary import ARGUMENT, DOT_CALL, DOT_FIELD, ITEM, SLICE, VALUE
from repolake.stages.parse.facts import CALL_SITE, USE_SITE
from repolake.stages.parse.terms import ANY, NULL, OUTSIDE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.literals("str", "string_literal", "raw_string_literal")
syntax.literals("char", "char_literal")
syntax.literals("bool", "boolean_literal")
syntax.transparent("parenthesized_expression", "reference_expression", "unary_expression", "type_cast_expression")
syntax.transparent("unsafe_block", "async_block", "const_block", "else_clause")
syntax.blocks("while_expression")

_ITEMS = frozenset(
    {"use_declaration", "extern_crate_declaration", "foreign_mod_item", "function_item", "mod_item", "const_item"}
    | {"static_item", "struct_item", "enum_item", "union_item", "trait_item", "type_item", "macro_definition"}
)
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_MOST_BRANCHES = 4


@syntax.on("integer_literal", "float_literal")
def number(walker: Walker, node: Node) -> Term:
    return OUTSIDE


@syntax.on("identifier", "self")
def identifier(walker: Walker, node: Node) -> Term:
    name = walker.text(node)
    if name == "None":
        return NULL
    term = bare_name(walker, node, USE_SITE, VALUE)
    # The name of a unit struct is its only value.
    return walker.terms.instance(term) if name[:1].isupper() else term


@syntax.on("scoped_identifier")
def scoped_identifier(walker: Walker, node: Node) -> Term:
    return path(walker, node, USE_SITE, VALUE)


@syntax.on("field_expression")
def field_expression(walker: Walker, node: Node) -> Term:
    receiver, field = node.child_by_field_name("value"), node.child_by_field_name("field")
    subject = walker.visit(receiver)
    if field is not None and field.type == "integer_literal":
        return walker.terms.member(subject, walker.text(field), DOT_FIELD)
    return walker.member(subject, field, receiver, USE_SITE, DOT_FIELD)


@syntax.on("generic_function")
def generic_function(walker: Walker, node: Node) -> Term:
    type_arguments(walker, node)
    return walker.visit(node.child_by_field_name("function"))


@syntax.on("call_expression")
def call(walker: Walker, node: Node) -> Term:
    function, given = node.child_by_field_name("function"), None
    if function is not None and function.type == "generic_function":
        given = type_arguments(walker, function)
        function = function.child_by_field_name("function")
    if function is None:
        return UNKNOWN
    arguments = [a for a in walker.operands(node.child_by_field_name("arguments")) if a.type != "attribute_item"]
    shape, text = function.type, walker.text(function.child_by_field_name("name"))
    if text in ("from", "try_from") and len(arguments) == 1:
        return _conversion(walker, function, arguments[0])
    if shape == "field_expression":
        receiver = function.child_by_field_name("value")
        name = function.child_by_field_name("field")
        callee = walker.member(walker.visit(receiver), name, receiver, CALL_SITE, DOT_CALL)
    elif shape in ("identifier", "scoped_identifier"):
        callee = path(walker, function, CALL_SITE, VALUE)
    else:
        callee = walker.visit(function)
    _, terms = walker.arguments(callee, arguments)
    if shape == "identifier" and walker.text(function) == "Self":
        return callee
    if given and any(given):
        if walker.text(function.child_by_field_name("field")) == "collect":
            return given[0]
        callee = walker.terms.instance(callee, given)
    return walker.terms.call(callee, terms)


def _conversion(walker: Walker, function: Node, argument: Node) -> Term:
    """A type has one `from` for each type that it is made from."""
    prefix, name = function.child_by_field_name("path"), function.child_by_field_name("name")
    candidates = walker.terms.member(path(walker, prefix), walker.text(name), VALUE)
    callee = walker.terms.special(vocabulary.CONVERSION, candidates, (value := walker.visit(argument),))
    walker.site(name or function, CALL_SITE, callee, prefix)
    return walker.terms.call(callee, (value,))


@syntax.on("struct_expression")
def struct_expression(walker: Walker, node: Node) -> Term:
    written = node.child_by_field_name("name")
    maker = path(walker, written, CALL_SITE, ANY)
    for field in walker.operands(node.child_by_field_name("body")):
        if field.type == "field_initializer":
            declared = walker.member(maker, field.child_by_field_name("field"), None, USE_SITE, DOT_FIELD)
            walker.visit_as(field.child_by_field_name("value"), declared)
        elif field.type == "shorthand_field_initializer" and (parts := walker.operands(field)):
            walker.member(maker, parts[-1], None, USE_SITE, DOT_FIELD)
        else:
            walker.visit(field)
    return maker if walker.text(written) == "Self" or walker.text(written)[-1:] == ">" else walker.terms.call(maker)


def _closure_parameters(node: Node) -> list[Node]:
    parameters = node.child_by_field_name("parameters")
    return [p for p in parameters.children if p.type not in ("|", ",") and not p.is_extra] if parameters else []


syntax.lambdas["closure_expression"] = lambda node: len(_closure_parameters(node))


@syntax.on("closure_expression")
def closure(walker: Walker, node: Node) -> Term:
    expected, walker.expected = walker.expected, UNKNOWN
    parameters = _closure_parameters(node)
    with walker.inside_lambda():
        for position, parameter in enumerate(parameters):
            declared = walker.visit(parameter.child_by_field_name("type")) if parameter.type == "parameter" else UNKNOWN
            pattern = parameter.child_by_field_name("pattern") if parameter.type == "parameter" else parameter
            destructure(walker, pattern, declared or walker.terms.parameter(expected, position))
        value = walker.visit(node.child_by_field_name("body"))
        result = walker.visit(node.child_by_field_name("return_type")) or value
    return walker.terms.function((UNKNOWN,) * len(parameters), result)


@syntax.on("block")
def block(walker: Walker, node: Node) -> Term:
    """An item is seen from all of its block, even from above it."""
    has_items = any(child.type in _ITEMS for child in node.named_children)
    with walker.inside(walker.hidden("", "block", 0), lexical=True) if has_items else walker.block():
        return visit_items(walker, node)


@syntax.on("expression_statement")
def expression_statement(walker: Walker, node: Node) -> Term:
    value = walker.visit(node.child(0))
    return value if node.child_count == 1 else UNKNOWN


@syntax.on("let_declaration", "let_condition")
def let(walker: Walker, node: Node) -> None:
    declared = walker.visit(node.child_by_field_name("type"))
    value = walker.visit_as(node.child_by_field_name("value"), declared)
    walker.visit(node.child_by_field_name("alternative"))
    destructure(walker, node.child_by_field_name("pattern"), declared or value)


@syntax.on("if_expression")
def if_expression(walker: Walker, node: Node) -> Term:
    with walker.block():
        walker.visit(node.child_by_field_name("condition"))
        value = walker.visit(node.child_by_field_name("consequence"))
    return _common(walker, [value, walker.visit(node.child_by_field_name("alternative"))])


@syntax.on("match_expression")
def match_expression(walker: Walker, node: Node) -> Term:
    matched, values = walker.visit(node.child_by_field_name("value")), []
    for arm in walker.operands(node.child_by_field_name("body")):
        if pattern := arm.child_by_field_name("pattern"):
            with walker.block():
                destructure(walker, pattern.child(0), matched)
                walker.visit(pattern.child_by_field_name("condition"))
                values.append(walker.visit(arm.child_by_field_name("value")))
    return _common(walker, values)


def _common(walker: Walker, values: list[Term]) -> Term:
    """All branches have one type, so any that is known will do."""
    known = [value for value in dict.fromkeys(values) if value > NULL][:_MOST_BRANCHES]
    return walker.terms.first(*known) if len(known) > 1 else next(iter(known), UNKNOWN)


@syntax.on("for_expression")
def for_expression(walker: Walker, node: Node) -> None:
    items = walker.visit(node.child_by_field_name("value"))
    with walker.block():
        destructure(walker, node.child_by_field_name("pattern"), walker.terms.special(ITEM, items))
        walker.visit(node.child_by_field_name("body"))


@syntax.on("try_expression", "await_expression")
def postfix(walker: Walker, node: Node) -> Term:
    operation = ARGUMENT if node.type == "try_expression" else vocabulary.AWAITED
    return walker.terms.special(operation, walker.visit(node.child(0)))


@syntax.on("index_expression")
def index_expression(walker: Walker, node: Node) -> Term:
    parts = walker.operands(node)
    subject, *_ = [walker.visit(part) for part in parts] or [UNKNOWN]
    is_slice = bool(parts) and parts[-1].type == "range_expression"
    return subject if is_slice else walker.terms.special(vocabulary.INDEXED, subject)


@syntax.on("array_expression")
def array_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.library(SLICE, *([walker.visit(part) for part in walker.operands(node)] or [UNKNOWN])[:1])


@syntax.on("range_expression")
def range_expression(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("Iterator", OUTSIDE)


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    """An operator can give any type, but nearly always gives that of its left side."""
    left = walker.visit(node.child_by_field_name("left"))
    walker.visit(node.child_by_field_name("right"))
    is_test = walker.text(node.child_by_field_name("operator")) in _COMPARISONS
    return walker.terms.library("bool") if is_test else walker.terms.inferred(left)
