"""Crawls of loopback servers. Every name resolves to loopback, so even a broken guard could reach nothing else."""

import gzip
import socket
from contextlib import ExitStack, closing

import pytest

from repolake.catalog.errors import UsageError
from repolake.catalog.settings import Settings
from repolake.stages.crawl.addresses import GuardedLoop, RefusedAddress
from repolake.stages.crawl.records import Plan
from repolake.stages.crawl.stage import crawl
from tests.sites import Reply, Site, page, redirect, typed, write_certificate


@pytest.fixture(autouse=True)
def fake_resolver(monkeypatch):
    def resolve(host, port, *_, **__):
        if host == "unknown.test":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Site(*arguments))


def run(url, allow=("127.0.0.1",), settings=None, **plan):
    plan = {"timeout_s": 60, "depth": 5, "max_pages": 100} | plan
    return crawl(Plan(url, Settings(web_allow_hosts=allow, **settings or {}), **plan))


def path_of(url):
    return "/" + url.split("/", 3)[3]


def kept(harvest):
    return sorted(path_of(each.url) for each in harvest.pages)


def failures(harvest):
    return {path_of(url): reason for url, reason in harvest.failed.items()}


def test_a_crawl_stays_on_its_site_and_asks_for_each_page_once(serve):
    other = serve({"/": page()})
    links = ["a#x", "a#y", "old", "moved", "missing", "logo.png", "mailto:a@b.test", "http://[", other.url]
    refresh = typed('<meta http-equiv="refresh" content="0; url=/c">', "text/html")
    site = serve({"/": page(*links), "/a": page("/", "b"), "/old": redirect("/a"), "/moved": refresh})
    site.routes |= {"/b": page(), "/c": page()}
    harvest = run(site.url)
    assert kept(harvest) == ["/", "/a", "/b", "/c"]
    assert failures(harvest) == {"/missing": "HTTP 404"}
    assert sorted(map(path_of, harvest.gone)) == ["/missing", "/moved", "/old"]
    assert (harvest.stopped_by, harvest.unvisited, other.connections) == (None, 0, 0)
    assert len(site.paths) == len(set(site.paths))


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "public-looking.test"])
def test_loopback_is_refused_before_any_connection(serve, host):
    site = serve({"/": page()})
    harvest = run(f"http://{host}:{site.port}/", allow=("other.test", f"127.0.0.1:{site.port + 1}"))
    assert "not a public address" in failures(harvest)["/"]
    assert site.connections == 0


