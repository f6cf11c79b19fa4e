"""What a text is about: its language, keywords, a summary in its own sentences and, if asked, named entities."""

import re
from dataclasses import dataclass, field

_SAMPLE_CHARACTERS = 24_000
_SAMPLE_PIECES = 8
_ENOUGH_PROSE = 500
_SUMMARY_WORDS = 80
_SENTENCE_LINE = re.compile(r"(?:[^\W\d]{2,}[,;]? ){4}|[\u0e00-\u0e7f\u3040-\u9fff]{8}")  # or Thai, kana or Han
_LEADERS = re.compile(r"(?:\. ?){5}")
_MARKS = re.compile(r"[#*`|]+|[-=~^]{3,}|https?://\S+")
# xberg ends a sentence at every dot and line end. Dots inside words pass through it as this look-alike.
_INNER_DOT, _STAND_IN = re.compile(r"\.(?=\S)"), "\u2024"

# xberg names a language in three letters, and wants two for its stop words.
_CODES = (
    "eng:en deu:de fra:fr spa:es por:pt ita:it nld:nl rus:ru ukr:uk pol:pl ces:cs swe:sv dan:da nob:no fin:fi hun:hu "
    "ron:ro tur:tr ell:el ara:ar heb:he hin:hi ind:id vie:vi cmn:zh jpn:ja kor:ko"
)
_TWO_LETTERS = dict(pair.split(":") for pair in _CODES.split())


@dataclass(frozen=True)
class Description:
    written_in: str | None = None
    keywords: list[str] = field(default_factory=list)
    summary: str | None = None


def describe(text: str) -> Description:
    sample = _INNER_DOT.sub(_STAND_IN, _sample(text)).encode(errors="replace")
    if not sample:
        return Description()
    import xberg

    from repolake.stages.extract import engine

    plain = {"mime_detection_policy": "trust_extension"}
    detection = xberg.LanguageDetectionConfig(min_confidence=0.5)
    languages = engine.run(sample, "txt", language_detection=detection, **plain).detected_languages
    language = languages[0] if languages and _SENTENCE_LINE.search(text) else None  # of a table it would be a guess
    result = engine.run(
        sample,
        "txt",
        keywords=xberg.KeywordConfig(language=_TWO_LETTERS.get(language or "", "en")),
        language_detection=detection,
        summarization=xberg.SummarizationConfig(max_tokens=_SUMMARY_WORDS),
        **plain,
    )
    return Description(
        language,
        [_restored(keyword.text)[:80] for keyword in result.extracted_keywords or ()],
        _restored(result.summary.text)[:800] if result.summary else None,
    )


def entities_in(text: str) -> list[str]:
    """Such as `person: Ada Lovelace`. The first call downloads a model."""
    import xberg

    from repolake.stages.extract import engine

    sample = _sample(text).encode(errors="replace")
    result = engine.run(sample, "txt", ner=xberg.NerConfig(), mime_detection_policy="trust_extension")
    return list(dict.fromkeys(f"{entity.category}: {entity.text}" for entity in result.entities or ()))


def _sample(text: str) -> str:
    """Pieces from all over a long text, without its tables and its table of contents where it has sentences too."""
    if len(text) > _SAMPLE_CHARACTERS:
        starts = range(0, len(text), len(text) // _SAMPLE_PIECES + 1)
        pieces = (text[start : start + _SAMPLE_CHARACTERS // _SAMPLE_PIECES] for start in starts)
        text = "\n\n".join(piece.partition("\n\n")[2].rpartition("\n\n")[0] or piece for piece in pieces)
    paragraphs = text.split("\n\n")
    prose = [part for part in paragraphs if _SENTENCE_LINE.search(part) and not _LEADERS.search(part)]
    plain = (
        " ".join(_MARKS.sub(" ", part).split())
        for part in (prose if sum(map(len, prose)) > _ENOUGH_PROSE else paragraphs)
    )
    return "\n\n".join(dict.fromkeys(plain)).strip()


def _restored(text: str) -> str:
    return " ".join(text.replace(_STAND_IN, ".").split())
