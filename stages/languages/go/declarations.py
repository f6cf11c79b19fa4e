"""Packages, imports, functions, types, constants and variables."""

import re

from tree_sitter import Node

from repolake.stages.languages.go.types import (
    declare_members,
    declare_type_parameters,
    exported,
    last_name,
    signature,
    syntax,
)
from repolake.stages.languages.go.vocabulary import BUILD, CONSTRAINT, IMPORT, PACKAGE, RESULT
from repolake.stages.parse import facts
from repolake.stages.parse.facts import MEMBER, STAR, Definition
from repolake.stages.parse.terms import FUNCTION, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax.ignore("package_clause")

_BUILD_LINE = re.compile(rb"^//(?:go:build| ?\+build) .*", re.MULTILINE)
_TEST = re.compile(
    r"func (?:(?:Test|Benchmark|Fuzz)(?![a-z])\w*\(\w* ?\*(?:\w+\.)?[TBF]\)|Example(?![a-z])\w*\(\))$",
)
_DIRECTIVE = re.compile(r"^(?:export \w+$|go:linkname |go:wasmexport )", re.MULTILINE)
_KINDS = {"struct_type": "struct", "interface_type": "interface"}


def source_file(walker: Walker, root: Node) -> None:
    clause = next((node for node in root.named_children if node.type == "package_clause"), None)
    walker.notes["package"] = package = "".join(map(walker.text, walker.operands(clause)))
    walker.notes["receivers"] = {}
    walker.hidden(PACKAGE, "note", 0, walker.terms.special(package))
    if lines := _BUILD_LINE.findall(walker.source.data, 0, clause.start_byte if clause else 0):
        walker.hidden(BUILD, "note", 0, walker.terms.special(b"\n".join(lines).decode(errors="ignore")))
    walker.alias(STAR, walker.terms.namespace(package))
    walker.visit_children(root)


@syntax.on("import_spec")
def import_spec(walker: Walker, node: Node) -> None:
    spec, name = walker.text(node.child_by_field_name("path"))[1:-1], walker.text(node.child_by_field_name("name"))
    package = walker.terms.module(spec)
    walker.imported(node, spec, package)
    if name != "_":
        walker.alias(STAR if name == "." else name or IMPORT, package)


def _define(walker: Walker, name: Node, kind: str, node: Node, body: Node | None = None) -> Definition:
    """A symbol of the package, or a type inside a function."""
    flags = facts.VISIBLE | (exported(walker, name) if walker.notes["package"] != "main" else 0)
    definition = walker.define(name, kind, node, flags, body=body)
    if walker.scope.results is None:
        definition.home = walker.notes["package"]
    else:
        walker.bind_symbol(definition.name, definition.term(walker.terms))
    return definition


@syntax.on("function_declaration")
def function_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    function = _define(walker, name, "function", node, body)
    symbol = walker.symbol(function)
    if function.name in ("init", "main", "TestMain", "_") or _DIRECTIVE.search(symbol.doc or ""):
        symbol.role = "implicit"
    elif _TEST.match(symbol.signature):
        symbol.role = "test"
    with walker.inside(function):
        function.type_variables = tuple(declare_type_parameters(walker, node))
        _function(walker, function, node, body)


@syntax.on("method_declaration")
def method_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    receivers = walker.operands(node.child_by_field_name("receiver"))
    written = receivers[0].child_by_field_name("type") if receivers else None
    owner = last_name(written)
    if name is None or owner is None:
        return
    variables = tuple(re.findall(r"\w+", walker.text(written).partition("[")[2]))
    block = _methods_of(walker, walker.text(owner), variables)
    with walker.inside(block):
        # Even in a program, a library may call an exported method through an interface.
        method = walker.define(name, "method", node, MEMBER | exported(walker, name), body=body)
        with walker.inside(method):
            for position, variable in enumerate(variables):
                constraint = walker.terms.special(CONSTRAINT, block.type, number=position)
                walker.bind(variable, walker.terms.type_variable(variable, constraint))
            # Naming the receiver's type is no use of it.
            receiver = walker.terms.instance(block.type, tuple([walker.lookup(v)[0] for v in variables]))
            _function(walker, method, node, body, (walker.text(receivers[0].child_by_field_name("name")), receiver))


