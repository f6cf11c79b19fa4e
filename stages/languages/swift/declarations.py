"""Imports, types, extensions and their members."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from repolake.stages.languages.swift import marks
from repolake.stages.languages.swift.expressions import run_body, visit_as
from repolake.stages.languages.swift.modifiers import Modifiers, publish
from repolake.stages.languages.swift.statements import bind_pattern
from repolake.stages.languages.swift.types import declare_generics, is_type, name_of, named, syntax, type_in, user_type
from repolake.stages.parse import facts
from repolake.stages.parse.facts import CONSTRUCTOR, INHERIT_SITE, STAR, STATIC, VISIBLE, Definition
from repolake.stages.parse.terms import TYPE_OF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_KINDS = {"class": "class", "actor": "class", "struct": "struct", "enum": "enum", "protocol": "interface"}
_NAMELESS = {"init_declaration": "init", "deinit_declaration": "deinit", "subscript_declaration": marks.SUBSCRIPT}
_RUN_BY_SWIFT = frozenset(
    {"main", "deinit", marks.SUBSCRIPT, "callAsFunction", "wrappedValue", "projectedValue", "CodingKeys", "package"}
    | {"description", "debugDescription", "errorDescription", "body", "rawValue", "hash", "encode", "makeIterator"}
)


def source_file(walker: Walker, root: Node) -> None:
    walker.alias(STAR, walker.terms.namespace(""))
    walker.visit_children(root)


@syntax.on("import_declaration")
def import_declaration(walker: Walker, node: Node) -> None:
    for path in named(walker, node, "identifier"):
        module = walker.text(path.child(0))
        walker.hidden(marks.import_mark(module), "import", 0)
        walker.imported(node, walker.text(path), walker.terms.module(module))


@contextmanager
def _within(walker: Walker, definition: Definition, modifiers: Modifiers) -> Iterator[None]:
    """The scope of a member's own text."""
    outer = walker.notes.get("static")
    walker.notes["static"] = modifiers.is_static or (outer and walker.scope.results is not None)
    with walker.inside(definition):
        walker.visit(modifiers.node)
        yield
    walker.notes["static"] = outer


@syntax.on("class_declaration", "protocol_declaration")
def type_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    keyword, modifiers = walker.text(node.child_by_field_name("declaration_kind")), Modifiers(walker, node)
    if name is None:
        return
    if keyword in _KINDS:
        role = "implicit" if walker.text(name) in _RUN_BY_SWIFT else None
        definition = walker.define(name, _KINDS[keyword], node, modifiers.flags | STATIC, body=body, role=role)
        publish(walker, definition)
    else:
        dotted = ".".join([walker.text(part) for part in named(walker, name, "type_identifier")]) or "Array"
        definition = walker.extension(dotted, walker.visit(name))
        definition.name = dotted.rpartition(".")[2]
        definition.flags |= modifiers.flags
    with walker.block() as header:
        header.symbol = walker.inside(definition).symbol
        walker.visit(modifiers.node)
        definition.type_variables = declare_generics(walker, node)
        written = [base.child_by_field_name("inherits_from") for base in named(walker, node, "inheritance_specifier")]
        bases = [base for base in written if base and base.type == "user_type" and walker.text(base) != "AnyObject"]
        definition.bases = tuple([user_type(walker, base, INHERIT_SITE) for base in bases])
        with walker.inside(definition, lexical=True):
            for variable in definition.type_variables:
                walker.hidden(variable, "type", VISIBLE | STATIC, header.names[variable])  # for its extensions
            _members(walker, definition, body)


def _members(walker: Walker, definition: Definition, body: Node | None) -> None:
    outer, stored = walker.notes.get("stored"), list[Term]()
    walker.notes["stored"] = stored
    walker.visit_children(body)
    walker.notes["stored"] = outer
    if definition.kind == "struct" and not named(walker, body, "init_declaration"):
        memberwise = walker.hidden(CONSTRUCTOR, "constructor", VISIBLE | STATIC, walker.scope.this)
        memberwise.parameters = tuple(stored)
    elif definition.kind == "enum":
        walker.hidden("allCases", "field", VISIBLE | STATIC, walker.terms.library("Array", walker.scope.this))


