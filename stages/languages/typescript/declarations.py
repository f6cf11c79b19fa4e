"""Blocks and what they declare. A block's names are hoisted before any of its code is walked."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from repolake.stages.languages.typescript.assignments import accept_members, callable_kind, function_or_class
from repolake.stages.languages.typescript.classes import class_body, enum_body
from repolake.stages.languages.typescript.functions import RETURNS
from repolake.stages.languages.typescript.jsdoc import RESULT, imported_types, stated_types
from repolake.stages.languages.typescript.patterns import declare_local, destructure, names_in
from repolake.stages.languages.typescript.state import (
    FUNCTIONS,
    GLOBALS,
    File,
    Holder,
    adopt_doc,
    documented,
    file_of,
    key_of,
    syntax,
    unwrapped,
    visit_typed,
)
from repolake.stages.languages.typescript.types import declare_type_parameters
from repolake.stages.parse import facts
from repolake.stages.parse.facts import DECLARATION, EXPORTED, HIDDEN, IMPORT_SITE, LEXICAL, MEMBER, Definition
from repolake.stages.parse.terms import NULL, RUNTIME, TYPE, Term
from repolake.stages.parse.walker import Walker

_KINDS = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "function_signature": "function",
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
}
_MERGING = {
    **dict.fromkeys(("function_declaration", "generator_function_declaration"), "()"),
    **dict.fromkeys(("class_declaration", "abstract_class_declaration", "interface_declaration"), ""),
}
_VARIABLES = ("lexical_declaration", "variable_declaration")
_NAMESPACES = ("internal_module", "module")
_WRAPPERS = ("export_statement", "ambient_declaration")
_HOISTED = frozenset({*_KINDS, *_VARIABLES, *_NAMESPACES, *_WRAPPERS})
_GIVEN_A_PROTOTYPE = re.compile(rb"(?<![\w$.])([\w$]++)\.prototype(?:\.[\w$]+)? ?=(?!=)")
_LOADS_A_MODULE = re.compile(rb"(?:require|await import)\(\s*(['\"])[^'\"]*\1\s*\)(?:\.[\w$]+)*")


def program(walker: Walker, root: Node, *, typed: bool) -> None:
    data, terms = walker.source.data, walker.terms
    constructors = _GIVEN_A_PROTOTYPE.findall(data) if not typed and b".prototype" in data else ()
    file = File(typed, walker.scope, terms.special(""), terms.module(""), frozenset(map(bytes.decode, constructors)))
    walker.notes["file"] = file
    if not typed:
        imported_types(walker)
        walker.bind("exports", file.exports)
        file.holders[file.exports] = Holder(None, MEMBER | EXPORTED, file.exports)
    statements(walker, root)
    is_script = not (file.is_module or walker.imports or any(d.flags & EXPORTED for d in walker.definitions))
    for definition in walker.definitions:
        if definition.parent < 0 and definition.flags & LEXICAL:
            definition.home = GLOBALS if is_script else definition.home
            definition.flags |= EXPORTED if definition.name in file.exported_names else 0
        elif definition.flags & MEMBER and definition.parent >= 0:
            _export_with_owner(walker, definition)


def _export_with_owner(walker: Walker, member: Definition) -> None:
    """A member is offered along with an owner that a later statement exports, as `export default A` does."""
    owner = walker.definitions[member.parent]
    while owner.flags & HIDDEN and owner.parent >= 0:
        owner = walker.definitions[owner.parent]
    if owner.parent < 0 and owner.name in file_of(walker).exported_names and not member.flags & HIDDEN:
        private = walker.symbol(member).signature.startswith(("private ", "#"))
        member.flags |= 0 if private else EXPORTED


@syntax.on("statement_block")
def statement_block(walker: Walker, node: Node) -> None:
    with walker.block():
        statements(walker, node)


def statements(walker: Walker, block: Node | None, offered: int = 0) -> None:
    """Walk a block in the present scope. `offered` are the flags of what is not marked `export`."""
    listed = [] if block is None else block.named_children
    if hoisted := list(_declarations(listed, offered)):
        principals = _principals(walker, [node for node, _, _ in hoisted if node.type in _MERGING])
        for node, statement, flags in hoisted:
            _hoist(walker, node, statement, flags, principals)
    handlers = walker.handlers
    for statement in listed:
        handlers[statement.kind_id](walker, statement)


def _principals(walker: Walker, nodes: list[Node]) -> dict[str, Node]:
    """By name, what takes in its namesakes: a function its overload signatures, a class or first interface the rest."""
    principals: dict[str, Node] = {}
    for node in nodes:
        name = walker.text(node.child_by_field_name("name")) + _MERGING[node.type]
        if name not in principals or node.type != "interface_declaration":
            principals[name] = node
    return principals


def _declarations(listed: list[Node], offered: int) -> Iterator[tuple[Node, Node, int]]:
    """Each declaration, with the whole of its statement and its flags."""
    for statement in listed:
        kind = statement.type
        if kind in _HOISTED:
            node, flags = statement, offered
            while node.type in _WRAPPERS and (inner := _wrapped(node)):
                flags |= _exported(node)
                node = inner
            yield node, statement, flags
        elif kind == "ERROR":
            yield from _declarations(statement.named_children, offered)


def _wrapped(wrapper: Node) -> Node | None:
    return wrapper.child_by_field_name("declaration") if wrapper.type == "export_statement" else wrapper.named_child(0)


def _exported(wrapper: Node) -> int:
    if wrapper.type != "export_statement":
        return 0
    return EXPORTED if any(part.type == "default" for part in wrapper.children) else EXPORTED | MEMBER


def _hoist(walker: Walker, node: Node, statement: Node, flags: int, principals: dict[str, Node]) -> None:
    kind, file = node.type, file_of(walker)
    if kind in _VARIABLES:
        declarators = [part for part in node.named_children if part.type == "variable_declarator"]
        for declarator in declarators:
            _hoist_variable(walker, declarator, node, statement if len(declarators) == 1 else declarator, flags)
    elif (kind in _KINDS or kind in _NAMESPACES) and (name := node.child_by_field_name("name")):
        text, symbol = key_of(walker, name), _KINDS.get(kind, "module")
        if kind == "function_signature" and f"{text}()" in principals:
            seen = LEXICAL if walker.scope is file.container else 0
            file.declared[name.start_byte] = walker.hidden(text, symbol, seen | flags | DECLARATION)
            adopt_doc(walker, file.declared[name.start_byte], statement)
            return
        if symbol == "interface" and walker.scope is file.container and principals.get(text, node) != node:
            file.declared[name.start_byte] = walker.extension(text, walker.terms.name(text, walker.scope.context, TYPE))
            return
        if symbol == "function":
            symbol = callable_kind(walker, text, node)
        # A namespace that shares its name with a function or a class never stands in for it.
        flags |= DECLARATION if kind == "function_signature" or symbol == "module" else 0
        if name.type == "nested_identifier":
            name = next(names_in(name), name)
        definition = _declare(walker, name, symbol, statement, node.child_by_field_name("body"), flags)
        adopt_doc(walker, definition, statement)
        definition.flags |= facts.DECORATED if statement.child_by_field_name("decorator") else 0
        definition.flags &= ~facts.VISIBLE if name.type == "string" else ~0
        if flags & EXPORTED and not flags & MEMBER:
            walker.alias("default", walker.terms.name(text, walker.scope.context), MEMBER)


def _hoist_variable(walker: Walker, declarator: Node, declaration: Node, statement: Node, flags: int) -> None:
    file, name = file_of(walker), declarator.child_by_field_name("name")
    value = unwrapped(declarator.child_by_field_name("value"))
    holder = walker.scope.holding(RETURNS) if declaration.type == "variable_declaration" else None  # a var's scope
    if name and name.type == "identifier" and value and (value.type in FUNCTIONS or value.type == "class"):
        kind = callable_kind(walker, walker.text(name), value)
        _declare(walker, name, kind, statement, value.child_by_field_name("body"), flags)
        if holder is not None and walker.text(name) in walker.scope.names:
            holder.names[walker.text(name)] = walker.scope.names[walker.text(name)]
    elif walker.scope is not file.container:
        for part in names_in(name):
            if holder is None or walker.text(part) not in holder.names:
                walker.scope.names.setdefault(walker.text(part), file.pending)
    elif flags & EXPORTED or (name and name.type == "identifier" and not _is_import(walker, value)):
        kind = "constant" if walker.text(declaration.child(0)) == "const" else "variable"
        for part in names_in(name):
            _declare(walker, part, kind, statement, None, flags)


def _is_import(walker: Walker, value: Node | None) -> bool:
    return bool(value and _LOADS_A_MODULE.fullmatch(walker.source.data, value.start_byte, value.end_byte))


def _declare(walker: Walker, name: Node, kind: str, node: Node, body: Node | None, flags: int) -> Definition:
    file, text = file_of(walker), key_of(walker, name)
    flags |= LEXICAL if walker.scope is file.container else 0
    definition = walker.define(name, kind, node, flags, body=body, doc=documented(node), called=text)
    file.declared[name.start_byte] = definition
    if not flags & LEXICAL:
        walker.bind_symbol(text, definition.term(walker.terms))
    if kind in ("function", "class"):
        accept_members(walker, definition, walker.lookup(text, RUNTIME)[0])
    return definition


def _declared(walker: Walker, node: Node) -> Definition | None:
    """The definition that hoisting made, or a new one where a declaration stands outside any block."""
    name, declared = node.child_by_field_name("name"), file_of(walker).declared
    if name is not None and name.start_byte not in declared:
        _hoist(walker, node, node, 0, {})
    return name and declared.get(name.start_byte)


@syntax.on(*_KINDS)
def declaration(walker: Walker, node: Node) -> None:
    definition = _declared(walker, node)
    if definition is None:
        return
    if definition.kind in ("interface", "extension"):
        class_body(walker, definition, node)
    elif definition.kind == "enum":
        enum_body(walker, definition, node)
    elif definition.kind == "type":
        with walker.inside(definition):
            definition.type_variables = declare_type_parameters(walker, node)
            definition.type = walker.visit(node.child_by_field_name("value"))
    else:
        function_or_class(walker, definition, node)


@syntax.on(*_NAMESPACES)
def namespace(walker: Walker, node: Node) -> None:
    definition, name = _declared(walker, node), node.child_by_field_name("name")
    if definition is None or name is None:
        return
    file, around = file_of(walker), walker.scope
    outer, inner = file.container, walker.text(name).split(".")[1:] if name.type == "nested_identifier" else []
    walker.scope = walker.inside(definition, lexical=True)
    for step in inner:
        walker.scope = walker.inside(walker.hidden(step.strip(), "module"), lexical=True)
    file.container = walker.scope
    # In `declare namespace` everything is exported.
    ambient = walker.source.data.endswith(b"declare ", 0, node.start_byte)
    statements(walker, node.child_by_field_name("body"), MEMBER if ambient else 0)
    walker.scope, file.container = around, outer


@syntax.on("ambient_declaration")
def ambient_declaration(walker: Walker, node: Node) -> None:
    for part in walker.operands(node):
        if part.type != "statement_block":
            walker.visit(part)
            continue
        first = len(walker.definitions)  # `declare global`
        statements(walker, part, EXPORTED | MEMBER)
        for definition in walker.definitions[first:]:
            if definition.parent < 0 and definition.flags & LEXICAL:
                definition.home = GLOBALS
                definition.flags &= ~facts.VISIBLE


@syntax.on(*_VARIABLES)
def variables(walker: Walker, node: Node) -> None:
    for declarator in node.named_children:
        if name := declarator.child_by_field_name("name"):
            definition = file_of(walker).declared.get(name.start_byte)
            if definition is None:
                _bindings(walker, declarator, name, node.type == "variable_declaration")
            else:
                _symbol(walker, definition, declarator)


def _symbol(walker: Walker, definition: Definition, declarator: Node) -> None:
    file, annotation = file_of(walker), declarator.child_by_field_name("type")
    value = unwrapped(declarator.child_by_field_name("value"))
    with walker.inside(definition):
        declared = walker.visit(annotation)
        if value is None or definition.kind in ("constant", "variable"):
            initial = NULL if value is None else visit_typed(walker, value, declared)
            definition.type = declared if annotation else stated_types(walker, definition).get(RESULT) or initial
    if value is not None and definition.kind in ("function", "class"):
        function_or_class(walker, definition, value, declared)
    elif annotation is None:
        term = walker.lookup(definition.name, RUNTIME)[0]
        file.open_variables[term] = definition
        if definition.type in file.holders:
            file.holders[term] = file.holders[definition.type]


def _bindings(walker: Walker, declarator: Node, pattern: Node, is_var: bool) -> None:
    """Locals, and the names that a module takes out of another value, which are other names for its parts."""
    file, scope = file_of(walker), walker.scope
    annotation, value = declarator.child_by_field_name("type"), declarator.child_by_field_name("value")
    declared = walker.visit(annotation)
    initial = NULL if value is None else visit_typed(walker, value, declared)
    term, is_import = initial if annotation is None else declared, _is_import(walker, value)
    if is_import and pattern.type == "identifier":
        walker.site(pattern, IMPORT_SITE, term)

    def bind(name: Node, part: Term) -> None:
        text = walker.text(name)
        if exported := file.declared.get(name.start_byte):
            exported.type = part
        elif scope is file.container:
            walker.alias(text, part)
        elif is_import:
            walker.bind_symbol(text, part)
        else:
            declare_local(walker, scope, text, part, declared=annotation is not None)
            if is_var and (own := scope.holding(RETURNS)):
                own.names[text] = scope.names[text]

    destructure(walker, pattern, term, bind, IMPORT_SITE if is_import else facts.USE_SITE)
