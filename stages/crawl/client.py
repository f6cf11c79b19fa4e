"""Single requests through scrapy's downloader, within a crawl's budgets of time and bytes and the site's robots.txt."""

import asyncio
import ssl
import time
from base64 import b64encode
from collections import defaultdict
from urllib.parse import urljoin
from urllib.request import getproxies_environment

import aiohttp
from protego import Protego
from scrapy import Request, exceptions
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from yarl import URL

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.stages.crawl.addresses import RefusedAddress
from repolake.stages.crawl.records import Plan, Stop
from repolake.stages.crawl.urls import normal_url, site_of, without_credentials

AGENT = "repolake"
MOST_REDIRECTS = 10
_REQUEST_S = 20


class PageError(RepolakeError):
    """One URL cannot be had. The crawl goes on."""


class LimitReached(Exception):
    def __init__(self, limit: Stop) -> None:
        self.limit = limit


class Client:
    def __init__(self, engine: ExecutionEngine, plan: Plan) -> None:
        self.page_bytes = max(1, int(plan.settings.web_page_mb * 1e6))
        self._engine = engine
        self._plan = plan
        self._proxy = plan.settings.web_proxy or None
        self._deadline = time.monotonic() + plan.timeout_s
        self._bytes_left = plan.settings.web_crawl_mb * 1e6
        self._next_turn = 0.0
        self._rules: dict[URL, Protego] = {}
        self._asking: dict[URL, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def rules(self, url: str) -> Protego:
        """The robots.txt that governs `url`. Scrapy's own middleware would allow everything when it cannot be read."""
        origin = URL(url).origin()
        async with self._asking[origin]:
            if origin not in self._rules:
                self._rules[origin] = Protego.parse(await self._robots_text(f"{origin}/robots.txt"))
        return self._rules[origin]

    async def get(self, url: str, delay_s: float = 0) -> Response:
        """Redirects are not followed. `delay_s` is the pause that the next request must leave after this one."""
        turn = max(time.monotonic(), self._next_turn)
        self._next_turn = turn + delay_s
        if turn >= self._deadline:
            raise LimitReached("time")
        await asyncio.sleep(turn - time.monotonic())
        seconds = max(0.001, min(_REQUEST_S, self._deadline - time.monotonic()))
        try:
            response = await self._download(url, seconds)
        except (TimeoutError, exceptions.DownloadTimeoutError):
            if seconds < _REQUEST_S:
                raise LimitReached("time") from None
            raise PageError(f"no full answer within {_REQUEST_S} s") from None
        except (exceptions.DownloadCancelledError, exceptions.IgnoreRequest) as error:
            if "COMPRESSION_MAX_ENCODINGS" in str(error):
                raise PageError("compressed more than once") from None
            self.spend(self.page_bytes)
            raise PageError(f"larger than web_page_mb ({self._plan.settings.web_page_mb:g} MB)") from None
        except Exception as error:
            raise PageError(self._reason(error)) from None
        self.spend(len(response.body))
        if response.headers.get("Content-Encoding", b"identity") != b"identity":
            raise PageError("compressed in an unknown way")
        return response

    def check_time(self) -> None:
        if time.monotonic() >= self._deadline:
            raise LimitReached("time")

    def spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise LimitReached("bytes")

    async def _download(self, url: str, seconds: float) -> Response:
        # The loop judges names as it resolves them. A proxy would resolve this one out of its sight.
        if self._proxy:
            if site_of(url) == site_of(normal_url(self._proxy)):
                raise PageError("it is the proxy itself")
            target = URL(url)
            await asyncio.wait_for(asyncio.get_running_loop().getaddrinfo(target.raw_host, target.port), seconds)
        meta = {"download_timeout": seconds, "download_maxsize": self.page_bytes, "proxy": self._proxy}
        return await self._engine.download_async(Request(url, headers=self._authorization(url), meta=meta))

    def _authorization(self, url: str) -> dict[str, bytes]:
        """Credentials in the first URL go to its own site alone, and never from https to http."""
        first = URL(self._plan.url.strip())
        is_meant = site_of(url) == site_of(normal_url(self._plan.url)) and URL(url).scheme in ("https", first.scheme)
        if not (is_meant and (first.user or first.password)):
            return {}
        return {"Authorization": b"Basic " + b64encode(f"{first.user or ''}:{first.password or ''}".encode())}

    async def _robots_text(self, url: str) -> str:
        """As RFC 9309 has it: redirects may lead to any host, a missing file allows all, a server error nothing."""
        for _ in range(MOST_REDIRECTS):
            response = await self.get(url)
            if response.status >= 500 or response.status == 429:
                raise PageError(f"robots.txt answers HTTP {response.status}, which forbids crawling")
            if not (target := redirect_of(response)):
                return response.body.decode("utf-8-sig", errors="replace") if response.status < 300 else ""
            url = target
        raise PageError("robots.txt redirects without end")

    def _reason(self, error: Exception) -> str:
        cause = error.__cause__ or error
        if isinstance(cause, RefusedAddress):
            return str(cause)
        if isinstance(certificate := getattr(cause, "certificate_error", None), ssl.SSLCertVerificationError):
            return f"its TLS certificate cannot be verified: {certificate.verify_message}"
        if isinstance(cause, aiohttp.ClientHttpProxyError):
            return f"the proxy answers HTTP {cause.status}"
        if isinstance(cause, aiohttp.ClientResponseError):
            return "the answer is not valid HTTP"
        if isinstance(error, exceptions.ResponseDataLossError):
            return "the answer was cut short"
        if isinstance(error, exceptions.DecompressionError):
            return "the answer cannot be decompressed"
        if isinstance(cause, aiohttp.ClientConnectorError):
            expects_proxy = getproxies_environment().keys() & {"http", "https", "all"}
            hint = "; proxy variables are not used, set web_proxy" if expects_proxy and not self._proxy else ""
            return f"cannot connect to {cause.host}:{cause.port}: {cause.strerror or cause.os_error}{hint}"
        return without_credentials(" ".join(str(error).split()))[:200] or type(error).__name__


def redirect_of(response: Response) -> str | None:
    location = response.headers.get("Location")
    if response.status not in (301, 302, 303, 307, 308) or not location:
        return None
    return redirect_target(response.url, location.decode(errors="replace"))


def redirect_target(url: str, location: str) -> str:
    try:
        return normal_url(urljoin(url, location))
    except (UsageError, ValueError):
        raise PageError("redirects to something that is no http or https URL") from None
