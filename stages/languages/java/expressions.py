"""Names, calls, lambdas and operators."""

from tree_sitter import Node

from repolake.stages.languages.java.declarations import anonymous_class
from repolake.stages.languages.java.types import named_type, syntax, type_name
from repolake.stages.parse.facts import ARRAY, CALL_SITE, CONSTRUCTOR, USE_SITE
from repolake.stages.parse.terms import ANY, INDEX, METHOD, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("null_literal")
syntax.literals("String", "string_literal")
syntax.literals("char", "character_literal")
syntax.literals("boolean", "true", "false")
syntax.transparent("parenthesized_expression", "update_expression", "unary_expression")

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
ARITHMETIC = "arithmetic"


@syntax.on("decimal_integer_literal", "hex_integer_literal", "octal_integer_literal", "binary_integer_literal")
def integer(walker: Walker, node: Node) -> Term:
    return walker.terms.library("long" if walker.text(node)[-1:] in ("l", "L") else "int")


@syntax.on("decimal_floating_point_literal", "hex_floating_point_literal")
def floating_point(walker: Walker, node: Node) -> Term:
    return walker.terms.library("float" if walker.text(node)[-1:] in ("f", "F") else "double")


@syntax.on("identifier")
def identifier(walker: Walker, node: Node) -> Term:
    return walker.use(node, USE_SITE, VARIABLE)


@syntax.on("this")
def this(walker: Walker, node: Node) -> Term:
    return walker.scope.this


@syntax.on("super")
def super_expression(walker: Walker, node: Node) -> Term:
    return walker.terms.super(walker.scope.this)


@syntax.on("field_access")
def field_access(walker: Walker, node: Node) -> Term:
    receiver, field = node.child_by_field_name("object"), node.child_by_field_name("field")
    subject = walker.visit(receiver)
    if field is not None and field.type == "this":
        return walker.terms.instance(subject)
    return walker.member(subject, field, receiver, USE_SITE, VARIABLE)


@syntax.on("method_invocation")
def method_invocation(walker: Walker, node: Node) -> Term:
    receiver, name = node.child_by_field_name("object"), node.child_by_field_name("name")
    if name is None:
        return UNKNOWN
    subject = None if receiver is None else walker.visit(receiver)
    walker.visit(node.child_by_field_name("type_arguments"))
    return walker.call(name, walker.operands(node.child_by_field_name("arguments")), subject, receiver, METHOD)


@syntax.on("explicit_constructor_invocation")
def constructor_invocation(walker: Walker, node: Node) -> None:
    walker.visit(node.child_by_field_name("object"))
    keyword = node.child_by_field_name("constructor")
    constructor = walker.terms.member(walker.visit(keyword), CONSTRUCTOR, ANY)
    given, _ = walker.arguments(constructor, walker.operands(node.child_by_field_name("arguments")))
    if keyword is not None:
        walker.site(keyword, CALL_SITE, constructor, None, given)


@syntax.on("object_creation_expression")
def object_creation(walker: Walker, node: Node) -> Term:
    parts, created = walker.operands(node), node.child_by_field_name("type")
    if created is None:
        return UNKNOWN
    if parts[0].start_byte == node.start_byte:
        walker.visit(parts[0])  # the enclosing instance, in `outer.new Inner()`
    instance = named_type(walker, created, CALL_SITE)
    _, given = walker.arguments(instance, walker.operands(node.child_by_field_name("arguments")))
    if parts[-1].type == "class_body":
        with anonymous_class(walker, instance):
            walker.visit_children(parts[-1])
    named = walker.terms.rows[instance][2]
    return walker.terms.call(named, given) if walker.text(created).endswith("<>") else instance


@syntax.on("method_reference")
def method_reference(walker: Walker, node: Node) -> Term:
    receiver, name = node.child(0), node.child(node.child_count - 1)
    if receiver is None or name is None:
        return UNKNOWN
    if name.type != "new":
        return walker.member(walker.visit(receiver), name, receiver, USE_SITE, METHOD)
    if receiver.type == "identifier":
        type_name(walker, receiver, CALL_SITE)
    else:
        walker.visit(receiver)
    return UNKNOWN


def _arity(node: Node) -> int:
    parameters = node.child_by_field_name("parameters")
    return 1 if parameters is None or parameters.type == "identifier" else parameters.named_child_count


syntax.lambdas["lambda_expression"] = _arity


@syntax.on("lambda_expression")
def lambda_expression(walker: Walker, node: Node) -> Term:
    expected, walker.expected = walker.expected, UNKNOWN
    parameters, body = node.child_by_field_name("parameters"), node.child_by_field_name("body")
    listed = [parameters] if parameters is not None and parameters.type == "identifier" else walker.operands(parameters)
    with walker.inside_lambda() as scope:
        for position, parameter in enumerate(listed):
            if parameter.type == "identifier":
                walker.bind(walker.text(parameter), walker.terms.parameter(expected, position))
            else:
                walker.visit(parameter)
        value = walker.visit(body)
        return walker.terms.function((UNKNOWN,) * len(listed), walker.terms.either(scope.results or [value]))


@syntax.on("cast_expression")
def cast_expression(walker: Walker, node: Node) -> Term:
    declared = walker.visit(node.child_by_field_name("type"))
    walker.visit_as(node.child_by_field_name("value"), declared)
    return declared


@syntax.on("assignment_expression")
def assignment(walker: Walker, node: Node) -> Term:
    left = walker.visit(node.child_by_field_name("left"))
    walker.visit_as(node.child_by_field_name("right"), left)
    return left


@syntax.on("ternary_expression")
def ternary(walker: Walker, node: Node) -> Term:
    return walker.terms.either([walker.visit(part) for part in walker.operands(node)][1:])


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    operands = walker.visit(node.child_by_field_name("left")), walker.visit(node.child_by_field_name("right"))
    if walker.text(node.child_by_field_name("operator")) in _COMPARISONS:
        return walker.terms.library("boolean")
    text = walker.terms.library("String")
    return text if text in operands else walker.terms.special(ARITHMETIC, operands=operands)


@syntax.on("instanceof_expression")
def instanceof(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("left"))
    declared = walker.visit(node.child_by_field_name("right"))
    walker.visit(node.child_by_field_name("pattern"))
    if name := node.child_by_field_name("name"):
        walker.bind(walker.text(name), declared)
    return walker.terms.library("boolean")


@syntax.on("array_access")
def array_access(walker: Walker, node: Node) -> Term:
    array = walker.visit(node.child_by_field_name("array"))
    walker.visit(node.child_by_field_name("index"))
    return walker.terms.element(array, INDEX)


@syntax.on("array_creation_expression")
def array_creation(walker: Walker, node: Node) -> Term:
    parts = [walker.visit(part) for part in walker.operands(node)]
    return walker.terms.library(ARRAY, parts[0])


@syntax.on("class_literal")
def class_literal(walker: Walker, node: Node) -> Term:
    return walker.terms.library("Class", *[walker.visit(part) for part in walker.operands(node)])
