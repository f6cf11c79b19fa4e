"""The walk over one site. It goes a level at a time, so that a limit leaves out the farthest pages."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from scrapy.http import Response
from yarl import URL

from repolake.catalog.errors import UsageError
from repolake.stages.crawl.client import AGENT, MOST_REDIRECTS, Client, LimitReached, PageError
from repolake.stages.crawl.reading import links_of, moved_to, page_of, sitemap_entries, unpacked
from repolake.stages.crawl.records import Harvest, Plan
from repolake.stages.crawl.urls import normal_url, site_of

_AT_ONCE = 4
_MISSING = (404, 410)


class Traversal:
    def __init__(self, client: Client, plan: Plan) -> None:
        self._client = client
        self._plan = plan
        self._harvest = Harvest(normal_url(plan.url))
        self._asked: set[str] = set()
        self._answered: set[str] = set()
        self._pages_left = plan.max_pages

    async def run(self) -> Harvest:
        harvest = self._harvest
        harvest.found[harvest.start] = "start"
        level = [harvest.start]
        # A list needs no visit to its last level: the links to it are enough.
        for depth in range(self._plan.depth + (not self._plan.lists)):
            known, queue = len(harvest.found), iter(level)
            await asyncio.gather(*(self._work(queue, is_first=depth == 0) for _ in range(_AT_ONCE)))
            level = list(harvest.found)[known:]
        if self._plan.lists and not harvest.stopped_by and harvest.start not in harvest.failed:
            await self._read_sitemaps()
        waiting = harvest.found.keys() - self._answered - harvest.failed.keys()
        harvest.unvisited = sum(harvest.found[url] != "sitemap" for url in waiting)
        if harvest.unvisited and not harvest.stopped_by:
            harvest.stopped_by = "depth"
        return harvest

    async def _work(self, queue: Iterator[str], is_first: bool) -> None:
        for url in queue:
            if self._harvest.stopped_by:
                return
            if url not in self._asked:
                with self._attempt(url):
                    await self._visit(url, is_first)

    @contextmanager
    def _attempt(self, url: str) -> Iterator[None]:
        """Whatever is wrong with one URL, the others are still worth having."""
        try:
            yield
        except LimitReached as reached:
            self._harvest.stopped_by = self._harvest.stopped_by or reached.limit
        except Exception as error:
            reason = str(error) if isinstance(error, PageError) else f"cannot be read ({type(error).__name__})"
            self._harvest.failed[url] = reason

    async def _visit(self, url: str, is_first: bool) -> None:
        if not (arrival := await self._follow(url, is_first)):
            return
        final, response = arrival
        if response.status in _MISSING:
            self._harvest.gone.add(final)
        if response.status != 200:
            raise PageError(f"HTTP {response.status}")
        if is_first:
            self._harvest.start, self._harvest.is_reached = final, True
        if final != url:
            self._harvest.gone.add(url)
            self._harvest.found.setdefault(final, self._harvest.found[url])
        if not self._plan.lists:
            self._harvest.pages.append(page_of(final, response))
        await self._note(links_of(response), "link")

    async def _follow(self, url: str, is_first: bool = False) -> tuple[str, Response] | None:
        """Where `url` leads and what is there. None if another link led there before."""
        if not self._pages_left:
            raise LimitReached("pages")
        self._pages_left -= 1
        chain = [url]
        while True:
            self._asked.add(url)
            rules = await self._client.rules(url)
            if not rules.can_fetch(url, AGENT):
                raise PageError("robots.txt forbids it" if len(chain) == 1 else f"robots.txt forbids its target {url}")
            response = await self._client.get(url, rules.crawl_delay(AGENT) or 0)
            if response.status == 429:
                raise LimitReached("rate")
            if not (target := moved_to(response)):
                self._answered.update(chain)
                return url, response
            is_twin = site_of(target).removeprefix("www.") == site_of(url).removeprefix("www.")
            if site_of(target) != site_of(url) and not (is_first and is_twin):
                raise PageError(f"redirects off the host, to {target}")
            url = _kept_secure(target, url)
            if url in chain or len(chain) > MOST_REDIRECTS:
                raise PageError("redirects without end")
            if url in self._asked:
                self._answered.update(chain)
                self._harvest.gone.add(chain[0])
                return None
            chain.append(url)

    async def _note(self, urls: Iterable[str], source: Literal["link", "sitemap"]) -> None:
        harvest = self._harvest
        rules = await self._client.rules(harvest.start)
        for url in self._on_site(urls):
            self._client.check_time()
            if self._plan.path_contains in URL(url).path and url not in harvest.found:
                if rules.can_fetch(url, AGENT):
                    harvest.found[url] = source
                else:
                    harvest.forbidden.add(url)

    def _on_site(self, urls: Iterable[str]) -> Iterator[str]:
        site = site_of(self._harvest.start)
        for given in urls:
            try:
                url = normal_url(given)
            except UsageError:
                continue
            if site_of(url) == site:
                yield _kept_secure(url, self._harvest.start)

    async def _read_sitemaps(self) -> None:
        harvest = self._harvest
        declared = list(self._on_site((await self._client.rules(harvest.start)).sitemaps))
        usual = f"{URL(harvest.start).origin()}/sitemap.xml"
        queue = list(declared) or [usual]
        for url in queue:
            with self._attempt(url):
                if not harvest.stopped_by and url not in self._asked and (arrival := await self._follow(url)):
                    queue += await self._read_sitemap(arrival[1])
        if not declared:
            harvest.failed.pop(usual, None)

    async def _read_sitemap(self, response: Response) -> list[str]:
        """Note its pages, and return its further sitemaps."""
        if response.status != 200:
            raise PageError(f"HTTP {response.status}")
        body = unpacked(response.body, self._client.page_bytes)
        self._client.spend(len(body) - len(response.body))
        pages, further = sitemap_entries(body)
        await self._note(pages, "sitemap")
        return list(self._on_site(further))


def _kept_secure(url: str, source: str) -> str:
    """What an https page names on its own site is asked for over https, whatever the link says."""
    return "https" + url.removeprefix("http") if source.startswith("https:") and url.startswith("http:") else url
