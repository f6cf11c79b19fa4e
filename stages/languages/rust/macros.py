"""Macros are not expanded. Their arguments are read as code where they parse as such, and else token by token."""

import re
from functools import cache

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from repolake.stages.languages.rust.items import attributes, visit_items
from repolake.stages.languages.rust.paths import KEYWORDS, last_name, lookup, path, syntax
from repolake.stages.languages.rust.vocabulary import ARGUMENT, DOT_CALL, DOT_FIELD, ITEM, MACRO, MACROS, VALUE
from repolake.stages.parse.facts import CALL_SITE, EXPORTED, USE_SITE
from repolake.stages.parse.terms import OUTSIDE, TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

_QUOTING = frozenset({"stringify", "cfg", "quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "Token"})
_CAPTURED_CONSTANT = re.compile(rb'"[^"\n]*?(?<!\{)\{([A-Z][A-Z0-9_]*)[:}]')
_NAMES = frozenset({"identifier", "self", "super", "crate", "metavariable", "default"})


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_rust.language()))


@syntax.on("macro_definition")
def macro_definition(walker: Walker, node: Node) -> None:
    name = node.child_by_field_name("name")
    if name is None:
        return
    exported = any(text.startswith("macro_export") for text in attributes(walker, node))
    macro = walker.define(name, "macro", node, EXPORTED if exported else 0, body=name.next_sibling)
    macro.home = MACROS
    with walker.inside(macro):
        for rule in walker.operands(node):
            if expansion := rule.child_by_field_name("right"):
                _read_tokens(walker, expansion)


@syntax.on("macro_invocation")
def macro_invocation(walker: Walker, node: Node) -> Term:
    written, tokens = node.child_by_field_name("macro"), node.child(node.child_count - 1)
    path(walker, written, CALL_SITE, MACRO)
    name = last_name(walker, written)
    if name in _QUOTING or tokens is None or tokens.type != "token_tree":
        return UNKNOWN
    if name == "cfg_if":
        for branch in tokens.named_children:
            if walker.source.data[branch.start_byte] == ord("{"):
                _read(walker, branch)
        return UNKNOWN
    _captured_constants(walker, tokens)
    value = _read(walker, tokens)
    if name == "vec":
        return walker.terms.library("Vec", walker.terms.special(ITEM, value))
    if name in ("ready", "try", "r#try"):
        return walker.terms.special(ARGUMENT, value)
    return walker.terms.library("String") if name == "format" else UNKNOWN


def _captured_constants(walker: Walker, tokens: Node) -> None:
    """The `LIMIT` of `"{LIMIT}"`, which is no node of the tree."""
    for match in _CAPTURED_CONSTANT.finditer(walker.source.data, tokens.start_byte, tokens.end_byte):
        name = match[1].decode()
        question = name, USE_SITE, lookup(walker, name, VALUE)[0], None
        walker.sites.append((match.start(1), question, walker.scope.symbol, None))


def _read(walker: Walker, tokens: Node) -> Term:
    """With a semicolon behind them, the three kinds of bracket make a tuple, an array and a block."""
    if all(token.type in ("string_literal", "integer_literal") for token in tokens.named_children):
        return UNKNOWN
    if "padded" not in walker.notes:
        walker.notes["padded"] = walker.source.data.replace(b"static ref ", b"static     ") + b";"
    padded, parser, end = walker.notes["padded"], _parser(), tokens.end_point
    parser.included_ranges = [
        Range(tokens.start_point, end, tokens.start_byte, tokens.end_byte),
        Range(end, (end[0], end[1] + 1), len(padded) - 1, len(padded)),
    ]
    root = parser.parse(padded).root_node
    statement = root.child(0) if root.child_count and not root.has_error else None
    code = statement and statement.child(0)
    if code is None:
        _read_tokens(walker, tokens)
        return UNKNOWN
    # Outside a function, the items between braces belong to the module or the impl around them.
    return visit_items(walker, code) if code.type == "block" and walker.scope.results is None else walker.visit(code)


def _read_tokens(walker: Walker, tree: Node) -> None:
    """Follow paths and chains of calls. The macro decides whether a call is one, so it is only likely."""
    tokens = tree.children
    shapes = ["", *[token.type for token in tokens], "", ""]
    value = UNKNOWN
    for at, token in enumerate(tokens):
        before, shape, after = shapes[at : at + 3]
        if shape in ("token_tree", "token_repetition"):
            value = walker.terms.call(value) if before in _NAMES else UNKNOWN
            if before != "#":
                _read_tokens(walker, token)
        elif shape in _NAMES and before not in ("fn", "'", "let", "struct", "enum", "mod"):
            if after == "token_tree":
                after = chr(walker.source.data[tokens[at + 1].start_byte])
            elif after == "!" and shapes[at + 3] != "token_tree":
                after = ""
            value = _read_name(walker, token, before, after, value)
        elif shape not in (".", "::"):
            value = UNKNOWN


def _read_name(walker: Walker, token: Node, before: str, after: str, subject: Term) -> Term:
    name = walker.text(token)
    if name.startswith("$") and name not in KEYWORDS:
        return UNKNOWN
    space = {"::": TYPE, "!": MACRO}.get(after, VALUE)
    local = False
    if before == ".":
        term = walker.terms.member(subject, name, DOT_CALL if after in ("(", "::") else DOT_FIELD)
    elif before == "::":
        term = walker.terms.member(subject, name, space)
    else:
        term, local = lookup(walker, name, space)
    if not local and before != "." and after == "(":
        term = walker.terms.inferred(term)
    if after in ("(", "!"):
        walker.site(token, CALL_SITE, OUTSIDE if local else term)
    elif not local and name not in KEYWORDS and (before in (".", "::") or name[:1].isupper()):
        walker.site(token, USE_SITE, term)
    return term
