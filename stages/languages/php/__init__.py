"""PHP."""

import tree_sitter_php

from repolake.stages.languages.language import Language
from repolake.stages.languages.php import declarations, expressions, statements  # noqa: F401
from repolake.stages.languages.php.names import program, syntax
from repolake.stages.languages.php.rules import PhpRules

LANGUAGES = {"php": Language("php", tree_sitter_php.language_php, syntax, PhpRules(), program)}
