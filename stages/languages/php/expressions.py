"""Variables, calls, members, closures and includes."""

import re

from tree_sitter import Node

from repolake.stages.languages.php.declarations import class_body, parameters
from repolake.stages.languages.php.names import NAMES, class_reference, last_name, meaning, syntax
from repolake.stages.parse.facts import CALL_SITE, EXPORTED, MEMBER, USE_SITE
from repolake.stages.parse.terms import INDEX, METHOD, OUTSIDE, UNKNOWN, VARIABLE, Term
from repolake.stages.parse.walker import Walker

syntax.nulls("null", "boolean")
syntax.literals("string", "string", "nowdoc")
syntax.literals("int", "integer", "float")
syntax.transparent("parenthesized_expression", "clone_expression", "error_suppression_expression")
syntax.transparent("array_element_initializer", "by_ref")
syntax.ignore("goto_statement", "named_label_statement", "declare_directive", "cast_type", "text")

BESIDE, SEARCHED = range(2)  # an included path starts at the file's own folder, or wherever PHP looks for it
_INCLUDED = re.compile(
    r"""\(?\s*(?:(__DIR__|dirname\(__FILE__\))|dirname\(__DIR__(?:,\s*(\d))?(\)))?[\s.]*['"]([^'"$]+)['"]\s*\)?"""
)
_MOST_ITEMS = 8


@syntax.on("variable_name")
def variable(walker: Walker, node: Node) -> Term:
    return value_of(walker, walker.text(node))


def value_of(walker: Walker, name: str) -> Term:
    scope = walker.scope
    # Only an arrow function sees the variables around it.
    while name not in scope.names and scope.parent and scope.parent.results is scope.results:
        scope = scope.parent
    return scope.names.get(name, walker.scope.this if name == "$this" else UNKNOWN)


@syntax.on(*NAMES)
def constant(walker: Walker, node: Node) -> Term:
    term = meaning(walker, walker.text(node), VARIABLE)
    walker.site(last_name(node), USE_SITE, term)
    return term


@syntax.on("argument")
def argument(walker: Walker, node: Node) -> Term:
    return walker.visit(last_name(node))


@syntax.on("function_call_expression")
def function_call(walker: Walker, node: Node) -> Term:
    function, arguments = node.child(0), walker.operands(node.child_by_field_name("arguments"))
    if function is not None and function.type in NAMES:
        callee = meaning(walker, written := walker.text(function), METHOD)
        walker.site(last_name(function), CALL_SITE, callee)
        if written == "define" and len(arguments) > 1:
            _define(walker, node, last_name(arguments[0]))
    else:
        callee = walker.visit(function)
        if function is not None and function.type == "variable_name":
            walker.site(function, CALL_SITE, OUTSIDE)
    return walker.terms.call(callee, tuple([walker.visit(each) for each in arguments]))


def _define(walker: Walker, call: Node, string: Node) -> None:
    if (name := _identifier_in(walker, string)) is not None:
        with walker.block() as scope:
            scope.owner = None
            walker.define(name, "constant", call, MEMBER | EXPORTED).home = ""


def _identifier_in(walker: Walker, string: Node) -> Node | None:
    content = string.child(1) if string.type in ("string", "encapsed_string") and string.child_count == 3 else None
    return content if walker.text(content).isidentifier() else None


@syntax.on("member_call_expression", "nullsafe_member_call_expression", "scoped_call_expression")
def method_call(walker: Walker, node: Node) -> Term:
    receiver, name = node.child(0), node.child_by_field_name("name")
    subject = class_reference(walker, receiver) if node.type == "scoped_call_expression" else walker.visit(receiver)
    if name is not None and name.type == "name":
        callee = walker.member(subject, name, receiver, CALL_SITE, METHOD)
    else:
        walker.visit(name)
        callee = UNKNOWN
    arguments = tuple([walker.visit(each) for each in walker.operands(node.child_by_field_name("arguments"))])
    return callee and walker.terms.call(callee, arguments)


