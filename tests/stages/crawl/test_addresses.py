"""The rules on strings. Nothing here opens a connection."""

import random
from ipaddress import IPv4Address

import pytest

from repolake.catalog.errors import UsageError
from repolake.stages.crawl.addresses import is_public
from repolake.stages.crawl.urls import host_of, named_host, normal_url, site_of

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 168.63.129.16 169.254.169.254 172.16.0.1 172.31.255.255
192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:0:a00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 100::1 2001::1
2001:db8::1 2002:7f00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1
"""


def test_only_public_addresses_pass():
    assert [address for address in NOT_PUBLIC.split() if is_public(address)] == []
    assert all(map(is_public, ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]))


def test_every_spelling_of_an_address_is_judged_alike():
    rng = random.Random(5)
    for _ in range(300):
        address = IPv4Address(rng.choice([10, 127, 8, 100, 172, 224]) << 24 | rng.getrandbits(24))
        a, b, c, d = address.packed
        for host in (int(address), hex(int(address)), f"0{a:o}.{b}.{c}.{d}", f"{a}.{b}.{c << 8 | d}", f"{address}."):
            assert host_of(normal_url(f"http://{host}/")) == str(address)
        assert is_public(host_of(normal_url(f"http://[::ffff:{address}]/"))) == is_public(str(address))


@pytest.mark.parametrize(
    ("given", "normal", "site"),
    [
        (" HTTPS://me:secret@Docs.Test.:443#top", "https://docs.test/", "docs.test"),
        ("http://a.test:8000/x/../b c?q=1&r=%26", "http://a.test:8000/b%20c?q=1&r=%26", "a.test:8000"),
        ("http://bücher.test/ü", "http://xn--bcher-kva.test/%C3%BC", "xn--bcher-kva.test"),
        ("http://[0:0::1]:81/", "http://[::1]:81/", "[::1]:81"),
        ("http://１２７。０。０。１/", "http://127.0.0.1/", "127.0.0.1"),
        ("http://a.test@b.test/", "http://b.test/", "b.test"),
    ],
)
def test_a_url_has_one_spelling(given, normal, site):
    assert normal_url(given) == normal == normal_url(normal)
    assert site_of(normal) == site


@pytest.mark.parametrize(
    "given",
    [
        *("file:///secret", "ftp://me:secret@a.test/", "data:,secret", "a.test/secret", "http://", "http://[::1"),
        *("http://me:secret/x@a.test/", "http://a.test:99999/", "http://a b/", "http://a..b/", "http://%31/"),
        "http://a.test/" + "secret" * 400,
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(given):
    with pytest.raises(UsageError) as refusal:
        normal_url(given)
    assert "secret" not in str(refusal.value)


def test_a_host_may_be_named_in_several_ways():
    given = ["Wiki.Test", "wiki.test:80", "https://wiki.test/page", "::1", "[::1]:8000"]
    expected = [("wiki.test", None), ("wiki.test", 80), ("wiki.test", None), ("::1", None), ("::1", 8000)]
    assert list(map(named_host, given)) == expected
