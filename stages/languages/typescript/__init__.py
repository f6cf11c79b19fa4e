"""TypeScript, TSX and JavaScript. Their grammars share node types, so one set of handlers serves all three."""

import re
from functools import partial

import tree_sitter_javascript
import tree_sitter_typescript

from repolake.stages.languages.language import Language
from repolake.stages.languages.typescript import calls, expressions, imports, statements  # noqa: F401
from repolake.stages.languages.typescript.declarations import program
from repolake.stages.languages.typescript.rules import TypeScriptRules
from repolake.stages.languages.typescript.state import syntax

# Newer than the grammar: variance, as in `<in out T>`, and `export type *`.
_TOO_NEW = re.compile(rb"([<,]\s*)((?:in |out )+)(?=[A-Z])|(export )(type )(?=\*)")


def _prepare(data: bytes) -> bytes:
    return _TOO_NEW.sub(lambda match: (match[1] or match[3]).ljust(len(match[0])), data)


_RULES = TypeScriptRules()
_TYPED, _UNTYPED = partial(program, typed=True), partial(program, typed=False)

LANGUAGES = {
    "typescript": Language("js", tree_sitter_typescript.language_typescript, syntax, _RULES, _TYPED, _prepare),
    "tsx": Language("js", tree_sitter_typescript.language_tsx, syntax, _RULES, _TYPED, _prepare),
    "javascript": Language("js", tree_sitter_javascript.language, syntax, _RULES, _UNTYPED),
}
