"""Functions, types, traits, impls and constants."""

import re

from tree_sitter import Node

from repolake.stages.languages.rust.paths import bind_type, last_name, lookup, syntax
from repolake.stages.languages.rust.patterns import destructure
from repolake.stages.languages.rust.types import declare_generics, named_type
from repolake.stages.languages.rust.vocabulary import BLANKET, SLICE, TUPLE
from repolake.stages.parse import facts
from repolake.stages.parse.facts import EXPORTED, INHERIT_SITE, LEXICAL, STATIC, VISIBLE, Definition
from repolake.stages.parse.terms import INSTANCE, LIBRARY, TYPE, TYPE_VARIABLE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.ignore("attribute_item", "inner_attribute_item")

_TEST = re.compile(r"(?:\w+::)*(?:test|bench|rstest|test_case|quickcheck|\w+_test)\b")
_PASSIVE = re.compile(
    r"(?:allow|warn|deny|forbid|expect|cfg|cfg_attr|derive|doc|inline|cold|must_use|repr|deprecated|non_exhaustive"
    r"|track_caller|macro_use|macro_export|path|rustfmt|clippy)\b"
)
_NAMED = ("type_identifier", "scoped_type_identifier", "generic_type")
_IMPLIED_ARGUMENTS = ("Item", "Target", "Output")


def visit_items(walker: Walker, node: Node | None) -> Term:
    """Visit a list in which attributes lie before what they belong to. Gives the term of the last entry."""
    term = UNKNOWN
    pending: list[str] = []
    for child in walker.operands(node):
        if child.type == "attribute_item":
            pending.append(walker.text(child)[2:-1].strip())
            continue
        if pending:
            walker.notes["attributes"], pending = (child.start_byte, pending), []
        term = walker.visit(child)
    return term


def attributes(walker: Walker, node: Node) -> list[str]:
    start, texts = walker.notes.get("attributes", (-1, []))
    return list(texts) if start == node.start_byte else []


def flags_of(walker: Walker, node: Node) -> int:
    """Only a MEMBER is brought in by a glob from any module. What a trait or an enum lists is as public as that."""
    first, owner = node.child(0), walker.scope.owner
    flags = facts.DECORATED if any(not _PASSIVE.match(text) for text in attributes(walker, node)) else 0
    if first is not None and first.type == "visibility_modifier":
        return flags | VISIBLE | (EXPORTED if walker.text(first) == "pub" else 0)
    if owner is None or owner.kind in ("module", "block"):
        return flags | LEXICAL
    return flags | VISIBLE | (owner.flags & EXPORTED if owner.kind in ("trait", "enum", "constructor") else 0)


def define(walker: Walker, name: Node, kind: str, node: Node, body: Node | None = None) -> Definition:
    return walker.define(name, kind, node, flags_of(walker, node), body=body)


@syntax.on("function_item", "function_signature_item")
def function_item(walker: Walker, node: Node) -> None:
    name, body, owner = node.child_by_field_name("name"), node.child_by_field_name("body"), walker.scope.owner
    if name is None:
        return
    is_method = owner is not None and owner.kind in ("trait", "extension")
    function = define(walker, name, "method" if is_method else "function", node, body)
    function.flags |= STATIC | (facts.DECLARATION if body is None else 0)
    if any(map(_TEST.match, attributes(walker, node))):
        walker.symbol(function).role = "test"
    elif (function.name == "main" and owner is None) or (function.name == "drop" and owner and owner.bases):
        walker.symbol(function).role = "implicit"
    with walker.inside(function):
        function.type_variables = declare_generics(walker, node)
        function.type = walker.visit(node.child_by_field_name("return_type"))
        _parameters(walker, function, node.child_by_field_name("parameters"))
        walker.visit(body)


def _parameters(walker: Walker, function: Definition, parameters: Node | None) -> None:
    for parameter in walker.operands(parameters):
        if parameter.type == "self_parameter":
            function.flags &= ~STATIC
            walker.bind("self", walker.scope.this)
        elif parameter.type == "parameter":
            pattern = parameter.child_by_field_name("pattern")
            declared = walker.visit(parameter.child_by_field_name("type"))
            destructure(walker, pattern, declared)
            if walker.text(pattern) == "self":
                function.flags &= ~STATIC
            else:
                function.parameters += (declared,)
    function.required = len(function.parameters)


