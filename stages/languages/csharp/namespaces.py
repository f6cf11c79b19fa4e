"""Namespaces and using directives."""

from tree_sitter import Node

from repolake.stages.languages.csharp.members import statements_of
from repolake.stages.languages.csharp.rules import GLOBAL_USINGS, PROJECT, USING
from repolake.stages.languages.csharp.types import split_generic, syntax, with_arity, written_type
from repolake.stages.parse.facts import IMPORT_SITE, LEXICAL, STAR, USE_SITE
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker


def compilation_unit(walker: Walker, root: Node) -> None:
    walker.notes["namespaces"] = [""]  # those around the walk, innermost first
    walker.alias(STAR, walker.terms.namespace(""))
    walker.alias(STAR, walker.terms.special(PROJECT))
    parts = walker.operands(root)
    statements_of(walker, [s for p in parts for s in (walker.operands(p) if p.type == "global_statement" else [p])])


@syntax.on("namespace_declaration", "file_scoped_namespace_declaration")
def namespace_declaration(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    outer: list[str] = walker.notes["namespaces"]
    opened = [outer[0]]
    for step in "".join(walker.text(name).split()).split("."):
        opened.insert(0, f"{opened[0]}.{step}".lstrip("."))
    walker.declare_namespace(opened[0])
    walker.notes["namespaces"] = opened[:-1] + outer
    with walker.inside(walker.hidden(opened[0], "module", 0), lexical=True):
        for namespace in opened[:-1]:
            walker.alias(STAR, walker.terms.namespace(namespace))
        for part in walker.operands(body or node):
            if part != name:
                walker.visit(part)
    walker.notes["namespaces"] = outer


@syntax.on("using_directive")
def using_directive(walker: Walker, node: Node) -> None:
    parts, alias = walker.operands(node), node.child_by_field_name("name")
    if not parts:
        return
    keywords = {child.type for child in node.children}
    path = parts[-1]
    if alias is None and "static" not in keywords:
        term = _path(walker, path, None)
        definition = walker.alias(STAR, walker.terms.special(USING, term))
    else:
        term = _path(walker, path, IMPORT_SITE)
        definition = walker.alias(walker.text(alias) or STAR, term)
    if "global" in keywords:
        definition.home = GLOBAL_USINGS
        definition.flags &= ~LEXICAL
    walker.imported(node, "".join(walker.text(path).split()), term)


def _path(walker: Walker, node: Node | None, kind: int | None) -> Term:
    """A name in a directive, which sees the namespaces around it but no other directive."""
    if node is None:
        return UNKNOWN
    if not node.type.endswith(("identifier", "_name")):
        return written_type(walker, node)
    terms, qualifier = walker.terms, node.child_by_field_name("qualifier")
    token, arguments = split_generic(walker, node.child_by_field_name("name") or node)
    if qualifier is not None:
        subjects = [_path(walker, qualifier, kind and USE_SITE)]
    else:
        around = [""] if node.type == "alias_qualified_name" else walker.notes["namespaces"]
        subjects = [terms.namespace(namespace) for namespace in around]
    name = with_arity(walker.text(token), len(arguments))
    term = terms.first(*[terms.member(subject, name, TYPE) for subject in subjects])
    if kind is not None:
        walker.site(token, kind, term, qualifier)
    return terms.instance(term, arguments) if arguments else term
