"""Names, calls, literals and operators."""

from tree_sitter import Node

from repolake.stages.languages.go.types import named_type, signature, syntax, type_arguments, type_name
from repolake.stages.languages.go.vocabulary import INDEXED, KEY, OPERATION, RANGED
from repolake.stages.parse.facts import CALL_SITE, USE_SITE
from repolake.stages.parse.terms import LIBRARY, NULL, OUTSIDE, TYPE_VARIABLE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("nil")
syntax.transparent("parenthesized_expression", "variadic_argument", "literal_element")

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})


@syntax.on("int_literal", "float_literal", "imaginary_literal", "rune_literal", "true", "false", "iota")
@syntax.on("interpreted_string_literal", "raw_string_literal")
def untyped_constant(walker: Walker, node: Node) -> Term:
    return OUTSIDE


@syntax.on("identifier")
def identifier(walker: Walker, node: Node) -> Term:
    return UNKNOWN if walker.text(node) == "_" else walker.use(node)


@syntax.on("selector_expression")
def selector(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    receiver = node.child_by_field_name("operand")
    return walker.member(walker.visit(receiver), node.child_by_field_name("field"), receiver, kind)


@syntax.on("call_expression")
def call(walker: Walker, node: Node) -> Term:
    callee = _callee(walker, node.child_by_field_name("function"))
    if node.child_by_field_name("type_arguments"):
        callee = walker.terms.special(INDEXED, callee, type_arguments(walker, node))
    arguments = walker.operands(node.child_by_field_name("arguments"))
    return walker.terms.call(callee, tuple([walker.visit(argument) for argument in arguments]))


def _callee(walker: Walker, node: Node | None) -> Term:
    if node is None:
        return UNKNOWN
    shape = node.type
    if shape == "selector_expression":
        return selector(walker, node, CALL_SITE)
    if shape == "identifier":
        return walker.use(node, CALL_SITE)
    if shape == "index_expression" and _may_be_type(walker, index := node.child_by_field_name("index")):
        generic = _callee(walker, node.child_by_field_name("operand"))
        return walker.terms.special(INDEXED, generic, (walker.visit(index),))
    return walker.visit(node)


def _may_be_type(walker: Walker, node: Node | None) -> bool:
    """Tells `generic[T]()` from `functions[i]()`, as far as the text can."""
    head = walker.text(node).lstrip("*[]").partition(".")[0]
    term, local = walker.lookup(head)
    return head[:1].isidentifier() and (not local or walker.terms.rows[term][:2] == (TYPE_VARIABLE, head))


@syntax.on("type_conversion_expression")
def conversion(walker: Walker, node: Node) -> Term:
    """The grammar also reads a call of an indexed name with one argument as a conversion."""
    written, operand = node.child_by_field_name("type"), walker.visit(node.child_by_field_name("operand"))
    if written is None or written.type != "generic_type":
        return walker.visit(written)
    indices = walker.operands(written.child_by_field_name("type_arguments"))
    kind = CALL_SITE if all(_may_be_type(walker, index) for index in indices) else USE_SITE
    generic = type_name(walker, written.child_by_field_name("type"), kind)
    return walker.terms.call(walker.terms.special(INDEXED, generic, type_arguments(walker, written)), (operand,))


@syntax.on("index_expression", "type_instantiation_expression")
def index(walker: Walker, node: Node) -> Term:
    subject, *indices = [walker.visit(part) for part in walker.operands(node)] or [UNKNOWN]
    return walker.terms.special(INDEXED, subject, tuple(indices))


@syntax.on("slice_expression")
def slice_expression(walker: Walker, node: Node) -> Term:
    return ([walker.visit(part) for part in walker.operands(node)] or [UNKNOWN])[0]


@syntax.on("type_assertion_expression")
def type_assertion(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("operand"))
    return walker.visit(node.child_by_field_name("type"))


@syntax.on("unary_expression")
def unary(walker: Walker, node: Node) -> Term:
    operand = walker.visit(node.child_by_field_name("operand"))
    return walker.terms.special(RANGED, operand) if walker.source.data[node.start_byte] == ord("<") else operand


@syntax.on("binary_expression")
def binary(walker: Walker, node: Node) -> Term:
    left, right = walker.visit(node.child_by_field_name("left")), walker.visit(node.child_by_field_name("right"))
    operator = walker.text(node.child_by_field_name("operator"))
    if operator in _COMPARISONS:
        return OUTSIDE
    if right <= NULL or operator in ("<<", ">>"):
        return left
    return right if left <= NULL else walker.terms.special(OPERATION, operands=(left, right))


@syntax.on("func_literal")
def func_literal(walker: Walker, node: Node) -> Term:
    with walker.inside_lambda() as scope:
        parameters, result, names = signature(walker, node)
        scope.names.update(names)
        walker.visit_children(node.child_by_field_name("body"))
    return walker.terms.function(parameters, result)


@syntax.on("composite_literal")
def composite_literal(walker: Walker, node: Node) -> Term:
    written = node.child_by_field_name("type")
    is_named = written is not None and written.type in ("type_identifier", "qualified_type", "generic_type")
    made = named_type(walker, written, CALL_SITE) if written and is_named else walker.visit(written)
    _elements(walker, node.child_by_field_name("body"), made)
    return made


def _elements(walker: Walker, body: Node | None, made: Term) -> None:
    for element in walker.operands(body):
        value: Node | None = element
        if element.type == "keyed_element":
            _key(walker, _content(element.child_by_field_name("key")), made)
            value = element.child_by_field_name("value")
        value = _content(value)
        if value is not None and value.type == "literal_value":
            _elements(walker, value, walker.terms.special(INDEXED, made))
        else:
            walker.visit(value)


def _content(element: Node | None) -> Node | None:
    return element.named_child(0) if element is not None and element.named_child_count else None


def _key(walker: Walker, key: Node | None, made: Term) -> None:
    if key is not None and key.type == "literal_value":
        _elements(walker, key, walker.terms.special(RANGED, made))
    elif key is None or key.type != "identifier" or walker.terms.rows[made][0] == LIBRARY:
        walker.visit(key)
    else:
        value, local = walker.lookup(name := walker.text(key))
        readings = walker.terms.member(made, name), OUTSIDE if local else value
        walker.site(key, USE_SITE, walker.terms.special(KEY, made, readings))
