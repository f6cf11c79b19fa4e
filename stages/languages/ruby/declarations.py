"""Classes, modules, constants, methods and instance variables."""

from dataclasses import replace

from tree_sitter import Node

from repolake.stages.languages.ruby.place import (
    BASE,
    RELATIVE,
    REOPENED,
    Place,
    as_member,
    constant,
    entering,
    place_of,
    static_flag,
    syntax,
)
from repolake.stages.parse.facts import DECLARATION, INHERIT_SITE, MEMBER, STATIC, USE_SITE, Definition
from repolake.stages.parse.keys import EXTENSIONS
from repolake.stages.parse.scope import Scope
from repolake.stages.parse.terms import METHOD, NULL, TYPE_OF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_WRAPPERS = frozenset({"body_statement", "argument_list", "call"})
_RUN_BY_RUBY = frozenset(
    {"method_missing", "respond_to_missing?", "const_missing", "inherited", "included", "extended", "prepended"}
    | {"method_added", "initialize_copy", "initialize_dup", "initialize_clone", "marshal_dump", "marshal_load"}
    | {"to_s", "to_str", "to_a", "to_ary", "to_h", "to_hash", "to_proc", "to_int", "to_io", "to_path", "to_json"}
    | {"inspect", "hash", "eql?", "each", "call", "coerce", "deconstruct", "deconstruct_keys", "setup", "teardown"}
)


