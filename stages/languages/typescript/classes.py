"""Classes, interfaces, object types and enums, with their members."""

from tree_sitter import Node

from repolake.stages.languages.typescript.functions import function
from repolake.stages.languages.typescript.jsdoc import RESULT, stated_types
from repolake.stages.languages.typescript.state import (
    FUNCTIONS,
    INDEXER,
    Holder,
    adopt_doc,
    documented,
    file_of,
    key_of,
    keywords,
    syntax,
    unwrapped,
    visit_typed,
)
from repolake.stages.languages.typescript.types import (
    anonymous_type,
    declare_type_parameters,
    named_type,
    type_arguments,
)
from repolake.stages.parse import facts
from repolake.stages.parse.facts import DECLARATION, EXPORTED, INHERIT_SITE, MEMBER, STATIC, Definition
from repolake.stages.parse.terms import NULL, RUNTIME, SELF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_METHODS = frozenset({"method_definition", "method_signature", "abstract_method_signature"})
_FIELDS = frozenset({"public_field_definition", "field_definition", "property_signature"})
_RUN_BY_THE_LANGUAGE = frozenset({"toString", "toJSON", "valueOf", "then"})


def member_role(name: str) -> str | None:
    return "implicit" if name in _RUN_BY_THE_LANGUAGE or name.startswith("[") else None


def class_body(walker: Walker, definition: Definition, node: Node) -> None:
    """Walk the header and the members of a class or an interface."""
    with walker.inside(definition) as scope:
        if name := node.child_by_field_name("name") if node.type == "class" else None:
            walker.bind_symbol(walker.text(name), definition.term(walker.terms))
        definition.type_variables = declare_type_parameters(walker, node)
        own = tuple([scope.names[variable] for variable in definition.type_variables])
        scope.this = walker.terms.type_variable(SELF, walker.terms.instance(definition.term(walker.terms), own))
        for part in node.named_children:
            if part.type == "decorator":
                definition.flags |= facts.DECORATED
                walker.visit(part)
            elif part.type in ("class_heritage", "extends_type_clause"):
                definition.bases = tuple(_bases(walker, part))
        if not file_of(walker).typed:
            file_of(walker).holders[scope.this] = Holder(definition, MEMBER | definition.flags & EXPORTED, scope.this)
        _members(walker, definition, node.child_by_field_name("body"))


@syntax.on("class")
def class_expression(walker: Walker, node: Node) -> Term:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    definition = walker.define(name, "class", node, 0, body=body, doc="") if name else walker.hidden("", "class", 0)
    class_body(walker, definition, node)
    return definition.term(walker.terms)


def _bases(walker: Walker, clause: Node) -> list[Term]:
    bases = []
    for part in walker.operands(clause):
        kind = part.type
        if kind == "implements_clause":
            bases += _bases(walker, part)
        elif kind in ("type_identifier", "nested_type_identifier", "generic_type"):
            bases.append(named_type(walker, part, INHERIT_SITE))
        else:
            value = part.child_by_field_name("value") if kind == "extends_clause" else part
            bases.append(walker.terms.instance(base_class(walker, value), type_arguments(walker, part)))
    return bases


def base_class(walker: Walker, node: Node | None) -> Term:
    if node is not None and node.type == "identifier":
        return walker.use(node, INHERIT_SITE, RUNTIME)
    if node is None or node.type != "member_expression":
        return walker.visit(node)
    receiver = node.child_by_field_name("object")
    return walker.member(walker.visit(receiver), node.child_by_field_name("property"), receiver, INHERIT_SITE, RUNTIME)


@syntax.on("object_type")
def object_type(walker: Walker, node: Node) -> Term:
    around = walker.scope.owner
    definition, instance = anonymous_type(walker, "interface")
    named = around is not None and around.kind == "type"
    definition.flags |= around.flags & EXPORTED if around and named else 0
    with walker.block() as scope:
        scope.owner = definition
        _members(walker, definition, node, listed=named)
    return instance