@syntax.on("struct_item", "union_item", "enum_item", "trait_item")
def type_definition(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    is_tuple = body is not None and body.type == "ordered_field_declaration_list"
    definition = define(walker, name, node.type.removesuffix("_item"), node, None if is_tuple else body)
    with walker.block() as header:
        header.symbol = walker.inside(definition).symbol
        definition.type_variables = declare_generics(walker, node)
        with walker.inside(definition) as scope:
            bind_type(walker, "Self", scope.this)
            supertraits = walker.operands(node.child_by_field_name("bounds"))
            definition.bases = tuple([named_type(walker, s, INHERIT_SITE) for s in supertraits if s.type in _NAMED])
            if is_tuple:
                walker.hidden(facts.CONSTRUCTOR, "method", 0).parameters = _positional_fields(walker, body)
            else:
                visit_items(walker, body)


def _positional_fields(walker: Walker, body: Node | None) -> tuple[Term, ...]:
    types = tuple([walker.visit(written) for written in (body.children_by_field_name("type") if body else ())])
    for position, declared in enumerate(types):
        walker.hidden(str(position), "field", type=declared)
    return types


@syntax.on("enum_variant")
def enum_variant(walker: Walker, node: Node) -> None:
    name, body, enum = node.child_by_field_name("name"), node.child_by_field_name("body"), walker.scope.owner
    if name is None or enum is None:
        return
    variant = define(walker, name, "constant" if body is None else "constructor", node)
    variant.flags |= STATIC
    variant.type_variables = enum.type_variables
    own = tuple([walker.terms.type_variable(variable) for variable in enum.type_variables])
    variant.type = walker.terms.instance(enum.term(walker.terms), own)
    with walker.inside(variant):
        walker.visit(node.child_by_field_name("value"))
        if body is not None and body.type == "ordered_field_declaration_list":
            variant.parameters = _positional_fields(walker, body)
        else:
            visit_items(walker, body)


@syntax.on("field_declaration", "const_item", "static_item", "type_item", "associated_type")
def typed_item(walker: Walker, node: Node) -> None:
    name = node.child_by_field_name("name")
    if name is None or walker.text(name) == "_":
        walker.visit(node.child_by_field_name("value"))
        return
    kind = {"field_declaration": "field", "const_item": "constant", "static_item": "variable"}.get(node.type, "type")
    definition = define(walker, name, kind, node)
    if (owner := walker.scope.owner) and owner.kind == "extension" and owner.bases:
        walker.symbol(definition).role = "implicit"  # the trait demands it
    with walker.inside(definition):
        definition.type_variables = declare_generics(walker, node) if kind == "type" else ()
        definition.type = walker.visit(node.child_by_field_name("type") or node.child_by_field_name("bounds"))
        walker.visit_as(node.child_by_field_name("value"), definition.type)


@syntax.on("foreign_mod_item")
def foreign_block(walker: Walker, node: Node) -> None:
    visit_items(walker, node.child_by_field_name("body"))


@syntax.on("impl_item")
def impl_item(walker: Walker, node: Node) -> None:
    written, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
    with walker.block():
        declare_generics(walker, node)
        this, name = walker.visit(written), last_name(walker, written)
        block = walker.extension("".join(name.split()), this)
        operation, library, _, arguments, _ = walker.terms.rows[this]
        if operation == LIBRARY and library in (SLICE, TUPLE):
            block.name = library
        elif walker.text(written) == name and lookup(walker, name, TYPE)[1]:
            block.name = BLANKET
        block.type_variables = tuple([_variable_name(walker, argument) for argument in arguments])
        if trait is not None:
            block.bases = (named_type(walker, trait, INHERIT_SITE) if trait.type in _NAMED else UNKNOWN,)
        with walker.inside(block) as scope:
            scope.this = this
            bind_type(walker, "Self", this)
            visit_items(walker, node.child_by_field_name("body"))
        _complete_trait(walker, block)


def _variable_name(walker: Walker, argument: Term) -> str:
    """The name under which an impl knows one argument of its type; none for `Vec<u8>`."""
    operation, name, subject, _, _ = walker.terms.rows[argument]
    if operation == INSTANCE:
        operation, name, *_ = walker.terms.rows[subject]
    return name if operation == TYPE_VARIABLE else ""


def _complete_trait(walker: Walker, block: Definition) -> None:
    """`impl Iterator { type Item = T; }` is `Iterator<Item = T>`."""
    for member in walker.definitions[block.index :] if block.bases else ():
        if member.parent == block.index and member.kind == "type" and member.name in _IMPLIED_ARGUMENTS:
            _, _, named, arguments, _ = walker.terms.rows[block.bases[0]]
            block.bases = (walker.terms.instance(named, (*arguments, member.type)),)
