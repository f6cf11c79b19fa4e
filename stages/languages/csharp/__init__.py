"""C#."""

import tree_sitter_c_sharp

from repolake.stages.languages.csharp import declarations, expressions, members, namespaces, statements  # noqa: F401
from repolake.stages.languages.csharp.directives import without_directives
from repolake.stages.languages.csharp.rules import CSharpRules
from repolake.stages.languages.csharp.types import syntax
from repolake.stages.languages.language import Language

LANGUAGES = {
    "csharp": Language(
        "dotnet", tree_sitter_c_sharp.language, syntax, CSharpRules(), namespaces.compilation_unit, without_directives
    )
}