@syntax.on("typealias_declaration", "associatedtype_declaration")
def type_alias(walker: Walker, node: Node) -> None:
    for name in named(walker, node, "type_identifier")[:1]:
        definition = walker.define(name, "type", node, Modifiers(walker, node).flags | STATIC)
        publish(walker, definition)
        with walker.inside(definition):
            definition.type_variables = declare_generics(walker, node)
            definition.type = type_in(walker, node)
        if node.type == "associatedtype_declaration":
            definition.type = walker.terms.type_variable(definition.name, definition.type)


@syntax.on("enum_entry")
def enum_entry(walker: Walker, node: Node) -> None:
    owner, case = walker.scope.owner, None
    for part in walker.operands(node) if owner else ():
        if part.type == "simple_identifier" and owner is not None:
            # Raw values, `allCases` and decoding reach a case without naming it.
            flags, role = VISIBLE | STATIC | owner.flags & facts.EXPORTED, "implicit" if owner.bases else None
            case = walker.define(part, "constant", node, flags, role=role, called=name_of(walker, part))
            case.type = walker.scope.this
        elif part.type == "enum_type_parameters" and case is not None:
            with walker.inside(case):
                case.parameters = tuple([walker.visit(each) for each in part.named_children if is_type(each)])
        else:
            walker.visit(part)


@syntax.on("function_declaration", "protocol_function_declaration", "macro_declaration", *_NAMELESS)
def function(walker: Walker, node: Node) -> None:
    children, keyword = node.children, _NAMELESS.get(node.type)
    kinds = [child.type for child in children]
    at = next((at for at, kind in enumerate(kinds) if kind in (keyword, "func", "macro")), len(kinds)) + (not keyword)
    if at >= len(children):
        return
    name, modifiers = children[at], Modifiers(walker, node)
    body = children[-1] if kinds[-1] in ("function_body", "computed_property") else None
    is_member = walker.scope.owner is not None and walker.scope.results is None
    kind = (
        "constructor" if keyword == "init" else "macro" if "macro" in kinds else "method" if is_member else "function"
    )
    flags = modifiers.flags | (STATIC if modifiers.is_static or keyword == "init" else 0)
    role = "constructor" if keyword == "init" else _role(walker, walker.text(name), modifiers, "parameter" in kinds)
    flags |= 0 if body else facts.DECLARATION
    definition = walker.define(name, kind, node, flags, body=body, role=role, called=name_of(walker, name))
    definition.name = {"constructor": CONSTRUCTOR, "macro": f"#{definition.name}"}.get(kind, definition.name)
    publish(walker, definition)
    with _within(walker, definition, modifiers):
        definition.type_variables = declare_generics(walker, node)
        definition.parameters = tuple(_parameters(walker, children))
        definition.type = walker.scope.this if keyword == "init" else type_in(walker, node)
        _accessors(walker, body, definition.type)


def _role(walker: Walker, name: str, modifiers: Modifiers, has_parameters: bool) -> str | None:
    owner = walker.scope.owner
    in_suite = owner is not None and owner.kind in ("class", "extension") and _is_suite(walker, owner)
    is_plain = not has_parameters and not modifiers.is_static and not modifiers.flags & marks.PRIVATE
    if "Test" in modifiers.attributes or (name.startswith("test") and in_suite and is_plain):
        return "test"
    return "implicit" if name in _RUN_BY_SWIFT or not name.strip("`").isidentifier() else None


def _is_suite(walker: Walker, owner: Definition) -> bool:
    """XCTest runs the subclasses of XCTestCase, which may lie behind a base in another file."""
    rows = walker.terms.rows
    return any("Test" in name for name in (owner.name, *[rows[rows[base][2]][1] for base in owner.bases]))


