"""One spelling for each URL, by the parser that the HTTP client itself uses, so the two cannot disagree on its host."""

import contextlib
import re
import socket

from yarl import URL

from repolake.catalog.errors import UsageError

_LONGEST = 2048
_CREDENTIALS = re.compile(r"(?<=//)\S*@")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|[0-9a-f.]*:[0-9a-f:.]+")


def normal_url(text: str) -> str:
    """Without credentials, fragment or default port. The refusals do not repeat `text`, which may hold a password."""
    try:
        url = URL(text.strip())
        if url.scheme not in ("http", "https"):
            raise UsageError("a URL must begin with http:// or https://")
        port = None if url.is_default_port() else url.port
        origin = URL.build(scheme=url.scheme, host=_normal_host(url.raw_host or ""), port=port)
    except ValueError:
        raise UsageError("the URL has no valid host and port") from None
    normal = f"{origin}{url.raw_path_qs}"
    if len(normal) > _LONGEST:
        raise UsageError(f"the URL is longer than {_LONGEST:,} characters")
    return normal


def host_of(url: str) -> str:
    return URL(url).raw_host or ""


def named_host(text: str) -> tuple[str, int | None]:
    """The host and port of `host`, `host:port` or a URL."""
    if "://" not in text:
        text = f"http://[{text}]" if text.count(":") > 1 and "[" not in text else f"http://{text.strip()}"
    return host_of(normal_url(text)), URL(text.strip()).explicit_port


def site_of(url: str) -> str:
    """The host of a normal URL, with its port unless that is the default one. A crawl stays on it."""
    return URL(url).raw_authority if URL(url).explicit_port else host_of(url)


def without_credentials(message: str) -> str:
    return _CREDENTIALS.sub("", message)


def _normal_host(host: str) -> str:
    host = host.removesuffix(".")
    if not _HOST.fullmatch(host):
        raise ValueError(host)
    # 2130706433, 0x7f.1 and 0177.0.0.1 all mean 127.0.0.1 to the system.
    with contextlib.suppress(OSError):
        return socket.inet_ntoa(socket.inet_aton(host))
    return host
