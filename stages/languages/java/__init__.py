"""Java."""

import tree_sitter_java

from repolake.stages.languages.java import declarations, expressions, statements  # noqa: F401
from repolake.stages.languages.java.rules import JavaRules
from repolake.stages.languages.java.types import syntax
from repolake.stages.languages.language import Language

LANGUAGES = {"java": Language("jvm", tree_sitter_java.language, syntax, JavaRules(), declarations.program)}
