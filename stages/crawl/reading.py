"""What a response holds: a page to keep, links, or the entries of a sitemap."""

import mimetypes
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from scrapy import Selector
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.linkextractors import IGNORED_EXTENSIONS
from yarl import URL

from repolake.stages.crawl.client import PageError, redirect_of, redirect_target
from repolake.stages.crawl.records import Fetched
from repolake.stages.extract.formats import PROSE, format_of, suffix_of

_DOCUMENTS = {"pdf", "doc", "docx", "xls", "xlsx", "ppt", "pptx", "odt", "ods", "odp"}
_NOT_FOLLOWED = {*IGNORED_EXTENSIONS, "gz", "tgz", "whl"} - _DOCUMENTS
_TEXTS = ("application/json", "application/xml", "application/yaml", "+json", "+xml")


def page_of(url: str, response: Response) -> Fetched:
    if not response.body.strip():
        raise PageError("empty")
    format_ = _format_of(url, response)
    if format_ != "webpage" and format_ not in PROSE:
        return Fetched(url, format_, response.body)
    text = response if isinstance(response, TextResponse) else response.replace(cls=TextResponse)
    return Fetched(url, format_, text.text.encode("utf-8-sig"))


def links_of(response: Response) -> Iterator[str]:
    """One by one, unlike scrapy's extractor, so that a page of a million links cannot outlast the time limit."""
    if not isinstance(response, HtmlResponse):
        return
    links = response.xpath("//*[self::a or self::area]/@href").getall()
    links += response.xpath("//*[self::frame or self::iframe]/@src").getall()
    base = response.xpath("//base/@href").get("").strip()
    for link in dict.fromkeys(link.partition("#")[0].strip() for link in links):
        if suffix_of(link.partition("?")[0]) not in _NOT_FOLLOWED:
            with suppress(ValueError):
                yield urljoin(urljoin(response.url, base), link)


def moved_to(response: Response) -> str | None:
    """Where a redirect leads, by its status or by an immediate refresh, as static sites do it."""
    refresh = response.meta_refresh if isinstance(response, HtmlResponse) and response.status == 200 else None
    if refresh and refresh.delay <= 1:
        target = redirect_target(response.url, refresh.url)
        return None if URL(target) == URL(response.url) else target
    return redirect_of(response)


def unpacked(body: bytes, most_bytes: int) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        plain = zlib.decompressobj(wbits=31).decompress(body, most_bytes + 1)
    except zlib.error:
        raise PageError("not valid gzip") from None
    if len(plain) > most_bytes:
        raise PageError("larger than web_page_mb")
    return plain


def sitemap_entries(body: bytes) -> tuple[list[str], list[str]]:
    """Its pages, and its further sitemaps."""
    sitemap = Selector(text=body.decode("utf-8-sig", errors="replace"), type="xml")
    kind = sitemap.xpath("local-name(/*)").get()
    if kind not in ("urlset", "sitemapindex"):
        raise PageError("not a sitemap")
    locations = sitemap.xpath("/*/*/*[local-name() = 'loc']/text()").getall()
    return (locations, []) if kind == "urlset" else ([], locations)


def _format_of(url: str, response: Response) -> str:
    """What the extract stage calls it. The server's word counts before the URL's ending, unless it is a vague one."""
    if isinstance(response, HtmlResponse):
        return "webpage"
    mime = (response.headers.get("Content-Type") or b"").decode("ascii", "ignore").partition(";")[0].strip().lower()
    names = [f"page{mimetypes.guess_extension(mime) or ''}", URL(url).path]
    for name in reversed(names) if mime == "text/plain" else names:
        if format_of(name) or suffix_of(name) in PROSE:
            return suffix_of(name)
    if mime.startswith("text/") or mime.endswith(_TEXTS):
        return "txt"
    raise PageError(f"not a document ({mime[:80]!r})")
