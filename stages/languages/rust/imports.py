"""`use`, `extern crate` and `mod`."""

import posixpath
import re

from tree_sitter import Node

from repolake.stages.languages.rust.items import attributes, define, flags_of, visit_items
from repolake.stages.languages.rust.paths import KEYWORDS, lookup, syntax
from repolake.stages.languages.rust.vocabulary import BY_NAME, BY_PATH, CRATE, MODULE_FILES
from repolake.stages.parse.facts import IMPORT_SITE, STAR, USE_SITE, VISIBLE
from repolake.stages.parse.terms import ANY, TYPE, Term
from repolake.stages.parse.walker import Walker

_PATH_ATTRIBUTE = re.compile(r'^(?:cfg_attr\(.*\b)?path\s*=\s*"([^"]*)"', re.DOTALL)


@syntax.on("use_declaration")
def use_declaration(walker: Walker, node: Node) -> None:
    if tree := node.child_by_field_name("argument"):
        _use_tree(walker, tree, None, [], flags_of(walker, node) & VISIBLE)


def _use_tree(walker: Walker, node: Node, prefix: Term | None, spelt: list[str], flags: int) -> None:
    shape = node.type
    if shape == "use_list":
        for tree in walker.operands(node):
            _use_tree(walker, tree, prefix, spelt, flags)
        return
    written: Node | None = node.named_child(0) if shape == "use_wildcard" and node.named_child_count else node
    if shape in ("scoped_use_list", "use_as_clause"):
        written = node.child_by_field_name("path")
    steps = [step for step in _steps(written) if prefix is None or step.type != "self"]
    is_leaf = shape not in ("scoped_use_list", "use_wildcard")
    for step in steps:
        is_last = is_leaf and step is steps[-1]
        prefix = _step(walker, prefix, step, IMPORT_SITE if is_last else USE_SITE, ANY if is_last else TYPE)
    spelt = [*spelt, *map(walker.text, steps)]
    if trees := node.child_by_field_name("list"):
        _use_tree(walker, trees, prefix, spelt, flags)
    elif prefix is not None:
        name = walker.text(node.child_by_field_name("alias")) or (spelt[-1] if is_leaf else STAR)
        walker.imported(node, "::".join(spelt if is_leaf else [*spelt, STAR]), prefix)
        walker.alias(name, prefix, flags)


def _steps(node: Node | None) -> list[Node]:
    steps = []
    while node is not None and node.type == "scoped_identifier":
        steps.append(node.child_by_field_name("name") or node)
        node = node.child_by_field_name("path")
    return [*([] if node is None or node.type == "use_wildcard" else [node]), *reversed(steps)]


def _step(walker: Walker, prefix: Term | None, step: Node, kind: int, space: int) -> Term:
    name = walker.text(step)
    term = lookup(walker, name, space)[0] if prefix is None else walker.terms.member(prefix, name, space)
    if name not in KEYWORDS:
        walker.site(step, kind, term)
    return term


@syntax.on("extern_crate_declaration")
def extern_crate(walker: Walker, node: Node) -> None:
    name = walker.text(node.child_by_field_name("name"))
    crate = lookup(walker, "crate", TYPE)[0] if name == "self" else walker.terms.module(name, CRATE)
    walker.imported(node, name, crate)
    walker.alias(walker.text(node.child_by_field_name("alias")) or name, crate, flags_of(walker, node) & VISIBLE)


@syntax.on("mod_item")
def mod_item(walker: Walker, node: Node) -> None:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    if name is None:
        return
    outer: str = walker.notes.get("folder", "")  # what the inline modules around here add to the path of a file
    given = next((match[1] for text in attributes(walker, node) if (match := _PATH_ATTRIBUTE.match(text))), None)
    place = posixpath.join(outer, given or walker.text(name).removeprefix("r#"))
    if body is not None:
        walker.notes["folder"] = place
        with walker.inside(define(walker, name, "module", node, body), lexical=True):
            visit_items(walker, body)
        walker.notes["folder"] = outer
        return
    file = walker.terms.module(place, BY_PATH if given else BY_NAME)
    walker.imported(node, walker.text(name), file)
    walker.hidden(walker.text(name), "module", flags_of(walker, node) & VISIBLE, file)
    walker.hidden(module_stem(place), "note", 0, file).home = MODULE_FILES


def module_stem(file: str) -> str:
    """`a` for both `x/a.rs` and `x/a/mod.rs`."""
    return file.removesuffix("/mod.rs").removesuffix(".rs").rpartition("/")[2]
