"""The words of a memory. The stored full-text index depends on them, so they do not follow those of code search."""

import re

# Scripts without spaces are indexed in overlapping pairs of characters.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMMON = re.compile(
    "a|about|after|all|also|an|and|any|are|as|at|be|been|but|by|can|did|do|does|for|from|had|has|have|how|i|if|in|into"
    "|is|it|its|me|must|my|no|not|of|on|or|our|s|should|so|than|that|the|their|them|then|there|these|they|this|to|us"
    "|was|we|were|what|when|where|which|who|why|will|with|would|you|your"
)


def searchable(text: str) -> str:
    """The text as the full-text index gets it: `parseURL` is followed by `parse URL`."""
    return _WORD.sub(_with_parts, _UNSPACED.sub(_in_pairs, text))


def keywords(text: str) -> list[str]:
    """The distinct words that say something, in order."""
    return [word for word in _words(text) if not _COMMON.fullmatch(word)]


def query_words(query: str) -> list[str]:
    return keywords(query) or _words(query)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(searchable(text).lower())))


def _with_parts(word: re.Match[str]) -> str:
    if word[0].islower():
        return word[0]
    parts = _HUMP.split(word[0])
    return " ".join([word[0], *parts]) if len(parts) > 1 else word[0]


def _in_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][at : at + 2] for at in range(max(1, len(run[0]) - 1)))} "
