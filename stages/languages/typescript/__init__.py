"""TypeScript, TSX and JavaScript. Their grammars share node types, so one set of handlers serves all three."""

from functools import partial

import tree_sitter_javascript
import tree_sitter_typescript

from repolake.stages.languages.language import Language
from repolake.stages.languages.typescript import calls, expressions, imports, statements  # noqa: F401
from repolake.stages.languages.typescript.declarations import program
from repolake.stages.languages.typescript.grammar import prepare
from repolake.stages.languages.typescript.rules import TypeScriptRules
from repolake.stages.languages.typescript.state import syntax

_RULES = TypeScriptRules()
_TYPED, _UNTYPED = partial(program, typed=True), partial(program, typed=False)

LANGUAGES = {
    "typescript": Language("js", tree_sitter_typescript.language_typescript, syntax, _RULES, _TYPED, prepare),
    "tsx": Language("js", tree_sitter_typescript.language_tsx, syntax, _RULES, _TYPED, prepare),
    "javascript": Language("js", tree_sitter_javascript.language, syntax, _RULES, _UNTYPED),
}
