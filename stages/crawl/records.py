"""What a crawl is asked, and what it found. Both cross to a child process, so nothing here imports scrapy."""

from dataclasses import dataclass, field
from typing import Literal

from repolake.catalog.settings import Settings

Stop = Literal["depth", "pages", "bytes", "time", "rate"]


@dataclass(frozen=True)
class Plan:
    """`depth` counts links from `url`. With `lists`, the crawl gathers URLs, from sitemaps too, and keeps no page."""

    url: str
    settings: Settings
    timeout_s: float
    depth: int = 0
    max_pages: int = 1
    path_contains: str = ""
    lists: bool = False


@dataclass(frozen=True)
class Fetched:
    """A text is in UTF-8 with a byte order mark, which overrules whatever encoding it declares inside."""

    url: str
    format: str
    body: bytes


@dataclass
class Harvest:
    """`start` is where the first URL led. `gone` are URLs that now redirect or no longer exist.

    `found` tells how each URL of the site was found, and `unvisited` counts those that `stopped_by` left out.
    """

    start: str
    is_reached: bool = False
    pages: list[Fetched] = field(default_factory=list)
    found: dict[str, Literal["start", "link", "sitemap"]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    forbidden: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    unvisited: int = 0
    stopped_by: Stop | None = None
