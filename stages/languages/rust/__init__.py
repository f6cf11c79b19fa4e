"""Rust."""

import tree_sitter_rust

from repolake.stages.languages.language import Language
from repolake.stages.languages.rust import expressions, imports, items, macros  # noqa: F401
from repolake.stages.languages.rust.paths import syntax
from repolake.stages.languages.rust.rules import RustRules

LANGUAGES = {"rust": Language("rust", tree_sitter_rust.language, syntax, RustRules(), items.visit_items)}
