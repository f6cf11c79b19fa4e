"""Operations that fetch web pages, list a site, and forget it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from repolake.catalog.errors import RepolakeError
from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.registry import operation
from repolake.serving.session import Call, NotReady

if TYPE_CHECKING:
    from repolake.catalog.lake import Lake
    from repolake.stages.crawl.records import Harvest, Plan

Url = Annotated[str, Meta(min_length=1, description="http or https")]
Depth = Annotated[int, Meta(ge=1, le=20, description="Most links from url")]
MaxPages = Annotated[int, Meta(ge=1, le=10_000, description="Most requests")]
PathContains = Annotated[str, Meta(description="Part of a URL's path")]
Timeout = Annotated[int, Meta(ge=1, le=3600, description="Most seconds")]

_FAILURES_SHOWN = 10
_INDEXING_S = 60


# Fetching counts as deleting: it replaces a kept page, and drops one that is gone from its site.
@operation("web", command="scrape", effect="deletes", open_world=True)
def web_scrape(call: Call, url: Url, timeout_s: Timeout = 30) -> Answer:
    """Keep one page for search_documents and document_get."""
    _, harvest = _fetch(call, url, timeout_s)
    scope, blank = _keep(call, harvest)
    (page,) = harvest.pages
    if blank:
        raise RepolakeError(f"{page.url} is kept, but no text could be read: {blank[0]['reason']}")
    facts = {"url": page.url, "scope": scope, "bytes": len(page.body)}
    headline = f"kept {page.url} under {scope}; read it with document_get"
    return Answer(headline, facts)


@operation("web", command="crawl", effect="deletes", open_world=True)
def web_crawl(
    call: Call,
    url: Url,
    depth: Annotated[int, Meta(ge=0, le=20, description="Most links from url")] = 2,
    max_pages: MaxPages = 100,
    path_contains: PathContains = "",
    timeout_s: Timeout = 30,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Answer:
    """Keep a page and those it links to on its host. Obeys robots.txt, and says which limit stopped it."""
    plan, harvest = _fetch(call, url, timeout_s, depth=depth, max_pages=max_pages, path_contains=path_contains)
    scope, blank = _keep(call, harvest)
    items = [{"url": page.url, "bytes": len(page.body)} for page in sorted(harvest.pages, key=lambda page: page.url)]
    page = Page.of(items, limit, offset, _urls, ("url", "bytes"))
    headline = f"kept {counted(len(items), 'page')} under {scope}" + (f", {len(blank):,} without text" if blank else "")
    return _report(headline, page, plan, harvest, scope=scope, without_text=blank)


@operation("web", command="map", open_world=True)
def web_map(
    call: Call,
    url: Url,
    depth: Depth = 1,
    max_pages: MaxPages = 100,
    path_contains: PathContains = "",
    timeout_s: Timeout = 30,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Answer:
    """List a site's URLs from links and sitemaps. Nothing is kept."""
    plan, harvest = _fetch(
        call, url, timeout_s, depth=depth, max_pages=max_pages, path_contains=path_contains, lists=True
    )
    dead = harvest.gone | harvest.failed.keys()
    items = [{"url": found, "source": source} for found, source in sorted(harvest.found.items()) if found not in dead]
    page = Page.of(items, limit, offset, _urls, ("url", "source"))
    return _report(f"{counted(len(items), 'URL')} from {harvest.start}", page, plan, harvest)


@operation("web", command="forget", effect="deletes")
def web_forget(call: Call, host: Annotated[str, Meta(min_length=1, description="A crawled host")]) -> Answer:
    """Delete the pages kept from a host."""
    from repolake.catalog.store import pages
    from repolake.stages.crawl.urls import named_host

    name, _ = named_host(host.removeprefix("web:"))
    if not (count := pages.forget(_repository(call), name)):
        hosts = sorted({page.host for page in pages.listed(_repository(call))})
        raise RepolakeError(f"no page of {name} is kept" + (f"; there are {', '.join(hosts)}" if hosts else ""))
    _index(call)
    return Answer(f"forgot {counted(count, 'page')} of {name}", {"host": name, "pages": count})


