"""Calls, with or without parentheses, and their blocks."""

from collections.abc import Callable

from tree_sitter import Node

from repolake.stages.languages.ruby.declarations import bind_parameters, name_in, name_site
from repolake.stages.languages.ruby.place import ON_SELF, Place, constant, entering, place_of, syntax
from repolake.stages.parse.facts import CALL_SITE
from repolake.stages.parse.terms import ITERATE, METHOD, OUTSIDE, TYPE_OF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

# Methods that declare something. A handler gets the call and its arguments, and says whether it dealt with them.
Macro = Callable[[Walker, Node, list[Node]], bool]
MACROS: dict[str, Macro] = {}

_CONSTANTS = ("constant", "scope_resolution")
_SAME_OBJECT = frozenset({"dup", "clone", "freeze", "tap", "itself"})
_SAME_ITEMS = frozenset({"each", "select", "reject", "filter", "sort", "sort_by", "uniq", "compact", "reverse", "to_a"})
_ONE_ITEM = frozenset({"first", "last", "find", "detect", "min_by", "max_by", "pop", "shift"})
_MAPS = frozenset({"map", "collect", "filter_map"})
_YIELDS_ITEMS = _SAME_ITEMS | _ONE_ITEM | _MAPS | {"each_with_index", "flat_map", "any?", "all?", "none?", "group_by"}
_TAKES_A_NAME = frozenset({"send", "__send__", "public_send", "method", "respond_to?", "try"})
_EXPECTATIONS = frozenset({"expect", "allow", "receive", "expect_any_instance_of", "allow_any_instance_of"})
_CHANGES_SELF = frozenset({"instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval"})


def macro(*names: str) -> Callable[[Macro], Macro]:
    def register(handler: Macro) -> Macro:
        MACROS.update(dict.fromkeys(names, handler))
        return handler

    return register


@syntax.on("identifier")
def identifier(walker: Walker, node: Node) -> Term:
    """A local if one is assigned above, otherwise a call."""
    name = walker.text(node)
    if holder := walker.scope.holding(name):
        return holder.names[name]
    if name in ("_1", "_2", "it"):
        return UNKNOWN
    if name == "new":
        return _construct(walker, node, None)
    if name == "module_function":
        MACROS[name](walker, node, [])
    return walker.terms.call(walker.member(walker.scope.this, node, None, CALL_SITE, ON_SELF))


@syntax.on("self")
def self_expression(walker: Walker, node: Node) -> Term:
    return walker.scope.this


@syntax.on("super")
def super_call(walker: Walker, node: Node) -> Term:
    terms, method = walker.terms, walker.scope.function
    if method is None:
        return UNKNOWN
    # Not a plain member, for which the resolver would guess at this very method.
    callee = terms.first(terms.member(terms.super(place_of(walker).instance), method.name, METHOD))
    walker.site(node, CALL_SITE, callee)
    return terms.call(callee)


@syntax.on("call")
def call(walker: Walker, node: Node) -> Term:
    receiver, method = node.child_by_field_name("receiver"), node.child_by_field_name("method")
    name, arguments = walker.text(method), walker.operands(node.child_by_field_name("arguments"))
    if (
        name in MACROS
        and (receiver is None or name in ("describe", "include"))
        and MACROS[name](walker, node, arguments)
    ):
        walker.visit(receiver)
        if method is not None:
            walker.site(method, CALL_SITE, OUTSIDE, receiver)
        return UNKNOWN
    terms, subject = walker.terms, UNKNOWN
    if method is None:
        result = terms.call(walker.visit(receiver))
    elif name == "new":
        result = _construct(walker, method, receiver)
    elif name == "super" and receiver is None:
        result = super_call(walker, method)
    else:
        subject = walker.scope.this if receiver is None else walker.visit(receiver)
        result = terms.call(walker.member(subject, method, receiver, CALL_SITE, METHOD if receiver else ON_SELF))
    item = terms.element(subject, ITERATE) if name in _YIELDS_ITEMS else subject if name == "tap" else UNKNOWN
    for argument in arguments:
        if argument.type == "block_argument" and (symbol := argument.child(1)) and symbol.type == "simple_symbol":
            name_site(walker, symbol, terms.member(item, name_in(walker, symbol), METHOD))
        else:
            walker.visit(argument)
    if name in _TAKES_A_NAME and arguments and arguments[0].type == "simple_symbol":
        name_site(walker, arguments[0], terms.member(subject, name_in(walker, arguments[0]), METHOD))
    made = UNKNOWN
    if written := node.child_by_field_name("block"):
        if name in _CHANGES_SELF or (name == "new" and walker.text(receiver) in ("Class", "Module", "Struct")):
            _foreign_block(walker, written)
        else:
            made = block(walker, written, item)
    if receiver is None and name in _EXPECTATIONS:
        return terms.first(result, terms.library("Expectation"))
    return _library_result(walker, name, subject, result, made) if receiver else result


def _foreign_block(walker: Walker, node: Node) -> None:
    """A block that runs in another object, to which its methods belong."""
    with entering(walker, Place(place_of(walker).opening, walker.hidden("", "class", 0)), walker.block()):
        block(walker, node, this=UNKNOWN)


def _library_result(walker: Walker, name: str, subject: Term, result: Term, made: Term) -> Term:
    terms = walker.terms
    if name == "class":
        return terms.type_of(subject)
    if name in _SAME_OBJECT:
        return subject
    if name in _MAPS and made:
        return terms.first(result, terms.library("Array", terms.inferred(made)))
    if subject and (name in _SAME_ITEMS or name in _ONE_ITEM):
        item = terms.element(subject, ITERATE)
        return terms.first(result, item if name in _ONE_ITEM else terms.library("Array", item))
    return result


def _construct(walker: Walker, new: Node, receiver: Node | None) -> Term:
    """`X.new` is a call of `X`. Where no constant names the class, `new` is the site."""
    terms = walker.terms
    if receiver is not None and receiver.type in _CONSTANTS:
        return terms.instance(constant(walker, receiver, CALL_SITE))
    subject = walker.scope.this if receiver is None else walker.visit(receiver)
    if receiver is None and terms.rows[subject][0] != TYPE_OF:
        return terms.call(walker.member(subject, new, None, CALL_SITE, ON_SELF))
    made = terms.instance(subject)
    walker.site(new, CALL_SITE, terms.type_of(made), receiver)
    return made


def block(walker: Walker, node: Node, first: Term = UNKNOWN, this: Term | None = None) -> Term:
    """Walk a block whose first parameter is `first`, and in which `self` may be another `this`. Gives its value."""
    with walker.block() as scope:
        scope.this = scope.this if this is None else this
        bind_parameters(walker, node.child_by_field_name("parameters"), first)
        return walker.visit(node.child_by_field_name("body"))


syntax.on("block", "do_block")(block)


@syntax.on("lambda")
def lambda_expression(walker: Walker, node: Node) -> Term:
    with walker.inside_lambda():
        bind_parameters(walker, node.child_by_field_name("parameters"))
        return walker.terms.function((), walker.terms.inferred(walker.visit(node.child_by_field_name("body"))))
