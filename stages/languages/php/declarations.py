"""Classes, traits, interfaces, enums, their members, and functions."""

from tree_sitter import Node

from repolake.stages.languages.php.docblocks import Tags, declare_templates, documented, refined, tags_in
from repolake.stages.languages.php.names import class_reference, last_name, names_of, syntax
from repolake.stages.parse import facts
from repolake.stages.parse.facts import EXPORTED, INHERIT_SITE, MEMBER, Definition
from repolake.stages.parse.terms import METHOD, NULL, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_KINDS = {f"{kind}_declaration": kind for kind in ("class", "interface", "trait", "enum")}
_PASSIVE_ATTRIBUTES = frozenset({"Override", "ReturnTypeWillChange", "Deprecated", "AllowDynamicProperties"})


@syntax.on(*_KINDS)
def type_declaration(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        with walker.block() as scope:
            scope.owner = None
            definition = walker.define(name, _KINDS[node.type], node, _flags(walker, node), body=_body(node))
            definition.home = names_of(walker).namespace
            class_body(walker, node, definition, _docblock(walker, node))


def class_body(walker: Walker, node: Node, definition: Definition, doc: str = "") -> None:
    terms, tags, members = walker.terms, tags_in(doc), walker.operands(_body(node))
    definition.type_variables = declare_templates(walker, doc)
    with walker.inside(definition):
        walker.visit(node.child_by_field_name("attributes"))
        parts = walker.operands(node)
        traits = _bases(walker, members, "use_declaration", "use", tags)
        parents = _bases(walker, parts, "base_clause", "extends", tags)
        interfaces = _bases(walker, parts, "class_interface_clause", "implements", tags)
        definition.bases = (*traits, *parents, *interfaces)
        own = terms.instance(definition.term(terms))
        if definition.kind == "enum":
            _enum_members(walker, own)
        classes = names_of(walker).classes
        classes.append((own, parents[0] if parents else UNKNOWN))
        for member in members:
            walker.visit(member)
        classes.pop()


def _bases(walker: Walker, clauses: list[Node], clause_type: str, tag: str, tags: Tags) -> list[Term]:
    bases = []
    for clause in clauses:
        for name in walker.operands(clause) if clause.type == clause_type else ():
            if name.type != "use_list":
                named, written = class_reference(walker, name, INHERIT_SITE), tags.get((tag, walker.text(name)))
                bases.append((written and documented(walker, written)) or named)
    return bases


def _enum_members(walker: Walker, own: Term) -> None:
    for name, result in (("from", own), ("tryFrom", own), ("cases", walker.terms.library("array", own))):
        walker.hidden(name, "method", type=result)
    for name in ("name", "value"):
        walker.hidden(name, "field", type=walker.terms.library("string"))


@syntax.on("use_declaration")
def trait_adaptations(walker: Walker, node: Node) -> None:
    """`A::m insteadof B` and `A::m as n` each make a name of the class stand for one trait's method."""
    for rule in walker.operands(last_name(node)) if last_name(node).type == "use_list" else ():
        parts = walker.operands(rule)
        if len(parts) < 2:
            continue
        trait = class_reference(walker, parts[0].child(0)) if parts[0].child_count else None
        name = last_name(parts[0])
        method = walker.member(trait or walker.terms.super(walker.scope.this), name, None, space=METHOD)
        if rule.type == "use_instead_of_clause":
            walker.alias(walker.text(name), method, MEMBER)
        elif parts[-1].type == "name":
            walker.alias(walker.text(parts[-1]), method, MEMBER)


@syntax.on("attribute")
def attribute(walker: Walker, node: Node) -> None:
    class_reference(walker, node.child(0))
    walker.visit(node.child_by_field_name("parameters"))


@syntax.on("function_definition", "method_declaration")
def function(walker: Walker, node: Node) -> None:
    name, body, owner = node.child_by_field_name("name"), _body(node), walker.scope.owner
    if name is None:
        return
    text, doc, is_method = walker.text(name), _docblock(walker, node), node.type == "method_declaration"
    flags = _flags(walker, node) | (facts.DECLARATION if body is None else 0)
    kind, role = "method" if is_method else "function", "implicit" if text.startswith("__") else None
    if text == "__construct":
        kind = role = "constructor"
    elif is_method and owner is not None and _is_test(walker, node, owner, text, doc):
        role = "test"
    with walker.block() as header:
        header.owner = owner if is_method else None
        definition = walker.define(name, kind, node, flags, body=body, role=role)
        definition.home = None if is_method else names_of(walker).namespace
        definition.type_variables = declare_templates(walker, doc)
        with walker.inside(definition) as scope:
            tags = tags_in(doc)
            walker.visit(node.child_by_field_name("attributes"))
            definition.parameters = parameters(walker, node, tags, owner)
            returns = node.child_by_field_name("return_type")
            definition.type = refined(walker, walker.visit(returns), tags.get(("return", "")))
            branching, walker.branching = walker.branching, 0
            walker.visit_children(body)
            walker.branching = branching
            if not definition.type and scope.results:
                result = walker.terms.either(scope.results)
                definition.type = result if result == scope.this else walker.terms.inferred(result)


def _is_test(walker: Walker, node: Node, owner: Definition, name: str, doc: str) -> bool:
    if name.startswith("test") and owner.name.endswith(("Test", "TestCase", "Tests", "TestTrait")):
        return True
    return "@test" in doc.split() or "Test" in _attributes(walker, node)


def parameters(walker: Walker, node: Node, tags: Tags, owner: Definition | None = None) -> tuple[Term, ...]:
    """Bind a function's parameters. Promoted ones are also fields of `owner`."""
    types = []
    for parameter in walker.operands(node.child_by_field_name("parameters")):
        variable = parameter.child_by_field_name("name")
        name = walker.text(variable).lstrip("& ")
        walker.visit(parameter.child_by_field_name("attributes"))
        declared = refined(walker, walker.visit(parameter.child_by_field_name("type")), tags.get(("param", name)))
        walker.visit(parameter.child_by_field_name("default_value"))
        walker.bind(
            name, walker.terms.library("array", declared) if parameter.type.startswith("variadic") else declared
        )
        types.append(declared)
        if variable is not None and parameter.type == "property_promotion_parameter":
            with walker.block() as scope:
                scope.owner = owner
                walker.define(last_name(variable), "field", parameter, _flags(walker, parameter)).type = declared
    return tuple(types)


@syntax.on("property_declaration")
def property_declaration(walker: Walker, node: Node) -> None:
    flags, tags, native = _flags(walker, node), tags_in(_docblock(walker, node)), None
    for element in walker.operands(node):
        if element.type == "property_element" and (variable := element.child_by_field_name("name")):
            field = walker.define(last_name(variable), "field", node, flags)
            with walker.inside(field):
                if native is None:
                    walker.visit(node.child_by_field_name("attributes"))
                    native = walker.visit(node.child_by_field_name("type"))
                field.type = refined(walker, native, tags.get(("var", "")) or tags.get(("var", f"${field.name}")))
                walker.visit(element.child_by_field_name("default_value"))
            if not field.type:
                walker.notes.setdefault("untyped", {})[walker.scope.this, field.name] = field
        elif element.type == "property_hook_list":
            for hook in walker.operands(element):
                with walker.inside_lambda():
                    parameters(walker, hook, {})
                    walker.visit(_body(hook))


def note_field_value(walker: Walker, name: str, value: Term) -> None:
    """A property without a type likely holds what `$this->name = value` gives it."""
    field = walker.notes.get("untyped", {}).get((walker.scope.this, name))
    if field is not None and value > NULL:
        field.type = walker.terms.either((field.type or NULL, walker.terms.inferred(value)))


@syntax.on("const_declaration")
def const_declaration(walker: Walker, node: Node) -> None:
    for element in walker.operands(node):
        if element.type == "const_element" and (parts := walker.operands(element)):
            constant = walker.define(parts[0], "constant", node, _flags(walker, node))
            constant.home = None if walker.scope.owner else names_of(walker).namespace
            with walker.inside(constant):
                constant.type = walker.visit(parts[-1]) if len(parts) > 1 else UNKNOWN


@syntax.on("enum_case")
def enum_case(walker: Walker, node: Node) -> None:
    if name := node.child_by_field_name("name"):
        # `cases()` and `from` reach a case without naming it.
        walker.define(name, "constant", node, MEMBER | EXPORTED, role="implicit").type = walker.scope.this
        walker.visit(node.child_by_field_name("value"))


def _body(node: Node) -> Node | None:
    return node.child_by_field_name("body")


def _docblock(walker: Walker, node: Node) -> str:
    """The whole docblock that ends just before a declaration; a symbol's own may be cut short of its tags."""
    data, start = walker.source.data, node.start_byte
    if not data[max(start - 80, 0) : start].rstrip().endswith(b"*/"):
        return ""
    return walker.source[data.rfind(b"/*", 0, start) : start]


def _attributes(walker: Walker, node: Node) -> set[str]:
    groups = walker.operands(node.child_by_field_name("attributes"))
    return {walker.text(each.child(0)).rpartition("\\")[2] for group in groups for each in walker.operands(group)}


def _flags(walker: Walker, node: Node) -> int:
    keywords = {walker.text(part) for part in node.named_children if part.type.endswith("_modifier")}
    flags = MEMBER | (0 if "private" in keywords else EXPORTED) | (facts.STATIC if "static" in keywords else 0)
    return flags | (facts.DECORATED if _attributes(walker, node) - _PASSIVE_ATTRIBUTES else 0)