def test_one_private_answer_among_public_ones_refuses_a_name(monkeypatch):
    answers = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 80)) for address in ("8.8.8.8", "127.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: answers)
    # Only a lookup: nothing connects.
    with closing(GuardedLoop([])) as loop, pytest.raises(RefusedAddress, match=r"resolves to 127\.0\.0\.1"):
        loop.run_until_complete(loop.getaddrinfo("a.test", 80))


def test_redirects_lead_nowhere_else(serve, tmp_path):
    inner = serve({"/": page()})
    (tmp_path / "secret").write_text("secret")
    routes = {"/port": redirect(inner.url), "/file": redirect((tmp_path / "secret").as_uri()), "/x": redirect("/y")}
    site = serve({"/": page(*routes, (tmp_path / "secret").as_uri()), "/y": redirect("/x"), **routes})
    assert failures(run(site.url)) == {
        "/port": f"redirects off the host, to {inner.url}/",
        "/file": "redirects to something that is no http or https URL",
        "/x": "redirects without end",
    }
    for target in (inner.url, f"http://inner.test:{inner.port}"):
        site.routes["/robots.txt"] = redirect(target)
        assert "not a public address" in failures(run(f"http://a.test:{site.port}", allow=("a.test",)))["/"]
    assert inner.connections == 0


def test_the_first_url_may_move_to_www_if_that_is_allowed_too(serve):
    site = serve({"/": page("b"), "/b": page()})
    site.routes["a.test/"] = redirect(f"http://www.a.test:{site.port}/")
    url = f"http://me:secret@a.test:{site.port}"
    assert "not a public address" in failures(run(url, allow=("a.test",)))["/"]
    harvest = run(url, allow=("a.test", "www.a.test"))
    assert (harvest.start, kept(harvest)) == (f"http://www.a.test:{site.port}/", ["/", "/b"])
    assert all(("Authorization" in sent) == sent["Host"].startswith("a.test") for _, sent in site.requests)
    assert "secret" not in repr(harvest)


def test_robots_txt_is_obeyed(serve):
    robots = typed("\ufeffUser-agent: repolake\nDisallow: /private\n", "text/plain")
    site = serve({"/robots.txt": robots, "/": page("private", "way"), "/way": redirect("/private/2")})
    harvest = run(site.url)
    assert harvest.forbidden == {f"{site.url}/private"}
    assert failures(harvest)["/way"].startswith("robots.txt forbids")
    assert failures(run(f"{site.url}/private")) == {"/private": "robots.txt forbids it"}
    assert not any("private" in path for path in site.paths)
    site.routes["/robots.txt"] = Reply(status=503)
    assert "robots.txt answers HTTP 503" in failures(run(site.url))["/"]
    site.routes["/robots.txt"] = typed("User-agent: *\nCrawl-delay: 500\n", "text/plain")
    harvest = run(site.url)
    assert (kept(harvest), harvest.stopped_by, harvest.unvisited) == (["/"], "time", 2)


def test_tls_is_verified_and_never_given_up(serve, tmp_path, monkeypatch):
    certificate = write_certificate(tmp_path / "a.pem", "a.test")
    site = serve({"/b": page()}, certificate)
    site.routes["/"] = page(f"http://a.test:{site.port}/b")
    allow = ("a.test", "b.test")
    assert "certificate cannot be verified" in failures(run(f"https://a.test:{site.port}", allow))["/"]
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert "Hostname mismatch" in failures(run(f"https://b.test:{site.port}", allow))["/"]
    assert kept(run(f"https://a.test:{site.port}", allow)) == ["/", "/b"]


@pytest.mark.parametrize(
    ("limit", "stop", "pages"),
    [
        ({"depth": 1}, "depth", 2),
        ({"max_pages": 3}, "pages", 3),
        ({"settings": {"web_crawl_mb": 0.025}}, "bytes", 2),
        ({"max_pages": 4, "depth": 3}, None, 4),
    ],
)
def test_the_limit_that_stops_a_crawl_is_named(serve, limit, stop, pages):
    chain = {f"/{n}": page(min(n + 1, 3), text="x" * 10_000).body for n in range(4)}
    site = serve(
        {path: typed(gzip.compress(body), "text/html", Content_Encoding="gzip") for path, body in chain.items()}
    )
    harvest = run(f"{site.url}/0", **limit)
    assert (harvest.stopped_by, len(harvest.pages), harvest.unvisited) == (stop, pages, 1 if stop else 0)


def test_a_silent_or_busy_server_stops_the_crawl(serve):
    site = serve({"/": Reply(hangs=True), "/a": page("busy"), "/busy": Reply(status=429)})
    assert run(site.url, timeout_s=0.3).stopped_by == "time"
    harvest = run(f"{site.url}/a")
    assert (harvest.stopped_by, kept(harvest), harvest.unvisited) == ("rate", ["/a"], 1)


def test_each_bad_page_has_its_reason(serve):
    routes = {
        "/big": typed("x" * 200_000, "text/plain"),
        "/bomb": typed(gzip.compress(bytes(20_000_000)), "text/html", Content_Encoding="gzip"),
        "/twice": typed(gzip.compress(gzip.compress(b"x")), "text/html", Content_Encoding="gzip, gzip"),
        "/odd": typed("x", "text/html", Content_Encoding="rot13"),
        "/short": typed("x", "text/html", Content_Length="50"),
        "/broken": typed("x", "text/html", Content_Encoding="gzip"),
        "/garbled": typed("x", "text/html", Content_Length="x"),
        "/empty": typed("", "text/html"),
        "/film": typed("x", "video/mp4"),
        "/error": Reply(status=500),
    }
    harvest = run(serve({"/": page(*routes), **routes}).url, settings={"web_page_mb": 0.1})
    assert failures(harvest) == {
        "/big": "larger than web_page_mb (0.1 MB)",
        "/bomb": "larger than web_page_mb (0.1 MB)",
        "/twice": "compressed more than once",
        "/odd": "compressed in an unknown way",
        "/short": "the answer was cut short",
        "/broken": "the answer cannot be decompressed",
        "/garbled": "the answer is not valid HTTP",
        "/empty": "empty",
        "/film": "not a document ('video/mp4')",
        "/error": "HTTP 500",
    }
    assert "Name or service not known" in failures(run("http://unknown.test"))["/"]


def test_formats_and_encodings(serve):
    routes = {
        "/header": typed("<p>안녕</p>".encode("cp949"), "text/html; charset=euc-kr"),
        "/meta": typed('<meta charset="koi8-r"><p>мир</p>'.encode("koi8-r"), "text/html"),
        "/a.md": typed("# é", "text/plain"),
        "/paper": typed(b"%PDF-\xff", "application/pdf"),
        "/b.docx": typed(b"PK\0\xff", "application/octet-stream"),
        "/api": typed('{"a": 1}', "application/json"),
    }
    harvest = run(serve({"/": page(*routes), **routes}).url)
    assert {path_of(each.url): (each.format, each.body) for each in harvest.pages[1:]} == {
        "/header": ("webpage", "<p>안녕</p>".encode("utf-8-sig")),
        "/meta": ("webpage", '<meta charset="koi8-r"><p>мир</p>'.encode("utf-8-sig")),
        "/a.md": ("md", "# é".encode("utf-8-sig")),
        "/paper": ("pdf", b"%PDF-\xff"),
        "/b.docx": ("docx", b"PK\0\xff"),
        "/api": ("txt", '{"a": 1}'.encode("utf-8-sig")),
    }


def test_only_the_proxy_in_the_settings_is_used_and_it_opens_no_way_in(serve, monkeypatch):
    site, proxy = serve({"/": page()}), serve({})
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert kept(run(site.url)) == ["/"]
    settings = {"web_proxy": proxy.url.replace("//", "//me:secret@")}
    for url in (site.url, f"http://a.test:{site.port}", proxy.url):
        assert not run(url, allow=(), settings=settings).pages
    assert proxy.connections == 0
    proxy.routes[f"http://a.test:{site.port}/"] = page()
    assert kept(run(f"http://a.test:{site.port}", allow=("a.test",), settings=settings)) == ["/"]
    assert "Proxy-Authorization" in proxy.requests[-1][1]
    with pytest.raises(UsageError, match="web_proxy"):
        run(site.url, settings={"web_proxy": "socks5://127.0.0.1"})


def test_a_list_joins_links_and_sitemaps(serve):
    site = serve({"/": page("docs/a", "blog")})

    def sitemap(root, entry, *paths):
        entries = "".join(f"<{entry}><loc>{site.url}{path}</loc></{entry}>" for path in paths)
        return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()

    site.routes |= {
        "/robots.txt": typed(f"Sitemap: {site.url}/all\nUser-agent: *\nDisallow: /docs/no", "text/plain"),
        "/all": typed(sitemap("sitemapindex", "sitemap", "/1.gz", "/all", "/junk", "/none", "/bomb"), "text/xml"),
        "/1.gz": typed(gzip.compress(sitemap("urlset", "url", "/docs/a", "/docs/b", "/docs/no")), "application/gzip"),
        "/junk": typed("not xml", "text/xml"),
        "/none": typed("", "text/xml"),
        "/bomb": typed(gzip.compress(bytes(11_000_000)), "application/gzip"),
    }
    harvest = run(site.url, lists=True, depth=1, path_contains="/docs/")
    found = {path_of(url): source for url, source in harvest.found.items()}
    assert found == {"/": "start", "/docs/a": "link", "/docs/b": "sitemap"}
    assert failures(harvest) == {"/junk": "not a sitemap", "/none": "not a sitemap", "/bomb": "larger than web_page_mb"}
    assert (harvest.pages, harvest.stopped_by, harvest.unvisited) == ([], "depth", 1)