def _methods_of(walker: Walker, name: str, variables: tuple[str, ...]) -> Definition:
    blocks: dict[object, Definition] = walker.notes["receivers"]
    if (name, variables) not in blocks:
        blocks[name, variables] = walker.extension(name, walker.terms.name(name, UNKNOWN))
        blocks[name, variables].type_variables = variables
    return blocks[name, variables]


def _function(walker: Walker, function: Definition, node: Node, body: Node | None, *more: tuple[str, Term]) -> None:
    function.parameters, function.type, names = signature(walker, node)
    walker.scope.names.update([*more, *names])
    walker.visit_children(body)


@syntax.on("type_declaration", "const_declaration", "var_declaration")
def declaration(walker: Walker, node: Node) -> None:
    specs = walker.operands(node)
    if specs and specs[0].type == "var_spec_list":
        specs = walker.operands(specs[0])
    # Alone, a spec has the keyword in its text and the comment above that.
    alone = len(specs) == 1 and specs[0].end_byte == node.end_byte
    repeated: list[Term] = []
    for spec in specs:
        if spec.type in ("type_spec", "type_alias"):
            _type(walker, spec, node if alone else spec)
        elif spec.type in ("const_spec", "var_spec"):
            repeated = _variables(walker, spec, node if alone else spec, repeated)


def _type(walker: Walker, spec: Node, whole: Node) -> None:
    name, written = spec.child_by_field_name("name"), spec.child_by_field_name("type")
    if name is None or written is None:
        return
    listed = _KINDS.get(written.type)
    kind = listed or ("type" if spec.type == "type_alias" else "newtype")
    results = walker.scope.results
    definition = _define(walker, name, kind, whole, written.child(1) if listed else None)
    with walker.inside(definition) as scope:
        scope.results = results
        constraints = declare_type_parameters(walker, spec)
        definition.type_variables, definition.parameters = tuple(constraints), tuple(constraints.values())
        if listed:
            declare_members(walker, definition, written)
            return
        definition.type = walker.visit(written)
        operation, _, result, parameters, _ = walker.terms.rows[definition.type]
        if operation == FUNCTION:
            walker.hidden(facts.CALL_OPERATOR, "method", MEMBER, result).parameters = parameters


def _variables(walker: Walker, spec: Node, whole: Node, repeated: list[Term]) -> list[Term]:
    """Declare the names of a spec and give their types. A constant without a value repeats the one before."""
    names = [name for name in spec.children_by_field_name("name") if name.is_named]
    kind = "constant" if spec.type == "const_spec" else "variable"
    is_local = walker.scope.results is not None
    symbols = {
        position: _define(walker, name, kind, whole)
        for position, name in enumerate(names)
        if not is_local and walker.text(name) != "_"
    }
    with walker.inside(next(iter(symbols.values()))) if symbols else walker.block():
        written, given = spec.child_by_field_name("type"), spec.child_by_field_name("value")
        types = assigned(walker, given, len(names)) if given else repeated
        if written is not None:
            types = [walker.visit(written)] * len(names)
    for position, (name, term) in enumerate(zip(names, types, strict=False)):
        if is_local:
            walker.bind(walker.text(name), term)
        elif position in symbols:
            symbols[position].type = term
    return types


def assigned(walker: Walker, right: Node | None, count: int) -> list[Term]:
    """Visit the right side of an assignment to `count` names."""
    values = [walker.visit(value) for value in walker.operands(right)]
    return results_of(walker, values[0], count) if len(values) == 1 else (values + [UNKNOWN] * count)[:count]


def results_of(walker: Walker, value: Term, count: int) -> list[Term]:
    return [value] if count == 1 else [walker.terms.special(RESULT, value, number=at) for at in range(count)]