@syntax.on("class", "module")
def class_or_module(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        written = walker.operands(node.child_by_field_name("superclass"))
        kind = "class" if node.type == "class" else "trait"
        open_type(walker, node, name, kind, written[0] if written else None, node.child_by_field_name("body"))


def open_type(walker: Walker, node: Node, name: Node, kind: str, superclass: Node | None, body: Node | None) -> Place:
    terms, this, first_inside = walker.terms, walker.scope.this, len(walker.definitions) + 2
    opening = define_constant(walker, node, name, kind)
    with walker.inside(opening) as header:
        header.owner, header.this = None if opening.parent < 0 else place_of(walker).opening, this
        block = walker.extension(_written(walker, name), terms.special("", opening.term(terms), number=REOPENED))
        block.name, block.home = opening.name, None
        if superclass is not None:
            block.bases, block.home = (constant(walker, superclass, INHERIT_SITE, BASE),), EXTENSIONS
    scope = sealed(walker.inside(block))
    place = Place(opening, block, scope.this)
    scope.symbol, scope.this = header.symbol, terms.type_of(scope.this)
    with entering(walker, place, scope):
        walker.visit_children(body)
    if block.home is None:
        opening.flags |= DECLARATION
        if len(walker.definitions) > first_inside:
            walker.symbol(opening).role = "implicit"  # just a namespace, in use if anything in it is
    return place


def define_constant(walker: Walker, statement: Node, name: Node, kind: str) -> Definition:
    outer, written = place_of(walker).opening, _written(walker, name)
    scope, last = name.child_by_field_name("scope"), name.child_by_field_name("name") or name
    walker.visit(scope)
    absolute = walker.text(name).startswith("::")
    with walker.block() as holder:
        holder.owner = outer = None if absolute else outer
        definition = walker.define(last, kind, statement, MEMBER, called=written, doc=documented(statement))
    definition.name = walker.symbol(definition).name = walker.text(last)
    if outer is None:
        definition.home = written.rpartition(".")[0]
    elif scope is not None or outer.home == RELATIVE:
        definition.home = RELATIVE
    else:
        definition.home = f"{outer.home}.{outer.name}".lstrip(".")
    return definition


def _written(walker: Walker, name: Node) -> str:
    return walker.text(name).removeprefix("::").replace("::", ".")


def documented(node: Node) -> Node:
    """The node below the comment: the grammar puts that of a body's first statement outside the body."""
    parent = node.parent
    while parent is not None and parent.start_point[0] == node.start_point[0] and parent.type in _WRAPPERS:
        node, parent = parent, parent.parent
    return node


def sealed(scope: Scope) -> Scope:
    """Neither a class nor a method sees the locals around it."""
    scope.parent = None
    return scope


@syntax.on("singleton_class")
def singleton_class(walker: Walker, node: Node) -> None:
    place = _singleton(walker, node.child_by_field_name("value"))
    with entering(walker, place, sealed(walker.block())):
        walker.visit_children(node.child_by_field_name("body"))


def _singleton(walker: Walker, value: Node | None) -> Place:
    """Where the methods of one object go. Those of anything but a class are found by no one."""
    place, terms = place_of(walker), walker.terms
    if value is not None and value.type == "self" and terms.rows[walker.scope.this][0] == TYPE_OF:
        return replace(place, static=True)
    term = walker.visit(value)
    if value is not None and value.type in ("constant", "scope_resolution"):
        name = _written(walker, value).rpartition(".")[2]
        if place.opening is not None and place.opening.name == name:
            return replace(place, static=True)
        with walker.block() as scope:
            scope.owner = None
            block = walker.extension(name, term)
        return Place(place.opening, block, walker.inside(block).this, static=True)
    return Place(place.opening, walker.hidden("", "class", 0), UNKNOWN)


@syntax.on("singleton_method")
def singleton_method(walker: Walker, node: Node) -> None:
    with entering(walker, _singleton(walker, node.child_by_field_name("object")), walker.block()):
        method(walker, node)


@syntax.on("method")
def method(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    place, text = place_of(walker), walker.text(name)
    kind, role = "method" if place.block else "function", None
    if text == "initialize":
        kind = role = "constructor"
    elif text in _RUN_BY_RUBY or name.type == "operator":
        role = "implicit"
    elif text.startswith("test_") and place.block and not place.static and "Test" in place.block.address:
        role = "test"
    parameters = node.child_by_field_name("parameters")
    with as_member(walker):
        flags, after = MEMBER | static_flag(walker), (parameters or name).next_sibling
        definition = walker.define(name, kind, node, flags, body=after, role=role, doc=documented(node))
    definition.home = None if place.block else ""
    with sealed(method_scope(walker, definition)):
        run_body(walker, definition, parameters, body)


def method_scope(walker: Walker, definition: Definition) -> Scope:
    scope, instance = walker.inside(definition), place_of(walker).instance
    scope.this = walker.terms.type_of(instance) if definition.flags & STATIC else instance
    return scope


def run_body(walker: Walker, definition: Definition, parameters: Node | None, body: Node | None) -> None:
    """Walk a method's parameters and body, and infer its result."""
    branching, walker.branching = walker.branching, 0
    bind_parameters(walker, parameters)
    last = walker.visit(body)
    walker.branching = branching
    result = walker.terms.either([*(walker.scope.results or ()), last])
    definition.type = result if result == walker.scope.this else walker.terms.inferred(result)


def bind_parameters(walker: Walker, node: Node | None, first: Term = UNKNOWN) -> None:
    for parameter in walker.operands(node):
        if parameter.type == "identifier":
            walker.bind(walker.text(parameter), first)
        elif parameter.type == "destructured_parameter":
            bind_parameters(walker, parameter)
        else:
            default = walker.visit(parameter.child_by_field_name("value"))
            likely = UNKNOWN if default == NULL else walker.terms.inferred(default)
            walker.bind(walker.text(parameter.child_by_field_name("name")), likely)
        first = UNKNOWN


@syntax.on("instance_variable", "class_variable")
def field(walker: Walker, node: Node) -> Term:
    holder = place_of(walker).instance if node.type == "class_variable" else walker.scope.this
    return walker.member(holder, node, None)


def assign_field(walker: Walker, name: Node, value: Term, statement: Node) -> None:
    """The first assignment in a class's body defines an instance variable."""
    place, terms = place_of(walker), walker.terms
    static = name.type == "instance_variable" and terms.rows[walker.scope.this][0] == TYPE_OF
    key = walker.text(name), static
    if place.block is None:
        return
    if earlier := place.fields.get(key):
        field(walker, name)
        earlier.type = terms.either((earlier.type, value))
        return
    with as_member(walker):
        place.fields[key] = walker.define(name, "field", statement, MEMBER | (STATIC if static else 0))
    place.fields[key].type = value


@syntax.on("alias")
def alias(walker: Walker, node: Node) -> None:
    new, old = node.child_by_field_name("name"), node.child_by_field_name("alias")
    if new is not None and old is not None and new.type != "global_variable":
        alias_method(walker, node, new, old)


def alias_method(walker: Walker, statement: Node, new: Node, old: Node) -> None:
    definition = define_method(walker, statement, new)
    with method_scope(walker, definition) as scope:
        original = walker.terms.member(scope.this, name_in(walker, old), METHOD)
        name_site(walker, old, original)
    definition.type = walker.terms.call(original)


def define_method(walker: Walker, statement: Node, name: Node, suffix: str = "") -> Definition:
    """Define the method that a symbol or a string names."""
    with as_member(walker):
        called, flags = name_in(walker, name) + suffix, MEMBER | static_flag(walker)
        definition = walker.define(name, "method", statement, flags, called=called, doc=documented(statement))
    symbol = walker.symbol(definition)
    symbol.name_byte += _marks(walker, name)
    symbol.signature = symbol.signature.partition(" do ")[0]
    return definition


def name_in(walker: Walker, literal: Node) -> str:
    return walker.text(literal).lstrip(":").strip("'\"")


def _marks(walker: Walker, literal: Node) -> int:
    text = walker.text(literal)
    return len(text) - len(text.lstrip(":'\""))


def name_site(walker: Walker, literal: Node, term: Term) -> None:
    """A use of the method that a symbol names; the site is the name without its colon."""
    question = name_in(walker, literal), USE_SITE, term, None
    walker.sites.append((literal.start_byte + _marks(walker, literal), question, walker.scope.symbol, None))
