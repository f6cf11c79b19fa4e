import random

from repolake.catalog.store import pages
from repolake.catalog.store.database import store_file


def test_reading_creates_no_store(home):
    assert (pages.listed("r"), pages.body("r", "u"), pages.version("r")) == ([], None, "")
    assert not store_file().exists()


def test_a_version_stands_for_one_set_of_pages(home):
    rng, kept, meanings = random.Random(3), {}, {}
    pages.save("other", [("a/1", "a", "txt", b"theirs")])
    for _ in range(80):
        before, version = dict(kept), pages.version("r")
        host, body = rng.choice("ab"), rng.choice([b"x", b"y"])
        url = f"{host}/{rng.randrange(2)}"
        match rng.randrange(5):
            case 0:
                kept = {url: body for url, body in kept.items() if url[0] != host}
                assert pages.forget("r", host) == len(before) - len(kept)
            case 1:
                assert pages.save("r", [], [url]) == bool(kept.pop(url, None))
            case _:
                pages.save("r", [(url, host, "txt", body)])
                kept[url] = body
        assert {page.url: pages.body("r", page.url) for page in pages.listed("r")} == kept
        assert (pages.version("r") == version) == (kept == before)
        assert meanings.setdefault(pages.version("r"), dict(kept)) == kept
    assert pages.body("other", "a/1") == b"theirs"
