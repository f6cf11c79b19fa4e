"""Packages, imports and the declarations at the top of a file."""

from tree_sitter import Node

from repolake.stages.languages.kotlin.declarations import visit_members
from repolake.stages.languages.kotlin.respelling import token
from repolake.stages.languages.kotlin.types import syntax, unquoted
from repolake.stages.parse.facts import IMPORT_SITE, STAR
from repolake.stages.parse.walker import Walker

syntax.ignore("package_header")


def source_file(walker: Walker, root: Node) -> None:
    paths = [path for node in root.named_children if node.type == "package_header" for path in walker.operands(node)]
    package = _dotted(walker, walker.operands(paths[0])) if paths else ""
    walker.notes |= {"package": package, "receivers": (), "tested": {}}
    walker.declare_namespace(package)
    walker.alias(STAR, walker.terms.namespace(package))
    visit_members(walker, root, {})


@syntax.on("import")
def import_directive(walker: Walker, node: Node) -> None:
    parts = walker.operands(node)
    steps = parts and (walker.operands(parts[0]) or parts[:1])
    if not steps:
        return
    spec = _dotted(walker, steps)
    if node.children[-1].type == "*":
        walker.alias(STAR, term := walker.terms.module(spec))
        walker.imported(node, f"{spec}.*", term)
        return
    name, qualifier = unquoted(walker, steps[-1]), spec.rpartition(".")[0]
    holder = walker.terms.module(qualifier) if qualifier else walker.terms.namespace("")
    receiver = token(steps[0].start_byte, steps[-2].end_byte) if len(steps) > 1 else None
    term = walker.member(holder, name, receiver, IMPORT_SITE)
    walker.alias(walker.text(unquoted(walker, parts[-1]) if len(parts) > 1 else name), term)
    walker.imported(node, spec, term)


def _dotted(walker: Walker, steps: list[Node]) -> str:
    return ".".join(walker.text(step).strip("`") for step in steps)
