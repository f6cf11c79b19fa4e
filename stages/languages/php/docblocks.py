"""The types that `@var`, `@param`, `@return` and `@template` tags state."""

import re

from repolake.stages.languages.php.names import builtin_type, class_value
from repolake.stages.parse.terms import INSTANCE, NULL, TYPE_VARIABLE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

Tags = dict[tuple[str, str], str]  # a type's text, by its tag and the variable that it is for, if any

_TAG = re.compile(r"@(?:phpstan-|psalm-)?(var|param|return|extends|implements|use)[ \t]+([^\n]{1,400})")
_TEMPLATE = re.compile(r"@(?:phpstan-|psalm-)?template(?:-\w+)?[ \t]+(\w+)(?:[ \t]+(?:of|as)[ \t]+([\w\\]+))?")
_VARIABLE = re.compile(r"\s*&?(?:\.\.\.)?(\$\w+)")
_NAMED = re.compile(r"([\w\\-]+)(?:<(.*)>)?")
_PUNCTUATION = re.compile(r"[<({\[>)}\]|&, \t]")
_BUILTIN = frozenset(
    {"int", "integer", "float", "double", "string", "bool", "boolean", "true", "false", "null", "void", "never"}
    | {"mixed", "object", "callable", "resource", "scalar", "numeric"}
)
_ARRAYS = frozenset({"array", "list", "iterable", "non-empty-array", "non-empty-list"})
_ITERATORS = frozenset({"Generator", "Iterator", "Traversable", "IteratorAggregate", "ArrayIterator", "ArrayObject"})


def tags_in(doc: str | None) -> Tags:
    tags: Tags = {}
    for tag, rest in _TAG.findall(doc) if doc else ():
        written = _split(rest, " \t")[0]
        variable = _VARIABLE.match(rest, len(written))
        subject = written.partition("<")[0] if tag in ("extends", "implements", "use") else ""
        tags[tag, variable[1] if variable and tag in ("var", "param") else subject] = written
    return tags


def declare_templates(walker: Walker, doc: str | None) -> tuple[str, ...]:
    templates = dict(_TEMPLATE.findall(doc or ""))
    for name, bound in templates.items():
        walker.bind(name, walker.terms.type_variable(name, documented(walker, bound)))
    return tuple(templates)


def refined(walker: Walker, native: Term, written: str | None) -> Term:
    """A declared class stands unless its tag says more, as `static` and type arguments do."""
    if not written:
        return native
    rows, stated = walker.terms.rows, documented(walker, written)
    says_more = rows[stated][0] == TYPE_VARIABLE or (rows[stated][0] == INSTANCE and rows[stated][3])
    return stated if stated > NULL and (says_more or rows[native][0] != INSTANCE) else native


def documented(walker: Walker, written: str) -> Term:
    terms, written = walker.terms, written.strip().removeprefix("?")
    if len(alternatives := _split(written, "|&")) > 1:
        return terms.either([documented(walker, alternative) for alternative in alternatives])
    if written.endswith("[]"):
        return terms.library("array", documented(walker, written[:-2]))
    if written.startswith("(") and written.endswith(")"):
        return documented(walker, written[1:-1])
    if written == "$this":
        return walker.scope.this
    if (match := _NAMED.fullmatch(written)) is None:
        return UNKNOWN
    name = match[1]
    arguments = tuple([documented(walker, argument) for argument in _split(match[2], ",")]) if match[2] else ()
    if name in _ARRAYS or (arguments and name.lstrip("\\") in _ITERATORS):
        # The key, if it is given, comes first. Only values matter here.
        return terms.library("array" if name in _ARRAYS else name.lstrip("\\"), *arguments[:2][-1:])
    if name in _BUILTIN:
        return builtin_type(walker, name)
    if holder := walker.scope.holding(name):
        return holder.names[name]
    return UNKNOWN if "-" in name or name.isdigit() else class_value(walker, name, arguments)


def _split(text: str, separators: str) -> list[str]:
    """Split outside brackets."""
    parts, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] in "<({[") - (mark[0] in ">)}]")
        if depth == 0 and mark[0] in separators:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]
