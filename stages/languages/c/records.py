"""Structs, unions, classes, enums and the other names of types."""

from tree_sitter import Node

from repolake.stages.languages.c.names import TEMPLATES, bare, free_name, is_cpp, steps, syntax, template_arguments
from repolake.stages.languages.c.places import (
    documented,
    enter_qualifier,
    in_type,
    is_local,
    noting,
    settle,
    type_variables,
)
from repolake.stages.languages.c.types import derive, named_type, unwrap, written_type
from repolake.stages.languages.c.vocabulary import FORWARD, TAG
from repolake.stages.parse.facts import INHERIT_SITE, USE_SITE, VISIBLE, Definition
from repolake.stages.parse.terms import UNKNOWN, Term
from repolake.stages.parse.walker import Walker

RECORDS = {f"{kind}_specifier": kind for kind in ("struct", "union", "class", "enum")}


def has_body(node: Node | None) -> bool:
    return node is not None and node.type in RECORDS and node.child_by_field_name("body") is not None


def tag(walker: Walker, name: Node) -> Term:
    """`struct name`. In C a tag is no ordinary name: a variable or a typedef may be spelt the same."""
    if is_cpp(walker):
        return named_type(walker, name)
    text = walker.text(name)
    holder = walker.scope.holding(f"struct {text}") if "local tags" in walker.notes else None
    term = free_name(walker, text, TAG) if holder is None else ~holder.names[f"struct {text}"]
    walker.site(name, USE_SITE, term)
    return walker.terms.instance(term)


@syntax.on(*RECORDS)
def record(walker: Walker, node: Node, declaration: Node | None = None, called: Node | None = None) -> Term:
    """`declaration` is the statement that `node` starts, and `called` the name that it gives to a nameless type."""
    name, body = node.child_by_field_name("name") or called, node.child_by_field_name("body")
    if body is None:
        if name is not None and walker.source.data.startswith(b";", node.end_byte):
            _declare(walker, name)
        return UNKNOWN if name is None else tag(walker, name)
    *scopes, last = steps(name)
    if not scopes:
        return _define(walker, node, last, body, declaration or node, is_tag=called is None)
    with walker.block():
        enter_qualifier(walker, scopes)
        return _define(walker, node, last, body, declaration or node, is_tag=True)


def _declare(walker: Walker, name: Node | None) -> None:
    """Note that a type is declared here and defined elsewhere."""
    if name is not None and not in_type(walker) and not is_local(walker):
        walker.hidden(text := walker.text(name), FORWARD, 0).home = FORWARD + walker.notes["namespace"]
        walker.notes["undefined"].add(text)


def _define(walker: Walker, node: Node, name: Node | None, body: Node, whole: Node, *, is_tag: bool) -> Term:
    kind = RECORDS[node.type]
    if name is None:
        definition = walker.hidden("", kind, 0)
    else:
        extent = documented(walker, node if is_tag else whole)
        definition = walker.define(bare(name), kind, extent, 0, body=body, doc=documented(walker, whole))
        if is_tag and is_local(walker) and not is_cpp(walker):
            walker.notes["local tags"] = True
            walker.bind_symbol(f"struct {definition.name}", definition.term(walker.terms))
        elif name.type in TEMPLATES:
            template_arguments(walker, name)  # a specialisation, which is reached through its template's name
            walker.symbol(definition).role = "implicit"
            if definition.name in walker.notes["undefined"]:
                settle(walker, definition)
        else:
            walker.notes["undefined"].discard(definition.name)
            settle(walker, definition)
    definition.type_variables = type_variables(walker, node)
    instance = walker.terms.instance(definition.term(walker.terms))
    if kind == "enum":
        _enumerators(walker, definition, node, body, instance)
        return instance
    with walker.block() as header:
        header.symbol = walker.inside(definition).symbol
        clauses = [part for part in node.named_children if part.type == "base_class_clause"]
        bases = [base for clause in clauses for base in walker.operands(clause) if base.type != "access_specifier"]
        named = [(written_type(walker, base, INHERIT_SITE), walker.text(bare(base))) for base in bases]
        # A template may inherit from another instance of itself.
        definition.bases = tuple([term for term, text in named if text != definition.name])
    with walker.inside(definition, lexical=is_cpp(walker)), noting(walker, public=kind != "class"):
        walker.visit_children(body)
    return instance


@syntax.on("access_specifier")
def access_specifier(walker: Walker, node: Node) -> None:
    walker.notes["public"] = walker.text(node) != "private"


def _enumerators(walker: Walker, enum: Definition, node: Node, body: Node, instance: Term) -> None:
    """Those of a plain enum are also names of the scope around it."""
    is_scoped = any(part.type in ("class", "struct") for part in node.children[1:2])
    inside = walker.inside(enum, lexical=is_scoped)
    for enumerator in body.named_children:
        if (name := enumerator.child_by_field_name("name")) is None:
            continue
        with inside:
            constant = walker.define(name, "constant", enumerator, VISIBLE | walker.notes["offered"])
            constant.type = instance
            if value := enumerator.child_by_field_name("value"):
                with walker.inside(constant):
                    walker.visit(value)
        if is_scoped:
            continue
        if is_cpp(walker) and in_type(walker):
            walker.alias(constant.name, constant.term(walker.terms), VISIBLE)
        else:
            settle(walker, constant)


@syntax.on("type_definition")
def type_definition(walker: Walker, node: Node) -> None:
    written = node.child_by_field_name("type")
    declarators = [unwrap(declarator) for declarator in node.children_by_field_name("declarator")]
    base: Term | None = None
    if written is not None and has_body(written):
        # `typedef struct { ... } name` is one thing to a reader, and so is `typedef struct name { ... } name`.
        own = walker.text(written.child_by_field_name("name"))
        first = declarators[0][0] if declarators and not declarators[0][1] else None
        merged = first is not None and own in ("", walker.text(first)) and not (own and is_local(walker))
        base = record(walker, written, node, first if merged else None)
        declarators = declarators[merged:]
    elif written is not None and written.type in RECORDS:
        _declare(walker, written.child_by_field_name("name"))
    for name, layers in declarators:
        if name is not None and not name.is_missing:
            definition = walker.define(name, "type", node, 0)
            with walker.block() as scope:
                scope.symbol = len(walker.symbols) - 1
                base = written_type(walker, written) if base is None else base
                definition.type = derive(walker, base, layers)
            settle(walker, definition)


@syntax.on("alias_declaration", "concept_definition")
def alias_declaration(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        definition = walker.define(name, "type", documented(walker, node), 0)
        definition.type_variables = type_variables(walker, node)
        with walker.inside(definition):
            definition.type = walker.visit(walker.operands(node)[-1])
        settle(walker, definition)
