"""Where a declaration stands: in a namespace, a class, a template, or behind a qualifier such as `Outer::`."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from repolake.stages.languages.c.names import TEMPLATES, bare, is_cpp, named, step_into, steps, syntax
from repolake.stages.languages.c.vocabulary import GLOBAL, NAMESPACE, USING
from repolake.stages.parse import facts
from repolake.stages.parse.facts import EXPORTED, IMPORT_SITE, STAR, STATIC, USE_SITE, Definition
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker


def in_type(walker: Walker) -> bool:
    owner = walker.scope.owner
    return owner is not None and (owner.kind in facts.TYPE_KINDS or owner.kind == "extension")


def is_local(walker: Walker) -> bool:
    return walker.scope.results is not None


def settle(walker: Walker, definition: Definition, *, static: bool = False, linked: bool = False) -> None:
    """Make a definition findable from where it should be. `linked` ones are offered to the linker unless static."""
    notes = walker.notes
    if is_local(walker):
        walker.bind_symbol(definition.name, definition.term(walker.terms))
    elif in_type(walker) and (is_cpp(walker) or definition.kind == "field"):
        definition.flags |= facts.VISIBLE | (notes["offered"] if notes["public"] else 0)
    else:
        static = static or notes["internal"]
        definition.home = notes["namespace"]
        definition.flags |= (STATIC if static else 0) | (EXPORTED if linked and not static else notes["offered"])
        definition.flags |= facts.MEMBER if definition.home else 0


@contextmanager
def noting(walker: Walker, **notes: object) -> Iterator[None]:
    earlier = {key: walker.notes[key] for key in notes}
    walker.notes.update(notes)
    try:
        yield
    finally:
        walker.notes.update(earlier)


def documented(walker: Walker, node: Node) -> Node:
    """The node that starts a declaration: the `template` before it, if there is one."""
    template: Node | None = walker.notes["template"]
    return template if template is not None and template.end_byte - node.end_byte in (0, 1) else node


def type_variables(walker: Walker, node: Node) -> tuple[str, ...]:
    return () if documented(walker, node) is node else walker.notes["variables"]


@syntax.on("template_declaration")
def template_declaration(walker: Walker, node: Node) -> None:
    listed = node.child_by_field_name("parameters")
    variables = []
    with walker.block():
        for parameter in walker.operands(listed):
            parts = walker.operands(parameter)
            if parameter.type == "template_template_parameter_declaration" and parts:
                parts = walker.operands(parts[-1])
            if parameter.type.endswith(("type_parameter_declaration", "template_parameter_declaration")) and parts:
                variables.append(name := walker.text(parts[0]))
                walker.bind(name, walker.terms.type_variable(name))
                walker.visit(parameter.child_by_field_name("default_type"))
            else:
                variables.append("")
                walker.visit(parameter)
        with noting(walker, template=node, variables=tuple(variables)):
            for part in walker.operands(node)[1:]:
                walker.visit(part)


def enter_qualifier(walker: Walker, scopes: list[Node | None]) -> None:
    """Move the present scope into the classes that stand before a declared name. Call it in a scope of its own."""
    term: Term | None = None
    for step in scopes:
        if step is None:
            term = walker.terms.namespace(GLOBAL)
            continue
        term, name = step_into(walker, term, step, USE_SITE, TYPE), walker.text(bare(step))
        # One block serves all of a class's definitions in a file, since each block is a step in its ancestry.
        may_be_class = step is scopes[-1] or not name.islower()
        block = walker.notes["blocks"].get(key := (walker.scope.owner, term, may_be_class))
        if block is None:
            # The text cannot tell a namespace from a class, so the names of either are brought into sight.
            block = _namespace_block(walker, walker.hidden("", "module", 0), term)
            if may_be_class:
                with walker.inside(block):
                    block = walker.extension(name, term)
                arguments = walker.operands(step.child_by_field_name("arguments")) if step.type in TEMPLATES else []
                block.type_variables = tuple([walker.text(argument) for argument in arguments])
            walker.notes["blocks"][key] = block
        walker.scope = walker.inside(block, lexical=True)


def _namespace_block(walker: Walker, block: Definition, namespace: Term) -> Definition:
    with walker.inside(block):
        walker.alias(STAR, namespace)
    return block


@contextmanager
def namespace_definition(walker: Walker, node: Node) -> Iterator[None]:
    """The members of a nameless or an inline namespace belong to the one around it."""
    name, dotted = node.child_by_field_name("name"), walker.notes["namespace"]
    is_inline = walker.source.data.startswith(b"inline", node.start_byte)
    with walker.block():
        for step in steps(name) if name is not None and not is_inline else ():
            if step is not None:
                dotted = f"{dotted}.{walker.text(step)}".lstrip(".")
                walker.declare_namespace(dotted)
                block = walker.define(step, "module", node, EXPORTED, body=node.child_by_field_name("body"))
                walker.scope = walker.inside(
                    _namespace_block(walker, block, walker.terms.namespace(dotted)), lexical=True
                )
                walker.scope.symbol = -1
        with noting(walker, namespace=dotted, internal=name is None or walker.notes["internal"]):
            yield


def _namespace(walker: Walker, node: Node) -> Term:
    dotted = ".".join([walker.text(step) for step in steps(node)])
    around, meant = walker.terms.namespace(walker.notes["namespace"]), walker.terms.namespace(dotted)
    return walker.terms.special(NAMESPACE, around, (meant,))


@syntax.on("namespace_alias_definition")
def namespace_alias(walker: Walker, node: Node) -> None:
    if len(parts := walker.operands(node)) > 1:
        settle(walker, walker.alias(walker.text(parts[0]), _namespace(walker, parts[-1]), 0))


@syntax.on("using_declaration")
def using_declaration(walker: Walker, node: Node) -> None:
    parts, keyword = walker.operands(node), node.child(1)
    if not parts or keyword is None:
        return
    if keyword.type == "namespace":
        walker.alias(STAR, _namespace(walker, parts[-1]))
        if is_local(walker) and walker.scope.owner is not None:
            walker.scope.context = walker.scope.owner.term(walker.terms)
        return
    term, name = named(walker, parts[-1], IMPORT_SITE), walker.text(steps(parts[-1])[-1])
    if is_local(walker):
        walker.bind_symbol(name, term or UNKNOWN)
    elif in_type(walker):
        walker.hidden(name, USING, 0)
    else:
        settle(walker, walker.alias(name, term, 0))
