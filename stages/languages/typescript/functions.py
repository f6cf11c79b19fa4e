"""Signatures and bodies: of named functions, of lambdas, and of function types."""

from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from repolake.stages.languages.typescript.jsdoc import RESULT, stated_types
from repolake.stages.languages.typescript.patterns import destructure
from repolake.stages.languages.typescript.state import (
    AWAITED,
    FUNCTIONS,
    GUARD,
    syntax,
    take_expected,
    visit_typed,
)
from repolake.stages.languages.typescript.types import declare_type_parameters
from repolake.stages.parse.facts import VARIADIC, Definition
from repolake.stages.parse.terms import ITERATE, NULL, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

RETURNS = "<returns>"  # bound in each function's own scope, to the type that its result should have


class Signature(NamedTuple):
    variables: tuple[str, ...]
    parameters: tuple[Term, ...]
    required: int
    variadic: bool
    result: Term | None  # None where it is not written


def _parameter_nodes(node: Node) -> list[Node]:
    listed = node.child_by_field_name("parameters")
    if listed is None:
        return node.children_by_field_name("parameter")
    return [parameter for parameter in listed.named_children if not parameter.is_extra]


syntax.lambdas.update(dict.fromkeys(FUNCTIONS, lambda node: len(_parameter_nodes(node))))


def signature(walker: Walker, node: Node, expected: Term = UNKNOWN, stated: dict[str, Term] | None = None) -> Signature:
    """Bind the parameters in the present scope. Untyped ones follow a comment, or the function type `expected`."""
    terms, variables = walker.terms, declare_type_parameters(walker, node)
    parameters: list[Term] = []
    required, variadic = 0, False
    for parameter in _parameter_nodes(node):
        pattern, annotation, default = parameter, None, None
        if (shape := parameter.type) in ("required_parameter", "optional_parameter"):
            pattern = parameter.child_by_field_name("pattern") or parameter
            annotation, default = parameter.child_by_field_name("type"), parameter.child_by_field_name("value")
            for decorator in parameter.children_by_field_name("decorator"):
                walker.visit(decorator)
        term = walker.visit(annotation) if annotation else terms.parameter(expected, len(parameters))
        if stated:
            term = stated.get(walker.text(pattern.child_by_field_name("left") or pattern), term)
        if default is not None:
            value = visit_typed(walker, default, term)
            term = term if annotation else term or value
        if (form := pattern.type) == "this":
            walker.scope.this = term
            continue
        variadic = form == "rest_pattern"
        parameters.append(terms.element(term, ITERATE) if variadic else term)
        if not (variadic or default or shape == "optional_parameter" or form == "assignment_pattern"):
            required = len(parameters)
        if variadic and not annotation:
            term = terms.library("Array", term)
        destructure(walker, pattern, term, partial(_bind, walker, annotation is not None))
    written = node.child_by_field_name("return_type") or node.child_by_field_name("type")
    return Signature(variables, tuple(parameters), required, variadic, _result(walker, node, written))


def _bind(walker: Walker, declared: bool, name: Node, term: Term) -> None:
    walker.bind(walker.text(name), term, declared=declared)


def _result(walker: Walker, node: Node, written: Node | None) -> Term | None:
    if written is None:
        return None
    if written.type not in ("type_predicate_annotation", "type_predicate"):
        return walker.visit(written)
    predicate = written if written.type == "type_predicate" else written.named_child(0)
    proved = walker.visit(predicate)
    names = [walker.text(p.child_by_field_name("pattern")) for p in _parameter_nodes(node)]
    subject = walker.text(predicate and predicate.child_by_field_name("name"))
    if walker.scope.function is not None and names[:1] == [subject]:
        walker.hidden(GUARD, "field", 0, proved)
    return walker.terms.library("Boolean")


def function(
    walker: Walker, definition: Definition, node: Node, this: Term = UNKNOWN, expected: Term = UNKNOWN
) -> None:
    """Walk a function that has a definition. Its body waits until all the names around it are declared."""
    with walker.inside(definition) as scope:
        if node.type != "arrow_function":
            scope.this = this
        if node.type in FUNCTIONS and (name := node.child_by_field_name("name")):
            walker.bind_symbol(walker.text(name), definition.term(walker.terms))
        stated = stated_types(walker, definition)
        written = signature(walker, node, expected, stated)
        definition.type_variables, definition.parameters = written.variables, written.parameters
        definition.required = written.required
        definition.flags |= VARIADIC if written.variadic else 0
        definition.type = written.result or UNKNOWN
        if body := node.child_by_field_name("body"):
            result = stated.get(RESULT) or written.result
            walker.later(partial(_named_body, walker, definition, node, body, result, expected))


def _named_body(
    walker: Walker, definition: Definition, node: Node, body: Node, result: Term | None, expected: Term
) -> None:
    definition.type = _body(walker, node, body, result, expected)


def _body(walker: Walker, node: Node, body: Node | None, result: Term | None, expected: Term) -> Term:
    """Walk a body, and give the function's result: the one written, else what it returns."""
    terms, scope = walker.terms, walker.scope
    wanted = (expected and terms.call(expected)) if result is None else result
    walker.bind(RETURNS, wanted)
    if body is not None and body.type == "statement_block":
        walker.visit(body)
        value = terms.either(scope.results or [NULL])
    else:
        value = visit_typed(walker, body, wanted)
    if result is not None:
        return result
    start = node.start_byte
    name = node.child_by_field_name("name")
    before = walker.source.data[start : start + 6 if name is None else name.start_byte]
    if b"*" in before or node.type == "generator_function":
        return terms.library("Generator")
    return terms.library("Promise", terms.special(AWAITED, value)) if b"async" in before else value


@syntax.on(*FUNCTIONS)
def lambda_expression(walker: Walker, node: Node) -> Term:
    expected = take_expected(walker)
    with walker.inside_lambda() as scope:
        if node.type != "arrow_function":
            scope.this = UNKNOWN
            if name := node.child_by_field_name("name"):
                walker.bind(walker.text(name), UNKNOWN)
        written = signature(walker, node, expected)
        result = _body(walker, node, node.child_by_field_name("body"), written.result, expected)
        return walker.terms.function(written.parameters, result)


@syntax.on("function_type", "constructor_type")
def function_type(walker: Walker, node: Node) -> Term:
    with walker.inside_lambda():
        written = signature(walker, node)
        return walker.terms.function(written.parameters, written.result or UNKNOWN)


@syntax.on("return_statement")
def return_statement(walker: Walker, node: Node) -> None:
    for value in walker.operands(node):
        own = walker.scope.holding(RETURNS)
        term = visit_typed(walker, value, own.names[RETURNS] if own else UNKNOWN)
        if walker.scope.results is not None:
            walker.scope.results.append(term)
