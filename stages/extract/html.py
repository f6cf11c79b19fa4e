"""HTML pages, as Markdown. Templates are told apart and left as they are."""

import re

from bs4.dammit import UnicodeDammit

from repolake.stages.extract.document import Document, Page

# A page may show template syntax in these without being a template.
_QUOTED = re.compile(r"<(pre|code|script|style)\b.*?(?:</\1|\Z)", re.DOTALL | re.IGNORECASE)
_TEMPLATE_SYNTAX = re.compile(r"\{%[-\s]|\{\{[^{}\n]{1,200}\}\}|<%[-=@\s]|<\?php|\s(?:\*ng[A-Z]\w+|v-if|v-for|th:\w+)=")


def decode_html(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8"], is_html=True).unicode_markup or ""


def is_template(markup: str) -> bool:
    return bool(_TEMPLATE_SYNTAX.search(markup) and _TEMPLATE_SYNTAX.search(_QUOTED.sub("", markup)))


def read_html(markup: str, *, keep_navigation: bool) -> Document:
    from repolake.stages.extract import engine

    data = markup.replace("</a><a", "</a> <a").encode(errors="replace")  # or the words of a menu run together
    result = engine.run_to_markdown(data, "html", keep_navigation, mime_detection_policy="trust_extension")
    return Document("text/html", [Page(engine.tidied(result.content))], result.metadata.title, engine.gaps_of(result))
