"""The crawl stage: a plan in, pages out. It changes the HTTP client's resolver, so it wants a process of its own."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import aiohttp.connector
from scrapy import Spider
from scrapy.crawler import AsyncCrawlerRunner
from yarl import URL

from repolake.catalog.errors import UsageError
from repolake.stages.crawl.addresses import GuardedLoop
from repolake.stages.crawl.client import AGENT, Client
from repolake.stages.crawl.records import Harvest, Plan
from repolake.stages.crawl.traversal import Traversal
from repolake.stages.crawl.urls import normal_url

# Scrapy's parts are listed rather than switched off one by one, so that a new default cannot bring back remote
# control, cookies, file:// or proxies from the environment.
_SCRAPY = {
    "TWISTED_REACTOR_ENABLED": False,
    "EXTENSIONS_BASE": {},
    "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "s3", "ftp", "ftps")),
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
        "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    },
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "USER_AGENT": AGENT,
}


class _Spider(Spider):
    name = AGENT
    plan: Plan
    outcome: asyncio.Future[Harvest]

    async def start(self) -> AsyncIterator[Any]:
        try:
            self.outcome.set_result(await Traversal(Client(self.crawler.engine, self.plan), self.plan).run())
        except Exception as error:  # scrapy would only log it
            self.outcome.set_exception(error)
        return
        yield


def crawl(plan: Plan) -> Harvest:
    # aiohttp's own choice asks DNS servers directly: past the loop's guard, and past a VPN's settings.
    aiohttp.connector.DefaultResolver = aiohttp.ThreadedResolver  # type: ignore[attr-defined]
    allowed = [*plan.settings.web_allow_hosts, *_proxy_host(plan.settings.web_proxy)]
    # Not asyncio.run, which at its end would wait for a name lookup that hangs.
    with contextlib.closing(GuardedLoop(allowed)) as loop:
        return loop.run_until_complete(_run(plan))


async def _run(plan: Plan) -> Harvest:
    outcome: asyncio.Future[Harvest] = asyncio.Future()
    await AsyncCrawlerRunner(_SCRAPY).crawl(_Spider, plan=plan, outcome=outcome)
    return outcome.result()


def _proxy_host(proxy: str) -> list[str]:
    if not proxy:
        return []
    try:
        url = URL(normal_url(proxy))
    except UsageError:
        raise UsageError("web_proxy must be a URL such as http://proxy.example.com:3128") from None
    return [f"{url.host_subcomponent}:{url.port}"]
