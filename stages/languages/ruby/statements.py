"""Literals, assignments and control flow. Every statement has a value, and a body's last is its result."""

from tree_sitter import Node

from repolake.stages.languages.ruby.calls import identifier
from repolake.stages.languages.ruby.declarations import assign_field, define_constant, open_type
from repolake.stages.languages.ruby.macros import attribute
from repolake.stages.languages.ruby.place import entering, syntax
from repolake.stages.parse.facts import CALL_SITE
from repolake.stages.parse.terms import INDEX, ITERATE, METHOD, NULL, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("nil", "false")
syntax.literals("Symbol", "simple_symbol")
syntax.literals("Integer", "integer")
syntax.literals("Array", "string_array", "symbol_array")
syntax.transparent("parenthesized_statements", "then", "else", "block_body", "in")
syntax.branches("while", "until", "while_modifier", "until_modifier", "rescue_modifier")
syntax.ignore("undef", "string_content", "heredoc_content", "global_variable")

_CLASS_MAKERS = {"Class.new": "class", "Struct.new": "class", "Data.define": "class", "Module.new": "trait"}
_LITERALS = {"string": "String", "heredoc_beginning": "String", "hash": "Hash", "regex": "Regexp", "range": "Range"}
_MOST_ITEMS = 8


@syntax.on(*_LITERALS)
def literal(walker: Walker, node: Node) -> Term:
    walker.visit_children(node)
    return walker.terms.library(_LITERALS[node.type])


@syntax.on("array")
def array(walker: Walker, node: Node) -> Term:
    items = [walker.visit(item) for item in walker.operands(node)]
    if not items or len(items) > _MOST_ITEMS:
        return walker.terms.library("Array")
    return walker.terms.library("Array", walker.terms.inferred(walker.terms.either(items)))


@syntax.on("pair")
def pair(walker: Walker, node: Node) -> None:
    """`{name:}` is short for `{name: name}`."""
    key = node.child(0)
    if key is not None and key.type == "hash_key_symbol" and node.named_child_count == 1:
        identifier(walker, key)
    else:
        walker.visit_children(node)


@syntax.on("element_reference")
def element_reference(walker: Walker, node: Node) -> Term:
    values = [walker.visit(part) for part in node.named_children]
    return walker.terms.element(values[0], INDEX) if values else UNKNOWN


@syntax.on("body_statement", "begin")
def body(walker: Walker, node: Node) -> Term:
    last, rescued = NULL, []
    for statement in node.named_children:
        value, kind = walker.visit(statement), statement.type
        if kind == "rescue":
            rescued.append(value)
        elif kind not in ("ensure", "comment", "heredoc_body"):
            last = value
    return walker.terms.either((last, *rescued)) if rescued else last


@syntax.on("rescue")
def rescue(walker: Walker, node: Node) -> Term:
    classes = [walker.visit(each) for each in walker.operands(node.child_by_field_name("exceptions"))]
    caught = walker.terms.either(map(walker.terms.instance, classes)) if classes else walker.terms.library("Exception")
    for variable in walker.operands(node.child_by_field_name("variable")):
        walker.bind(walker.text(variable), caught)
    return _alternatives(walker, [node.child_by_field_name("body")])


@syntax.on("if", "unless", "elsif", "conditional")
def conditional(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("condition"))
    return _alternatives(walker, [node.child_by_field_name("consequence"), node.child_by_field_name("alternative")])


@syntax.on("if_modifier", "unless_modifier")
def modifier(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("condition"))
    return _alternatives(walker, [node.child_by_field_name("body")])


@syntax.on("case", "case_match")
def case(walker: Walker, node: Node) -> Term:
    value = node.child_by_field_name("value")
    walker.visit(value)
    return _alternatives(walker, [clause for clause in walker.operands(node) if clause != value])


syntax.transparent("when")


@syntax.on("in_clause", "match_pattern", "test_pattern")
def pattern_match(walker: Walker, node: Node) -> Term:
    walker.visit(node.child_by_field_name("value"))
    _pattern(walker, node.child_by_field_name("pattern"))
    walker.visit(node.child_by_field_name("guard"))
    return walker.visit(node.child_by_field_name("body"))