def _parameters(walker: Walker, tokens: list[Node]) -> Iterator[Term]:
    terms, is_subscript = walker.terms, any(token.type == marks.SUBSCRIPT for token in tokens[:2])
    for at, token in enumerate(tokens):
        if token.type != "parameter":
            continue
        names = [name_of(walker, name) for name in named(walker, token, "simple_identifier")] or [""]
        declared, how = type_in(walker, token), marks.REQUIRED
        if [following.type for following in tokens[at + 1 : at + 2]] == ["="] and tokens[at + 2 : at + 3]:
            visit_as(walker, tokens[at + 2], declared)
            how = marks.DEFAULTED
        elif walker.text(token).endswith("..."):
            how = marks.REPEATED
        elif names[0] == "wrappedValue":
            how = marks.DEFAULTED  # a property wrapper gets it from the property's initial value
        walker.bind(names[-1], terms.library("Array", declared) if how == marks.REPEATED else declared)
        label = marks.UNLABELLED if is_subscript and len(names) == 1 else names[0]
        # Calls pass `X.self` as an `X`, which is how it binds the `T` of a `T.Type`.
        is_wrapped = "@autoclosure" in walker.text(token) or terms.rows[declared][0] == TYPE_OF
        yield terms.special(label, terms.rows[declared][2] if is_wrapped else declared, (), how)


def _accessors(walker: Walker, body: Node | None, declared: Term) -> None:
    """A body, or the `get`, `set`, `willSet` and `didSet` in it."""
    if body is None:
        return
    with walker.inside_lambda():
        run_body(walker, body, declared)
        for accessor in body.named_children:
            if accessor.type.startswith("computed_") or accessor.type.endswith("set_clause"):
                given = [walker.text(name) for name in named(walker, accessor, "simple_identifier")]
                with walker.block() as inner:
                    inner.names = dict.fromkeys(given or ("newValue", "oldValue"), declared)
                    run_body(walker, accessor, declared)


@syntax.on("property_declaration", "protocol_property_declaration")
def variables(walker: Walker, node: Node) -> None:
    groups: list[list[Node]] = []
    for part in walker.operands(node):
        if part.type == "pattern":
            groups.append([part])
        elif groups:
            groups[-1].append(part)
    modifiers = None if walker.scope.results is not None else Modifiers(walker, node)
    for pattern, *rest in groups:
        names = named(walker, pattern, "simple_identifier")
        if modifiers is not None and len(names) == 1:
            _property(walker, node, names[0], rest, modifiers)
        else:
            bind_pattern(walker, pattern.children, _value(walker, rest), binding=True)


def _property(walker: Walker, node: Node, name: Node, parts: list[Node], modifiers: Modifiers) -> None:
    is_constant = any(walker.text(word) == "let" for word in named(walker, node, "value_binding_pattern"))
    is_member = walker.scope.owner is not None and not (modifiers.is_static and is_constant)
    kind = "property" if is_member else "constant" if is_constant else "variable"
    body = next((part for part in parts if part.type in ("computed_property", "willset_didset_block")), None)
    flags = modifiers.flags | (STATIC if modifiers.is_static else 0)
    role = "implicit" if walker.text(name) in _RUN_BY_SWIFT or "override" in modifiers.keywords else None
    definition = walker.define(name, kind, node, flags, body=body, role=role, called=name_of(walker, name))
    publish(walker, definition)
    with _within(walker, definition, modifiers):
        definition.type = _value(walker, parts)
    stored = walker.notes.get("stored")
    if stored is not None and not modifiers.is_static and (body is None or body.type != "computed_property"):
        stored.append(walker.terms.special(definition.name, definition.type, (), marks.DEFAULTED))


def _value(walker: Walker, parts: list[Node]) -> Term:
    """The type of one variable, from its annotation, its initial value and its accessors."""
    declared = UNKNOWN
    for part in parts:
        if part.type in ("computed_property", "willset_didset_block"):
            _accessors(walker, part, declared)
        elif part.type != "protocol_property_requirements":
            value = visit_as(walker, part, declared)
            declared = declared or value
    return declared
