"""The least that any index built on tree-sitter must do: parse each source file, on every core, and nothing else."""

import os
import sys
from functools import cache
from importlib import import_module
from multiprocessing import Pool
from pathlib import Path

import tree_sitter

from repolake.stages.languages.detect import PARSED, language_of

_GRAMMARS = {
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "csharp": ("tree_sitter_c_sharp", "language"),
    "php": ("tree_sitter_php", "language_php"),
}


@cache
def _parser(language: str) -> tree_sitter.Parser:
    module, function = _GRAMMARS.get(language, (f"tree_sitter_{language}", "language"))
    return tree_sitter.Parser(tree_sitter.Language(getattr(import_module(module), function)()))


def _parse(path: str) -> None:
    _parser(language_of(path)).parse(Path(path).read_bytes())


def main() -> None:
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(sys.argv[1]) for name in names]
    with Pool() as pool:
        pool.map(_parse, [path for path in paths if language_of(path) in PARSED], chunksize=16)


if __name__ == "__main__":
    main()
