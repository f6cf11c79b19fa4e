"""Object literals, and the members that an object, a prototype or a module's exports gain one at a time."""

from tree_sitter import Node

from repolake.stages.languages.typescript.classes import class_body, member_role
from repolake.stages.languages.typescript.functions import function
from repolake.stages.languages.typescript.jsdoc import RESULT, stated_types
from repolake.stages.languages.typescript.state import (
    FUNCTIONS,
    Holder,
    documented,
    file_of,
    key_of,
    keywords,
    syntax,
    take_expected,
    unwrapped,
    visit_typed,
)
from repolake.stages.languages.typescript.types import anonymous_type, without_self
from repolake.stages.parse.facts import EXPORTED, GETTER, MEMBER, STAR, STATIC, Definition
from repolake.stages.parse.terms import RUNTIME, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

# Like a lambda, a literal learns the parameters of its methods from the type that is expected of it.
syntax.lambdas["object"] = lambda node: 0

_REFERENCES = frozenset({"identifier", "shorthand_property_identifier", "member_expression", "assignment_expression"})


@syntax.on("object")
def object_literal(walker: Walker, node: Node) -> Term:
    expected = take_expected(walker)
    around = walker.scope.owner
    definition, instance = anonymous_type(walker, "class")
    exported = around.flags & EXPORTED if around is not None and walker.scope.results is None else 0
    holder = Holder(definition, MEMBER | exported, expected or instance)
    if not file_of(walker).typed:
        file_of(walker).holders[instance] = holder
    add_properties(walker, holder, node, expected)
    return instance


def add_properties(walker: Walker, holder: Holder, literal: Node, expected: Term = UNKNOWN) -> None:
    owner, has_methods = holder.owner, False
    for part in literal.named_children:
        kind = part.type
        if kind == "pair" or kind == "method_definition":
            name = part.child_by_field_name("key" if kind == "pair" else "name")
            if name is not None:
                if name.type == "computed_property_name":
                    walker.visit(name)
                value = part.child_by_field_name("value") if kind == "pair" else part
                has_methods |= add_member(walker, holder, name, value, part, expected).kind == "method"
        elif kind == "shorthand_property_identifier":
            add_member(walker, holder, part, part, part)
        elif kind == "spread_element":
            spread = walker.visit(part)
            if owner is None:
                walker.alias(STAR, spread, MEMBER)
            else:
                owner.bases = (spread, *owner.bases)
    if owner is not None and expected and has_methods:
        owner.bases += (expected,)


def add_member(
    walker: Walker, holder: Holder, name: Node, value: Node | None, node: Node, expected: Term = UNKNOWN
) -> Definition:
    """Give `holder` the member `name`, as `node` does. Data in a literal is no symbol, unless it is exported."""
    file, text, value = file_of(walker), key_of(walker, name), unwrapped(value)
    kind = "" if value is None else value.type
    is_function = kind in FUNCTIONS or kind == "method_definition"
    learns = expected and (is_function or kind in ("object", "array"))
    expected = walker.terms.member(expected, text, RUNTIME) if learns else UNKNOWN
    scope = walker.scope
    around, scope.owner = scope.owner, holder.owner
    if value is not None and (is_function or kind == "class"):
        flags = holder.flags | (GETTER if value is node and "get" in keywords(node, name) else 0)
        symbol = "class" if kind == "class" else "function" if holder.owner is None else "method"
        body, doc = value.child_by_field_name("body"), documented(node)
        definition = walker.define(name, symbol, node, flags, body=body, doc=doc, role=member_role(text), called=text)
        if is_function:
            function(walker, definition, value, holder.this, expected)
        else:
            class_body(walker, definition, value)
    elif kind in _REFERENCES and not _is_variable(walker, value):
        definition = walker.alias(text, UNKNOWN, holder.flags)
        scope.owner = around
        definition.type = walker.visit(value)
        if holder.flags & EXPORTED:
            file.exported_names.add(walker.text(value))
    else:
        if holder.owner is None or node.type not in ("pair", "shorthand_property_identifier"):
            symbol = "variable" if holder.owner is None else "field"
            definition = walker.define(name, symbol, node, holder.flags, doc=documented(node), called=text)
        else:
            definition = walker.hidden(text, "field", holder.flags)
        scope.owner = definition if holder.owner is None else around
        held = without_self(walker, visit_typed(walker, value, expected))
        definition.type = stated_types(walker, definition).get(RESULT) or held
    scope.owner = around
    if not file.typed:
        file.members[holder.owner, text, bool(holder.flags & STATIC)] = definition
    return definition


def _is_variable(walker: Walker, value: Node | None) -> bool:
    """Whether a reference starts from a local or from `this`, and so is data rather than another name for a symbol."""
    while value is not None and value.type == "member_expression":
        value = value.child_by_field_name("object")
    if value is None or value.type == "assignment_expression":
        return False
    return value.type not in _REFERENCES or walker.lookup(walker.text(value), RUNTIME)[1]