def _fetch(call: Call, url: str, timeout_s: int, **limits: Any) -> tuple[Plan, Harvest]:
    """Fails unless the first URL could be had."""
    from repolake.catalog.store import pages
    from repolake.serving.web.fetching import fetch
    from repolake.stages.crawl.records import Plan
    from repolake.stages.crawl.urls import normal_url

    plan, first = Plan(url, call.session.live.settings, timeout_s, **limits), normal_url(url)
    harvest = fetch(plan, call.cancelled)
    if first in harvest.failed or not harvest.is_reached:
        reason = harvest.failed.get(first) or _stop(plan, harvest)
        if not plan.lists and pages.save(_repository(call), [], harvest.gone):
            reason += "; the page that was kept of it is dropped"
        raise RepolakeError(f"cannot fetch {first}: {reason}")
    return plan, harvest


def _keep(call: Call, harvest: Harvest) -> tuple[str, list[Item]]:
    """Store and index the pages. Gives their scope, and those without text with the reasons."""
    from repolake.catalog.store import pages
    from repolake.stages.crawl.urls import host_of

    host = host_of(harvest.start)
    pages.save(_repository(call), [(page.url, host, page.format, page.body) for page in harvest.pages], harvest.gone)
    blank = []
    if lake := _index(call):
        for page in harvest.pages:
            if (row := lake.document(page.url)) and row["status"] in ("failed", "no text"):
                blank.append({"url": page.url, "reason": row["reason"] or "it has none"})
    return f"web:{host}", sorted(blank, key=lambda each: each["url"])


def _repository(call: Call) -> str:
    from repolake.pipelines.identity import repository_of

    return repository_of(call.session.root)


def _index(call: Call) -> Lake | None:
    # The store has changed either way. An index that is still being built says so in its notice, and catches up.
    try:
        return call.lake("chunks", wait_s=_INDEXING_S)
    except NotReady:
        return None


def _report(headline: str, page: Page, plan: Plan, harvest: Harvest, **facts: Any) -> Answer:
    """What was left out stands in the headline, which no paging cuts."""
    failed = [{"url": url, "reason": reason} for url, reason in sorted(harvest.failed.items())]
    parts = [headline]
    if failed:
        parts.append(f"{len(failed):,} failed")
    if harvest.forbidden:
        parts.append(f"{len(harvest.forbidden):,} forbidden by robots.txt")
    if harvest.stopped_by:
        parts.append(f"{_stop(plan, harvest)}, with {counted(harvest.unvisited, 'link')} not followed")
    listed = {"no text": facts.get("without_text", []), "failed": failed}
    lines = ["; ".join(parts)]
    for label, rows in listed.items():
        lines += (f"{label}: {each['url']}: {each['reason']}" for each in rows[:_FAILURES_SHOWN])
    notes = ["all failures: `format=json`"] if max(map(len, listed.values())) > _FAILURES_SHOWN else []
    facts |= {
        "stopped_by": harvest.stopped_by,
        "unvisited": harvest.unvisited,
        "forbidden_by_robots": len(harvest.forbidden),
        "failed": failed,
    }
    return Answer("\n".join(lines), facts, page, notes)


def _stop(plan: Plan, harvest: Harvest) -> str:
    assert harvest.stopped_by
    limits = {
        "depth": f"depth ({plan.depth})",
        "pages": f"max_pages ({plan.max_pages:,})",
        "bytes": f"web_crawl_mb ({plan.settings.web_crawl_mb:g} MB)",
        "time": f"timeout_s ({plan.timeout_s:g} s)",
        "rate": "the site's rate limit (HTTP 429)",
    }
    return f"stopped by {limits[harvest.stopped_by]}"


def _urls(items: Sequence[Item]) -> Iterator[str]:
    return (item["url"] for item in items)
