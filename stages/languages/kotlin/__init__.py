"""Kotlin."""

import tree_sitter_kotlin

from repolake.stages.languages.kotlin import calls, control, declarations, expressions, files  # noqa: F401
from repolake.stages.languages.kotlin.respelling import respell
from repolake.stages.languages.kotlin.rules import KotlinRules
from repolake.stages.languages.kotlin.types import syntax
from repolake.stages.languages.language import Language

LANGUAGES = {
    "kotlin": Language(
        "jvm", tree_sitter_kotlin.language, syntax, KotlinRules(), files.source_file, respell, tolerates_errors=True
    )
}
