"""Which files search looks at, by their path alone. grep still sees the others."""

import re

# Translations, lock files, bundles and drawings: many words, and none that a question is about.
_NOISE = re.compile(r"(?:\.(?:pot?|xli?ff?|lock|lockfile|map|svg|snap)|[.-]min\.\w+|-lock\.\w+|(?:^|/)go\.sum)$")


def is_searched(path: str) -> bool:
    return "://" in path or not _NOISE.search(path)
