"""Swift."""

import tree_sitter_swift

from repolake.stages.languages.language import Language
from repolake.stages.languages.swift import calls, declarations, statements  # noqa: F401
from repolake.stages.languages.swift.rules import SwiftRules
from repolake.stages.languages.swift.types import syntax

LANGUAGES = {
    "swift": Language(
        "swift", tree_sitter_swift.language, syntax, SwiftRules(), declarations.source_file, tolerates_errors=True
    )
}
