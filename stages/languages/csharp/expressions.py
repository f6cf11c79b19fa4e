"""Names, calls, lambdas and operators."""

from itertools import pairwise

from tree_sitter import Node

from repolake.stages.languages.csharp.arguments import declare, visit_arguments, visit_typed
from repolake.stages.languages.csharp.headers import parameter
from repolake.stages.languages.csharp.rules import OPERATOR, TYPE_ARGUMENTS
from repolake.stages.languages.csharp.types import split_generic, syntax, with_arity, written_type
from repolake.stages.parse.facts import ARRAY, CALL_SITE, USE_SITE
from repolake.stages.parse.terms import ANY, INDEX, METHOD, NULL, OUTSIDE, UNKNOWN, UNWRAP, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("null_literal")
syntax.literals("String", "string_literal", "verbatim_string_literal", "raw_string_literal")
syntax.literals("char", "character_literal")
syntax.literals("bool", "boolean_literal")
syntax.transparent("parenthesized_expression", "prefix_unary_expression", "postfix_unary_expression")
syntax.transparent("checked_expression", "ref_expression")

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
_INTEGERS = {"": "int", "l": "long", "u": "uint", "ul": "ulong", "lu": "ulong"}
_REALS = {"f": "float", "m": "decimal"}


@syntax.on("integer_literal")
def integer(walker: Walker, node: Node) -> Term:
    text = walker.text(node).lower()
    return walker.terms.library(_INTEGERS.get(text[len(text.rstrip("ul")) :], "int"))


@syntax.on("real_literal")
def real(walker: Walker, node: Node) -> Term:
    return walker.terms.library(_REALS.get(walker.text(node)[-1:].lower(), "double"))


