"""Import and export statements. Hoisting has dealt with the declarations that `export` marks."""

from tree_sitter import Node

from repolake.stages.languages.typescript.assignments import export_whole
from repolake.stages.languages.typescript.state import ES_MODULE, REQUIRED, WHOLE_EXPORT, file_of, key_of, syntax
from repolake.stages.languages.typescript.types import dotted_name
from repolake.stages.parse.facts import IMPORT_SITE, LEXICAL, MEMBER, STAR, VISIBLE
from repolake.stages.parse.terms import ANY, UNKNOWN, Term
from repolake.stages.parse.walker import Walker


def load(walker: Walker, node: Node, source: Node) -> Term:
    """Record that `node` imports the module that the string `source` names."""
    spec = key_of(walker, source)
    module = walker.terms.module(spec) if spec else UNKNOWN
    walker.imported(node, spec, module)
    return module


@syntax.on("import_statement")
def import_statement(walker: Walker, node: Node) -> None:
    clause, *_ = *walker.operands(node), node
    source = node.child_by_field_name("source") or clause.child_by_field_name("source")
    if source is None:
        return
    terms, module = walker.terms, load(walker, node, source)
    for part in walker.operands(clause):
        if part.type == "identifier":
            whole = clause.type == "import_require_clause"
            term = terms.special(REQUIRED, module) if whole else terms.member(module, "default")
            walker.site(part, IMPORT_SITE, term)
            walker.alias(walker.text(part), term)
        elif part.type == "namespace_import":
            walker.alias(walker.text(part.named_child(0)), module)
        elif part.type == "named_imports":
            _specifiers(walker, part, module, LEXICAL)


def _specifiers(walker: Walker, listed: Node, module: Term | None, flags: int) -> None:
    """`{a, b as c}`, of `module` or else of this file."""
    for specifier in walker.operands(listed):
        name = specifier.child_by_field_name("name")
        if name is None:
            continue
        if module is None:
            file_of(walker).exported_names.add(walker.text(name))
            term = walker.use(name, IMPORT_SITE)
        else:
            term = walker.terms.member(module, key_of(walker, name))
            walker.site(name, IMPORT_SITE, term)
        walker.alias(key_of(walker, specifier.child_by_field_name("alias") or name), term, flags)


@syntax.on("import_alias")
def import_alias(walker: Walker, node: Node) -> None:
    name, meant, *_ = *walker.operands(node), None, None
    exported = walker.source.data.endswith(b"export ", 0, node.start_byte)
    walker.alias(walker.text(name), dotted_name(walker, meant, IMPORT_SITE, ANY), VISIBLE if exported else LEXICAL)


@syntax.on("export_statement")
def export_statement(walker: Walker, node: Node) -> None:
    file = file_of(walker)
    if not file.is_module:
        file.is_module = True
        walker.hidden(ES_MODULE, "variable", 0)
    if node.child_by_field_name("declaration"):
        walker.visit_children(node)
        return
    source, value = node.child_by_field_name("source"), node.child_by_field_name("value")
    module = source and load(walker, node, source)
    parts = {part.type: part for part in node.children}
    if value and "default" in parts:
        export_whole(walker, parts["default"], value, node, "default")
    elif "=" in parts and (operands := walker.operands(node)):
        export_whole(walker, parts["="], operands[-1], node, WHOLE_EXPORT)
    elif "export_clause" in parts:
        _specifiers(walker, parts["export_clause"], module, MEMBER)
    elif module and "namespace_export" in parts:
        walker.alias(key_of(walker, parts["namespace_export"].children[-1]), module, MEMBER)
    elif module:
        walker.alias(STAR, module, MEMBER)
