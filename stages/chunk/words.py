"""Words as search compares them."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_WORD = re.compile(r"[^\W_]+")

# Words that shape a question and say nothing of its subject.
STOP_WORDS = frozenset(
    _WORD.findall(
        """a an and are as at be been but by can could did do does for from has have how i if in into is it its me my of
        on or our should so such than that the their them then there these they this those to was we were what when
        where which who why will with would you your"""
    )
)

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W_])_+(?=[^\W_])")
# Thai, Japanese, Chinese and Korean, where a space does not end each word.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")
_stem = lru_cache(1 << 16)(SnowballStemmer("english").stem_word)


def spaced(text: str) -> str:
    """`parseHTTPHeader` and `parse_http_header` as three words."""
    return _HUMP.sub(" ", text)


def with_pairs(text: str) -> str:
    """Scripts that are written without spaces, as overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][start : start + 2] for start in range(len(run[0]) - 1))} "

    return text if text.isascii() else _UNSPACED.sub(pairs, text)


def stems(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(spaced(with_pairs(text)).lower()) if word not in STOP_WORDS]
