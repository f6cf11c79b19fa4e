"""HTML pages, as Markdown. Templates are told apart and left as they are."""

import re
from itertools import accumulate

from bs4 import BeautifulSoup
from bs4.dammit import UnicodeDammit

from repolake.stages.extract.document import Document, Page

# A page may show template syntax in these without being a template.
_QUOTED = re.compile(r"<(pre|code|script|style)\b.*?(?:</\1|\Z)", re.DOTALL | re.IGNORECASE)
_IMPLIED_LEVELS = 32  # a parser adds some of its own, such as tbody
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:area|br|col|hr|img|input|link|meta|source|wbr)\b)[a-z][^<>]*(?<!/)>", re.IGNORECASE
)
_TEMPLATE_SYNTAX = re.compile(r"\{%[-\s]|\{\{[^{}\n]{1,200}\}\}|<%[-=@\s]|<\?php|\s(?:\*ng[A-Z]\w+|v-if|v-for|th:\w+)=")


def decode_html(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8"], is_html=True).unicode_markup or ""


def is_template(markup: str) -> bool:
    return bool(_TEMPLATE_SYNTAX.search(markup) and _TEMPLATE_SYNTAX.search(_QUOTED.sub("", markup)))


def read_html(markup: str, *, keep_navigation: bool) -> Document:
    from repolake.stages.extract import engine

    steps = (-1 if closes else 1 for closes in _NESTING_TAG.findall(markup))
    if max(accumulate(steps), default=0) > engine.MOST_HTML_DEPTH - _IMPLIED_LEVELS:
        # Mostly an old page that never closes its tags.
        soup = BeautifulSoup(markup, "html.parser")
        title = soup.title.get_text() if soup.title else None
        return Document("text/html", [Page(soup.get_text("\n", strip=True))], title)
    data = markup.replace("</a><a", "</a> <a").encode(errors="replace")  # or the words of a menu run together
    result = engine.run_to_markdown(data, "html", keep_navigation, mime_detection_policy="trust_extension")
    return Document("text/html", [Page(engine.tidied(result.content))], result.metadata.title, engine.gaps_of(result))
