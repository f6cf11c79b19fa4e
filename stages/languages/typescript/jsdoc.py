"""The types that JavaScript states in comments. Nothing need have checked them, so they are only likely."""

import re

from repolake.stages.languages.typescript.state import REQUIRED, file_of
from repolake.stages.parse.facts import HIDDEN, Definition
from repolake.stages.parse.terms import TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

RESULT = "@"  # stands for `@returns` and `@type` among the names of parameters

_TAG = re.compile(r"@(?:param \{([^{}]+)\} \[?([\w$]+)(?![\w$.])|(?:returns?|type) \{([^{}]+)\})")
_NOISE = re.compile(r"\s|[?!=]|\|\s*(?:null|undefined)\b")
_NAMED = re.compile(r"(?:import\(['\"]([^'\"]+)['\"]\))?([\w$.]*?)(?:\.?<(.+)>)?")
_TYPEDEF = re.compile(rb"@typedef \{(import\([^{}]+)\} ([\w$]+)")


def stated_types(walker: Walker, definition: Definition) -> dict[str, Term]:
    """What a symbol's comment says of each parameter, and of its RESULT."""
    if definition.flags & HIDDEN and definition.kind == "constructor":
        definition = walker.definitions[definition.parent]
    doc = None if file_of(walker).typed or definition.flags & HIDDEN else walker.symbol(definition).doc
    return {
        name or RESULT: walker.terms.inferred(_type(walker, _NOISE.sub("", parameter or result)))
        for parameter, name, result in _TAG.findall(doc or "")
    }


def imported_types(walker: Walker) -> None:
    """`@typedef {import("./a").A} A`."""
    for written, name in _TYPEDEF.findall(walker.source.data):
        walker.alias(name.decode(), _type(walker, written.decode(errors="ignore")))


def _type(walker: Walker, text: str) -> Term:
    terms, named = walker.terms, _NAMED.fullmatch(text)
    if text.endswith("[]"):
        return terms.library("Array", _type(walker, text[:-2]))
    if named is None or not text:
        return UNKNOWN
    spec, dotted, listed = named.groups()
    first, *steps = dotted.split(".")
    if spec:
        term = terms.module(spec) if steps else terms.special(REQUIRED, terms.module(spec))
    else:
        term = walker.lookup(first, TYPE)[0] if first[:1].isupper() or steps or first == "string" else UNKNOWN
    for step in steps:
        term = terms.member(term, step, TYPE)
    return terms.instance(term, tuple([_type(walker, part) for part in listed.split(",")]) if listed else ())
