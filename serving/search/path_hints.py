"""What a path says about its file."""

import re
from functools import lru_cache
from typing import NamedTuple

from repolake.stages.chunk.words import stems

_ASIDE = re.compile(
    r"(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures?|vendor|third_party|releases)/"
    r"|(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|markdown|rst|txt))?$",
    re.IGNORECASE,
)
_NAMED_BY_FOLDER = frozenset({"index", "mod", "__init__", "lib", "main"})
_MARKS_A_TEST = frozenset({"test", "spec"})


class PathHints(NamedTuple):
    words: frozenset[str]
    # The same for `retry.py`, `retry/index.ts`, `RetryTests.cs` and `retry.md`.
    subject: frozenset[str]
    is_aside: bool


@lru_cache(1 << 14)
def hints_of(path: str) -> PathHints:
    folder, _, file = path.rpartition("/")
    name = file.partition(".")[0]
    subject = frozenset(stems(folder.rpartition("/")[2] if name in _NAMED_BY_FOLDER else name)) - _MARKS_A_TEST
    return PathHints(frozenset(stems(path)), subject or frozenset({path}), _ASIDE.search(path) is not None)