def _pattern(walker: Walker, node: Node | None) -> None:
    if node is None:
        return
    if node.type == "identifier" or (node.type == "keyword_pattern" and node.named_child_count == 1):
        walker.bind(walker.text(node).rstrip(": "), UNKNOWN)
    elif node.type.endswith(("_pattern", "_parameter")) and "reference" not in node.type:
        for part in walker.operands(node):
            _pattern(walker, part)
    else:
        walker.visit(node)


def _alternatives(walker: Walker, branches: list[Node | None]) -> Term:
    walker.branching += 1
    values = [walker.visit(branch) for branch in branches if branch is not None]
    walker.branching -= 1
    return walker.terms.either(values)


@syntax.on("binary")
def binary(walker: Walker, node: Node) -> Term:
    left, operator = walker.visit(node.child_by_field_name("left")), walker.text(node.child_by_field_name("operator"))
    right = _alternatives(walker, [node.child_by_field_name("right")])
    return (
        walker.terms.either((left, right))
        if operator in ("||", "or")
        else right
        if operator in ("&&", "and")
        else UNKNOWN
    )


@syntax.on("return")
def return_statement(walker: Walker, node: Node) -> Term:
    values = [walker.visit(value) for listed in walker.operands(node) for value in walker.operands(listed)]
    if values and walker.scope.results is not None:
        walker.scope.results.append(values[0] if len(values) == 1 else walker.terms.library("Array"))
    return NULL


@syntax.on("for")
def for_loop(walker: Walker, node: Node) -> None:
    items = walker.visit(node.child_by_field_name("value"))
    _assign(walker, node.child_by_field_name("pattern"), walker.terms.element(items, ITERATE), node)
    _alternatives(walker, [node.child_by_field_name("body")])


@syntax.on("assignment", "operator_assignment")
def assignment(walker: Walker, node: Node) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    operator = walker.text(node.child_by_field_name("operator"))
    if left is None or right is None:
        return UNKNOWN
    if left.type in ("constant", "scope_resolution"):
        return _assign_constant(walker, node, left, right)
    if left.type == "identifier" and walker.scope.holding(walker.text(left)) is None:
        walker.bind(walker.text(left), NULL)
    value = walker.visit(right)
    if operator in ("", "||=") or left.type == "call":
        walker.branching += bool(operator)
        _assign(walker, left, value, node)
        walker.branching -= bool(operator)
        return value
    return walker.visit(left)


def _assign(walker: Walker, target: Node | None, value: Term, statement: Node) -> None:
    if target is None:
        return
    kind = target.type
    if kind == "identifier":
        walker.assign(name := walker.text(target), value, walker.scope.holding(name))
    elif kind in ("instance_variable", "class_variable"):
        assign_field(walker, target, value, statement)
    elif kind == "call" and (method := target.child_by_field_name("method")):
        receiver = target.child_by_field_name("receiver")
        writer = walker.terms.member(walker.visit(receiver), f"{walker.text(method)}=", METHOD)
        walker.site(method, CALL_SITE, writer, receiver)
    elif kind == "constant":
        define_constant(walker, statement, target, "constant")
    elif kind in ("left_assignment_list", "destructured_left_assignment", "rest_assignment"):
        for part in walker.operands(target):
            _assign(walker, part, UNKNOWN, statement)
    else:
        walker.visit(target)


def _assign_constant(walker: Walker, node: Node, name: Node, right: Node) -> Term:
    receiver = right.child_by_field_name("receiver")
    maker = f"{walker.text(receiver)}.{walker.text(right.child_by_field_name('method'))}" if receiver else ""
    if maker not in _CLASS_MAKERS:
        definition = define_constant(walker, node, name, "constant")
        with walker.inside(definition):
            definition.type = walker.visit(right)
        return definition.type
    arguments, written = walker.operands(right.child_by_field_name("arguments")), right.child_by_field_name("block")
    superclass = (arguments[0] if arguments else None) if maker == "Class.new" else receiver
    body = written.child_by_field_name("body") if written else None
    place = open_type(walker, node, name, _CLASS_MAKERS[maker], None if maker == "Module.new" else superclass, body)
    with entering(walker, place, walker.block()):
        for member in arguments:
            if member.type == "simple_symbol":
                attribute(walker, node, member, reads=True, writes=maker == "Struct.new")
    return UNKNOWN