@syntax.on("member_access_expression", "nullsafe_member_access_expression")
def member_access(walker: Walker, node: Node) -> Term:
    receiver, name = node.child(0), node.child_by_field_name("name")
    subject = walker.visit(receiver)
    if name is not None and name.type == "name":
        return walker.member(subject, name, receiver, USE_SITE, VARIABLE)
    walker.visit(name)
    return UNKNOWN


@syntax.on("scoped_property_access_expression", "class_constant_access_expression")
def static_access(walker: Walker, node: Node) -> Term:
    receiver, name = node.child(0), last_name(last_name(node))
    subject = class_reference(walker, receiver)
    if walker.text(name) == "class":
        return walker.terms.type_of(subject)
    return walker.member(subject, name, receiver, USE_SITE, VARIABLE) if name.type == "name" else UNKNOWN


@syntax.on("object_creation_expression")
def object_creation(walker: Walker, node: Node) -> Term:
    created, *rest = walker.operands(node) or [node]
    if created is node:
        return UNKNOWN
    if created.type == "anonymous_class":
        rest = [part for part in walker.operands(created) if part.type == "arguments"]
        definition = walker.hidden("", "class", 0)
        class_body(walker, created, definition)
        made = walker.terms.instance(definition.term(walker.terms))
    else:
        made = class_reference(walker, created, CALL_SITE)
    for arguments in rest:
        walker.visit(arguments)
    return made if created.type in NAMES or created.type == "anonymous_class" else walker.terms.inferred(made)


@syntax.on("array_creation_expression")
def array(walker: Walker, node: Node) -> Term:
    items = walker.operands(node)
    values = [walker.visit(item) for item in items]
    if len(items) == 2 and walker.text(items[0]).endswith(("$this", "::class")):
        _callable(walker, items[0], values[0], last_name(items[1]))
    if not values or len(values) > _MOST_ITEMS:
        return walker.terms.library("array")
    return walker.terms.library("array", walker.terms.inferred(walker.terms.either(values)))


def _callable(walker: Walker, receiver: Node, value: Term, string: Node) -> None:
    """`[$this, 'name']` is how a method is passed, but it may be just a pair."""
    if name := _identifier_in(walker, string):
        walker.member(walker.terms.inferred(walker.terms.instance(value)), name, receiver, USE_SITE, METHOD)


@syntax.on("subscript_expression")
def subscript(walker: Walker, node: Node) -> Term:
    values = [walker.visit(part) for part in walker.operands(node)]
    return walker.terms.element(values[0], INDEX) if values else UNKNOWN


@syntax.on("anonymous_function", "arrow_function")
def closure(walker: Walker, node: Node) -> Term:
    is_arrow = node.type == "arrow_function"
    inner = walker.block() if is_arrow else walker.inside_lambda()
    for clause in walker.operands(node):
        for captured in walker.operands(clause) if clause.type == "anonymous_function_use_clause" else ():
            inner.names[walker.text(captured).lstrip("& ")] = walker.visit(captured)
    with inner:
        types = parameters(walker, node, {})
        declared = walker.visit(node.child_by_field_name("return_type"))
        value = walker.visit(node.child_by_field_name("body"))
    result = value if is_arrow else walker.terms.either(inner.results or ())
    return walker.terms.function(types, declared or walker.terms.inferred(result))


@syntax.on("require_expression", "require_once_expression", "include_expression", "include_once_expression")
def include(walker: Walker, node: Node) -> None:
    path = last_name(node)
    if path is not node:
        walker.visit(path)
    if match := _INCLUDED.fullmatch(walker.text(path)):
        here, levels, above, spec = match.groups()
        if here or above:
            spec = ("../" * int(levels or 1) if above else "./") + spec.lstrip("/")
        walker.imported(node, spec, walker.terms.module(spec, BESIDE if here or above else SEARCHED))
