"""Types and declarators, as terms for a value of the type.

In C a pointer or an array stands for what it holds. In C++ it is an ARRAY, since overloads and operators differ.
"""

from tree_sitter import Node

from repolake.stages.languages.c.names import named, syntax, use
from repolake.stages.parse.facts import ARRAY, CALL_SITE, USE_SITE
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

TEXT = "char*"
_POINTERS = frozenset(
    {"pointer_declarator", "abstract_pointer_declarator", "array_declarator", "abstract_array_declarator"}
)
_FUNCTIONS = frozenset({"function_declarator", "abstract_function_declarator"})
_UNLABELLED = frozenset(
    {"reference_declarator", "parenthesized_declarator", "attributed_declarator", "variadic_declarator"}
    | {"abstract_reference_declarator", "abstract_parenthesized_declarator"}
)
_LAYERS = _POINTERS | _FUNCTIONS | _UNLABELLED | {"init_declarator"}
_NO_LAYERS = ("ms_call_modifier", "attribute_declaration")

syntax.ignore("type_qualifier", "storage_class_specifier", "attribute_declaration", "ms_declspec_modifier")
syntax.ignore("placeholder_type_specifier", "access_specifier", "virtual_specifier")
syntax.transparent("decltype", "trailing_return_type")

Layers = list[tuple[str, Node]]


@syntax.on("primitive_type", "sized_type_specifier")
def primitive(walker: Walker, node: Node) -> Term:
    return walker.terms.library(" ".join(walker.text(node).split()))


@syntax.on("type_identifier")
def type_identifier(walker: Walker, node: Node) -> Term:
    return walker.terms.instance(use(walker, node, USE_SITE, TYPE))


@syntax.on("template_type", "dependent_type")
def named_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    return walker.terms.instance(named(walker, node, kind, TYPE))


def written_type(walker: Walker, node: Node | None, kind: int = USE_SITE) -> Term:
    """A node in the place of a type. If it is a name, that is a site of this kind."""
    if node is not None and node.type in ("qualified_identifier", "type_identifier", "template_type"):
        return named_type(walker, node, kind)
    return walker.visit(node)


@syntax.on("macro_type_specifier")
def macro_type(walker: Walker, node: Node) -> Term:
    name, inner = node.child_by_field_name("name"), node.child_by_field_name("type")
    if name is not None and "typeof" not in walker.text(name):
        use(walker, name, CALL_SITE)
    argument = inner and inner.child_by_field_name("type")
    if argument is None or argument.type != "type_identifier":
        walker.visit(inner)
        return UNKNOWN
    term = use(walker, argument)
    return term if "typeof" in walker.text(name) else UNKNOWN


@syntax.on("type_descriptor")
def type_descriptor(walker: Walker, node: Node) -> Term:
    base = written_type(walker, node.child_by_field_name("type"))
    return derive(walker, base, unwrap(node.child_by_field_name("declarator"))[1])


def unwrap(declarator: Node | None) -> tuple[Node | None, Layers]:
    """The name in a declarator, and the pointers, arrays and parameter lists around it, from the outside in."""
    layers = []
    while declarator is not None and (kind := declarator.type) in _LAYERS:
        if kind in _UNLABELLED:
            declarator = next((c for c in declarator.named_children if c.type not in _NO_LAYERS), None)
        else:
            if kind != "init_declarator":
                layers.append((kind, declarator))
            declarator = declarator.child_by_field_name("declarator")
    return declarator, layers


def is_function(layers: Layers) -> bool:
    return bool(layers) and layers[-1][0] in _FUNCTIONS


def derive(walker: Walker, term: Term, layers: Layers) -> Term:
    """The type that a declarator's layers make of `term`."""
    callable_ = False
    for kind, layer in layers:
        if kind in _FUNCTIONS:
            with walker.block():
                term = walker.terms.function(parameters(walker, layer)[0], term)
        else:
            if kind.endswith("array_declarator"):
                walker.visit(layer.child_by_field_name("size"))
            term = term if callable_ else pointer(walker, term)
        callable_ = kind in _FUNCTIONS
    return term


def pointer(walker: Walker, term: Term) -> Term:
    if "cpp" not in walker.notes:
        return term
    return walker.terms.library(TEXT) if walker.terms.rows[term][1] == "char" else walker.terms.library(ARRAY, term)


def parameters(walker: Walker, declarator: Node | None) -> tuple[tuple[Term, ...], int, bool]:
    """Bind a function's parameters. Gives their types, how many need an argument, and whether the last repeats."""
    listed = declarator and declarator.child_by_field_name("parameters")
    types: list[Term] = []
    required, variadic = 0, False
    for node in walker.operands(listed):
        kind = node.type
        if kind == "identifier":
            walker.bind(walker.text(node), UNKNOWN)
        elif kind.endswith("parameter_declaration") and walker.text(node) != "void":
            types.append(parameter(walker, node))
            required += kind == "parameter_declaration"
            variadic = kind == "variadic_parameter_declaration"
    if listed is not None and walker.source.data.endswith(b"...)", 0, listed.end_byte) and not variadic:
        return (*types, UNKNOWN), required, True
    return tuple(types), required, variadic


@syntax.on("parameter_declaration", "optional_parameter_declaration", "variadic_parameter_declaration")
def parameter(walker: Walker, node: Node) -> Term:
    name, layers = unwrap(node.child_by_field_name("declarator"))
    term = derive(walker, written_type(walker, node.child_by_field_name("type")), layers)
    if "cpp" in walker.notes:
        walker.visit(node.child_by_field_name("default_value"))
    if name is not None:
        walker.bind(walker.text(name), term)
    return term
