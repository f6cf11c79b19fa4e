"""Ruby."""

import tree_sitter_ruby

from repolake.stages.languages.language import Language
from repolake.stages.languages.ruby import declarations, macros, specs, statements  # noqa: F401
from repolake.stages.languages.ruby.place import program, syntax
from repolake.stages.languages.ruby.rules import RubyRules

LANGUAGES = {"ruby": Language("ruby", tree_sitter_ruby.language, syntax, RubyRules(), program)}