@syntax.on("interpolated_string_expression")
def interpolated_string(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library("String")


@syntax.on("identifier")
def identifier(walker: Walker, node: Node) -> Term:
    return UNKNOWN if walker.text(node) == "_" else walker.use(node)


@syntax.on("this")
def this(walker: Walker, node: Node) -> Term:
    return walker.scope.this


@syntax.on("base")
def base(walker: Walker, node: Node) -> Term:
    return walker.terms.super(walker.scope.this)


def _receiver(walker: Walker, node: Node) -> tuple[Term, Node | None]:
    if node.type == "member_binding_expression":
        accessed: tuple[Term, Node | None] = walker.notes.get("accessed", (UNKNOWN, None))
        return accessed
    receiver = node.child_by_field_name("expression")
    return walker.visit(receiver), receiver


@syntax.on("member_access_expression", "member_binding_expression")
def member_access(walker: Walker, node: Node) -> Term:
    subject, receiver = _receiver(walker, node)
    name = node.child_by_field_name("name")
    if name is None or name.type != "generic_name":
        return walker.member(subject, name, receiver)
    token, arguments = split_generic(walker, name)
    spellings = with_arity(walker.text(token), len(arguments)), walker.text(token)
    term = walker.terms.first(*[walker.terms.member(subject, spelt) for spelt in spellings])
    walker.site(token, USE_SITE, term, receiver)
    return walker.terms.instance(term, arguments)


@syntax.on("conditional_access_expression")
def conditional_access(walker: Walker, node: Node) -> Term:
    """In `a?.b`, the binding `.b` is the first thing that is visited after `a`."""
    parts = walker.operands(node)
    if len(parts) < 2:
        return UNKNOWN
    walker.notes["accessed"] = walker.visit(parts[0]), parts[0]
    return walker.visit(parts[-1])


@syntax.on("element_access_expression", "element_binding_expression")
def element_access(walker: Walker, node: Node) -> Term:
    subscript = node.child_by_field_name("subscript")
    container = walker.notes.get("accessed", (UNKNOWN,))[0] if subscript is None else _receiver(walker, node)[0]
    visit_arguments(walker, UNKNOWN, subscript or node)
    indices = [part.type for argument in walker.operands(subscript) for part in argument.named_children]
    return container if indices == ["range_expression"] else walker.terms.element(container, INDEX)


@syntax.on("invocation_expression")
def invocation(walker: Walker, node: Node) -> Term:
    function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    terms, name, subject, receiver = walker.terms, function, None, None
    if function is not None and function.type in ("member_access_expression", "member_binding_expression"):
        subject, receiver = _receiver(walker, function)
        name = function.child_by_field_name("name")
    if name is None or name.type not in ("identifier", "generic_name"):
        callee = walker.visit(name)
        return terms.call(callee, visit_arguments(walker, callee, listed)[1])
    token, type_arguments = split_generic(walker, name)
    text = walker.text(token)
    if subject is None and text == "nameof":
        visit_arguments(walker, UNKNOWN, listed)
        return terms.library("String")
    space = METHOD if type_arguments else ANY
    callee, local = walker.lookup(text, space) if subject is None else (terms.member(subject, text, space), False)
    if type_arguments:
        callee = terms.special(TYPE_ARGUMENTS, callee, type_arguments)
    given, complete = visit_arguments(walker, callee, listed)
    walker.site(token, CALL_SITE, walker.terms.local(callee) if local else callee, receiver, given)
    return terms.call(callee, complete)


def _parameters(node: Node) -> list[Node]:
    listed = node.child_by_field_name("parameters")
    if listed is None or listed.type == "implicit_parameter":
        return [listed] if listed else []
    return [part for part in listed.named_children if part.type == "parameter"]


syntax.lambdas |= dict.fromkeys(("lambda_expression", "anonymous_method_expression"), lambda n: len(_parameters(n)))


@syntax.on("lambda_expression", "anonymous_method_expression")
def lambda_expression(walker: Walker, node: Node) -> Term:
    expected, walker.expected = walker.expected, UNKNOWN
    terms, parts, listed = walker.terms, walker.operands(node), _parameters(node)
    is_async = any(part.type == "modifier" and walker.text(part) == "async" for part in parts[:2])
    with walker.inside_lambda() as scope:
        returned = written_type(walker, node.child_by_field_name("type")) or terms.call(expected)
        returned = terms.element(returned, UNWRAP) if is_async else returned
        walker.bind("return", returned)
        for position, part in enumerate(listed):
            if part.child_by_field_name("type") is None:
                walker.bind(walker.text(part.child_by_field_name("name") or part), terms.parameter(expected, position))
            else:
                parameter(walker, part)
        value = visit_typed(walker, parts[-1] if parts else None, returned)
        result = terms.either(scope.results or [value])
    if is_async:
        result = terms.library("Task`1", result)
    return terms.function((UNKNOWN,) * len(listed), result)


@syntax.on("cast_expression")
def cast(walker: Walker, node: Node) -> Term:
    declared = written_type(walker, node.child_by_field_name("type"))
    visit_typed(walker, node.child_by_field_name("value"), declared)
    return declared


@syntax.on("as_expression", "is_expression")
def type_test(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("left"))
    declared = written_type(walker, node.child_by_field_name("right"))
    return declared if node.type == "as_expression" else walker.terms.library("bool")


@syntax.on("default_expression", "array_creation_expression", "stackalloc_expression")
def value_of_type(walker: Walker, node: Node) -> Term:
    declared = written_type(walker, node.child_by_field_name("type"))
    for initializer in walker.operands(node)[1:]:
        visit_typed(walker, initializer, declared)
    return declared


@syntax.on("typeof_expression")
def typeof(walker: Walker, node: Node) -> Term:
    written_type(walker, node.child_by_field_name("type"))
    return walker.terms.library("Type")


@syntax.on("implicit_array_creation_expression")
def implicit_array(walker: Walker, node: Node) -> Term:
    elements = [walker.visit(element) for listed in walker.operands(node) for element in walker.operands(listed)]
    return walker.terms.library(ARRAY, walker.terms.either(elements))


@syntax.on("anonymous_object_creation_expression")
def anonymous_object(walker: Walker, node: Node) -> Term:
    children = node.children
    for child, following in pairwise(children):
        if child.is_named and following.type != "=":
            walker.visit(child)
    return OUTSIDE


@syntax.on("tuple_expression")
def tuple_expression(walker: Walker, node: Node) -> Term:
    values = [walker.visit(value) for argument in walker.operands(node) for value in walker.operands(argument)[-1:]]
    return walker.terms.library("ValueTuple", *values)


@syntax.on("assignment_expression")
def assignment(walker: Walker, node: Node) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    if left is not None and left.type in ("declaration_expression", "tuple_expression"):
        return declare(walker, left, walker.visit(right))
    assigned = walker.visit(left)
    visit_typed(walker, right, assigned)
    return assigned


@syntax.on("conditional_expression")
def conditional(walker: Walker, node: Node) -> Term:
    return visit_typed(walker, node, UNKNOWN)


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    operator, right = walker.text(node.child_by_field_name("operator")), node.child_by_field_name("right")
    left = walker.visit(node.child_by_field_name("left"))
    if operator == "??":
        return walker.terms.either((left, visit_typed(walker, right, left)))
    operands, text = (left, walker.visit(right)), walker.terms.library("String")
    if operator in _COMPARISONS:
        return walker.terms.library("bool")
    return text if text in operands else walker.terms.special(OPERATOR, operands=operands)


@syntax.on("await_expression")
def await_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.element(walker.visit(next(reversed(walker.operands(node)), None)), UNWRAP)


@syntax.on("throw_expression")
def throw(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return NULL
