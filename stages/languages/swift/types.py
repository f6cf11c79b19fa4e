"""Types, as terms for a value of the type. An optional is treated as what it wraps."""

from tree_sitter import Node

from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import SELF, TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax(comments=frozenset({"comment", "multiline_comment"}))
syntax.transparent("opaque_type", "existential_type", "type_annotation", "type_parameter_pack", "type_pack_expansion")
syntax.ignore("parameter_modifiers", "type_modifiers", "directive", "diagnostic", "statement_label", "throws")
syntax.ignore("availability_condition", "operator_declaration", "precedence_group_declaration", "suppressed_constraint")

TUPLE = "Tuple"


def name_of(walker: Walker, node: Node | None) -> str:
    """A keyword is declared as a name in backticks, which a use of it may leave out."""
    return walker.text(node).strip("`")


def is_type(node: Node) -> bool:
    return node.type.endswith("_type") or node.type == "metatype"


def named(walker: Walker, node: Node | None, kind: str) -> list[Node]:
    return [] if node is None else [child for child in node.named_children if child.type == kind]


@syntax.on("user_type")
def user_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a plain or dotted type, whose last name is a site of this kind."""
    terms, parts = walker.terms, walker.operands(node)
    last = next((part for part in reversed(parts) if part.type == "type_identifier"), None)
    term, arguments, before = UNKNOWN, tuple[Term, ...](), None
    for part in parts:
        text, how = walker.text(part), kind if part is last else USE_SITE
        if part.type == "type_arguments":
            arguments = tuple([walker.visit(argument) for argument in walker.operands(part)])
        elif before is not None and text in ("Type", "Protocol"):
            return terms.type_of(terms.instance(term, arguments))
        elif before is not None:
            term, arguments = walker.member(term, part, before, how, TYPE), ()
        elif text in ("Any", "AnyObject", SELF):
            term = walker.scope.this if text == SELF else terms.type_variable(text)
        else:
            term = walker.use(part, how, TYPE)
        before = part
    return terms.instance(term, arguments)


@syntax.on("optional_type")
def optional_type(walker: Walker, node: Node) -> Term:
    return walker.visit(node.child(0))


@syntax.on("metatype")
def metatype(walker: Walker, node: Node) -> Term:
    return walker.terms.type_of(walker.visit(node.child(0)))


@syntax.on("array_type", "dictionary_type")
def collection_type(walker: Walker, node: Node) -> Term:
    return walker.terms.library("Array" if node.type == "array_type" else "Dictionary", *types_in(walker, node))


@syntax.on("protocol_composition_type")
def composition(walker: Walker, node: Node) -> Term:
    return walker.terms.either(types_in(walker, node))


@syntax.on("tuple_type")
def tuple_type(walker: Walker, node: Node) -> Term:
    items = _items(walker, node)
    return items[0] if len(items) == 1 else walker.terms.library(TUPLE, *items)


@syntax.on("function_type")
def function_type(walker: Walker, node: Node) -> Term:
    parts = [part for part in node.named_children if is_type(part)]
    if len(parts) < 2:
        return UNKNOWN
    parameters = _items(walker, parts[0]) if parts[0].type == "tuple_type" else [walker.visit(parts[0])]
    return walker.terms.function(tuple(parameters), walker.visit(parts[-1]))


def _items(walker: Walker, node: Node) -> list[Term]:
    return [type_in(walker, item) for item in named(walker, node, "tuple_type_item")]


def types_in(walker: Walker, node: Node) -> list[Term]:
    return [walker.visit(child) for child in node.named_children if is_type(child)]


def type_in(walker: Walker, node: Node) -> Term:
    """The first type among a node's children. The grammar's field names do not tell types from names."""
    return walker.visit(next(filter(is_type, node.named_children), None))


def declare_generics(walker: Walker, declaration: Node) -> tuple[str, ...]:
    """Bind a declaration's type parameters, with the bounds that they and its `where` clause state."""
    terms, names = walker.terms, []
    for clause in named(walker, declaration, "type_parameters"):
        for parameter in named(walker, clause, "type_parameter"):
            names.append(name := walker.text(parameter.child(0)).removeprefix("each "))
            walker.bind(name, terms.type_variable(name))
            walker.bind(name, terms.type_variable(name, type_in(walker, parameter)))
    for clause in named(walker, declaration, "type_constraints"):
        for constraint in [
            inner for outer in named(walker, clause, "type_constraint") for inner in outer.named_children
        ]:
            name, bound = walker.text(constraint.child_by_field_name("constrained_type")), type_in(walker, constraint)
            walker.bind(name, terms.type_variable(name, bound))
    return tuple(names)