def _members(walker: Walker, owner: Definition, body: Node | None, *, listed: bool = True) -> None:
    """Without `listed`, as in the type of a parameter, properties are no symbols."""
    members = [(member, member.type) for member in walker.operands(body)]
    implemented = {walker.text(m.child_by_field_name("name")) for m, kind in members if kind == "method_definition"}
    decorators: list[Node] = []
    for member, kind in members:
        if kind == "decorator":
            decorators.append(member)
        elif kind in _METHODS or kind in _FIELDS:
            if name := member.child_by_field_name("name") or member.child_by_field_name("property"):
                decorators += member.children_by_field_name("decorator")
                flags = _flags(walker, owner, member, name) | (facts.DECORATED if decorators else 0)
                if kind in _FIELDS:
                    definition = _field(walker, member, name, flags, listed)
                else:
                    overload = kind != "method_definition" and walker.text(name) in implemented
                    definition = _method(walker, owner, member, name, flags, overload)
                file_of(walker).members[owner, definition.name, bool(flags & STATIC)] = definition
                if decorators or name.type == "computed_property_name":
                    with walker.inside(definition):
                        for part in (*decorators, name):
                            walker.visit(part)
            decorators = []
        elif kind in ("call_signature", "construct_signature"):
            function(walker, walker.hidden(facts.CALL_OPERATOR, "method", MEMBER | DECLARATION), member)
        elif kind == "index_signature":
            _index_signature(walker, owner, member)
        else:
            with walker.block() as scope:
                scope.this = walker.terms.type_of(scope.this)
                walker.visit(member)


def _flags(walker: Walker, owner: Definition, member: Node, name: Node) -> int:
    words = keywords(member, name)
    private = name.type == "private_property_identifier" or (
        "accessibility_modifier" in words and b"private " in walker.source.data[member.start_byte : name.start_byte]
    )
    flags = MEMBER | (0 if private else owner.flags & EXPORTED)
    return flags | (STATIC if "static" in words else 0) | (facts.GETTER if "get" in words else 0)


def _this(walker: Walker, flags: int) -> Term:
    return walker.terms.type_of(walker.scope.this) if flags & STATIC else walker.scope.this


def _method(walker: Walker, owner: Definition, node: Node, name: Node, flags: int, overload: bool) -> Definition:
    text, body = key_of(walker, name), node.child_by_field_name("body")
    is_constructor = text == "constructor" and owner.kind == "class"
    kind, role = ("constructor", "constructor") if is_constructor else ("method", member_role(text))
    flags |= DECLARATION if body is None else 0
    if overload:
        definition = walker.hidden(text, kind, flags)
    else:
        definition = walker.define(name, kind, node, flags, body=body, doc=documented(node), role=role, called=text)
    adopt_doc(walker, definition, node)
    function(walker, definition, node, _this(walker, flags))
    if is_constructor:
        definition.name = facts.CONSTRUCTOR
        _parameter_properties(walker, owner, definition, node)
    return definition


def _parameter_properties(walker: Walker, owner: Definition, constructor: Definition, node: Node) -> None:
    parameters = walker.operands(node.child_by_field_name("parameters"))
    for parameter, term in zip(parameters, constructor.parameters, strict=False):
        name = parameter.child_by_field_name("pattern")
        if name and keywords(parameter, name) & {"accessibility_modifier", "readonly", "override_modifier"}:
            walker.define(name, "field", parameter, _flags(walker, owner, parameter, name)).type = term


def _field(walker: Walker, node: Node, name: Node, flags: int, listed: bool) -> Definition:
    text, annotation = key_of(walker, name), node.child_by_field_name("type")
    value = unwrapped(node.child_by_field_name("value"))
    body = value.child_by_field_name("body") if value is not None and value.type in FUNCTIONS else None
    if listed:
        kind = "field" if body is None else "method"
        definition = walker.define(name, kind, node, flags, body=body, doc=documented(node), called=text)
    else:
        definition = walker.hidden(text, "field", flags)
    with walker.block() as scope:
        scope.owner, scope.symbol = definition, walker.inside(definition).symbol
        declared = walker.visit(annotation)
        scope.this = _this(walker, flags)
        if value is not None and body is not None:
            function(walker, definition, value, scope.this, declared)
        else:
            initial = NULL if value is None else visit_typed(walker, value, declared)
            definition.type = declared if annotation else stated_types(walker, definition).get(RESULT) or initial
    return definition


def _index_signature(walker: Walker, owner: Definition, node: Node) -> None:
    """What a mapped type maps to may depend on the key, so it is never proved."""
    with walker.block():
        mapped = [part for part in node.named_children if part.type == "mapped_type_clause"]
        walker.visit(mapped[0] if mapped else node.child_by_field_name("index_type"))
        value = walker.visit(node.child_by_field_name("type"))
    walker.hidden(INDEXER, "method", MEMBER, walker.terms.inferred(value) if mapped else value)
    owner.bases += (UNKNOWN,) * len(mapped)


def enum_body(walker: Walker, definition: Definition, node: Node) -> None:
    flags = facts.VISIBLE | STATIC | definition.flags & EXPORTED
    with walker.inside(definition, lexical=True):
        for member in walker.operands(node.child_by_field_name("body")):
            name = member.child_by_field_name("name") or member
            walker.define(name, "constant", member, flags, doc=documented(member), called=key_of(walker, name))
            walker.visit(member.child_by_field_name("value"))
