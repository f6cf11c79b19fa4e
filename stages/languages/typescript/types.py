"""Types, as terms for a value of the type."""

from tree_sitter import Node

from repolake.stages.languages.typescript.state import AWAITED, key_of, syntax
from repolake.stages.parse.facts import USE_SITE, Definition
from repolake.stages.parse.terms import FUNCTION, INDEX, LIBRARY, NULL, SELF, TYPE, TYPE_VARIABLE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.transparent("type_annotation", "parenthesized_type", "readonly_type", "optional_type", "literal_type")
syntax.transparent("constraint", "default_type", "type_query")

_GENERICS = "<generics>"  # in a scope, a tuple of all the type variables in sight
_PREDEFINED = {"string": "String", "number": "Number", "boolean": "Boolean", "bigint": "BigInt", "symbol": "Symbol"}
_PRIMITIVES = frozenset(_PREDEFINED.values())


@syntax.on("predefined_type")
def predefined_type(walker: Walker, node: Node) -> Term:
    text = walker.text(node)
    if text in _PREDEFINED:
        return walker.terms.library(_PREDEFINED[text])
    return NULL if text in ("void", "never") else UNKNOWN


@syntax.on("this_type")
def this_type(walker: Walker, node: Node) -> Term:
    return walker.scope.this


@syntax.on("type_identifier", "nested_type_identifier", "generic_type")
def named_type(walker: Walker, node: Node, kind: int = USE_SITE) -> Term:
    """A value of a named type, whose last name is a site of this kind."""
    terms = walker.terms
    if node.type != "generic_type":
        return terms.instance(dotted_name(walker, node, kind, TYPE))
    name = node.child_by_field_name("name")
    named, arguments = dotted_name(walker, name, kind, TYPE), type_arguments(walker, node)
    text = walker.text(name)
    if arguments and text in ("ReturnType", "InstanceType"):
        return terms.call(arguments[0])
    return terms.special(AWAITED, arguments[0]) if arguments and text == "Awaited" else terms.instance(named, arguments)


def dotted_name(walker: Walker, node: Node | None, kind: int, space: int) -> Term:
    parts = walker.operands(node)
    if node is None or not parts:
        return UNKNOWN if node is None else walker.use(node, kind, space)
    return walker.member(dotted_name(walker, parts[0], USE_SITE, space), parts[-1], parts[0], kind, space)


def type_arguments(walker: Walker, node: Node) -> tuple[Term, ...]:
    return tuple([walker.visit(argument) for argument in walker.operands(node.child_by_field_name("type_arguments"))])


@syntax.on("array_type")
def array_type(walker: Walker, node: Node) -> Term:
    return walker.terms.library("Array", walker.visit(node.named_child(0)))


@syntax.on("tuple_type")
def tuple_type(walker: Walker, node: Node) -> Term:
    items = [walker.visit(item.child_by_field_name("type") or item) for item in walker.operands(node)]
    return walker.terms.library("Tuple", *items)


@syntax.on("union_type")
def union_type(walker: Walker, node: Node) -> Term:
    """Beside another type a primitive is left out, since no member of the repository can be reached on it."""
    rows = walker.terms.rows
    options = [term for term in _flattened(walker, node) if term != NULL]
    objects = [term for term in options if rows[term][0] != LIBRARY or rows[term][1] not in _PRIMITIVES]
    # The engine calls functions and infers type variables only where they stand alone.
    if len(set(objects)) < 2 or any(rows[term][0] in (FUNCTION, TYPE_VARIABLE) for term in objects):
        return walker.terms.either(objects or options)
    return _combined(walker, "union", objects)


@syntax.on("intersection_type")
def intersection_type(walker: Walker, node: Node) -> Term:
    return _combined(walker, "interface", _flattened(walker, node))


def _combined(walker: Walker, kind: str, parts: list[Term]) -> Term:
    definition, instance = anonymous_type(walker, kind)
    definition.bases = tuple(parts)
    return instance


def _flattened(walker: Walker, node: Node) -> list[Term]:
    """The operands of a chain of one operator, which can be too long for recursion."""
    terms, waiting, operator = [], [node], node.kind_id
    while waiting:
        part = waiting.pop()
        if part.kind_id == operator:
            waiting += reversed(walker.operands(part))
        else:
            terms.append(walker.visit(part))
    return terms


@syntax.on("lookup_type")
def lookup_type(walker: Walker, node: Node) -> Term:
    subject, key, *_ = *walker.operands(node), None, None
    container = walker.visit(subject)
    if key is not None and key.type == "literal_type":
        name = key_of(walker, key)
        return walker.terms.element(container, int(name)) if is_position(name) else walker.terms.member(container, name)
    walker.visit(key)
    return walker.terms.element(container, INDEX)


def is_position(text: str) -> bool:
    return len(text) == 1 and "0" <= text <= "9"


@syntax.on("conditional_type")
def conditional_type(walker: Walker, node: Node) -> Term:
    with walker.block():
        return walker.terms.inferred(walker.terms.either([walker.visit(part) for part in walker.operands(node)][2:]))


@syntax.on("infer_type", "mapped_type_clause")
def introduced_variable(walker: Walker, node: Node) -> None:
    for position, part in enumerate(walker.operands(node)):
        if position:
            walker.visit(part)
        else:
            walker.bind(walker.text(part), walker.terms.type_variable(walker.text(part)))


@syntax.on("type_predicate")
def type_predicate(walker: Walker, node: Node) -> Term:
    return walker.visit(node.child_by_field_name("type"))


def declare_type_parameters(walker: Walker, declaration: Node) -> tuple[str, ...]:
    listed = declaration.child_by_field_name("type_parameters")
    if listed is None:
        return ()
    terms, parameters = walker.terms, walker.operands(listed)
    names = tuple([walker.text(parameter.child_by_field_name("name")) for parameter in parameters])
    variables = {terms.rows[term][1]: term for term in _variables_in_sight(walker)}
    for name in names:
        walker.bind(name, terms.type_variable(name))
    for name, parameter in zip(names, parameters, strict=True):
        bound = walker.visit(parameter.child_by_field_name("constraint"))
        default = walker.visit(parameter.child_by_field_name("value"))
        variables[name] = terms.type_variable(name, bound or default)
        walker.bind(name, variables[name])
    walker.bind(_GENERICS, terms.library("Tuple", *variables.values()))
    return names


def _variables_in_sight(walker: Walker) -> tuple[Term, ...]:
    scope = walker.scope.holding(_GENERICS)
    return () if scope is None else walker.terms.rows[scope.names[_GENERICS]][3]


def anonymous_type(walker: Walker, kind: str) -> tuple[Definition, Term]:
    """A type without a name and a value of it. It takes the type variables around it, so that they can be replaced."""
    definition, variables = walker.hidden("", kind, 0), _variables_in_sight(walker)
    definition.type_variables = tuple([walker.terms.rows[variable][1] for variable in variables])
    return definition, walker.terms.instance(definition.term(walker.terms), variables)


def without_self(walker: Walker, term: Term) -> Term:
    """`this` as a plain instance, for storing in an object that has a `this` of its own."""
    _, name, bound, _, _ = walker.terms.rows[term]
    return bound if term == walker.scope.this and name == SELF else term
