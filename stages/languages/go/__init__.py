"""Go."""

import tree_sitter_go

from repolake.stages.languages.go import declarations, expressions, statements  # noqa: F401
from repolake.stages.languages.go.rules import GoRules
from repolake.stages.languages.go.types import syntax
from repolake.stages.languages.language import Language

LANGUAGES = {"go": Language("go", tree_sitter_go.language, syntax, GoRules(), declarations.source_file)}
